// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Union and difference of ranges. Only the stored ranges that overlap the input are replaced. */
#include "set/address/disjoint.h"

/* The number of words per address in an array of ranges. */
static u32 get_address_words(const struct bloom_record_array *records)
{
	return (records->width - BLOOM_EXPIRY_WORDS) / 2;
}

/* Append @bounds, or coalesce it with the last record if they overlap. Input is in sorted order. */
static void append_coalesced(struct bloom_record_array *records, const u32 *bounds)
{
	u32 word_count = get_address_words(records);
	u32 *last = records->count ? bloom_records_get(records, records->count - 1) + word_count :
				     NULL;

	if (!last || bloom_words_less(last, bounds, word_count))
		bloom_records_append_expiring(records, bounds, BLOOM_NEVER);
	else if (bloom_words_less(last, bounds + word_count, word_count))
		bloom_copy_words(last, bounds + word_count, word_count);
}

static int sort_and_coalesce(struct bloom_record_array *records, struct bloom_allocator *allocator)
{
	int err = bloom_records_sort(records, get_address_words(records), allocator);
	u32 count = records->count, i;

	if (err)
		return err;
	for (i = 0, records->count = 0; i < count; i++) {
		append_coalesced(records, bloom_records_get(records, i));
		bloom_resched_periodically(i);
	}
	return 0;
}

/* Count the ranges of @level that overlap @input, and append them to @overlapping unless NULL. */
static u32 find_overlapping(const struct bloom_range_level *level,
			    const struct bloom_record_array *input,
			    struct bloom_record_array *overlapping)
{
	u32 word_count = level->word_count, index = 0, count = 0, i;

	for (i = 0; i < input->count; i++) {
		const u32 *first = bloom_records_get(input, i);
		u32 starting_before = bloom_level_get_rank(level, first, word_count);
		u32 end_index = bloom_level_get_rank(level, first + word_count, word_count);

		/* Of the ranges that start at or before @first, only the last can overlap. */
		for (index = max(index + 1, max(starting_before, 1U)) - 1; index < end_index;
		     index++) {
			bloom_resched_periodically(index);
			if (bloom_level_is_removed(level, index) ||
			    !bloom_level_reaches(level, index, first, word_count))
				continue;
			count++;
			if (overlapping)
				bloom_records_append_expiring(overlapping,
							      bloom_level_get_bounds(level, index,
										     word_count),
							      BLOOM_NEVER);
		}
		bloom_resched_periodically(i);
	}
	return count;
}

static int collect_overlapping(const struct bloom_level_stack *stack,
			       const struct bloom_record_array *input,
			       struct bloom_record_array *overlapping,
			       struct bloom_allocator *allocator)
{
	u32 count = 0, i;
	int err;

	for (i = 0; i < stack->depth; i++)
		count += find_overlapping(stack->levels[i], input, NULL);
	err = bloom_records_init(overlapping, count, input->width, allocator);
	if (err)
		return err;
	for (i = 0; i < stack->depth && count; i++)
		find_overlapping(stack->levels[i], input, overlapping);
	return bloom_records_sort(overlapping, get_address_words(input), allocator);
}

static void unite_ranges(struct bloom_record_array *result, const struct bloom_record_array *a,
			 const struct bloom_record_array *b)
{
	u32 i = 0, j = 0;

	while (i < a->count || j < b->count) {
		if (j == b->count || (i < a->count && bloom_words_less(bloom_records_get(a, i),
								       bloom_records_get(b, j),
								       get_address_words(a))))
			append_coalesced(result, bloom_records_get(a, i++));
		else
			append_coalesced(result, bloom_records_get(b, j++));
		bloom_resched_periodically(i + j);
	}
}

/*
 * @dst = @src + @step, where @step is 1 or -1. Skips the v4-mapped addresses, which are not valid
 * as range bounds.
 */
