// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The stack of levels: lookups across it, and the merges that limit its depth. */
#include "set/address/record_array.h"
#include "set/address/ranges.h"

#define LEVEL_RATIO 8
/* A level of at most this many ranges is always merged into a new top level. */
#define SMALL_LEVEL_SIZE 64

static void write_entry(struct bloom_entry *entry, const struct bloom_range_level *level,
			const u32 *bounds)
{
	u32 index = (u32)(bounds - level->bounds) / (2 * level->word_count);

	bloom_write_range(&entry->range, bounds, bounds + level->word_count, level->word_count);
	entry->timeout_ms = bloom_get_timeout_ms(bloom_level_get_expiry(level, index));
}

static __always_inline enum bloom_match match_version(const struct bloom_range_version *version,
						      const void *bytes, enum bloom_family family,
						      struct bloom_entry *entry)
{
	const u32 word_count = bloom_get_word_count(family), *bounds;
	enum bloom_match match = BLOOM_MATCH_NONE;
	u32 address[BLOOM_MAX_WORDS], i;

	bloom_read_words(address, bytes, word_count);
	for (i = 0; version && i < version->stacks[family].depth; i++) {
		const struct bloom_range_level *level = version->stacks[family].levels[i];
		enum bloom_match level_match = bloom_level_match(level, address, word_count,
								 &bounds);

		if (level_match != BLOOM_MATCH_NONE)
			match = level_match;
		if (match != BLOOM_MATCH_FOUND)
			continue;
		if (entry)
			write_entry(entry, level, bounds);
		break;
	}
	return match;
}

/* Retry a miss if the version changed: a range removed from an old level may be in a new one. */
enum bloom_match bloom_ranges_lookup(const struct bloom_range_set *ranges, const void *address,
				     size_t size, struct bloom_entry *entry)
{
	const struct bloom_range_version *version;
	u32 remaining_lookups = BLOOM_MAX_LOOKUPS;
	enum bloom_match match;

	do {
		version = bloom_dereference(ranges->version);
		match = size == BLOOM_IPV4_SIZE ?
				match_version(version, address, BLOOM_IPV4, entry) :
				match_version(version, address, BLOOM_IPV6, entry);
		if (match == BLOOM_MATCH_FOUND)
			break;
		/* Pairs with the barrier in bloom_ranges_commit(). */
		smp_rmb();
	} while (version != rcu_access_pointer(ranges->version) && --remaining_lookups);
	return match;
}

static struct bloom_range_version *get_version(const struct bloom_range_set *ranges)
{
	return bloom_owner_dereference(ranges->owner, ranges->version);
}

const struct bloom_level_stack *bloom_ranges_get_stack(const struct bloom_range_set *ranges,
						       enum bloom_family family)
{
	static const struct bloom_level_stack empty;

	return get_version(ranges) ? &get_version(ranges)->stacks[family] : &empty;
}

/* Level @index in the concatenation of both families' stacks, or NULL past the end. */
static struct bloom_range_level *get_level(const struct bloom_range_set *ranges, u32 index)
{
	const struct bloom_level_stack *ipv4 = bloom_ranges_get_stack(ranges, BLOOM_IPV4);
	const struct bloom_level_stack *ipv6 = bloom_ranges_get_stack(ranges, BLOOM_IPV6);

	if (index < ipv4->depth)
		return ipv4->levels[index];
	return index - ipv4->depth < ipv6->depth ? ipv6->levels[index - ipv4->depth] : NULL;
}

#define for_each_level(level, ranges)                                                      \
	for (u32 level_index = 0; (level = get_level(ranges, level_index)); level_index++)

static u32 get_live_count(const struct bloom_range_level *level)
{
	return level->count - level->removed_count;
}

static bool needs_shrink(const struct bloom_range_level *level)
{
	return level->removed_count > level->count / 2;
}

u32 bloom_ranges_get_count(const struct bloom_range_set *ranges)
{
	const struct bloom_range_level *level;
	u32 count = 0;

	for_each_level(level, ranges)
		count += get_live_count(level);
	return count;
}

/* The number of stored ranges, including those that are marked as removed. */
u32 bloom_ranges_get_capacity(const struct bloom_range_set *ranges)
{
	const struct bloom_range_level *level;
	u32 count = 0;

	for_each_level(level, ranges)
		count += level->count;
	return count;
}

size_t bloom_ranges_get_bytes(const struct bloom_range_set *ranges)
{
	size_t bytes = bloom_get_allocated_bytes(get_version(ranges));
	const struct bloom_range_level *level;

	for_each_level(level, ranges)
		bytes += bloom_get_allocated_bytes(level) +
			 bloom_get_allocated_bytes(level->bounds) +
			 bloom_get_allocated_bytes(level->interval_tree);
	return bytes;
}

