// SPDX-License-Identifier: GPL-2.0
/* Registers the KUnit cases with tests/runner.c, each as SUITE/CASE. */
#include "kunit.h"

struct kunit {
	void **allocations; /* a list, linked through the first word of each allocation */
};

static void run_case(const void *context)
{
	const struct kunit_case *test_case = context;
	/* Static, so that LeakSanitizer finds the allocations at exit. */
	static struct kunit test;

	test_case->run(&test);
}

void kunit_register(const struct kunit_suite *suite)
{
	for (const struct kunit_case *test_case = suite->test_cases; test_case->run; test_case++) {
		char *name;

		if (asprintf(&name, "%s/%s", suite->name, test_case->name) < 0)
			abort();
		register_test(name, "", run_case, test_case);
	}
}

void *kunit_kcalloc(struct kunit *test, size_t count, size_t size, int flags)
{
	void **allocation = calloc(1, sizeof(*allocation) + count * size);

	*allocation = test->allocations;
	test->allocations = allocation;
	return allocation + 1;
}

u64 int_pow(u64 base, unsigned int exponent)
{
	u64 power = 1;

	while (exponent--)
		power *= base;
	return power;
}

bool __test_and_clear_bit(unsigned long bit, unsigned long *map)
{
	bool old = test_bit(bit, map);

	map[BIT_WORD(bit)] &= ~BIT_MASK(bit);
	return old;
}

void bitmap_clear(unsigned long *map, unsigned int first, unsigned int count)
{
	while (count--)
		__test_and_clear_bit(first++, map);
}

void prandom_bytes_state(struct rnd_state *state, void *bytes, size_t size)
{
	for (u8 *byte = bytes; size--; byte++)
		*byte = prandom_u32_state(state) >> 24;
}
