/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_DIGEST_H
#define BLOOMCTL_DIGEST_H

#include <stddef.h>
#include <stdint.h>

/* A BLAKE2b digest. */
struct digest {
	uint8_t bytes[32];
};

struct digest get_digest(const void *data, size_t size);
/* Reads all of @fd, and leaves its offset. Returns zeros after a read error. */
struct digest get_file_digest(int fd);
bool digests_equal(struct digest a, struct digest b);

struct digest_text {
	char text[33];
};

/* The first half of @digest in hexadecimal, for a file name. */
struct digest_text format_digest(struct digest digest);

#endif /* BLOOMCTL_DIGEST_H */
