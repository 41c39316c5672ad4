/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Vector types and primitives for the compiled width: all that differs between AVX2 and AVX-512. */
#ifndef _BLOOM_FILTER_LANES_H
#define _BLOOM_FILTER_LANES_H

#include "filter/block_layout.h"

/* A vector has LANES 32-bit words, in groups of four that are called quads. */
#ifdef __AVX512F__
#define LANES		 16
#define VECTOR_OPS	 bloom_avx512_ops
#define EACH_QUAD(macro) macro(0), macro(4), macro(8), macro(12)
#else
#define LANES		 8
#define VECTOR_OPS	 bloom_avx2_ops
#define EACH_QUAD(macro) macro(0), macro(4)
#endif

typedef u32 u32x4 __attribute__((vector_size(16))) __aligned(1);
typedef u32 u32x8 __attribute__((vector_size(32))) __aligned(1);
typedef u32 u32v __attribute__((vector_size(4 * LANES))) __aligned(1);
typedef s32 s32v __attribute__((vector_size(4 * LANES)));
typedef u64 u64v __attribute__((vector_size(4 * LANES))) __aligned(1);
typedef s64 s64v __attribute__((vector_size(4 * LANES)));

#define shuffle __builtin_shufflevector

static __always_inline u32x8 load_two_quads(const u8 *low, const u8 *high)
{
	return shuffle(*(const u32x4 *)low, *(const u32x4 *)high, 0, 1, 2, 3, 4, 5, 6, 7);
}

#ifdef __AVX512F__

static __always_inline u32v load_quads(const u8 *const quads[])
{
	__m512i low = _mm512_castsi256_si512((__m256i)load_two_quads(quads[0], quads[1]));

	low = _mm512_inserti32x4(low, _mm_loadu_si128((const void *)quads[2]), 2);
	return (u32v)_mm512_inserti32x4(low, _mm_loadu_si128((const void *)quads[3]), 3);
}

static __always_inline bool is_zero(u64v words)
{
	return !_mm512_test_epi64_mask((__m512i)words, (__m512i)words);
}

/* Bit i of the result is set if byte i of @bytes is nonzero. */
static __always_inline u64 get_nonzero_byte_mask(u32v bytes)
{
	return _mm512_test_epi8_mask((__m512i)bytes, (__m512i)bytes);
}

/* In each 64-bit lane, multiply the low 32 bits of @a and @b. */
static __always_inline u64v multiply_halves(u64v a, u64v b)
{
	return (u64v)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

/* As bloom_block_test(), or bloom_block_set() if @set. Returns nonzero if a bit was clear. */
static __always_inline u8 probe_block(u64v *block, const u64 *positions, bool set)
{
	/* The rotate instruction reduces its count modulo 64. */
	__m512i counts = _mm512_cvtepu8_epi64(_mm_loadl_epi64((const void *)positions));
	__m512i bits = _mm512_rolv_epi64(_mm512_set1_epi64(1), counts);
	u64v words = *block;

	if (set)
		*block = words | (u64v)bits;
	return _mm512_testn_epi64_mask(bits, (__m512i)words);
}

#else

static __always_inline u32v load_quads(const u8 *const quads[])
{
	return load_two_quads(quads[0], quads[1]);
}

static __always_inline bool is_zero(u64v words)
{
	return __builtin_ia32_ptestz256((s64v)words, (s64v)words);
}

static __always_inline u64 get_nonzero_byte_mask(u32v bytes)
{
	__attribute__((vector_size(32))) char chars = (typeof(chars))bytes;

	return (u32)__builtin_ia32_pmovmskb256((typeof(chars))(chars != 0));
}

static __always_inline u64v multiply_halves(u64v a, u64v b)
{
	return (u64v)__builtin_ia32_pmuludq256((s32v)a, (s32v)b);
}

static __always_inline u8 probe_block(u64v *block, const u64 *positions, bool set)
{
	const u64v bytes = { 0, 8, 16, 24 }, one = { 1, 1, 1, 1 };
	u64v low_bits = one << (*positions >> bytes & 63);
	u64v high_bits = one << (*positions >> (bytes + 32) & 63);
	/* Bits are only ever set, so a torn read is harmless. */
	u64v low = data_race(block[0]), high = data_race(block[1]);

	if (set) {
		/* A torn store is harmless: it clears no bit in any byte. */
		data_race(block[0] = low | low_bits);
		/* Likewise. */
		data_race(block[1] = high | high_bits);
	}
	return !is_zero((low_bits & ~low) | (high_bits & ~high));
}

#endif

#endif /* _BLOOM_FILTER_LANES_H */
