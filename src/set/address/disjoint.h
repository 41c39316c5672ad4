/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Ranges with set semantics, for exceptions and for a plain filter's networks: overlapping ranges
 * are coalesced, and a removal can split a range. Adjacent ranges are not coalesced, so that
 * "explain" reports the network as it was added.
 */
#ifndef _BLOOM_SET_DISJOINT_H
#define _BLOOM_SET_DISJOINT_H

#include "set/address/record_array.h"
#include "set/address/ranges.h"

struct bloom_disjoint_change {
	struct bloom_range_change change;
	struct bloom_record_array overlapping[BLOOM_FAMILIES], results[BLOOM_FAMILIES];
};

/* Call bloom_disjoint_finish() afterwards, also after an error. Overwrites @input. */
int bloom_disjoint_prepare(struct bloom_range_set *ranges, struct bloom_disjoint_change *change,
			   struct bloom_record_array input[BLOOM_FAMILIES], bool remove,
			   struct bloom_allocator *allocator);
void bloom_disjoint_finish(struct bloom_range_set *ranges, struct bloom_disjoint_change *change,
			   bool commit);

/* bloom_disjoint_prepare() and then bloom_disjoint_finish(). */
int bloom_disjoint_apply(struct bloom_range_set *ranges,
			 struct bloom_record_array input[BLOOM_FAMILIES], bool remove,
			 struct bloom_allocator *allocator);

#endif /* _BLOOM_SET_DISJOINT_H */
