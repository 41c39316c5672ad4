// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Building a level of ranges, and removing from one. range_level.h has the lookup. */
#include "set/address/range_level.h"

/* About four ranges per bucket. */
static u32 get_max_buckets(u32 count)
{
	return count / 4 + 2;
}

/* 64 cells per range while the bitmap fits in a core's cache (256 KiB); at least 4 per range. */
static u32 get_max_cells(u32 count)
{
	return max_t(u32, min_t(u32, 64 * count, SZ_256K * BITS_PER_BYTE), 4 * count);
}

/* The minimum shift for which @span >> shift < @limit. @limit is at least 2. */
static u32 get_min_shift(u64 span, u32 limit)
{
	u32 shift = 0;

	while (span >> shift >= limit)
		shift++;
	return shift;
}

static const u32 *get_last_address(const struct bloom_range_level *level, u32 index)
{
	return bloom_level_get_bounds(level, index, level->word_count) + level->word_count;
}

struct bloom_range_level *bloom_level_create(u32 capacity, u32 word_count, bool expiring,
					     struct bloom_allocator *allocator)
{
	size_t expires_size = expiring ? (size_t)capacity * sizeof(s64) : 0;
	size_t removed_size = BITS_TO_LONGS(capacity) * sizeof(long);
	size_t bounds_size = (size_t)capacity * 2 * word_count * sizeof(u32);
	size_t cells_size = BITS_TO_LONGS(get_max_cells(capacity)) * sizeof(long);
	size_t directory_size = (get_max_buckets(capacity) + 1) * sizeof(u32);
	struct bloom_range_level *level;
	void *arrays;

	level = bloom_alloc(allocator, sizeof(*level));
	if (IS_ERR(level))
		return level;
	arrays = bloom_alloc(allocator, bounds_size + expires_size + removed_size + cells_size +
						directory_size);
	if (IS_ERR(arrays)) {
		bloom_free(level);
		return arrays;
	}

	*level = (struct bloom_range_level){
		.bounds = arrays,
		.expires = expiring ? arrays + bounds_size : NULL,
		.removed = arrays + bounds_size + expires_size,
		.cell_bitmap = arrays + bounds_size + expires_size + removed_size,
		.directory = arrays + bounds_size + expires_size + removed_size + cells_size,
		.word_count = word_count,
		.next_expiry = BLOOM_NEVER,
	};
	return level;
}

void bloom_level_free(struct bloom_range_level *level)
{
	if (IS_ERR_OR_NULL(level))
		return;
	bloom_free(level->interval_tree);
	bloom_free(level->bounds);
	bloom_free(level);
}

void bloom_level_append(struct bloom_range_level *level, const u32 *bounds, s64 expires)
{
	u32 index = level->count++;

	bloom_copy_words(level->bounds + (size_t)index * 2 * level->word_count, bounds,
			 2 * level->word_count);
	if (level->expires)
		level->expires[index] = expires;
	level->expiring_count += expires != BLOOM_NEVER;
	level->next_expiry = min(level->next_expiry, expires);
}

static u64 get_first_leading_bits(const struct bloom_range_level *level, u32 index)
{
	return bloom_get_leading_bits(bloom_level_get_bounds(level, index, level->word_count),
				      level->word_count);
}

/* The buckets span only the interval from the lowest to the highest first address. */
static void fill_directory(struct bloom_range_level *level)
{
	u32 bucket = 0, i;
	u64 span;

	level->base = get_first_leading_bits(level, 0);
	span = get_first_leading_bits(level, level->count - 1) - level->base;
	level->shift = get_min_shift(span, get_max_buckets(level->count));
	level->last_bucket = span >> level->shift;

	for (i = 0; i < level->count; i++) {
		while (bucket <= (get_first_leading_bits(level, i) - level->base) >> level->shift)
			level->directory[bucket++] = i;
		bloom_resched_periodically(i);
	}
	level->directory[bucket] = level->count;
}

static void fill_cell_bitmap(struct bloom_range_level *level)
{
	u32 unmarked = 0, i;
	u64 span = 0;

	for (i = 0; i < level->count; i++) {
		span = max(span,
			   bloom_get_leading_bits(get_last_address(level, i), level->word_count) -
				   level->base);
		bloom_resched_periodically(i);
	}
	level->cell_shift = get_min_shift(span, get_max_cells(level->count));
	level->last_cell = span >> level->cell_shift;

	for (i = 0; i < level->count; i++) {
		u32 first = (get_first_leading_bits(level, i) - level->base) >> level->cell_shift;
		u32 last = (bloom_get_leading_bits(get_last_address(level, i), level->word_count) -
			    level->base) >>
			   level->cell_shift;

		/* The ranges are sorted, so this sets no cell twice. */
		first = max(first, unmarked);
		if (first <= last) {
			bitmap_set(level->cell_bitmap, first, last - first + 1);
			unmarked = last + 1;
		}
		bloom_resched_periodically(i);
	}
}

static bool has_overlap(const struct bloom_range_level *level)
{
	u32 i;

	for (i = 1; i < level->count; i++) {
		if (bloom_level_reaches(level, i - 1,
					bloom_level_get_bounds(level, i, level->word_count),
					level->word_count))
			return true;
		bloom_resched_periodically(i);
	}
	return false;
}

