/* SPDX-License-Identifier: MIT */
#ifndef FUZZ_H
#define FUZZ_H

#include <assert.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A file that holds @data, to be read from its start. */
static inline int file_of(const void *data, size_t size)
{
	int fd = memfd_create("fuzz", 0);
	ssize_t written = pwrite(fd, data, size, 0);

	assert(written == (ssize_t)size);
	return fd;
}

#endif /* FUZZ_H */
