// SPDX-License-Identifier: GPL-2.0
/* Sizing, against values computed outside the kernel in floating point. */
#include "filter/classic.h"
#include "filter/blocked_size.h"
#include "set/create.h"
#include "bloom_kunit.h"

static struct bloom_config make_sized_config(struct kunit *test, u64 elements, u64 fpr, int layout)
{
	struct bloom_config config = { .elements = elements, .fpr = fpr, .layout = layout };

	config.bits = bloom_get_optimal_bits(elements, fpr);
	config.hashes = bloom_get_optimal_hashes(fpr);
	if (layout == BLOOM_LAYOUT_BLOCKED)
		KUNIT_ASSERT_EQ_MSG(test,
				    bloom_get_blocked_size(elements, fpr, config.bits, &config.bits,
							   &config.hashes),
				    0, "n = %llu, p = %llu", elements, fpr);
	return config;
}

/* Allocates a set's struct, and fails the next allocation, which is for its bitmap. */
struct failing_allocator {
	struct bloom_allocator allocator;
	struct bloom_allocator *real_allocator;
	bool struct_allocated;
};

static void *fail_bitmap_alloc(struct bloom_allocator *allocator, u64 size)
{
	struct failing_allocator *state = container_of(allocator, struct failing_allocator,
						       allocator);

	if (state->struct_allocated)
		return ERR_PTR(-ENOTEMPTY);
	state->struct_allocated = true;
	return bloom_alloc(state->real_allocator, size);
}

/* Validate @config without allocating its bitmap, which may be far too large. */
static int get_create_error(const struct bloom_config *config, bool saved)
{
	struct bloom_allocator real_allocator = bloom_get_current_allocator();
	struct failing_allocator state = { .allocator.alloc = fail_bitmap_alloc,
					   .real_allocator = &real_allocator };
	int err = PTR_ERR(saved ? bloom_set_create_saved(config, &state.allocator) :
				  bloom_set_create(config, &state.allocator));

	return err == -ENOTEMPTY ? 0 : err;
}

/* From the two formulas, to 60 decimal digits. */
static void size_test_classic(struct kunit *test)
{
	static const struct {
		u64 elements, fpr, bits;
		u32 hashes;
	} cases[] = {
		{ 100, 100000000000000000, 480, 4 },
		{ 100, 250000000000000000, 289, 2 },
		{ 3, 990000000000000000, 1, 1 },
		{ 1000, 10000000000000000, 9586, 7 },
		{ 1000000, 1000000000000, 28755176, 20 },
		{ 1000000000, 1000000000, 43132762699, 30 },
		{ 536870912, 1000000000000000, 7718908549, 10 },
		{ 1, 500000000000000000, 2, 1 },
		{ 12345, 125000000000000000, 53431, 3 },
		{ 999999937, 1000000, 57510346642, 40 },
		{ 7, 1, 604, 60 },
		{ 549755813888, 999999999999999999, 1, 1 },
		{ 77777, 33300000000000000, 550757, 5 },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bloom_config config = make_sized_config(test, cases[i].elements,
							       cases[i].fpr, BLOOM_LAYOUT_CLASSIC);

		KUNIT_EXPECT_EQ(test, config.bits, cases[i].bits);
		KUNIT_EXPECT_EQ(test, config.hashes, cases[i].hashes);
	}
}

/* From the Poisson sum in docs/sizing.md, in double precision. */
static void size_test_blocked(struct kunit *test)
{
	static const struct {
		u32 elements, digits, bits, hashes;
	} cases[] = {
		{ 1, 7, 512, 8 },
		{ 10, 7, 1024, 8 },
		{ 100, 7, 4096, 16 },
		{ 1000, 1, 6144, 8 },
		{ 1000, 2, 10240, 8 },
		{ 10000, 3, 157696, 8 },
		{ 10000, 4, 202752, 16 },
		{ 100000, 6, 3145728, 16 },
		{ 100000, 9, 4538368, 32 },
		{ 1100000, 9, 49915904, 32 },
		{ 100000, 12, 6072320, 40 },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bloom_config config = make_sized_config(test, cases[i].elements,
							       RATE(cases[i].digits),
							       BLOOM_LAYOUT_BLOCKED);

		KUNIT_EXPECT_EQ(test, config.bits, cases[i].bits);
		KUNIT_EXPECT_EQ(test, config.hashes, cases[i].hashes);
	}
}

/* In smaller filters, rounding up to whole cache lines can add a little more. */
static void size_test_blocked_is_within_10_percent_of_classic(struct kunit *test)
{
	u64 fpr, elements;

	for (fpr = RATE(2); fpr >= RATE(12); fpr = div_u64(fpr, 10) * 9) {
		for (elements = 100000; elements <= 1000000; elements *= 10)
			KUNIT_EXPECT_LE_MSG(
				test,
				make_sized_config(test, elements, fpr, BLOOM_LAYOUT_BLOCKED).bits *
					10,
				make_sized_config(test, elements, fpr, BLOOM_LAYOUT_CLASSIC).bits *
					11,
				"n = %llu, p = %llu", elements, fpr);
		cond_resched();
	}
}