bool bloom_ranges_need_shrink(const struct bloom_range_set *ranges)
{
	const struct bloom_range_level *level;

	for_each_level(level, ranges)
		if (needs_shrink(level))
			return true;
	return false;
}

/* Mark expired ranges as removed. Returns a lower bound of the next expiry time. */
s64 bloom_ranges_expire(struct bloom_range_set *ranges, s64 now)
{
	struct bloom_range_level *level;
	s64 next_expiry = BLOOM_NEVER;

	for_each_level(level, ranges) {
		bloom_level_expire(level, now);
		next_expiry = min(next_expiry, level->next_expiry);
	}
	return next_expiry;
}

void bloom_ranges_uninit(struct bloom_range_set *ranges)
{
	struct bloom_range_level *level;

	for_each_level(level, ranges)
		bloom_level_free(level);
	bloom_free(get_version(ranges));
}

/*
 * Find the range that equals @bounds in levels @first_level and above. Returns its level or NULL.
 */
static struct bloom_range_level *find_range(const struct bloom_level_stack *stack, u32 first_level,
					    const u32 *bounds, int *index)
{
	for (; first_level < stack->depth; first_level++) {
		*index = bloom_level_find(stack->levels[first_level], bounds);
		if (*index >= 0)
			return stack->levels[first_level];
	}
	return NULL;
}

/* The expiry time of the range that equals @bounds, or 0 if there is none. */
s64 bloom_ranges_get_expiry(const struct bloom_range_set *ranges, enum bloom_family family,
			    const u32 *bounds)
{
	int index;
	const struct bloom_range_level *level = find_range(bloom_ranges_get_stack(ranges, family),
							   0, bounds, &index);

	return level ? bloom_level_get_expiry(level, index) : 0;
}

/* Returns whether the range was present and not expired. */
bool bloom_ranges_remove(struct bloom_range_set *ranges, enum bloom_family family,
			 const u32 *bounds)
{
	int index;
	struct bloom_range_level *level = find_range(bloom_ranges_get_stack(ranges, family), 0,
						     bounds, &index);

	if (!level)
		return false;
	bloom_level_remove(level, index);
	return !bloom_is_expired(bloom_level_get_expiry(level, index));
}

/* Iterates over several levels in merged, sorted order, and skips removed ranges. */
struct range_iter {
	struct bloom_level_stack stack;
	u32 next[BLOOM_MAX_LEVELS];
	const u32 *bounds; /* of the current range; NULL at the end */
	s64 expires;
};

static void advance_iter(struct range_iter *iter)
{
	u32 i, min_level = 0;

	iter->bounds = NULL;
	for (i = 0; i < iter->stack.depth; i++) {
		const struct bloom_range_level *level = iter->stack.levels[i];
		const u32 *bounds;

		if (level->removed_count)
			iter->next[i] = find_next_zero_bit(level->removed, level->count,
							   iter->next[i]);
		if (iter->next[i] == level->count)
			continue;
		bounds = bloom_level_get_bounds(level, iter->next[i], level->word_count);
		if (!iter->bounds ||
		    bloom_words_less(bounds, iter->bounds, 2 * level->word_count)) {
			iter->bounds = bounds;
			min_level = i;
		}
	}
	if (iter->bounds) {
		iter->expires = bloom_level_get_expiry(iter->stack.levels[min_level],
						       iter->next[min_level]);
		bloom_resched_periodically(iter->next[min_level]++);
	}
}

static void init_iter(struct range_iter *iter, const struct bloom_level_stack *stack,
		      u32 first_level)
{
	*iter = (struct range_iter){};
	for (; first_level < stack->depth; first_level++)
		iter->stack.levels[iter->stack.depth++] = stack->levels[first_level];
	advance_iter(iter);
}

int bloom_ranges_copy_records(const struct bloom_range_set *ranges,
			      struct bloom_record_array arrays[BLOOM_FAMILIES],
			      struct bloom_allocator *allocator)
{
	enum bloom_family family;
	struct range_iter iter;

	for_each_family(family) {
		const struct bloom_level_stack *stack = bloom_ranges_get_stack(ranges, family);
		u32 count = 0, i;
		int err;

		for (i = 0; i < stack->depth; i++)
			count += get_live_count(stack->levels[i]);
		err = bloom_records_init(&arrays[family], count,
					 2 * bloom_get_word_count(family) + BLOOM_EXPIRY_WORDS,
					 allocator);
		if (err)
			return err;
		for (init_iter(&iter, stack, 0); iter.bounds; advance_iter(&iter))
			bloom_records_append_expiring(&arrays[family], iter.bounds, iter.expires);
	}
	return 0;
}

