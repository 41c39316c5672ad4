/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_RECORD_ARRAY_H
#define _BLOOM_SET_RECORD_ARRAY_H

#include "filter/memory.h"
#include "set/address/address.h"

/*
 * An array of fixed-width records of 32-bit words. A record is a host, a host and its expiry time,
 * or a range's first address, last address and expiry time. A zeroed array is empty.
 */
struct bloom_record_array {
	u32 *data;
	u32 count;
	u32 width; /* words per record */
};

#define BLOOM_EXPIRY_WORDS 2

/* Entries by family and record type: the input of an add, or the contents of a snapshot. */
struct bloom_entry_arrays {
	struct bloom_record_array hosts[BLOOM_FAMILIES]; /* permanent, so with no expiry field */
	struct bloom_record_array expiring_hosts[BLOOM_FAMILIES];
	struct bloom_record_array ranges[BLOOM_FAMILIES];
};

void bloom_entry_arrays_free(struct bloom_entry_arrays *entries);
/* Writes the first and then the last address to @bounds. */
enum bloom_family bloom_read_bounds(u32 *bounds, const struct bloom_range *range);
void bloom_write_range(struct bloom_range *range, const u32 *first, const u32 *last,
		       u32 word_count);

int bloom_records_init(struct bloom_record_array *records, u32 capacity, u32 width,
		       struct bloom_allocator *allocator);
void bloom_records_free(struct bloom_record_array *records);
int bloom_records_sort(struct bloom_record_array *records, u32 key_words,
		       struct bloom_allocator *allocator);
int bloom_records_sort_unique(struct bloom_record_array *records,
			      struct bloom_allocator *allocator);

static inline u32 *bloom_records_get(const struct bloom_record_array *records, u32 index)
{
	return records->data + (size_t)index * records->width;
}

/* The caller must have allocated enough capacity. Returns the new record. */
static inline u32 *bloom_records_append(struct bloom_record_array *records)
{
	return bloom_records_get(records, records->count++);
}

/* For records that have an expiry time, which is always the last field. */
static inline s64 bloom_records_get_expiry(const struct bloom_record_array *records, u32 index)
{
	return get_unaligned((s64 *)(bloom_records_get(records, index + 1) - BLOOM_EXPIRY_WORDS));
}

static inline void bloom_records_append_expiring(struct bloom_record_array *records, const u32 *key,
						 s64 expires)
{
	u32 *record = bloom_records_append(records),
	    key_words = records->width - BLOOM_EXPIRY_WORDS;

	bloom_copy_words(record, key, key_words);
	put_unaligned(expires, (s64 *)(record + key_words));
}

/* For loops over millions of records: reschedule once per 4096 steps. */
static __always_inline void bloom_resched_periodically(u32 step)
{
	if (unlikely(step % 4096 == 4095))
		cond_resched();
}

#endif /* _BLOOM_SET_RECORD_ARRAY_H */