static void step_address(u32 *dst, const u32 *src, u32 word_count, int step)
{
	u32 wrapped = step > 0 ? 0 : U32_MAX, i = word_count;

	bloom_copy_words(dst, src, word_count);
	do {
		dst[--i] += step;
	} while (i && dst[i] == wrapped);

	if (word_count == BLOOM_MAX_WORDS && !dst[0] && !dst[1] && dst[2] == 0xffff)
		dst[2] += step;
}

static void subtract_ranges(struct bloom_record_array *result, const struct bloom_record_array *src,
			    const struct bloom_record_array *removals)
{
	u32 word_count = get_address_words(src), remainder[2 * BLOOM_MAX_WORDS],
	    fragment[2 * BLOOM_MAX_WORDS];
	u32 next_removal = 0, i;

	for (i = 0; i < src->count; i++) {
		bool has_remainder = true;

		bloom_copy_words(remainder, bloom_records_get(src, i), 2 * word_count);
		for (; next_removal < removals->count; bloom_resched_periodically(next_removal++)) {
			const u32 *removal = bloom_records_get(removals, next_removal);

			if (bloom_words_less(removal + word_count, remainder, word_count))
				continue;
			if (bloom_words_less(remainder + word_count, removal, word_count))
				break;
			if (bloom_words_less(remainder, removal, word_count)) {
				bloom_copy_words(fragment, remainder, word_count);
				step_address(fragment + word_count, removal, word_count, -1);
				bloom_records_append_expiring(result, fragment, BLOOM_NEVER);
			}
			/* A removal that covers the remainder may also overlap the next range. */
			has_remainder = bloom_words_less(removal + word_count,
							 remainder + word_count, word_count);
			if (!has_remainder)
				break;
			step_address(remainder, removal + word_count, word_count, 1);
		}
		if (has_remainder)
			bloom_records_append_expiring(result, remainder, BLOOM_NEVER);
		bloom_resched_periodically(i);
	}
}

int bloom_disjoint_prepare(struct bloom_range_set *ranges, struct bloom_disjoint_change *change,
			   struct bloom_record_array input[BLOOM_FAMILIES], bool remove,
			   struct bloom_allocator *allocator)
{
	enum bloom_family family;
	u32 overlapping_count = 0;

	*change = (struct bloom_disjoint_change){
		.change = { .adds = change->results, .removals = change->overlapping },
	};
	for_each_family(family) {
		struct bloom_record_array *overlapping = &change->overlapping[family],
					  *result = &change->results[family];
		struct bloom_record_array *operand = &input[family];
		int err;

		if (!operand->count)
			continue;
		err = sort_and_coalesce(operand, allocator);
		if (!err)
			err = collect_overlapping(bloom_ranges_get_stack(ranges, family), operand,
						  overlapping, allocator);
		if (err)
			return err;
		if (!overlapping->count) {
			if (!remove)
				swap(*result, *operand);
			continue;
		}

		err = bloom_records_init(result, overlapping->count + operand->count,
					 operand->width, allocator);
		if (err)
			return err;
		if (remove)
			subtract_ranges(result, overlapping, operand);
		else
			unite_ranges(result, overlapping, operand);
		overlapping_count += overlapping->count;
	}

	/* Marking several ranges as removed, one by one, would not be atomic. */
	change->change.merge_all = remove && overlapping_count > 1;
	return bloom_ranges_prepare(ranges, &change->change, allocator);
}

void bloom_disjoint_finish(struct bloom_range_set *ranges, struct bloom_disjoint_change *change,
			   bool commit)
{
	enum bloom_family family;

	if (commit)
		bloom_ranges_commit(ranges, &change->change);
	bloom_ranges_abort(ranges, &change->change);
	for_each_family(family) {
		bloom_records_free(&change->overlapping[family]);
		bloom_records_free(&change->results[family]);
	}
}

int bloom_disjoint_apply(struct bloom_range_set *ranges,
			 struct bloom_record_array input[BLOOM_FAMILIES], bool remove,
			 struct bloom_allocator *allocator)
{
	struct bloom_disjoint_change change;
	int err = bloom_disjoint_prepare(ranges, &change, input, remove, allocator);

	bloom_disjoint_finish(ranges, &change, !err);
	return err;
}
