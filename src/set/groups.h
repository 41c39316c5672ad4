/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Batch operations: hash the keys and then query or add them, one group at a time. */
#ifndef _BLOOM_SET_GROUPS_H
#define _BLOOM_SET_GROUPS_H

#include "filter/block_layout.h"
#include "filter/hash_group.h"
#include "set/set.h"

typedef void bloom_query_group_fn(const struct bloom_set *set, const u64 *hashes, u32 count,
				  u8 *results);
/* Returns the number of keys that were processed before the set was full. */
typedef u32 bloom_add_group_fn(struct bloom_set *set, const u64 *hashes, u32 count, u8 *results);

static __always_inline int bloom_query_in_groups(const struct bloom_set *set,
						 const struct bloom_hasher *hasher,
						 struct bloom_keys *keys, u8 *results,
						 bloom_query_group_fn *query_group)
{
	u64 hashes[BLOOM_GROUP_SIZE];

	while (keys->count) {
		u32 count = bloom_hash_group(hasher, keys, hashes);

		if (!count)
			return -EMSGSIZE;
		query_group(set, hashes, count, results);
		results += count;
	}
	return 0;
}

/* Returns @full_error if a key did not fit. */
static __always_inline int bloom_add_in_groups(struct bloom_set *set,
					       const struct bloom_hasher *hasher,
					       struct bloom_keys *keys, u8 *results,
					       bloom_add_group_fn *add_group, int full_error)
{
	u64 hashes[BLOOM_GROUP_SIZE];

	while (keys->count) {
		struct bloom_keys group = *keys;
		u32 count = bloom_hash_group(hasher, keys, hashes), added;

		if (!count)
			return -EMSGSIZE;
		added = add_group(set, hashes, count, results);
		if (added < count) {
			*keys = group;
			bloom_keys_advance(keys, added);
			return full_error;
		}
		results += count;
	}
	return 0;
}

#endif /* _BLOOM_SET_GROUPS_H */
