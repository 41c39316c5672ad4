// SPDX-License-Identifier: GPL-2.0
/* Chains: false-positive rate, memory use and expiry, with a clock that the tests advance. */
#include "set/chain/links.h"
#include "bloom_kunit.h"

/* Long enough that the real duration of a test is negligible. */
#define PERIOD_SECONDS 1000000
#define STEPS	       10
#define STEP_NS	       ((s64)(PERIOD_SECONDS / STEPS) * NSEC_PER_SEC)
/* No test adds this number or a higher one. */
#define FIRST_ABSENT_KEY 0x80000000U

static struct bloom *create_chain(struct kunit *test, u64 elements, u64 fpr, u32 expire_seconds)
{
	return create_seeded(test,
			     (struct bloom_config){ .kind = BLOOM_KIND_CHAIN,
						    .elements = elements,
						    .fpr = fpr,
						    .expire_seconds = expire_seconds },
			     1);
}

/* Add or query @count numbers from @first in batches. Returns how many were new, or present. */
static u32 process_numbers(struct kunit *test, struct bloom *bloom, bool add, u32 first, u32 count)
{
	u32 positive = 0, i;
	__le32 numbers[100];
	u8 results[100];

	while (count) {
		u32 size = min_t(u32, count, ARRAY_SIZE(numbers));
		struct bloom_keys keys = { numbers, NULL, sizeof(*numbers), size };

		for (i = 0; i < size; i++)
			numbers[i] = cpu_to_le32(first++);
		while (keys.count) {
			u8 *next = results + size - keys.count;

			if (add ? bloom_add_batch(bloom, &keys, next) :
				  bloom_query_batch(bloom, &keys, next))
				KUNIT_ASSERT_EQ(test, bloom_make_room(bloom), 0);
		}
		positive += bloom_count_positive(results, size);
		count -= size;
		cond_resched();
	}
	return positive;
}

#define add_numbers(test, bloom, first, count)	 process_numbers(test, bloom, true, first, count)
#define query_numbers(test, bloom, first, count) process_numbers(test, bloom, false, first, count)

static u64 get_plain_bytes(struct kunit *test, u64 elements, u64 fpr)
{
	struct bloom *plain = create_by_rate(test, elements, fpr, BLOOM_LAYOUT_BLOCKED, 1);
	u64 bytes = get_info(plain).out_bytes;

	bloom_put(plain);
	return bytes;
}

static void chain_test_rate_after_10000x_growth(struct kunit *test)
{
	struct bloom *bloom = create_chain(test, 50, RATE(2), 0);
	u32 positives;

	add_numbers(test, bloom, 0, 500000);
	KUNIT_EXPECT_EQ(test, query_numbers(test, bloom, 0, 500000), 500000);
	KUNIT_EXPECT_EQ(test, add_numbers(test, bloom, 0, 500000), 0);
	KUNIT_EXPECT_GT(test, get_info(bloom).out_links, 10);

	positives = query_numbers(test, bloom, FIRST_ABSENT_KEY, 200000);
	KUNIT_EXPECT_LT(test, positives, 2000);
	KUNIT_EXPECT_LT(test, measure_filter(bloom).out_fpr, RATE(2));
	KUNIT_EXPECT_TRUE_MSG(test,
			      is_near_count(positives,
					    div64_u64(measure_filter(bloom).out_fpr,
						      div_u64(BLOOM_RATE_ONE, 200000)),
					    3),
			      "%u positives", positives);
	bloom_put(bloom);
}

/* Checked at every intermediate size, with prealloc_link allocated as early as possible. */
static void chain_test_growth_uses_at_most_3x_memory(struct kunit *test)
{
	struct bloom *bloom = create_chain(test, 4000, RATE(9), 0);
	u32 keys = 0, batch_size;

	for (batch_size = 20000; keys < 400000; batch_size = keys / 25) {
		KUNIT_ASSERT_EQ(test, add_numbers(test, bloom, keys, batch_size), batch_size);
		keys += batch_size;
		KUNIT_ASSERT_EQ(test, bloom_make_room(bloom), 0);
		KUNIT_EXPECT_LE(test, get_info(bloom).out_bytes,
				3 * get_plain_bytes(test, keys, RATE(9)));
	}
	bloom_put(bloom);
}

static u32 get_steady_count(struct rnd_state *random, u32 step)
{
	return 30;
}

