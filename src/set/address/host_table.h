/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The host table of one address family. exact.c has the theory of operation. */
#ifndef _BLOOM_SET_HOST_TABLE_H
#define _BLOOM_SET_HOST_TABLE_H

#include "filter/block_layout.h"
#include "set/address/record_array.h"

/* Special values of slot_expires[]. As times, both are in the past. */
#define BLOOM_SLOT_EMPTY   0
#define BLOOM_SLOT_REMOVED 1

struct bloom_host_table {
	struct bloom_block_layout filter;

	/* The packed table. directory[b] is the index of the first key in bucket b. */
	u32 *directory;
	u32 directory_bits;
	/* One is NULL. short_keys has the low 16 bits of IPv4 keys, if directory_bits >= 16. */
	u16 *short_keys;
	u32 *long_keys;
	unsigned long *removed;
	u32 packed_count, removed_count;

	/* The recent table. slot_keys[i] is written once, before slot_expires[i]. */
	u32 *slot_keys;
	atomic64_t *slot_expires;
	u32 slot_count;
	bool any_slot_used; /* if false, a query avoids two cache misses */
	u32 word_count;	    /* per key */

	/* bloom_hosts.lock protects the fields below, and all writes to a published table. */
	u32 slots_used ____cacheline_aligned_in_smp;
	u32 slot_limit;	    /* the maximum of slots_used */
	u32 recent_count;   /* slots that are used and not removed */
	u32 expiring_count; /* of those, the slots that have a timeout */
	s64 next_expiry;    /* a lower bound of their expiry times */
};

/* To build a table: create it, append keys in order, and finish it. */
struct bloom_host_table *bloom_host_table_create(u32 packed_count, u32 slot_limit, u32 word_count,
						 struct bloom_allocator *allocator);
void bloom_host_table_append(struct bloom_host_table *table, const u32 *key);
void bloom_host_table_finish(struct bloom_host_table *table);

/* Iterates in order over the packed keys that are not removed. Initialize it with zeros. */
struct bloom_packed_iter {
	u32 index, bucket;
	u32 key[BLOOM_MAX_WORDS];
};

bool bloom_packed_iter_next(const struct bloom_host_table *table, struct bloom_packed_iter *iter);
/* Returns the index of @key in the packed table, or -1 if it is absent or removed. */
int bloom_host_table_find_packed(const struct bloom_host_table *table, const u32 *key);

/* Returns the expiry time of @key, or BLOOM_SLOT_EMPTY or BLOOM_SLOT_REMOVED if it is absent. */
s64 bloom_host_table_get_expiry(const struct bloom_host_table *table, const u32 *key);
int bloom_host_table_set_expiry(struct bloom_host_table *table, const u32 *key, s64 expires);
void bloom_host_table_set_slot(struct bloom_host_table *table, u32 slot, s64 expires);

static inline u32 *bloom_get_slot_key(const struct bloom_host_table *table, u32 slot)
{
	return table->slot_keys + (size_t)slot * table->word_count;
}

static inline u32 bloom_host_table_get_count(const struct bloom_host_table *table)
{
	return table->packed_count - table->removed_count + table->recent_count;
}

/* The block index is monotonic in the key, so a build writes the filter sequentially. */
static __always_inline struct bloom_probe bloom_get_host_probe(const struct bloom_host_table *table,
							       const u32 *key)
{
	return bloom_locate_probe(&table->filter, (u64)key[0] << 32, 0);
}

enum bloom_match bloom_host_table_confirm_ipv4(const struct bloom_host_table *table, u32 key);
enum bloom_match bloom_host_table_confirm_ipv6(const struct bloom_host_table *table,
					       const u32 *key);

/* Under RCU. */
static __always_inline enum bloom_match bloom_host_table_match(const struct bloom_host_table *table,
							       const u32 *key, u32 word_count)
{
	if (!bloom_block_test(bloom_get_host_probe(table, key)))
		return BLOOM_MATCH_NONE;
	return word_count == 1 ? bloom_host_table_confirm_ipv4(table, key[0]) :
				 bloom_host_table_confirm_ipv6(table, key);
}

#endif /* _BLOOM_SET_HOST_TABLE_H */
