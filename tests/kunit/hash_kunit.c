// SPDX-License-Identifier: GPL-2.0
/* Hash values and bit positions. The test vectors are from tests/golden/reader.py. */
#include "bloom_kunit.h"

/* The seed is the bytes 0 to 15, and each key the bytes from 0 up. */
static const struct {
	u32 size;
	u64 jhash, siphash;
} test_vectors[] = {
	{ 0, 0x84ea2e9d292a1788, 0x726fdb47dd0e0e31 },
	{ 1, 0xe6646ea7e671c029, 0x74f839c593dc67fd },
	{ 2, 0x4f41d8a2be4f15f1, 0x0d6c8009d9a94f5a },
	{ 3, 0xdbef161dbb19e04e, 0x85676696d7fb7e2d },
	{ 4, 0xd54666631163e90f, 0xcf2794e0277187b7 },
	{ 5, 0x0a13cfcaa067f862, 0x18765564cd99a68d },
	{ 7, 0x3728b73f90de6bfd, 0xab0200f58b01d137 },
	{ 8, 0x3752828f67471e41, 0x93f5f5799a932462 },
	{ 9, 0xe464a777cd401404, 0x9e0082df0ba9e4b0 },
	{ 11, 0xdb7c68f1ac0ae150, 0xf4b32f46226bada7 },
	{ 12, 0x1d398d784e940c51, 0x751e8fbc860ee5fb },
	{ 13, 0xfee5c1f85b771d72, 0x14ea5627c0843d90 },
	{ 16, 0xee4208e30741bdf6, 0x3f2acc7f57c29bdb },
	{ 24, 0x2a9a8cf8362febff, 0xb8ad50c6f649af94 },
	{ 40, 0x04dbd4b49bc8d8fe, 0x0e3ea96b5304a7d0 },
	{ 63, 0x49c780c4cc6cf31e, 0x958a324ceb064572 },
};

static void fill_ascending(u8 *bytes, size_t size)
{
	while (size--)
		bytes[size] = size;
}

static struct bloom_hasher make_hasher(enum bloom_hash kind, u8 first_seed_byte)
{
	struct bloom_hasher hasher;
	u8 seed[BLOOM_SEED_SIZE];

	fill_ascending(seed, sizeof(seed));
	seed[0] = first_seed_byte;
	bloom_hasher_init(&hasher, kind, seed);
	return hasher;
}

static void hash_test_known_answers_at_every_alignment(struct kunit *test)
{
	struct bloom_hasher jhash = make_hasher(BLOOM_HASH_JHASH, 0);
	struct bloom_hasher siphash = make_hasher(BLOOM_HASH_SIPHASH, 0);
	u32 offset, i;
	u8 buffer[72];

	for (offset = 0; offset < 8; offset++) {
		u8 *key = buffer + offset;

		fill_ascending(key, 64);
		for (i = 0; i < ARRAY_SIZE(test_vectors); i++) {
			KUNIT_EXPECT_EQ(test, bloom_hash(&jhash, key, test_vectors[i].size),
					test_vectors[i].jhash);
			KUNIT_EXPECT_EQ(test, bloom_hash(&siphash, key, test_vectors[i].size),
					test_vectors[i].siphash);
		}
	}
}

static void check_bits(struct kunit *test, struct bloom_config config, const u16 *expected)
{
	u64 words[32], expected_words[32] = {};
	struct bloom *bloom;
	u8 key[13];
	u32 i;

	fill_ascending(key, sizeof(key));
	fill_ascending(config.seed, sizeof(config.seed));
	config.options = BLOOM_OPT_SEEDED;
	bloom = bloom_create_with_flags(&config, BLOOM_CREATE_SAVED);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, bloom);
	KUNIT_EXPECT_EQ(test, bloom_add(bloom, key, sizeof(key)), 1);

	for (i = 0; i < config.hashes; i++) {
		KUNIT_EXPECT_TRUE(test, test_bit(expected[i], get_filter(bloom)->bitmap));
		expected_words[expected[i] / 64] |= BIT_ULL(expected[i] % 64);
	}
	bloom_bitmap_export(get_filter(bloom), 0, ARRAY_SIZE(words), words);
	KUNIT_EXPECT_EQ(test, memcmp(words, expected_words, sizeof(words)), 0);

	KUNIT_ASSERT_EQ(test, bloom_clear(bloom), 0);
	KUNIT_EXPECT_EQ(test,
			bloom_bitmap_import(get_filter(bloom), 0, ARRAY_SIZE(expected_words),
					    expected_words, 1, &(u64){ 0 }),
			0);
	KUNIT_EXPECT_TRUE(test, bloom_query(bloom, key, sizeof(key)));
	bloom_put(bloom);
}

