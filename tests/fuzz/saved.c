// SPDX-License-Identifier: MIT
/* The restore path, through the real core. Whatever it takes must work, and be saved whole. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "available_memory.h"
#include "fuzz.h"
#include "kbloom.h"

#define VERSION_AT	   8
#define HEADER_CHECKSUM_AT 68
#define HEADER_SIZE	   72

/* A header in a pipe can ask for gigabytes. */
uint64_t get_available_memory(void)
{
	return 12 << 20;
}

static void use(struct kbloom *filter)
{
	struct bloom_info info = { sizeof(info), BLOOM_INFO_MEASURE };
	int fd = memfd_create("again", 0), added = kbloom_add(filter, "\xc0\0\2\1", 4);
	struct kbloom *copy;
	int present;

	assert(!kbloom_info(filter, &info));
	assert(added >= 0 || added == -ENOSPC || added == -ENOMEM || added == -ERANGE);
	present = kbloom_query(filter, "\xc0\0\2\1", 4);
	assert(present == (added >= 0) || info.out_exceptions);

	assert(!kbloom_save(filter, fd) && !lseek(fd, 0, SEEK_SET));
	assert(!kbloom_restore_in(&copy, fd, KBLOOM_IN_PROCESS));
	assert(kbloom_query(copy, "\xc0\0\2\1", 4) == present);
	kbloom_merge(copy, filter);
	assert(kbloom_query(copy, "\xc0\0\2\1", 4) == present);
	kbloom_close(copy);
	close(fd);
}

static int restore_from(int fd)
{
	struct kbloom *filter = nullptr;
	int err = kbloom_restore_in(&filter, fd, KBLOOM_IN_PROCESS);

	assert(!err == !!filter);
	if (filter)
		use(filter);
	kbloom_close(filter);
	close(fd);
	return err;
}

/* A file is checked ahead and a pipe is not; both must be taken, or neither. */
static void restore_both_ways(const uint8_t *data, size_t size)
{
	int ends[2];

	assert(!pipe2(ends, O_NONBLOCK) && write(ends[1], data, size) == (ssize_t)size);
	close(ends[1]);
	assert(!restore_from(ends[0]) == !restore_from(file_of(data, size)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint32_t checksum;
	uint8_t *mended;

	restore_both_ways(data, size);
	if (size <= VERSION_AT + sizeof(checksum))
		return 0;

	/* No mutation would get past the checksums by itself. */
	mended = memcpy(malloc(size), data, size);
	checksum = crc32_z(0, mended, size - sizeof(checksum));
	if (data[VERSION_AT] == 1 && size >= HEADER_SIZE + sizeof(checksum)) {
		checksum = crc32_z(0, mended, HEADER_CHECKSUM_AT);
		memcpy(mended + HEADER_CHECKSUM_AT, &checksum, sizeof(checksum));
		checksum = crc32_z(checksum, mended + HEADER_SIZE,
				   size - HEADER_SIZE - sizeof(checksum));
	}
	memcpy(mended + size - sizeof(checksum), &checksum, sizeof(checksum));
	restore_both_ways(mended, size);
	free(mended);
	return 0;
}
