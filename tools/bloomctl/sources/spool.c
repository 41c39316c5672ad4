// SPDX-License-Identifier: MIT
/* Stores parsed input in a memory buffer, which overflows to a temporary file. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/report.h"
#include "sources/spool.h"
#include "sources/temporary.h"
#include "available_memory.h"

/* Holds a million IPv4 addresses, and several of the largest batch. */
constexpr size_t BUFFER_SIZE = 5UL << 20;
#define ADVICE "give a file, which can be read twice, or --elements, to avoid buffering"

/* Followed by the ranges, the keys' sizes and the keys. */
struct record {
	uint32_t size, range_count, key_count;
	uint32_t key_size; /* the size of every key, or VARIABLE_KEY_SIZE */
};

#define VARIABLE_KEY_SIZE UINT32_MAX

[[noreturn]] static void fail_spool(const char *cause)
{
	fail("cannot buffer the input in %s to count its keys: %s; set TMPDIR, " ADVICE,
	     get_temporary_directory(), cause);
}

static size_t get_size_array_bytes(const struct kbloom_keys *keys)
{
	return keys->sizes ? keys->count * sizeof(*keys->sizes) : 0;
}

static size_t get_record_size(const struct entries *entries)
{
	return roundup(sizeof(struct record) + entries->range_count * sizeof(*entries->ranges) +
			       get_size_array_bytes(&entries->keys) + entries->key_bytes,
		       sizeof(struct record));
}

bool spool_would_spill(const struct spool *spool, const struct entries *entries)
{
	return spool->used + get_record_size(entries) > BUFFER_SIZE;
}

static void allocate_buffer(struct spool *spool)
{
	if (!spool->buffer)
		spool->buffer = check_alloc(calloc(1, BUFFER_SIZE));
}

/* Limit the file to half of the free disk space, or half of the free memory on a tmpfs. */
void spool_attach(struct spool *spool, int fd)
{
	allocate_buffer(spool);
	spool->bytes += lseek(fd, 0, SEEK_END);
	spool->file = check_alloc(fdopen(fd, "r+"));
	spool->disk_limit = get_file_size_limit(fd);
	spool->memory_reserve = get_available_memory() / 2;
}

static void write_buffer(struct spool *spool)
{
	if (fwrite(spool->buffer, 1, spool->used, spool->file) != spool->used ||
	    fflush(spool->file))
		fail_spool(strerror(errno));
	spool->used = 0;
}

static void spill_to_file(struct spool *spool, uint64_t filter_bytes)
{
	if (!spool->file)
		spool_attach(spool, create_temporary_file());
	if (spool->bytes > spool->disk_limit)
		fail_spool("it would use more than half of the free space");
	if (get_available_memory() < MAX(spool->memory_reserve, filter_bytes) + BUFFER_SIZE)
		fail("not enough memory to buffer the input while counting its keys; " ADVICE);
	write_buffer(spool);
}

static char *append_bytes(char *to, const void *from, size_t size)
{
	return size ? mempcpy(to, from, size) : to;
}

void spool_put(struct spool *spool, const struct entries *entries, uint64_t filter_bytes)
{
	const struct kbloom_keys *keys = &entries->keys;
	struct record record = {
		.size = get_record_size(entries),
		.range_count = entries->range_count,
		.key_count = keys->count,
		.key_size = keys->sizes ? VARIABLE_KEY_SIZE : keys->size,
	};
	char *next;

	if (!keys->count && !entries->range_count)
		return;
	allocate_buffer(spool);
	if (spool_would_spill(spool, entries))
		spill_to_file(spool, filter_bytes);

	next = append_bytes(spool->buffer + spool->used, &record, sizeof(record));
	next = append_bytes(next, entries->ranges, entries->range_count * sizeof(*entries->ranges));
	next = append_bytes(next, keys->sizes, get_size_array_bytes(keys));
	append_bytes(next, keys->data, entries->key_bytes);
	spool->used += record.size;
	spool->bytes += record.size;
}

void spool_rewind(struct spool *spool)
{
	spool->replayed = 0;
	if (!spool->file)
		return;
	if (spool->used)
		write_buffer(spool);
	if (fseek(spool->file, 0, SEEK_SET))
		fail_spool(strerror(errno));
}

static const struct record *next_record(struct spool *spool)
{
	struct record *record = (void *)spool->buffer;

	if (!spool->file)
		return (void *)(spool->buffer + spool->replayed);

	if (fread(record, sizeof(*record), 1, spool->file) != 1 ||
	    fread(record + 1, 1, record->size - sizeof(*record), spool->file) !=
		    record->size - sizeof(*record))
		fail_spool("it cannot be read back");
	return record;
}

bool spool_next(struct spool *spool, struct entries *entries)
{
	const struct record *record;

	if (spool->replayed == spool->bytes)
		return false;
	record = next_record(spool);
	spool->replayed += record->size;

	*entries = (struct entries){
		.keys = { .size = record->key_size, .count = record->key_count },
		.ranges = (const void *)(record + 1),
		.range_count = record->range_count,
	};
	entries->keys.data = entries->ranges + entries->range_count;
	if (record->key_size == VARIABLE_KEY_SIZE) {
		entries->keys.sizes = entries->keys.data;
		entries->keys.data = entries->keys.sizes + entries->keys.count;
	}
	return true;
}

void spool_free(struct spool *spool)
{
	if (spool->file)
		fclose(spool->file);
	free(spool->buffer);
	*spool = (struct spool){};
}
