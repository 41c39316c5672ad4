// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The classic Bloom filter: a bitmap of m bits, and k bits for each key.
 *
 * To add a key, set its k bits. To query a key, test them. If one is clear, the
 * key was definitely never added. If all are set, it probably was; but other keys may
 * have set them, and that is a false positive. After n keys the rate of those is
 *
 *	p = (1 - e^(-kn/m))^k
 *
 * This page is for reading. filter/blocked.c is the same filter, tuned for speed.
 */
#include "filter/classic.h"
#include "filter/fixed.h"

/*
 * The minimum number of bits that gives n keys a rate of p:
 *
 *	m = ceil(-n ln p / (ln 2)^2) = ceil(n log2(1/p) / ln 2)
 *
 * The kernel has no floating point, so logarithms have BLOOM_LOG_SHIFT bits
 * after the point. The quotient is never an integer, so adding 1 rounds it up.
 */
u64 bloom_get_optimal_bits(u64 elements, u64 fpr)
{
	/* Half of 1 / ln 2, since a fixed-point fraction cannot be over 1. */
	u64 half_bits_per_key = bloom_scale(bloom_log2_of_inverse(fpr), BLOOM_HALF_OVER_LN2);

	return mul_u64_u64_shr(elements, half_bits_per_key, BLOOM_LOG_SHIFT - 1) + 1;
}

/* With that m, half of the bits end up set, so each hash halves the rate: k = ceil(log2(1/p)) */
u32 bloom_get_optimal_hashes(u64 fpr)
{
	return max(bloom_log_round_up(bloom_log2_of_inverse(fpr)), 1U);
}

/* The first constructor: from m and k. The capacity is unlimited. */
int bloom_filter_init_bits(struct bloom_filter *filter, u64 bits, u32 hashes,
			   const struct bloom_hasher *hasher, struct bloom_allocator *allocator)
{
	unsigned long *bitmap;

	if (!bits || !hashes || hashes > BLOOM_MAX_HASHES)
		return -EINVAL;
	if (bits > BLOOM_MAX_BITS)
		return -EOVERFLOW;

	bitmap = bloom_alloc(allocator, round_up(bits, 64) / BITS_PER_BYTE);
	if (IS_ERR(bitmap))
		return PTR_ERR(bitmap);

	*filter = (struct bloom_filter){
		.bitmap = bitmap,
		.bits = bits,
		.hashes = hashes,
		.hasher = *hasher,
		.capacity = U64_MAX,
	};
	spin_lock_init(&filter->lock);
	return 0;
}

/* The second constructor: from n and p. The capacity is n, since more keys would exceed p. */
int bloom_filter_init_rate(struct bloom_filter *filter, u64 elements, u64 fpr,
			   const struct bloom_hasher *hasher, struct bloom_allocator *allocator)
{
	int err;

	/* Keys with equal 64-bit hashes collide whatever m is, which puts a lower bound on p. */
	if (!bloom_hash_supports_rate(elements, fpr))
		return -ERANGE;

	err = bloom_filter_init_bits(filter, bloom_get_optimal_bits(elements, fpr),
				     bloom_get_optimal_hashes(fpr), hasher, allocator);
	if (!err)
		filter->capacity = elements;
	return err;
}

void bloom_filter_uninit(struct bloom_filter *filter)
{
	bloom_free(filter->bitmap);
}

/*
 * Double hashing (Kirsch and Mitzenmacher): k separate hashes are not needed.
 * From two, h1 and h2, the i-th bit of a key follows from
 *
 *	h1 + i * h2
 *
 * Here h1 is the key's 64-bit hash, and h2 is a multiple of it.
 */
struct double_hash {
	u64 sum; /* h1 + i * h2 */
	u64 h2;
};

static struct double_hash init_double_hash(u64 h1)
{
	return (struct double_hash){ .sum = h1, .h2 = h1 * BLOOM_H2_FACTOR };
}

/* Each sum is scrambled, or two keys that shared two bits would often share them all. */
static u64 generate_next_bit(const struct bloom_filter *filter, struct double_hash *hashing)
{
	u64 bit = bloom_reduce(bloom_scramble(hashing->sum), filter->bits);

	hashing->sum += hashing->h2;
	return bit;
}

/* The bit helpers take a long, which on a 32-bit kernel cannot index every bit. */
static unsigned long *get_word(const struct bloom_filter *filter, u64 bit)
{
	return filter->bitmap + BIT_WORD(bit);
}

/* This is test_bit() in plain C. For a bit in memory, x86's own instruction is slower. */
static inline bool test_next_bit(const struct bloom_filter *filter, struct double_hash *hashing)
{
	u64 bit = generate_next_bit(filter, hashing);

	return generic_test_bit(bit % BITS_PER_LONG, get_word(filter, bit));
}

bool bloom_filter_query_hash(const struct bloom_filter *filter, u64 hash)
{
	struct double_hash hashing = init_double_hash(hash);
	u32 remaining = filter->hashes;

	/* Half of the bits are set, so a branch on each is unpredictable. Test four at a time. */
	for (; remaining >= 4; remaining -= 4) {
		bool present = test_next_bit(filter, &hashing);

		present &= test_next_bit(filter, &hashing);
		present &= test_next_bit(filter, &hashing);
		present &= test_next_bit(filter, &hashing);
		if (!present)
			return false;
	}
	for (; remaining; remaining--)
		if (!test_next_bit(filter, &hashing))
			return false;
	return true;
}

/* Returns whether any of the key's bits was clear. */
static bool set_key_bits(struct bloom_filter *filter, u64 hash)
{
	struct double_hash hashing = init_double_hash(hash);
	bool changed = false;
	u32 i;

	lockdep_assert_held(&filter->lock);
	for (i = 0; i < filter->hashes; i++) {
		u64 bit = generate_next_bit(filter, &hashing);
		unsigned long *word = get_word(filter, bit);

		/* Concurrent queries may read the word. That is safe: bits are only ever set. */
		changed |= !data_race(__test_and_set_bit(bit % BITS_PER_LONG, word));
	}
	return changed;
}

/*
 * Returns 1 if the key was new, 0 if it was present, or -ENOSPC. One lock costs
 * less than k atomic operations, and keeps both that result and the count exact.
 */
int bloom_filter_add_hash(struct bloom_filter *filter, u64 hash)
{
	int result;

	spin_lock_bh(&filter->lock);
	if (filter->count < filter->capacity)
		result = set_key_bits(filter, hash);
	else
		result = bloom_filter_query_hash(filter, hash) ? 0 : -ENOSPC;
	filter->count += result > 0;
	spin_unlock_bh(&filter->lock);
	return result;
}

int bloom_filter_add(struct bloom_filter *filter, const void *key, size_t size)
{
	return bloom_filter_add_hash(filter, bloom_hash(&filter->hasher, key, size));
}

bool bloom_filter_query(const struct bloom_filter *filter, const void *key, size_t size)
{
	return bloom_filter_query_hash(filter, bloom_hash(&filter->hasher, key, size));
}
