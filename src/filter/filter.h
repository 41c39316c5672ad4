/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_FILTER_FILTER_H
#define _BLOOM_FILTER_FILTER_H

#include "filter/hash.h"

/* A Bloom filter. bloom_core.c initializes it, and implements the classic layout. */
struct bloom_filter {
	/* These fields are constant after initialization. */
	unsigned long *bitmap; /* padded to a whole number of 64-bit words */
	u64 bits;	       /* m */
	u32 hashes;	       /* k */
	struct bloom_hasher hasher;

	/*
	 * Protects writes to the bitmap, @count and @capacity. Queries take no lock: bits only
	 * change from 0 to 1, so a query never misses a completed add.
	 */
	spinlock_t lock ____cacheline_aligned_in_smp;
	u64 count;    /* the number of adds that set a bit */
	u64 capacity; /* the maximum count, or U64_MAX */
};

static inline u64 bloom_filter_get_count(struct bloom_filter *filter)
{
	u64 count;

	spin_lock_bh(&filter->lock);
	count = filter->count;
	spin_unlock_bh(&filter->lock);
	return count;
}

#endif /* _BLOOM_FILTER_FILTER_H */
