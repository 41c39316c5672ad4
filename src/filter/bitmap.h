/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_FILTER_BITMAP_H
#define _BLOOM_FILTER_BITMAP_H

#include "filter/filter.h"

/* The number of 64-bit words that are processed between two reschedules. */
#define BLOOM_CHUNK_WORDS 2048U

static inline u64 bloom_bits_to_words(u64 bits)
{
	return round_up(bits, 64) / 64;
}

u64 bloom_estimate_keys(u64 bits, u32 hashes, u64 bits_set);
int bloom_bitmap_measure(const struct bloom_filter *filter, u64 *bits_set, u64 *probability);
int bloom_bitmap_merge(struct bloom_filter *dst, struct bloom_filter *src);

/* @count is at most BLOOM_CHUNK_WORDS, and the words are within the bitmap. */
void bloom_bitmap_export(const struct bloom_filter *filter, size_t first, u32 count, u64 *words);
int bloom_bitmap_import(struct bloom_filter *filter, size_t first, u32 count, const u64 *words,
			u64 key_count, u64 *bits_imported);

#endif /* _BLOOM_FILTER_BITMAP_H */