static u32 get_bursty_count(struct rnd_state *random, u32 step)
{
	return prandom_u32_state(random) % 40 ? prandom_u32_state(random) % 3 : 1000;
}

static u32 get_mostly_idle_count(struct rnd_state *random, u32 step)
{
	return step / (3 * STEPS) % 4 ? 0 : prandom_u32_state(random) % 100;
}

/* Each step adds new keys. Keys added 1 period ago are present; after 1.5 periods, expired. */
static void check_1000_periods(struct kunit *test, u32 (*get_add_count)(struct rnd_state *, u32))
{
	struct bloom *bloom = create_chain(test, 40, RATE(2), PERIOD_SECONDS);
	u32 next = 0, expired_count = 0, expired_positives = 0, positives = 0, step;
	u32 first_keys[2 * STEPS] = {}, counts[2 * STEPS] = {};
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (step = 2 * STEPS; step < 1002 * STEPS; step++) {
		u32 live_slot = (step - STEPS) % (2 * STEPS),
		    expired_slot = (step - 3 * STEPS / 2) % (2 * STEPS);
		u32 slot = step % (2 * STEPS);

		KUNIT_ASSERT_EQ(test,
				query_numbers(test, bloom, first_keys[live_slot],
					      counts[live_slot]),
				counts[live_slot]);
		expired_positives += query_numbers(test, bloom, first_keys[expired_slot],
						   counts[expired_slot]);
		expired_count += counts[expired_slot];
		positives += query_numbers(test, bloom, FIRST_ABSENT_KEY + 20 * step, 20);
		if (step % 50 == 0)
			KUNIT_ASSERT_LT(test, measure_filter(bloom).out_fpr, RATE(2));

		first_keys[slot] = next;
		counts[slot] = get_add_count(&random, step);
		add_numbers(test, bloom, next, counts[slot]);
		next += counts[slot];
		advance_clock(STEP_NS);
	}
	KUNIT_EXPECT_LT(test, positives, 1000 * STEPS * 20 / 100);
	KUNIT_EXPECT_LT(test, expired_positives, expired_count / 100);
	bloom_put(bloom);
}

static void chain_test_expiry_with_steady_traffic(struct kunit *test)
{
	check_1000_periods(test, get_steady_count);
}

static void chain_test_expiry_with_bursty_traffic(struct kunit *test)
{
	check_1000_periods(test, get_bursty_count);
}

static void chain_test_expiry_with_mostly_idle_traffic(struct kunit *test)
{
	check_1000_periods(test, get_mostly_idle_count);
}

/* run_resize() simulates a punctual garbage collector. Memory is freed after the adds stop. */
static void chain_test_memory_scales_with_traffic(struct kunit *test)
{
	const u32 steps = 40, keys_per_step = 1500;
	struct bloom *bloom = create_chain(test, 1000, RATE(9), PERIOD_SECONDS);
	u64 period_bytes = get_plain_bytes(test, steps * keys_per_step, RATE(9)), peak_bytes = 0;
	u64 empty_bytes = get_info(bloom).out_bytes;
	u32 step;

	for (step = 0; step < 9 * steps; step++) {
		if (step < 7 * steps)
			add_numbers(test, bloom, step * keys_per_step, keys_per_step);
		advance_clock(STEP_NS / 4);
		run_resize(test, bloom, BLOOM_RESIZE_SHRINK);
		if (step >= 3 * steps)
			peak_bytes = max(peak_bytes, get_info(bloom).out_bytes);
	}
	KUNIT_EXPECT_LE(test, 2 * peak_bytes, 5 * period_bytes);
	KUNIT_EXPECT_EQ(test, get_info(bloom).out_links, 0);
	KUNIT_EXPECT_LE(test, get_info(bloom).out_bytes, 3 * empty_bytes);
	bloom_put(bloom);
}

static void chain_test_repeated_add_renews_expiry(struct kunit *test)
{
	struct bloom *bloom = create_chain(test, 100, RATE(9), PERIOD_SECONDS);
	u32 round;

	for (round = 0; round < 30; round++) {
		KUNIT_ASSERT_EQ(test, add_numbers(test, bloom, 0, 300), round ? 0 : 300);
		advance_clock((1 + round % STEPS) * STEP_NS);
		KUNIT_ASSERT_EQ(test, query_numbers(test, bloom, 0, 300), 300);
	}
	advance_clock(STEPS / 2 * STEP_NS);
	KUNIT_EXPECT_EQ(test, query_numbers(test, bloom, 0, 300), 0);
	KUNIT_EXPECT_EQ(test, add_numbers(test, bloom, 0, 300), 300);
	bloom_put(bloom);
}

