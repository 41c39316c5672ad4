// SPDX-License-Identifier: GPL-2.0
/* Batches give the results of single calls. tests/host/run repeats this for each vector width. */
#include "bloom_kunit.h"
#include "filter/hash_group.h"
#include "filter/vector.h"

/* The batch exceeds the capacity, and its shortest keys have duplicates. */
static void check_batch(struct kunit *test, struct bloom_config config, struct bloom_keys all_keys)
{
	struct bloom *single = create_seeded(test, config, 1),
		     *batched = create_seeded(test, config, 1);
	struct bloom_keys keys = all_keys, remaining = all_keys;
	u8 results[300];
	int err, result = 0;
	u32 i;

	err = bloom_add_batch(batched, &remaining, results);
	for (i = 0; keys.count; i++, bloom_keys_advance(&keys, 1)) {
		result = bloom_add(single, keys.data, bloom_key_size(&keys, 0));
		if (result < 0)
			break;
		KUNIT_ASSERT_EQ_MSG(test, results[i], result, "key %u of size %u", i,
				    all_keys.size);
	}
	KUNIT_EXPECT_EQ(test, err, min(result, 0));
	KUNIT_EXPECT_TRUE(test, remaining.count == keys.count && remaining.data == keys.data);
	KUNIT_EXPECT_TRUE_MSG(test, have_same_bits(single, batched), "size %u", all_keys.size);
	KUNIT_EXPECT_EQ(test, get_filter(single)->count, get_filter(batched)->count);

	keys = all_keys;
	KUNIT_EXPECT_EQ(test, bloom_query_batch(batched, &all_keys, results), 0);
	for (i = 0; keys.count; i++, bloom_keys_advance(&keys, 1))
		KUNIT_ASSERT_EQ(test, results[i],
				bloom_query(single, keys.data, bloom_key_size(&keys, 0)));
	bloom_put(single);
	bloom_put(batched);
}

/* Each buffer ends with its last key, so KASAN sees any read past it. */
static void bloom_test_batches_equal_single_calls(struct kunit *test)
{
	u32 *sizes = kunit_kcalloc(test, 300, sizeof(*sizes), GFP_KERNEL);
	struct rnd_state random;
	u32 size, variant, i;

	KUNIT_ASSERT_NOT_NULL(test, sizes);
	prandom_seed_state(&random, 1);
	for (size = 0; size <= 70; size++) {
		for (variant = 0; variant < 8; variant++) {
			struct bloom_keys keys = { .size = size, .count = 296 - size % 3 * size };
			size_t bytes = 0;
			u8 *data;

			for (i = 0; i < keys.count; i++) {
				sizes[i] = variant & 4 ? prandom_u32_state(&random) % (size + 1) :
							 size;
				bytes += sizes[i];
			}
			data = kmalloc(bytes, GFP_KERNEL);
			KUNIT_ASSERT_TRUE(test, data);
			prandom_bytes_state(&random, data, bytes);
			keys.data = data;
			keys.sizes = variant & 4 ? sizes : NULL;
			check_batch(test,
				    (struct bloom_config){
					    .elements = 150,
					    .fpr = RATE(1 + size % 12),
					    .layout = variant & 1,
					    .hash = variant >> 1 & 1,
				    },
				    keys);
			kfree(data);
		}
	}
}

/* Mixed key sizes make lanes finish at different times. One key exceeds BLOOM_MAX_KEY_SIZE. */
static void bloom_test_variable_size_groups_hash_as_single_keys(struct kunit *test)
{
	const size_t max_bytes = 4 * BLOOM_MAX_KEY_SIZE;
	u32 *sizes = kunit_kcalloc(test, 200, sizeof(*sizes), GFP_KERNEL);
	u8 *data = kunit_kzalloc(test, max_bytes, GFP_KERNEL);
	struct bloom_hasher hasher;
	struct rnd_state random;
	u64 hashes[BLOOM_GROUP_SIZE];
	u32 round, count, i;

	KUNIT_ASSERT_TRUE(test, sizes && data);
	prandom_seed_state(&random, 2);
	prandom_bytes_state(&random, data, max_bytes);
	for (round = 0; round < 60; round++) {
		struct bloom_keys keys = { data, sizes, 0, 200 }, single = keys;
		u32 oversized_index = 100 + round;

		for (i = 0; i < keys.count; i++)
			sizes[i] = prandom_u32_state(&random) % (i % 7 ? 30 : 700);
		sizes[round] = BLOOM_MAX_KEY_SIZE - round % 3;
		sizes[oversized_index] = BLOOM_MAX_KEY_SIZE + 1;
		bloom_hasher_init(&hasher, round % 2, data + round);

		while ((count = bloom_hash_group(&hasher, &keys, hashes)))
			for (i = 0; i < count; i++, bloom_keys_advance(&single, 1))
				KUNIT_ASSERT_EQ(test, hashes[i],
						bloom_hash(&hasher, single.data, single.sizes[0]));
		KUNIT_EXPECT_TRUE(test, keys.sizes == sizes + oversized_index &&
						keys.data == single.data);
	}
}

static bool cpu_has_avx2(void)
{
#ifdef CONFIG_X86_64
	return boot_cpu_has(X86_FEATURE_AVX2);
#elif defined(BLOOM_HAVE_AVX2)
	return bloom_cpu_has_avx2();
#else
	return false;
#endif
}

/* Without this, the tests above could be comparing the scalar code with itself. */
static void bloom_test_batches_use_the_vector_path(struct kunit *test)
{
	u8 data[2 * BLOOM_GROUP_SIZE] = {}, results[BLOOM_GROUP_SIZE];
	struct bloom_keys keys = { .data = data, .size = 2, .count = BLOOM_GROUP_SIZE },
			  query_keys = keys;
	unsigned long initial_sections = bloom_vector_sections;
	struct bloom *bloom;

	if (!cpu_has_avx2())
		kunit_skip(test, "this CPU has no AVX2");

	/* Each call has one section to hash, and one to probe. */
	bloom = create_by_rate(test, 100, RATE(9), BLOOM_LAYOUT_BLOCKED, 1);
	KUNIT_EXPECT_EQ(test, bloom_add_batch(bloom, &keys, results), 0);
	KUNIT_EXPECT_EQ(test, bloom_query_batch(bloom, &query_keys, results), 0);
	KUNIT_EXPECT_EQ(test, bloom_vector_sections - initial_sections, 4);
	bloom_put(bloom);
}

static struct kunit_case batch_cases[] = {
	KUNIT_CASE(bloom_test_batches_equal_single_calls),
	KUNIT_CASE(bloom_test_variable_size_groups_hash_as_single_keys),
	KUNIT_CASE(bloom_test_batches_use_the_vector_path),
	{}
};

static struct kunit_suite batch_suite = { .name = "bloom_batch", .test_cases = batch_cases };

kunit_test_suite(batch_suite);
