// SPDX-License-Identifier: GPL-2.0
/* The two constructors, the bit operations, capacity and key sizes. */
#include "bloom_kunit.h"

#define MIN_KEY_SIZE 8
#define MAX_KEY_SIZE 40

static size_t make_random_key(struct rnd_state *random, u8 *key)
{
	size_t size = MIN_KEY_SIZE + prandom_u32_state(random) % (MAX_KEY_SIZE - MIN_KEY_SIZE + 1);

	prandom_bytes_state(random, key, size);
	return size;
}

/* 100 keys in 480 bits with 4 hashes: (1 - (1 - 1/480)^400)^4 is 10.25%. */
static void check_480_by_4(struct kunit *test, struct bloom_config config)
{
	const u32 filter_count = 200, key_count = 100, absent_count = 500;
	struct rnd_state random, replay;
	u32 positives = 0, seed, i;
	u8 key[MAX_KEY_SIZE];

	prandom_seed_state(&random, 480);
	for (seed = 0; seed < filter_count; seed++) {
		struct bloom *bloom = create_seeded(test, config, seed);

		KUNIT_EXPECT_EQ(test, get_filter(bloom)->bits, 480);
		KUNIT_EXPECT_EQ(test, get_filter(bloom)->hashes, 4);
		replay = random;
		for (i = 0; i < key_count; i++)
			KUNIT_EXPECT_GE(test, bloom_add(bloom, key, make_random_key(&random, key)),
					0);
		for (i = 0; i < key_count; i++)
			KUNIT_EXPECT_TRUE(test,
					  bloom_query(bloom, key, make_random_key(&replay, key)));
		for (i = 0; i < absent_count; i++)
			positives += bloom_query(bloom, key, make_random_key(&random, key));
		bloom_put(bloom);
	}
	KUNIT_EXPECT_TRUE_MSG(test, is_near_count(positives, 10250, 1), "%u positives", positives);
}

static void bloom_test_from_bits_480_hashes_4(struct kunit *test)
{
	check_480_by_4(test, (struct bloom_config){ .bits = 480, .hashes = 4 });
}

static void bloom_test_from_elements_100_rate_10_percent(struct kunit *test)
{
	check_480_by_4(test, (struct bloom_config){ .elements = 100, .fpr = RATE(1) });
}

static void bloom_test_each_filter_has_a_random_seed(struct kunit *test)
{
	struct bloom *a = bloom_create_bits(9586, 7), *b = bloom_create_rate(1000, RATE(2));

	KUNIT_ASSERT_FALSE(test, IS_ERR(a) || IS_ERR(b));
	KUNIT_EXPECT_EQ(test, get_filter(b)->bits, 9586);
	add_number(a, 1);
	add_number(b, 1);
	KUNIT_EXPECT_FALSE(test, have_same_bits(a, b));
	bloom_put(a);
	bloom_put(b);
}

/* The kernel's bit helpers are the reference for the bit numbering. */
static void bloom_test_block_operations(struct kunit *test)
{
	static const u32 bits[] = { 0, 64 + 63, 128 + 31, 192 + 32, 256 + 1, 320 + 62, 384, 511 };
	DECLARE_BITMAP(map, BLOOM_BLOCK_BITS) = {};
	struct bloom_probe probe = { map, 0xffc03e4120df3f80 };
	u32 i;

	KUNIT_EXPECT_TRUE(test, bloom_block_set(probe));
	KUNIT_EXPECT_FALSE(test, bloom_block_set(probe));
	KUNIT_EXPECT_EQ(test, bitmap_weight(map, BLOOM_BLOCK_BITS), ARRAY_SIZE(bits));
	for (i = 0; i < ARRAY_SIZE(bits); i++) {
		KUNIT_EXPECT_TRUE(test, bloom_block_test(probe));
		KUNIT_EXPECT_TRUE(test, __test_and_clear_bit(bits[i], map));
		KUNIT_EXPECT_FALSE(test, bloom_block_test(probe));
		KUNIT_EXPECT_TRUE(test, bloom_block_set(probe));
	}
}

static void bloom_test_capacity(struct kunit *test)
{
	int layout;
	u32 i;

	for_each_layout(layout) {
		struct bloom *bloom = create_by_rate(test, 5000, RATE(9), layout, 1);
		u32 new_count = 0, rejected_count = 0;

		for (i = 0; i < 100000; i++) {
			int result = add_number(bloom, i);

			new_count += result == 1 && i < 5000;
			rejected_count += result == -ENOSPC && !query_number(bloom, i);
		}
		KUNIT_EXPECT_EQ(test, new_count, 5000);
		KUNIT_EXPECT_EQ(test, rejected_count, 95000);
		KUNIT_EXPECT_EQ(test, add_number(bloom, 17), 0);

		KUNIT_ASSERT_EQ(test, bloom_clear(bloom), 0);
		for (i = 0, new_count = 0; i < 100000; i++)
			new_count += add_number(bloom, 17);
		KUNIT_EXPECT_EQ(test, new_count, 1);
		bloom_put(bloom);
	}
}

static void bloom_test_key_sizes(struct kunit *test)
{
	u8 *key = kunit_kzalloc(test, BLOOM_MAX_KEY_SIZE + 1, GFP_KERNEL);
	struct bloom *bloom = create_by_rate(test, 10, RATE(9), BLOOM_LAYOUT_BLOCKED, 1);

	KUNIT_ASSERT_NOT_NULL(test, key);
	KUNIT_EXPECT_EQ(test, bloom_add(bloom, key, 0), 1);
	KUNIT_EXPECT_EQ(test, bloom_add(bloom, key, BLOOM_MAX_KEY_SIZE), 1);
	KUNIT_EXPECT_EQ(test, bloom_add(bloom, key, BLOOM_MAX_KEY_SIZE + 1), -EMSGSIZE);
	KUNIT_EXPECT_TRUE(test, bloom_query(bloom, key, 0));
	KUNIT_EXPECT_TRUE(test, bloom_query(bloom, key, BLOOM_MAX_KEY_SIZE));
	KUNIT_EXPECT_FALSE(test, bloom_query(bloom, key, 1));
	bloom_put(bloom);
}

static struct kunit_case bloom_cases[] = { KUNIT_CASE(bloom_test_from_bits_480_hashes_4),
					   KUNIT_CASE(bloom_test_from_elements_100_rate_10_percent),
					   KUNIT_CASE(bloom_test_each_filter_has_a_random_seed),
					   KUNIT_CASE(bloom_test_block_operations),
					   KUNIT_CASE(bloom_test_capacity),
					   KUNIT_CASE(bloom_test_key_sizes),
					   {} };

static struct kunit_suite bloom_suite = { .name = "bloom", .test_cases = bloom_cases };

kunit_test_suite(bloom_suite);
