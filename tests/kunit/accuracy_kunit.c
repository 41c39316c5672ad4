// SPDX-License-Identifier: GPL-2.0
/* Measured false-positive rates, on inputs that have broken other filters. */
#include "bloom_kunit.h"

/* An emulated kernel with KASAN would exceed the 300 s that KUnit allows a case. */
#define TRIAL_COUNT (IS_ENABLED(CONFIG_KASAN) ? 10 : 100)

typedef size_t key_fn(u8 *key, u32 number);

static size_t make_ipv4_key(u8 *key, u32 number)
{
	put_unaligned_be32(0x0b000000 + number, key);
	return 4;
}

static size_t make_ipv6_host_key(u8 *key, u32 number)
{
	put_unaligned_be64(0x20010db800000000, key);
	put_unaligned_be64(number, key + 8);
	return 16;
}

/* @number spans the boundary between two jhash blocks. */
static size_t make_ipv6_subnet_key(u8 *key, u32 number)
{
	put_unaligned_be64(0x20010db800000000 + (number >> 8), key);
	put_unaligned_be64(number & 0xff, key + 8);
	return 16;
}

static size_t make_path_key(u8 *key, u32 number)
{
	return sprintf(key, "/usr/share/icons/hicolor/scalable/applications/legacy/%u/%u.svg",
		       number / 1000, number % 1000);
}

static size_t make_short_string_key(u8 *key, u32 number)
{
	return sprintf(key, "K%u", number);
}

/* Adds keys 0 to @key_count - 1, finds each, and counts matches among the next @absent_count. */
static u32 count_false_positives(struct kunit *test, struct bloom *bloom, key_fn *make_key,
				 u32 key_count, u32 absent_count, u64 *reported_rate)
{
	u32 failures = 0, positives = 0, i;
	u8 key[96];

	for (i = 0; i < key_count; i++) {
		failures += bloom_add(bloom, key, make_key(key, i)) < 0;
		cond_resched();
	}
	for (i = 0; i < key_count + absent_count; i++) {
		bool present = bloom_query(bloom, key, make_key(key, i));

		failures += i < key_count && !present;
		positives += i >= key_count && present;
		cond_resched();
	}
	KUNIT_EXPECT_EQ(test, failures, 0);
	if (reported_rate)
		*reported_rate = measure_filter(bloom).out_fpr;
	bloom_put(bloom);
	return positives;
}

static u32 count_over_200_seeds(struct kunit *test, struct bloom_config config, u32 key_count)
{
	u32 positives = 0, seed;

	for (seed = 0; seed < 200; seed++)
		positives += count_false_positives(test, create_seeded(test, config, seed),
						   make_ipv4_key, key_count, 10000, NULL);
	return positives;
}

static void accuracy_test_tiny_filters_at_1e_7(struct kunit *test)
{
	static const struct {
		u32 elements, layout;
	} cases[] = {
		{ 10, BLOOM_LAYOUT_CLASSIC }, { 100, BLOOM_LAYOUT_CLASSIC },
		{ 10, BLOOM_LAYOUT_BLOCKED }, { 100, BLOOM_LAYOUT_BLOCKED },
		{ 1, BLOOM_LAYOUT_BLOCKED },  { 2, BLOOM_LAYOUT_BLOCKED },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bloom_config config = { .elements = cases[i].elements,
					       .fpr = RATE(7),
					       .layout = cases[i].layout };

		KUNIT_EXPECT_LE_MSG(test, count_over_200_seeds(test, config, config.elements), 4,
				    "n = %llu, layout %u", config.elements, config.layout);
	}
}

static void accuracy_test_1024_bits_16_hashes(struct kunit *test)
{
	struct bloom_config config = { .bits = 1024, .hashes = 16 };

	KUNIT_EXPECT_LE(test, count_over_200_seeds(test, config, 20), 1);
}

static void accuracy_test_probes_set_distinct_bits(struct kunit *test)
{
	struct bloom *bloom = create_by_bits(test, 512, 8, 1);
	u64 min_bits_set = U64_MAX, max_bits_set = 0;
	u32 i;

	for (i = 0; i < 1000 * TRIAL_COUNT; i++) {
		u64 bits_set;

		KUNIT_ASSERT_EQ(test, bloom_clear(bloom), 0);
		add_number(bloom, i);
		bits_set = measure_filter(bloom).out_bits_set;
		min_bits_set = min(min_bits_set, bits_set);
		max_bits_set = max(max_bits_set, bits_set);
	}
	KUNIT_EXPECT_GT(test, min_bits_set, 3);
	KUNIT_EXPECT_EQ(test, max_bits_set, 8);
	bloom_put(bloom);
}

static void accuracy_test_sizes_around_a_power_of_two(struct kunit *test)
{
	u32 bits;

	for (bits = BIT(20) - 1; bits <= BIT(20) + 1; bits++) {
		u32 positives = count_false_positives(test, create_by_bits(test, bits, 7, bits),
						      make_ipv4_key, 98457, 1000000, NULL);

		KUNIT_EXPECT_TRUE_MSG(test, positives >= 5600 && positives <= 6400,
				      "m = %u: %u positives", bits, positives);
	}
}