/* The number of levels, from the largest, that an add of @added_count ranges leaves unmerged. */
static u32 count_levels_to_keep(const struct bloom_level_stack *stack, u32 added_count,
				bool merge_all)
{
	u32 keep_count = 0, size = added_count, i;

	if (merge_all)
		return 0;
	while (keep_count < min_t(u32, stack->depth, BLOOM_MAX_LEVELS - 1) &&
	       !needs_shrink(stack->levels[keep_count]))
		keep_count++;

	for (i = keep_count; i < stack->depth; i++)
		size += get_live_count(stack->levels[i]);
	while (keep_count && size &&
	       stack->levels[keep_count - 1]->count <=
		       max_t(u32, LEVEL_RATIO * size, SMALL_LEVEL_SIZE))
		size += get_live_count(stack->levels[--keep_count]);
	return keep_count;
}

/* The number of @removals that are present in levels @first_level and above. */
static u32 count_found(const struct bloom_level_stack *stack, u32 first_level,
		       const struct bloom_record_array *removals)
{
	u32 found = 0, i;
	int index;

	for (i = 0; i < removals->count && first_level < stack->depth; i++) {
		found += !!find_range(stack, first_level, bloom_records_get(removals, i), &index);
		bloom_resched_periodically(i);
	}
	return found;
}

static void fill_level(struct bloom_range_level *level, struct range_iter *old,
		       const struct bloom_record_array *adds,
		       const struct bloom_record_array *removals)
{
	u32 key_words = 2 * level->word_count, add = 0, removal = 0;

	while (old->bounds || add < adds->count) {
		if (add < adds->count &&
		    (!old->bounds ||
		     bloom_words_less(bloom_records_get(adds, add), old->bounds, key_words))) {
			bloom_level_append(level, bloom_records_get(adds, add),
					   bloom_records_get_expiry(adds, add));
			bloom_resched_periodically(add++);
			continue;
		}

		while (removal < removals->count &&
		       bloom_words_less(bloom_records_get(removals, removal), old->bounds,
					key_words))
			removal++;
		if (removal == removals->count ||
		    !bloom_words_equal(bloom_records_get(removals, removal), old->bounds,
				       key_words))
			bloom_level_append(level, old->bounds, old->expires);
		advance_iter(old);
	}
}

/* Fill @next with the first @keep_count levels of @stack, and one level merged from the others. */
static int merge_levels(struct bloom_level_stack *next, const struct bloom_level_stack *stack,
			u32 keep_count, enum bloom_family family,
			const struct bloom_range_change *change, struct bloom_allocator *allocator)
{
	const struct bloom_record_array *adds = &change->adds[family],
					*removals = &change->removals[family];
	u32 count = adds->count, i;
	struct bloom_range_level *level;
	bool expiring = false;
	struct range_iter old;

	*next = *stack;
	next->depth = keep_count;
	for (i = 0; i < adds->count && !expiring; i++)
		expiring = bloom_records_get_expiry(adds, i) != BLOOM_NEVER;
	for (i = keep_count; i < stack->depth; i++) {
		count += get_live_count(stack->levels[i]);
		expiring |= stack->levels[i]->expiring_count > 0;
	}
	count -= count_found(stack, keep_count, removals);
	if (!count)
		return 0;

	level = bloom_level_create(count, bloom_get_word_count(family), expiring, allocator);
	if (IS_ERR(level))
		return PTR_ERR(level);
	next->levels[next->depth++] = level;
	init_iter(&old, stack, keep_count);
	fill_level(level, &old, adds, removals);
	return bloom_level_finish(level, allocator);
}

static void mark_levels_pending_free(const struct bloom_level_stack *stack, u32 first_level,
				     u32 end_level, struct bloom_allocator *allocator)
{
	for (; first_level < end_level; first_level++) {
		bloom_mark_pending_free(allocator, stack->levels[first_level]);
		bloom_mark_pending_free(allocator, stack->levels[first_level]->bounds);
		bloom_mark_pending_free(allocator, stack->levels[first_level]->interval_tree);
	}
}

static int build_stack(struct bloom_level_stack *next, const struct bloom_level_stack *stack,
		       enum bloom_family family, const struct bloom_range_change *change,
		       struct bloom_allocator *allocator)
{
	u32 keep_count = count_levels_to_keep(stack, change->adds[family].count, change->merge_all);
	u32 max_overlap = 0, i;
	int err;

	mark_levels_pending_free(stack, keep_count, stack->depth, allocator);
	err = merge_levels(next, stack, keep_count, family, change, allocator);
	for (i = 0; i < next->depth; i++)
		max_overlap += next->levels[i]->max_overlap;
	if (err || max_overlap <= BLOOM_MAX_OVERLAP)
		return err;