/* Otherwise a filter could be saved but not restored. */
static void size_test_computed_sizes_pass_restore_validation(struct kunit *test)
{
	struct rnd_state random;
	int i;

	prandom_seed_state(&random, 1);
	for (i = 0; i < 400; i++) {
		u64 elements = 1 + (prandom_u32_state(&random) >> (9 + i % 23));
		u64 rate = (u64)(1 + prandom_u32_state(&random) % 999) * RATE(3 + i / 2 % 9);
		struct bloom_config config = make_sized_config(test, elements,
							       i % 5 ? rate : BLOOM_RATE_ONE - rate,
							       i % 2);

		config.options |= BLOOM_OPT_SEEDED;
		KUNIT_EXPECT_EQ_MSG(test, get_create_error(&config, true), 0, "n = %llu, p = %llu",
				    elements, config.fpr);
		cond_resched();
	}
}

static void size_test_invalid_configs(struct kunit *test)
{
	static const struct {
		int err;
		struct bloom_config config;
	} cases[] = {
		{ -EINVAL, { .elements = 0, .fpr = 1000 } },
		{ -EINVAL, { .elements = 1, .fpr = 0 } },
		{ -EINVAL, { .elements = 1, .fpr = BLOOM_RATE_ONE } },
		{ -EINVAL, { .bits = 0, .hashes = 1 } },
		{ -EINVAL, { .bits = 1, .hashes = 0 } },
		{ -EINVAL, { .bits = 1, .hashes = 65 } },
		{ -EINVAL, { .bits = 1, .hashes = U32_MAX } },
		{ -EINVAL, { .bits = 480, .hashes = 4, .elements = 100, .fpr = 1000 } },
		{ -EINVAL, { .bits = 512, .hashes = 8, .layout = BLOOM_LAYOUT_BLOCKED } },
		{ -EOVERFLOW, { .elements = U64_MAX, .fpr = BLOOM_RATE_ONE / 1000 } },
		{ -EOVERFLOW, { .elements = BLOOM_MAX_ELEMENTS, .fpr = BLOOM_RATE_ONE / 1000 } },
		{ -EOVERFLOW,
		  { .elements = BLOOM_MAX_ELEMENTS,
		    .fpr = BLOOM_RATE_ONE / 1000,
		    .layout = BLOOM_LAYOUT_BLOCKED } },
		{ -EOVERFLOW, { .bits = BLOOM_MAX_BITS + 1, .hashes = 1 } },
		/* In each pair below, n / 2^64 crosses half of 1e-12. */
		{ 0, { .elements = 9223372, .fpr = 1000000 } },
		{ -ERANGE, { .elements = 9223373, .fpr = 1000000 } },
		{ 0, { .elements = 9223372, .fpr = 1000000, .layout = BLOOM_LAYOUT_BLOCKED } },
		{ -ERANGE,
		  { .elements = 9223373, .fpr = 1000000, .layout = BLOOM_LAYOUT_BLOCKED } },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++)
		KUNIT_EXPECT_EQ_MSG(test, get_create_error(&cases[i].config, false), cases[i].err,
				    "case %d", i);
}

static void size_test_estimates(struct kunit *test)
{
	struct bloom *empty = create_by_bits(test, 64, 1, 1);

	KUNIT_EXPECT_EQ(test, bloom_estimate_keys(1000000, 7, 0), 0);
	KUNIT_EXPECT_EQ(test, bloom_estimate_keys(1000000, 7, 7), 1);
	KUNIT_EXPECT_EQ(test, bloom_estimate_keys(1000000, 7, 500000), 99021);

	/* With an empty bitmap, the rate is the hash collision probability: 1e9 / 2^64. */
	get_filter(empty)->count = 1000000000;
	KUNIT_EXPECT_EQ(test, measure_filter(empty).out_fpr, 54210108);
	bloom_put(empty);
}

static struct kunit_case size_cases[] = {
	KUNIT_CASE(size_test_classic),
	KUNIT_CASE(size_test_blocked),
	KUNIT_CASE(size_test_blocked_is_within_10_percent_of_classic),
	KUNIT_CASE(size_test_computed_sizes_pass_restore_validation),
	KUNIT_CASE(size_test_invalid_configs),
	KUNIT_CASE(size_test_estimates),
	{}
};

static struct kunit_suite size_suite = { .name = "bloom_size", .test_cases = size_cases };

kunit_test_suite(size_suite);