/*
 * Set level->max_overlap. @active holds the earlier ranges that cover the first address of the
 * current one.
 */
static int measure_overlap(struct bloom_range_level *level, u32 active[BLOOM_MAX_OVERLAP])
{
	u32 word_count = level->word_count, active_count = 0, i, j;

	for (i = 0; i < level->count; i++) {
		const u32 *first = bloom_level_get_bounds(level, i, word_count);
		u32 previous_count = active_count;

		for (j = 0, active_count = 0; j < previous_count; j++)
			if (bloom_level_reaches(level, active[j], first, word_count))
				active[active_count++] = active[j];
		if (active_count == BLOOM_MAX_OVERLAP)
			return -EOVERFLOW;
		active[active_count++] = i;
		level->max_overlap = max(level->max_overlap, active_count);
		if (i % 256 == 0 && bloom_yield())
			return -EINTR;
	}
	return 0;
}

/* Recompute a node of level->interval_tree from its own range and its child nodes. */
static void update_node(struct bloom_range_level *level, u32 node)
{
	u32 best = bloom_level_is_removed(level, node - 1) ? 0 : node, child;

	for (child = node - 1; child > (node & (node - 1)); child &= child - 1) {
		u32 other = level->interval_tree[child];

		if (other && (!best || bloom_words_less(get_last_address(level, best - 1),
							get_last_address(level, other - 1),
							level->word_count)))
			best = other;
	}
	WRITE_ONCE(level->interval_tree[node], best);
}

/*
 * Under RCU: find a range that covers @address among the first @rank, which start at or before it.
 * A node whose maximum last address is below @address is skipped with its subtree, so removed
 * ranges cost nothing. The search descends only past a range that has expired and is not yet
 * removed.
 */
enum bloom_match bloom_level_search_tree(const struct bloom_range_level *level, u32 rank,
					 const u32 *address, const u32 **bounds)
{
	enum bloom_match match = BLOOM_MATCH_NONE;

	while (rank) {
		u32 candidate = READ_ONCE(level->interval_tree[rank]);

		if (!candidate ||
		    !bloom_level_reaches(level, candidate - 1, address, level->word_count)) {
			rank &= rank - 1;
			continue;
		}
		if (!bloom_level_is_active(level, candidate - 1))
			candidate = rank;
		if (bloom_level_reaches(level, candidate - 1, address, level->word_count) &&
		    bloom_level_is_active(level, candidate - 1)) {
			*bounds = bloom_level_get_bounds(level, candidate - 1, level->word_count);
			return BLOOM_MATCH_FOUND;
		}
		match = BLOOM_MATCH_STALE;
		rank--;
	}
	return match;
}

/* The level has at least one range. */
int bloom_level_finish(struct bloom_range_level *level, struct bloom_allocator *allocator)
{
	u32 node_count = level->count + 1, node;
	u32 *tree;

	fill_directory(level);
	fill_cell_bitmap(level);
	level->max_overlap = 1;
	if (!has_overlap(level))
		return 0;

	/* The scratch array of measure_overlap() follows the nodes. */
	tree = bloom_alloc(allocator, ((u64)node_count + BLOOM_MAX_OVERLAP) * sizeof(*tree));
	if (IS_ERR(tree))
		return PTR_ERR(tree);
	level->interval_tree = tree;
	for (node = 1; node < node_count; node++) {
		update_node(level, node);
		bloom_resched_periodically(node);
	}
	return measure_overlap(level, tree + node_count);
}

int bloom_level_find(const struct bloom_range_level *level, const u32 *bounds)
{
	u32 low = 0, high = level->count, word_count = level->word_count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (bloom_words_less(bloom_level_get_bounds(level, middle, word_count), bounds,
				     2 * word_count))
			low = middle + 1;
		else
			high = middle;
	}
	if (low == level->count || bloom_level_is_removed(level, low) ||
	    !bloom_words_equal(bloom_level_get_bounds(level, low, word_count), bounds,
			       2 * word_count))
		return -1;
	return low;
}

void bloom_level_remove(struct bloom_range_level *level, u32 index)
{
	u32 node = index + 1;

	set_bit(index, level->removed);
	WRITE_ONCE(level->removed_count, level->removed_count + 1);
	level->expiring_count -= bloom_level_get_expiry(level, index) != BLOOM_NEVER;

	if (!level->interval_tree)
		return;
	/* Update children first, so that a reader never skips an active range. */
	for (; node <= level->count && level->interval_tree[node] == index + 1;
	     node += node & -node)
		update_node(level, node);
}

void bloom_level_expire(struct bloom_range_level *level, s64 now)
{
	u32 i;

	if (level->next_expiry > now)
		return;

	level->next_expiry = BLOOM_NEVER;
	for (i = 0; i < level->count; i++) {
		bloom_resched_periodically(i);
		if (bloom_level_is_removed(level, i))
			continue;
		if (level->expires[i] <= now)
			bloom_level_remove(level, i);
		else
			level->next_expiry = min(level->next_expiry, level->expires[i]);
	}
}
