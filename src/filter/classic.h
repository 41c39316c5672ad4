/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_FILTER_CLASSIC_H
#define _BLOOM_FILTER_CLASSIC_H

#include "filter/filter.h"
#include "filter/memory.h"

u64 bloom_get_optimal_bits(u64 elements, u64 fpr);
u32 bloom_get_optimal_hashes(u64 fpr);

int bloom_filter_init_bits(struct bloom_filter *filter, u64 bits, u32 hashes,
			   const struct bloom_hasher *hasher, struct bloom_allocator *allocator);
int bloom_filter_init_rate(struct bloom_filter *filter, u64 elements, u64 fpr,
			   const struct bloom_hasher *hasher, struct bloom_allocator *allocator);
void bloom_filter_uninit(struct bloom_filter *filter);

int bloom_filter_add_hash(struct bloom_filter *filter, u64 hash);
bool bloom_filter_query_hash(const struct bloom_filter *filter, u64 hash);
int bloom_filter_add(struct bloom_filter *filter, const void *key, size_t size);
bool bloom_filter_query(const struct bloom_filter *filter, const void *key, size_t size);

#endif /* _BLOOM_FILTER_CLASSIC_H */