	/* The sum is only an upper bound. Merge all levels to measure the exact overlap. */
	if (next->depth > keep_count)
		bloom_level_free(next->levels[keep_count]);
	mark_levels_pending_free(stack, 0, keep_count, allocator);
	return merge_levels(next, stack, 0, family, change, allocator);
}

static bool would_overflow(const struct bloom_range_set *ranges,
			   const struct bloom_range_change *change)
{
	u64 count = bloom_ranges_get_count(ranges);
	enum bloom_family family;

	for_each_family(family)
		count += change->adds[family].count;
	for_each_family(family)
		if (count > BLOOM_MAX_RANGES)
			count -= count_found(bloom_ranges_get_stack(ranges, family), 0,
					     &change->removals[family]);
	return count > BLOOM_MAX_RANGES;
}

int bloom_ranges_prepare(struct bloom_range_set *ranges, struct bloom_range_change *change,
			 struct bloom_allocator *allocator)
{
	struct bloom_range_version *next;
	enum bloom_family family;
	int err;

	if (would_overflow(ranges, change))
		return -EOVERFLOW;

	bloom_mark_pending_free(allocator, get_version(ranges));
	next = bloom_alloc(allocator, sizeof(*next));
	if (IS_ERR(next))
		return PTR_ERR(next);
	change->next = next;

	for_each_family(family) {
		err = build_stack(&next->stacks[family], bloom_ranges_get_stack(ranges, family),
				  family, change, allocator);
		if (err) {
			bloom_ranges_abort(ranges, change);
			return err;
		}
	}
	return 0;
}

static bool is_shared(const struct bloom_level_stack *a, const struct bloom_level_stack *b,
		      u32 index)
{
	return index < a->depth && index < b->depth && a->levels[index] == b->levels[index];
}

static void free_unshared(const struct bloom_level_stack *stack,
			  const struct bloom_level_stack *other)
{
	u32 i;

	for (i = 0; i < stack->depth; i++)
		if (!is_shared(stack, other, i))
			bloom_level_free(stack->levels[i]);
}

/* Does nothing if the change was not prepared, or has been committed. */
void bloom_ranges_abort(struct bloom_range_set *ranges, struct bloom_range_change *change)
{
	enum bloom_family family;

	if (!change->next)
		return;
	for_each_family(family)
		free_unshared(&change->next->stacks[family],
			      bloom_ranges_get_stack(ranges, family));
	bloom_free(change->next);
	change->next = NULL;
}

static void remove_from_level(struct bloom_range_level *level,
			      const struct bloom_record_array *removals)
{
	u32 i;

	for (i = 0; i < removals->count; i++) {
		int index = bloom_level_find(level, bloom_records_get(removals, i));

		if (index >= 0)
			bloom_level_remove(level, index);
		bloom_resched_periodically(i);
	}
}

/* Does nothing if the change was not prepared. */
void bloom_ranges_commit(struct bloom_range_set *ranges, struct bloom_range_change *change)
{
	struct bloom_range_version *old = get_version(ranges), *next = change->next;
	enum bloom_family family;
	u32 i;

	if (!next)
		return;
	change->next = NULL;

	/* Without ranges, a NULL version lets queries skip the lookup. */
	if (!next->stacks[BLOOM_IPV4].depth && !next->stacks[BLOOM_IPV6].depth) {
		struct bloom_range_set old_ranges = { RCU_INITIALIZER(old), ranges->owner };

		RCU_INIT_POINTER(ranges->version, NULL);
		bloom_ranges_uninit(&old_ranges);
		bloom_free(next);
		return;
	}

	rcu_assign_pointer(ranges->version, next);
	if (!old)
		return;

	/* A reader that sees one of the removals below also sees the new version. */
	smp_wmb();
	for_each_family(family) {
		for (i = 0; is_shared(&old->stacks[family], &next->stacks[family], i); i++)
			remove_from_level(next->stacks[family].levels[i],
					  &change->removals[family]);
		free_unshared(&old->stacks[family], &next->stacks[family]);
	}
	bloom_free(old);
}

/* Free the memory of removed ranges. With @merge_all, also merge each stack into one level. */
int bloom_ranges_compact(struct bloom_range_set *ranges, bool merge_all,
			 struct bloom_allocator *allocator)
{
	static const struct bloom_record_array empty[BLOOM_FAMILIES];
	struct bloom_range_change change = { empty, empty };
	int err;

	change.merge_all = merge_all && (bloom_ranges_get_stack(ranges, BLOOM_IPV4)->depth > 1 ||
					 bloom_ranges_get_stack(ranges, BLOOM_IPV6)->depth > 1);
	if (!change.merge_all && !bloom_ranges_need_shrink(ranges))
		return 0;

	err = bloom_ranges_prepare(ranges, &change, allocator);
	bloom_ranges_commit(ranges, &change);
	return err;
}
