/* SPDX-License-Identifier: GPL-2.0 */
/* The subset of KUnit and of the kernel API that the suites of tests/kunit need to run natively. */
#ifndef HOST_KUNIT_H
#define HOST_KUNIT_H

#include <stdio.h>
#include <stdlib.h>

#include "compat/kernel.h"
#include "tests/runner.h"

struct kunit;

struct kunit_case {
	void (*run)(struct kunit *test);
	const char *name;
};

struct kunit_suite {
	const char *name;
	struct kunit_case *test_cases;
};

void kunit_register(const struct kunit_suite *suite);
/* The memory is zeroed, and valid until the case ends. */
void *kunit_kcalloc(struct kunit *test, size_t count, size_t size, int flags);

#define KUNIT_CASE(function) { function, #function }
#define kunit_test_suite(suite)                                       \
	static __attribute__((constructor)) void register_suite(void) \
	{                                                             \
		kunit_register(&(suite));                             \
	}

#define KUNIT_EXPECT_TRUE_MSG(test, condition, ...)                                      \
	((condition) ? (void)0 : fail_test(__FILE__, __LINE__, #condition, __VA_ARGS__))
#define KUNIT_COMPARE(a, operator, b)                                                           \
	({                                                                                      \
		long long a_ = (a), b_ = (b);                                                   \
		if (!(a_ operator b_))                                                          \
			fail_test(__FILE__, __LINE__, #a " " #operator" " #b, "%lld, %lld", a_, \
				  b_);                                                          \
	})

#define KUNIT_EXPECT_TRUE(test, condition)   KUNIT_EXPECT_TRUE_MSG(test, condition, "is false")
#define KUNIT_EXPECT_FALSE(test, condition)  KUNIT_EXPECT_TRUE(test, !(condition))
#define KUNIT_EXPECT_EQ(test, a, b)	     KUNIT_COMPARE(a, ==, b)
#define KUNIT_EXPECT_NE(test, a, b)	     KUNIT_COMPARE(a, !=, b)
#define KUNIT_EXPECT_LT(test, a, b)	     KUNIT_COMPARE(a, <, b)
#define KUNIT_EXPECT_LE(test, a, b)	     KUNIT_COMPARE(a, <=, b)
#define KUNIT_EXPECT_GT(test, a, b)	     KUNIT_COMPARE(a, >, b)
#define KUNIT_EXPECT_GE(test, a, b)	     KUNIT_COMPARE(a, >=, b)
#define KUNIT_EXPECT_EQ_MSG(test, a, b, ...) KUNIT_EXPECT_TRUE_MSG(test, (a) == (b), __VA_ARGS__)
#define KUNIT_EXPECT_LE_MSG(test, a, b, ...) KUNIT_EXPECT_TRUE_MSG(test, (a) <= (b), __VA_ARGS__)
#define KUNIT_ASSERT_TRUE		     KUNIT_EXPECT_TRUE
#define KUNIT_ASSERT_TRUE_MSG		     KUNIT_EXPECT_TRUE_MSG
#define KUNIT_ASSERT_FALSE		     KUNIT_EXPECT_FALSE
#define KUNIT_ASSERT_EQ			     KUNIT_EXPECT_EQ
#define KUNIT_ASSERT_LT			     KUNIT_EXPECT_LT
#define KUNIT_ASSERT_EQ_MSG		     KUNIT_EXPECT_EQ_MSG
#define KUNIT_ASSERT_NOT_NULL		     KUNIT_EXPECT_TRUE
#define KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pointer)       \
	KUNIT_EXPECT_FALSE(test, IS_ERR_OR_NULL(pointer))

#define GFP_KERNEL				0
#define kunit_kzalloc(test, size, flags)	kunit_kcalloc(test, 1, size, flags)
#define kunit_skip(test, reason)		skip_test(reason)
#define kunit_kfree(test, memory)		((void)(memory))
#define kmalloc(size, flags)			malloc(size)
#define kvmalloc_array(count, size, flags)	calloc(count, size)
#define kfree					free
#define kvfree					free
#define sort(array, count, size, compare, swap) qsort(array, count, size, compare)

#define ARRAY_SIZE(array)		 (sizeof(array) / sizeof(*(array)))
#define IS_ENABLED(option)		 false
#define U16_MAX				 UINT16_MAX
#define cpu_to_be32			 htobe32
#define cpu_to_le32			 htole32
#define put_unaligned_be16(value, bytes) put_unaligned(htobe16(value), (u16 *)(bytes))
#define put_unaligned_be64(value, bytes) put_unaligned(htobe64(value), (u64 *)(bytes))

u64 int_pow(u64 base, unsigned int exponent);
bool __test_and_clear_bit(unsigned long bit, unsigned long *map);
void bitmap_clear(unsigned long *map, unsigned int first, unsigned int count);
#define __set_bit		 __test_and_set_bit
#define bitmap_empty(map, bits)	 (!bitmap_weight(map, bits))
#define bitmap_equal(a, b, bits) (!memcmp(a, b, BITS_TO_LONGS(bits) * sizeof(long)))

struct rnd_state {
	unsigned short words[3];
};

#define prandom_seed_state(state, seed) (*(state) = (struct rnd_state){ { 1, seed } })
#define prandom_u32_state(state)	((u32)jrand48((state)->words))
void prandom_bytes_state(struct rnd_state *state, void *bytes, size_t size);

#endif /* HOST_KUNIT_H */
