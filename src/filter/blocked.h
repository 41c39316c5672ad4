/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_FILTER_BLOCKED_H
#define _BLOOM_FILTER_BLOCKED_H

#include "filter/vector.h"

/* A filter with the blocked layout, and its geometry in the form that the probes need. */
struct bloom_blocked_filter {
	struct bloom_block_layout layout;
	struct bloom_filter filter;
};

void bloom_block_layout_init(struct bloom_block_layout *layout, unsigned long *bitmap, u64 bits,
			     u32 segment_count);

static __always_inline bool bloom_blocked_query_hash(const struct bloom_blocked_filter *blocked,
						     u64 hash)
{
	const struct bloom_vector_ops *vectors = bloom_get_single_key_ops(&blocked->layout);

	return vectors ? vectors->test_key(&blocked->layout, hash) :
			 bloom_block_layout_test(&blocked->layout, hash);
}

/* Same return values as bloom_filter_add_hash(). */
int bloom_blocked_add_hash(struct bloom_blocked_filter *blocked, u64 hash);

int bloom_block_layout_measure(const struct bloom_block_layout *layout, u64 *bits_set,
			       u64 *probability);

#endif /* _BLOOM_FILTER_BLOCKED_H */
