/* SPDX-License-Identifier: GPL-2.0 */
/* Small windows of addresses, indexed from 0, so that a reference model can be a bitmap. */
#ifndef _BLOOM_TESTS_KUNIT_ADDRESS_WINDOWS_H
#define _BLOOM_TESTS_KUNIT_ADDRESS_WINDOWS_H

#include "bloom_kunit.h"

#define WINDOW_SIZE 256

/* The lowest and highest addresses of both families, and the carry between IPv6 halves. */
static const struct window {
	u32 size;
	u64 high, low;
} windows[] = {
	{ 4, 0, 0 },
	{ 4, 0, U32_MAX - (WINDOW_SIZE - 1) },
	{ 16, 0, 0 },
	{ 16, 0x20010db800000000, U64_MAX - WINDOW_SIZE / 2 },
	{ 16, U64_MAX, U64_MAX - (WINDOW_SIZE - 1) },
};

#define ADDRESS_COUNT (ARRAY_SIZE(windows) * WINDOW_SIZE)

static inline u32 write_address(u32 index, u8 address[16])
{
	const struct window *window = &windows[index / WINDOW_SIZE];
	u64 low = window->low + index % WINDOW_SIZE;

	memset(address, 0, 16);
	if (window->size == 4) {
		put_unaligned_be32(low, address);
	} else {
		put_unaligned_be64(window->high + (low < window->low), address);
		put_unaligned_be64(low, address + 8);
	}
	return window->size;
}

static inline struct bloom_range make_range(u32 first, u32 last)
{
	struct bloom_range range = {};

	range.address_size = write_address(first, range.first);
	write_address(last, range.last);
	return range;
}

static inline void expect_verdict(struct kunit *test, struct bloom *bloom, const u8 *address,
				  u32 size, bool expected)
{
	struct bloom_keys keys = { .data = address, .size = size, .count = 1 };
	u8 result;

	KUNIT_ASSERT_EQ(test, bloom_query(bloom, address, size), expected);
	KUNIT_ASSERT_EQ(test, bloom_query_batch(bloom, &keys, &result), 0);
	KUNIT_ASSERT_EQ(test, result, expected);
}

static inline void expect_model(struct kunit *test, struct bloom *bloom, const unsigned long *model)
{
	u8 address[16], mapped[16] = { [10] = 0xff, 0xff };
	u32 i;

	for (i = 0; i < ADDRESS_COUNT; i++) {
		u32 size = write_address(i, address);

		expect_verdict(test, bloom, address, size, test_bit(i, model));
		memcpy(mapped + BLOOM_MAPPED_PREFIX, address, 4);
		if (size == 4)
			expect_verdict(test, bloom, mapped, 16, test_bit(i, model));
	}
	cond_resched();
}

#endif /* _BLOOM_TESTS_KUNIT_ADDRESS_WINDOWS_H */
