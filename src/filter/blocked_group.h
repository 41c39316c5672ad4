/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_FILTER_BLOCKED_GROUP_H
#define _BLOOM_FILTER_BLOCKED_GROUP_H

#include "filter/blocked.h"

static inline bloom_group_mask bloom_make_key_mask(u32 count)
{
	return count ? U64_MAX >> (BLOOM_GROUP_SIZE - count) : 0;
}

/* In both functions, @hashes has BLOOM_GROUP_SIZE elements, unless @key_mask is 1. */

/* Returns the mask of the keys in @key_mask that are present. */
bloom_group_mask bloom_block_layout_test_group(const struct bloom_block_layout *layout,
					       const u64 *hashes, bloom_group_mask key_mask);
/*
 * Add the keys in @key_mask in order, and set *@new_mask to those that were new. Returns the mask
 * of the unprocessed keys, starting at the first that exceeds the capacity.
 */
bloom_group_mask bloom_blocked_add_group(struct bloom_blocked_filter *blocked, const u64 *hashes,
					 bloom_group_mask key_mask, bloom_group_mask *new_mask);

/* Expand the low @count bits of @positive to bytes of 0 or 1. */
void bloom_write_results(u8 *results, bloom_group_mask positive, u32 count);

#endif /* _BLOOM_FILTER_BLOCKED_GROUP_H */