static void hash_test_known_bits(struct kunit *test)
{
	static const u16 classic[] = { 349, 378, 508, 1055, 1513, 1762, 2000 };
	static const u16 blocked[] = { 574,  581,  643,	 735,  774,  864,  954,	 993,
				       1557, 1660, 1721, 1776, 1838, 1914, 1939, 1985 };

	check_bits(test, (struct bloom_config){ .bits = 2001, .hashes = 7 }, classic);
	check_bits(test,
		   (struct bloom_config){ .bits = 2048,
					  .hashes = 16,
					  .elements = 1,
					  .fpr = RATE(1),
					  .layout = BLOOM_LAYOUT_BLOCKED },
		   blocked);
}

/* With the kernel's jhash(), these two keys collide for every seed. */
static void hash_test_length_cannot_be_cancelled(struct kunit *test)
{
	static const u8 eleven[] = { 5, 0, 0, 0, 6, 0, 0, 0, 7, 0, 0 };
	static const u8 twelve[] = { 4, 0, 0, 0, 5, 0, 0, 0, 6, 0, 0, 0 };
	static const u8 zeros[40];
	struct bloom_hasher hasher = make_hasher(BLOOM_HASH_JHASH, 0);
	u32 a, b;

	KUNIT_EXPECT_NE(test, bloom_hash(&hasher, eleven, sizeof(eleven)),
			bloom_hash(&hasher, twelve, sizeof(twelve)));
	for (a = 0; a <= sizeof(zeros); a++)
		for (b = 0; b < a; b++)
			KUNIT_EXPECT_NE(test, bloom_hash(&hasher, zeros, a),
					bloom_hash(&hasher, zeros, b));
}

/* Every key bit affects all 64 hash bits. The weakest pairs in jhash flip 3 times in 4. */
static void hash_test_avalanche(struct kunit *test)
{
	struct bloom_hasher hasher = make_hasher(BLOOM_HASH_JHASH, 0);
	struct rnd_state random;
	u32 size, input_bit, output_bit, round;
	u8 key[28];

	prandom_seed_state(&random, 1);
	for (size = 4; size <= sizeof(key); size += 12) {
		for (input_bit = 0; input_bit < 8 * size; input_bit++) {
			u16 flips[64] = {};

			for (round = 0; round < 400; round++) {
				u64 difference;

				prandom_bytes_state(&random, key, size);
				difference = bloom_hash(&hasher, key, size);
				key[input_bit / 8] ^= BIT(input_bit % 8);
				difference ^= bloom_hash(&hasher, key, size);
				for (output_bit = 0; output_bit < 64; output_bit++)
					flips[output_bit] += difference >> output_bit & 1;
			}
			for (output_bit = 0; output_bit < 64; output_bit++)
				KUNIT_ASSERT_TRUE_MSG(test,
						      flips[output_bit] > 50 &&
							      flips[output_bit] < 350,
						      "size %u, bit %u to %u: %u of 400", size,
						      input_bit, output_bit, flips[output_bit]);
		}
	}
}

static int compare_u64(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

/* A 32-bit hash would give about 32 collisions; with an unmixed seed, nearly all would collide. */
static void hash_test_adjacent_keys_and_seeds_do_not_collide(struct kunit *test)
{
	const u32 count = 1 << 19;
	u64 *hashes = kvmalloc_array(count, sizeof(*hashes), GFP_KERNEL);
	u32 collisions = 0, i;

	KUNIT_ASSERT_NOT_NULL(test, hashes);
	for (i = 0; i < count; i++) {
		struct bloom_hasher hasher = make_hasher(BLOOM_HASH_JHASH, i % 2);
		__le32 key[4] = { cpu_to_le32(i >> 1 & 511), 0, 0, cpu_to_le32(i >> 10) };

		hashes[i] = bloom_hash(&hasher, key, sizeof(key));
	}
	sort(hashes, count, sizeof(*hashes), compare_u64, NULL);
	for (i = 1; i < count; i++)
		collisions += hashes[i] == hashes[i - 1];
	kvfree(hashes);
	KUNIT_EXPECT_EQ(test, collisions, 0);
}

static struct kunit_case hash_cases[] = { KUNIT_CASE(hash_test_known_answers_at_every_alignment),
					  KUNIT_CASE(hash_test_known_bits),
					  KUNIT_CASE(hash_test_length_cannot_be_cancelled),
					  KUNIT_CASE(hash_test_avalanche),
					  KUNIT_CASE(
						  hash_test_adjacent_keys_and_seeds_do_not_collide),
					  {} };

static struct kunit_suite hash_suite = { .name = "bloom_hash", .test_cases = hash_cases };

kunit_test_suite(hash_suite);
