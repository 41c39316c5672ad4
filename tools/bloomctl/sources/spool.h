/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_SPOOL_H
#define BLOOMCTL_SPOOL_H

#include "readers/input.h"

/* Parsed input, stored until all keys have been counted. */
struct spool {
	FILE *file; /* NULL while the data fits in the buffer */
	char *buffer;
	size_t used; /* bytes used in the buffer */
	uint64_t bytes, replayed;
	uint64_t disk_limit, memory_reserve;
};

/* Use the temporary file @fd, and append to the entries that it has. */
void spool_attach(struct spool *spool, int fd);
/* Whether spool_put() would need a temporary file. */
bool spool_would_spill(const struct spool *spool, const struct entries *entries);
/* @filter_bytes is the memory that a filter of the keys so far would need. */
void spool_put(struct spool *spool, const struct entries *entries, uint64_t filter_bytes);
/* Write out the buffer, if there is a file, and start at the first entry. */
void spool_rewind(struct spool *spool);
/* @entries is valid until the next call. Returns false at the end. */
bool spool_next(struct spool *spool, struct entries *entries);
void spool_free(struct spool *spool);

#endif /* BLOOMCTL_SPOOL_H */