static void *fail_alloc(struct bloom_allocator *allocator, u64 size)
{
	return ERR_PTR(-EDQUOT);
}

/* Holding bloom->lock blocks the garbage collector. */
static void chain_test_add_without_prealloc_link_fails_and_keeps_keys(struct kunit *test)
{
	struct bloom *bloom = create_chain(test, 1000, RATE(9), 0);
	u32 added_count = 0, requested_at = 0, i;

	mutex_lock(&bloom->lock);
	while (add_number(bloom, added_count) == 1) {
		added_count++;
		if (!requested_at && get_set(bloom)->needs_resize)
			requested_at = added_count;
	}
	KUNIT_EXPECT_EQ(test, add_number(bloom, added_count), -ENOBUFS);
	KUNIT_EXPECT_EQ(test,
			bloom_resize_locked(bloom, BLOOM_RESIZE_GROW,
					    &(struct bloom_allocator){ fail_alloc }),
			-EDQUOT);
	mutex_unlock(&bloom->lock);

	KUNIT_EXPECT_EQ(test, requested_at, 875);
	KUNIT_EXPECT_EQ(test, added_count, 1000);
	KUNIT_EXPECT_EQ(test, bloom_make_room(bloom), 0);
	for (i = 0; i <= added_count; i++)
		KUNIT_EXPECT_EQ(test, add_number(bloom, i), i == added_count);
	bloom_put(bloom);
}

/* A 64-bit hash supports a rate of 1e-15 for about 9,000 keys. */
static void chain_test_growth_stops_before_the_rate_is_exceeded(struct kunit *test)
{
	struct bloom *bloom = create_chain(test, 100, RATE(15), 0);
	u32 added_count = 0;
	int result;

	do {
		result = add_number(bloom, added_count);
		added_count += result == 1;
		if (result == -ENOBUFS)
			result = bloom_make_room(bloom);
	} while (result >= 0);
	KUNIT_EXPECT_EQ(test, result, -ERANGE);
	KUNIT_EXPECT_GT(test, added_count, 3000);
	KUNIT_EXPECT_LE(test, measure_filter(bloom).out_fpr, RATE(15));
	while (added_count--)
		KUNIT_ASSERT_TRUE(test, query_number(bloom, added_count));
	bloom_put(bloom);
}

/* A delayed add must not modify a link that a later add has already searched. */
static void chain_test_link_is_sealed_after_its_add_window(struct kunit *test)
{
	struct bloom *bloom = create_chain(test, 100, RATE(9), PERIOD_SECONDS);
	struct bloom_chain_link *first;

	add_numbers(test, bloom, 0, 1);
	first = rcu_dereference_raw(bloom_to_chain(get_set(bloom))->newest);
	advance_clock(STEPS / 2 * STEP_NS);
	add_numbers(test, bloom, 1, 1);
	KUNIT_EXPECT_EQ(test, bloom_blocked_add_hash(bloom_link_to_filter(first), 12345), -ENOSPC);
	bloom_put(bloom);
}

static void chain_test_merge_preserves_the_rate_or_fails(struct kunit *test)
{
	struct bloom *dst = create_chain(test, 100, RATE(3), 0), *src;
	u32 merge_count = 0;
	int err = 0;

	while (!err) {
		src = create_chain(test, 100, RATE(3), 0);
		add_numbers(test, src, 200 * merge_count, 200);
		err = try_merge(dst, src);
		merge_count += !err;
		bloom_put(src);
	}
	KUNIT_EXPECT_EQ(test, err, -ERANGE);
	KUNIT_EXPECT_EQ(test, merge_count, 3);
	KUNIT_EXPECT_EQ(test, get_info(dst).out_links, 2 * merge_count);

	add_numbers(test, dst, 200 * merge_count, 20000);
	KUNIT_EXPECT_EQ(test, query_numbers(test, dst, 0, 20000), 20000);
	KUNIT_EXPECT_LT(test, measure_filter(dst).out_fpr, RATE(3));

	src = create_chain(test, 100, RATE(3), 60);
	KUNIT_EXPECT_EQ(test, try_merge(dst, src), -EXDEV);
	bloom_put(src);
	src = create_by_rate(test, 100, RATE(9), BLOOM_LAYOUT_BLOCKED, 1);
	KUNIT_EXPECT_EQ(test, try_merge(dst, src), -EXDEV);
	KUNIT_EXPECT_EQ(test, try_merge(src, dst), -EXDEV);
	bloom_put(src);
	bloom_put(dst);
}