static void accuracy_test_a_million_similar_strings(struct kunit *test)
{
	int layout;

	for_each_layout(layout)
		KUNIT_EXPECT_LE(test,
				count_false_positives(
					test, create_by_rate(test, 1000000, RATE(6), layout, 1),
					make_short_string_key, 1000000, 100000 * TRIAL_COUNT, NULL),
				5 + TRIAL_COUNT / 4);
}

/* The requested rate is met, and the reported rate matches the measured one. */
static void accuracy_test_structured_keys(struct kunit *test)
{
	static key_fn *const key_generators[] = { make_ipv4_key, make_ipv6_host_key,
						  make_ipv6_subnet_key, make_path_key };
	u32 variant;

	for (variant = 0; variant < 4 * ARRAY_SIZE(key_generators); variant++) {
		struct bloom_config config = { .elements = 100000,
					       .fpr = RATE(3),
					       .layout = variant & 1,
					       .hash = variant >> 1 & 1 };
		u64 reported;
		u32 positives = count_false_positives(test, create_seeded(test, config, variant),
						      key_generators[variant / 4], 100000, 500000,
						      &reported);

		KUNIT_EXPECT_TRUE_MSG(test, is_near_count(positives, 500, 0), "variant %u: %u",
				      variant, positives);
		KUNIT_EXPECT_TRUE_MSG(test, reported > RATE(5) * 94 && reported < RATE(5) * 106,
				      "variant %u reports %llu", variant, reported);
	}
}

/* A sizing formula that holds only asymptotically fails for small filters. */
static void accuracy_test_blocked_meets_its_rate_at_every_size(struct kunit *test)
{
	u32 key_count, digits;

	for (digits = 1; digits <= 4; digits++) {
		for (key_count = 3; key_count < 3000; key_count = key_count * 5 / 2) {
			struct bloom_config config = { .elements = key_count,
						       .fpr = RATE(digits),
						       .layout = BLOOM_LAYOUT_BLOCKED };
			u32 absent_count = min_t(u32, 2 * int_pow(10, digits), 5000) + 200;
			u32 max_positives = div64_u64((u64)TRIAL_COUNT * absent_count,
						      int_pow(10, digits));
			u32 positives = 0, seed;

			for (seed = 0; seed < TRIAL_COUNT; seed++)
				positives +=
					count_false_positives(test,
							      create_seeded(test, config, seed),
							      make_ipv4_key, key_count,
							      absent_count, NULL);
			KUNIT_EXPECT_TRUE_MSG(test,
					      positives < max_positives ||
						      is_near_count(positives, max_positives, 0),
					      "n = %u, p = 1e-%u: %u of %u", key_count, digits,
					      positives, max_positives);
		}
	}
}

/* Too large to allocate here; the command-line tests fill a real one. */
static void accuracy_test_indexes_cover_large_filters(struct kunit *test)
{
	static const u64 sizes[] = { BIT_ULL(32), BIT_ULL(32) + 1, 7718908549, BLOOM_MAX_BITS };
	struct bloom_hasher hasher;
	u32 i, number, bucket;

	bloom_hasher_init(&hasher, BLOOM_HASH_JHASH, "sixteen bytes ok");
	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		u32 high[16] = {}, low[16] = {};

		for (number = 0; number < 160000; number++) {
			__le32 key = cpu_to_le32(number / 4);
			u64 term = bloom_hash(&hasher, &key, sizeof(key)) *
				   (1 + number % 4 * BLOOM_H2_FACTOR);
			u64 bit = bloom_reduce(bloom_scramble(term), sizes[i]);

			KUNIT_ASSERT_LT(test, bit, sizes[i]);
			high[div64_u64(bit * 16, sizes[i])]++;
			low[bit % 16]++;
		}
		for (bucket = 0; bucket < 16; bucket++)
			KUNIT_EXPECT_TRUE_MSG(test,
					      is_near_count(high[bucket], 10000, 0) &&
						      is_near_count(low[bucket], 10000, 0),
					      "m = %llu, bucket %u", sizes[i], bucket);
	}
}

static struct kunit_case accuracy_cases[] = {
	KUNIT_CASE(accuracy_test_tiny_filters_at_1e_7),
	KUNIT_CASE(accuracy_test_1024_bits_16_hashes),
	KUNIT_CASE(accuracy_test_probes_set_distinct_bits),
	KUNIT_CASE(accuracy_test_sizes_around_a_power_of_two),
	KUNIT_CASE(accuracy_test_a_million_similar_strings),
	KUNIT_CASE(accuracy_test_structured_keys),
	KUNIT_CASE(accuracy_test_blocked_meets_its_rate_at_every_size),
	KUNIT_CASE(accuracy_test_indexes_cover_large_filters),
	{}
};

static struct kunit_suite accuracy_suite = { .name = "bloom_accuracy",
					     .test_cases = accuracy_cases };

kunit_test_suite(accuracy_suite);
