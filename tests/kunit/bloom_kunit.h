/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_KUNIT_H
#define _BLOOM_KUNIT_H

/* The suites run in a kernel, and natively over tests/host/kunit.h. */
#ifdef __KERNEL__
#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/sort.h>

#include "device/object.h"
#include "device/quota.h"
#else
#include "tests/host/handle.h"
#include "tests/host/kunit.h"
#endif

#include "filter/bitmap.h"

/* 10^-@digits, in the ABI's units. */
#define RATE(digits) int_pow(10, 18 - (digits))

#define for_each_layout(layout)                                                       \
	for (layout = BLOOM_LAYOUT_CLASSIC; layout <= BLOOM_LAYOUT_BLOCKED; layout++)

/* Seeded, so that every count in these tests is the same on every run and machine. */
static inline struct bloom *create_seeded(struct kunit *test, struct bloom_config config, u32 seed)
{
	struct bloom *bloom;

	config.options |= BLOOM_OPT_SEEDED;
	put_unaligned_be32(seed, config.seed + BLOOM_SEED_SIZE - sizeof(seed));
	bloom = bloom_create(&config);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, bloom);
	return bloom;
}

static inline struct bloom *create_by_rate(struct kunit *test, u64 elements, u64 fpr, int layout,
					   u32 seed)
{
	return create_seeded(
		test, (struct bloom_config){ .elements = elements, .fpr = fpr, .layout = layout },
		seed);
}

static inline struct bloom *create_by_bits(struct kunit *test, u64 bits, u32 hashes, u32 seed)
{
	return create_seeded(test, (struct bloom_config){ .bits = bits, .hashes = hashes }, seed);
}

static inline struct bloom_set *get_set(struct bloom *bloom)
{
	return rcu_dereference_raw(bloom->set);
}

static inline struct bloom_filter *get_filter(struct bloom *bloom)
{
	return &bloom_to_plain(get_set(bloom))->blocked.filter;
}

static inline struct bloom_info measure_filter(struct bloom *bloom)
{
	struct bloom_info info = {};

	get_set(bloom)->ops->measure(get_set(bloom), &info);
	return info;
}

static inline bool have_same_bits(struct bloom *a, struct bloom *b)
{
	return bitmap_equal(get_filter(a)->bitmap, get_filter(b)->bitmap, get_filter(a)->bits);
}

static inline int add_number(struct bloom *bloom, u32 number)
{
	__be32 key = cpu_to_be32(number);

	return bloom_add(bloom, &key, sizeof(key));
}

static inline bool query_number(struct bloom *bloom, u32 number)
{
	__be32 key = cpu_to_be32(number);

	return bloom_query(bloom, &key, sizeof(key));
}

static inline void run_resize(struct kunit *test, struct bloom *bloom, enum bloom_resize_mode mode)
{
	struct bloom_allocator allocator = bloom_get_current_allocator();

	mutex_lock(&bloom->lock);
	KUNIT_EXPECT_EQ(test, bloom_resize_locked(bloom, mode, &allocator), 0);
	mutex_unlock(&bloom->lock);
}

static inline struct bloom_info get_info(struct bloom *bloom)
{
	struct bloom_info info = {};

	bloom_get_info(bloom, NULL, &info);
	return info;
}

static inline int try_merge(struct bloom *bloom, struct bloom *source)
{
	struct bloom_snapshot snapshot = {};
	int err = bloom_take_merge_source(source, NULL, &snapshot);

	if (!err)
		err = bloom_merge(bloom, NULL, &snapshot);
	bloom_snapshot_release(&snapshot);
	return err;
}

static inline void advance_clock(s64 nanoseconds)
{
	WRITE_ONCE(bloom_clock_offset, bloom_clock_offset + nanoseconds);
}

/* Within four standard deviations and two counts, plus @percent of @expected. */
static inline bool is_near_count(u64 measured, u64 expected, u32 percent)
{
	u64 tolerance = 4 * int_sqrt64(expected) + 2 + div_u64(expected * percent, 100);

	return measured <= expected + tolerance && measured + tolerance >= expected;
}

#endif /* _BLOOM_KUNIT_H */
