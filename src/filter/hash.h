/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The 64-bit key hash and its helpers. Saved filters depend on every detail: docs/format.md. */
#ifndef _BLOOM_FILTER_HASH_H
#define _BLOOM_FILTER_HASH_H

#include "compat/kernel.h"

#define BLOOM_JHASH_BLOCK 12
/* The last block has at most 11 key bytes; its top byte holds their count. */
#define BLOOM_JHASH_TAIL_SHIFT 24

struct bloom_hasher {
	u32 kind;
	u32 jhash[3];
	siphash_key_t siphash;
};

static inline void bloom_hasher_init(struct bloom_hasher *hasher, enum bloom_hash kind,
				     const u8 seed[BLOOM_SEED_SIZE])
{
	u32 a = get_unaligned_le32(seed) + JHASH_INITVAL;
	u32 b = get_unaligned_le32(seed + 4) + JHASH_INITVAL;
	u32 c = get_unaligned_le32(seed + 8) + JHASH_INITVAL;

	/* Mix the seed. Otherwise key x under seed 2 would hash as key x + 1 does under seed 1. */
	__jhash_mix(a, b, c);
	a += get_unaligned_le32(seed + 12);
	__jhash_final(a, b, c);

	*hasher = (struct bloom_hasher){
		.kind = kind,
		.jhash = { a, b, c },
		.siphash = { { get_unaligned_le64(seed), get_unaligned_le64(seed + 8) } },
	};
}

/* Load up to seven bytes as a little-endian integer. The loads may overlap. */
static __always_inline u64 bloom_load_short(const u8 *bytes, size_t size)
{
	if (size >= 4)
		return get_unaligned_le32(bytes) | (u64)get_unaligned_le32(bytes + size - 4)
							   << 8 * (size - 4);
	if (size)
		return bytes[0] | bytes[size / 2] << 8 * (size / 2) |
		       bytes[size - 1] << 8 * (size - 1);
	return 0;
}

/*
 * This uses the rounds of the kernel's jhash, but cannot call jhash() itself. That
 * function returns only 32 bits, gives other results on big-endian machines, and
 * adds the length to its state, where a crafted key can cancel it. Here the length
 * has a dedicated byte in the last block.
 */
static __always_inline u64 __bloom_jhash(const struct bloom_hasher *hasher, const u8 *key,
					 size_t size)
{
	u32 a = hasher->jhash[0], b = hasher->jhash[1], c = hasher->jhash[2];
	u64 tail;

	for (; size >= BLOOM_JHASH_BLOCK; size -= BLOOM_JHASH_BLOCK, key += BLOOM_JHASH_BLOCK) {
		a += get_unaligned_le32(key);
		b += get_unaligned_le32(key + 4);
		c += get_unaligned_le32(key + 8);
		__jhash_mix(a, b, c);
	}

	if (size >= 8) {
		tail = get_unaligned_le64(key);
		c += (u64)get_unaligned_le32(key + size - 4) >> 8 * (BLOOM_JHASH_BLOCK - size);
	} else {
		tail = bloom_load_short(key, size);
	}
	a += lower_32_bits(tail);
	b += upper_32_bits(tail);
	c += size << BLOOM_JHASH_TAIL_SHIFT;
	__jhash_final(a, b, c);

	return (u64)c << 32 | b;
}

/* With a constant size the hash of an address is straight-line code. */
static __always_inline u64 bloom_jhash(const struct bloom_hasher *hasher, const void *key,
				       size_t size)
{
	if (size == 4)
		return __bloom_jhash(hasher, key, 4);
	if (size == 16)
		return __bloom_jhash(hasher, key, 16);
	return __bloom_jhash(hasher, key, size);
}

static __always_inline u64 bloom_hash(const struct bloom_hasher *hasher, const void *key,
				      size_t size)
{
	if (unlikely(hasher->kind == BLOOM_HASH_SIPHASH))
		return siphash(key, size, &hasher->siphash);
	return bloom_jhash(hasher, key, size);
}

/* For double hashing, h2 = h1 * this. It is even, so h1 + i * h2 is a bijection of h1. */
#define BLOOM_H2_FACTOR 0x9e3779b97f4a7c16ULL

/* An invertible mix that breaks the arithmetic progression of double hashing. Accepts vectors. */
#define bloom_scramble(value)                                      \
	({                                                         \
		typeof(value) unmixed = (value);                   \
		(unmixed ^ unmixed >> 32) * 0xd6e8feb86659fd93ULL; \
	})

/* Map any 64-bit value to 0 .. @limit - 1, with a multiplication in place of a division. */
static __always_inline u64 bloom_reduce(u64 value, u64 limit)
{
#if defined(__SIZEOF_INT128__) && defined(__x86_64__)
	/* In User-Mode Linux, mul_u64_u64_shr() does not use a single 128-bit multiplication. */
	return (__uint128_t)value * limit >> 64;
#else
	return mul_u64_u64_shr(value, limit, 64);
#endif
}

#endif /* _BLOOM_FILTER_HASH_H */
