/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_RANGE_LEVEL_H
#define _BLOOM_SET_RANGE_LEVEL_H

#include "set/address/record_array.h"

/*
 * Ranges of one family, sorted by first and then by last address. They may overlap. After
 * publication the only change is to mark a range as removed. Readers hold RCU, and the writer
 * holds the handle's mutex, bloom.lock.
 */
struct bloom_range_level {
	u32 *bounds;  /* for each range, the first and the last address */
	s64 *expires; /* NULL if no range has a timeout */
	unsigned long *removed;
	/*
	 * A Fenwick tree, or NULL if no ranges overlap. With ranges numbered from 1, node n spans
	 * ranges (n & (n - 1)) + 1 to n. It holds the number of the non-removed range in that span
	 * with the highest last address, or 0.
	 */
	u32 *interval_tree;

	/*
	 * directory[b] is the number of ranges that start before bucket b. An address is in bucket
	 * (its leading 64 bits - @base) >> @shift.
	 */
	u32 *directory;
	u64 base;
	u32 shift, last_bucket;

	/*
	 * Cells are computed likewise with @cell_shift. A bit is set if a range overlaps the cell.
	 */
	unsigned long *cell_bitmap;
	u32 cell_shift, last_cell;

	u32 word_count; /* per address */
	u32 count, removed_count;
	u32 expiring_count; /* ranges that have a timeout and are not removed */
	s64 next_expiry;    /* a lower bound of their expiry times */
	u32 max_overlap;    /* the maximum number of ranges that cover one address */
};

/* To build a level: create it, append ranges in order, and finish it. */
struct bloom_range_level *bloom_level_create(u32 capacity, u32 word_count, bool expiring,
					     struct bloom_allocator *allocator);
void bloom_level_append(struct bloom_range_level *level, const u32 *bounds, s64 expires);
int bloom_level_finish(struct bloom_range_level *level, struct bloom_allocator *allocator);
void bloom_level_free(struct bloom_range_level *level);

/* Returns the index of the range that equals @bounds, or -1 if it is absent or removed. */
int bloom_level_find(const struct bloom_range_level *level, const u32 *bounds);
void bloom_level_remove(struct bloom_range_level *level, u32 index);
void bloom_level_expire(struct bloom_range_level *level, s64 now);

static __always_inline const u32 *bloom_level_get_bounds(const struct bloom_range_level *level,
							 u32 index, u32 word_count)
{
	return level->bounds + (size_t)index * 2 * word_count;
}

static inline s64 bloom_level_get_expiry(const struct bloom_range_level *level, u32 index)
{
	return level->expires ? level->expires[index] : BLOOM_NEVER;
}

static inline bool bloom_level_is_removed(const struct bloom_range_level *level, u32 index)
{
	return READ_ONCE(level->removed_count) && test_bit(index, level->removed);
}

static __always_inline u64 bloom_get_leading_bits(const u32 *address, u32 word_count)
{
	return word_count == 1 ? address[0] : (u64)address[0] << 32 | address[1];
}

/* The number of ranges that start at or before @address. */
static __always_inline u32 bloom_level_get_rank(const struct bloom_range_level *level,
						const u32 *address, u32 word_count)
{
	u64 leading = bloom_get_leading_bits(address, word_count);
	u32 bucket, low, count;

	if (leading < level->base)
		return 0;
	bucket = min_t(u64, (leading - level->base) >> level->shift, level->last_bucket);
	low = level->directory[bucket];

	/* Branchless, unlike bsearch(), whose data-dependent branches are unpredictable. */
	for (count = level->directory[bucket + 1] - low; count; count /= 2) {
		bool starts_later =
			bloom_words_less(address,
					 bloom_level_get_bounds(level, low + count / 2, word_count),
					 word_count);

		low += (count - count / 2) * !starts_later;
	}
	return low;
}

static __always_inline bool bloom_level_reaches(const struct bloom_range_level *level, u32 index,
						const u32 *address, u32 word_count)
{
	return !bloom_words_less(bloom_level_get_bounds(level, index, word_count) + word_count,
				 address, word_count);
}

static inline bool bloom_level_is_active(const struct bloom_range_level *level, u32 index)
{
	return !bloom_level_is_removed(level, index) &&
	       !bloom_is_expired(bloom_level_get_expiry(level, index));
}

static __always_inline bool bloom_level_may_cover(const struct bloom_range_level *level,
						  const u32 *address, u32 word_count)
{
	/* An address below level->base wraps around. At worst that causes a needless search. */
	u64 cell = (bloom_get_leading_bits(address, word_count) - level->base) >> level->cell_shift;

	return cell <= level->last_cell && generic_test_bit(cell, level->cell_bitmap);
}

enum bloom_match bloom_level_search_tree(const struct bloom_range_level *level, u32 rank,
					 const u32 *address, const u32 **bounds);

/* Find a range that covers @address. Unless ranges overlap, only one can. */
static __always_inline enum bloom_match bloom_level_match(const struct bloom_range_level *level,
							  const u32 *address, u32 word_count,
							  const u32 **bounds)
{
	enum bloom_match match = BLOOM_MATCH_NONE;
	u32 rank;

	if (!bloom_level_may_cover(level, address, word_count))
		return match;

	rank = bloom_level_get_rank(level, address, word_count);
	if (rank && bloom_level_reaches(level, rank - 1, address, word_count)) {
		if (bloom_level_is_active(level, rank - 1)) {
			*bounds = bloom_level_get_bounds(level, rank - 1, word_count);
			return BLOOM_MATCH_FOUND;
		}
		match = BLOOM_MATCH_STALE;
	}
	return level->interval_tree ? bloom_level_search_tree(level, rank, address, bounds) : match;
}

#endif /* _BLOOM_SET_RANGE_LEVEL_H */