static void chain_test_merge_preserves_expiry_times(struct kunit *test)
{
	struct bloom *early = create_chain(test, 100, RATE(9), PERIOD_SECONDS);
	struct bloom *late = create_chain(test, 100, RATE(9), PERIOD_SECONDS);

	add_numbers(test, early, 0, 50);
	advance_clock(8 * STEP_NS);
	add_numbers(test, late, 50, 30);
	KUNIT_ASSERT_EQ(test, try_merge(early, late), 0);
	KUNIT_EXPECT_EQ(test, query_numbers(test, early, 0, 80), 80);

	advance_clock(8 * STEP_NS);
	run_resize(test, early, BLOOM_RESIZE_SHRINK);
	KUNIT_EXPECT_EQ(test, query_numbers(test, early, 0, 80), 30);
	KUNIT_EXPECT_EQ(test, add_numbers(test, early, 0, 80), 50);
	bloom_put(early);
	bloom_put(late);
}

static void (*real_free)(struct bloom_allocation *allocation);
static struct bloom_set *racing_set;
static u32 freed_links;

static void count_free(struct bloom_allocation *allocation)
{
	freed_links++;
	real_free(allocation);
}

/* Simulates an add that found the set under RCU before it was replaced. */
static void add_during_free(struct bloom_allocation *allocation)
{
	struct bloom_read_section section;

	if (!bloom_read_lock(&section, racing_set)) {
		racing_set->ops->add(racing_set, "late", 4);
		bloom_read_unlock(&section);
	}
	count_free(allocation);
}

static void chain_test_free_races_with_rotation(struct kunit *test)
{
	struct bloom *bloom = create_chain(test, 100, RATE(9), 0);
	struct bloom_allocation *newest, *prealloc;
	struct bloom_chain *chain;

	add_numbers(test, bloom, 0, 100);
	KUNIT_ASSERT_EQ(test, bloom_make_room(bloom), 0);
	racing_set = get_set(bloom);
	chain = bloom_to_chain(racing_set);
	newest = bloom_get_allocation(
		bloom_link_to_filter(rcu_dereference_raw(chain->newest))->filter.bitmap);
	prealloc = bloom_get_allocation(chain->prealloc_link);
	real_free = newest->free;
	newest->free = add_during_free;
	prealloc->free = count_free;
	KUNIT_ASSERT_EQ(test, bloom_clear(bloom), 0);
	KUNIT_EXPECT_EQ(test, freed_links, 2);
	bloom_put(bloom);
}

static struct kunit_case chain_cases[] = {
	KUNIT_CASE(chain_test_free_races_with_rotation),
	KUNIT_CASE(chain_test_rate_after_10000x_growth),
	KUNIT_CASE(chain_test_growth_uses_at_most_3x_memory),
	KUNIT_CASE(chain_test_expiry_with_steady_traffic),
	KUNIT_CASE(chain_test_expiry_with_bursty_traffic),
	KUNIT_CASE(chain_test_expiry_with_mostly_idle_traffic),
	KUNIT_CASE(chain_test_memory_scales_with_traffic),
	KUNIT_CASE(chain_test_repeated_add_renews_expiry),
	KUNIT_CASE(chain_test_add_without_prealloc_link_fails_and_keeps_keys),
	KUNIT_CASE(chain_test_growth_stops_before_the_rate_is_exceeded),
	KUNIT_CASE(chain_test_link_is_sealed_after_its_add_window),
	KUNIT_CASE(chain_test_merge_preserves_the_rate_or_fails),
	KUNIT_CASE(chain_test_merge_preserves_expiry_times),
	{}
};

static struct kunit_suite chain_suite = { .name = "bloom_chain", .test_cases = chain_cases };

kunit_test_suite(chain_suite);
