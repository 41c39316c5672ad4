/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Fixed-point arithmetic. A probability ranges from 0 to BLOOM_PROBABILITY_ONE, and a logarithm
 * has BLOOM_LOG_SHIFT fractional bits. Every step is exact integer arithmetic, so that all
 * architectures compute the same filter size. That rules out mul_u64_u64_div_u64(), whose rounding
 * depends on the architecture.
 */
#ifndef _BLOOM_FILTER_FIXED_H
#define _BLOOM_FILTER_FIXED_H

#include "compat/kernel.h"

#define BLOOM_PROBABILITY_SHIFT 63
#define BLOOM_PROBABILITY_ONE	BIT_ULL(BLOOM_PROBABILITY_SHIFT)
#define BLOOM_LOG_SHIFT		58

/* Factors for bloom_scale(). */
#define BLOOM_LN2	    0x58b90bfbe8e7bcd6ULL
#define BLOOM_HALF_OVER_LN2 0x5c551d94ae0bf85eULL

/* Long division. Requires @numerator <= @denominator <= 2^63. */
static inline u64 bloom_to_probability(u64 numerator, u64 denominator)
{
	u64 probability = 0;
	int bit;

	for (bit = BLOOM_PROBABILITY_SHIFT; bit >= 0; bit--, numerator <<= 1) {
		if (numerator >= denominator) {
			numerator -= denominator;
			probability |= BIT_ULL(bit);
		}
	}
	return probability;
}

static inline u64 bloom_scale(u64 value, u64 probability)
{
	return mul_u64_u64_shr(value, probability, BLOOM_PROBABILITY_SHIFT);
}

static inline u64 bloom_power(u64 probability, u32 exponent)
{
	u64 power = BLOOM_PROBABILITY_ONE;

	for (; exponent; exponent >>= 1) {
		if (exponent & 1)
			power = bloom_scale(power, probability);
		probability = bloom_scale(probability, probability);
	}
	return power;
}

/* log2(value) << BLOOM_LOG_SHIFT. Each squaring of the mantissa yields a bit. */
static inline u64 bloom_log2(u64 value)
{
	int exponent = fls64(value) - 1;
	u64 mantissa = value << (63 - exponent);
	u64 log = exponent;
	int bit;

	for (bit = 0; bit < BLOOM_LOG_SHIFT; bit++) {
		u64 half_square = mul_u64_u64_shr(mantissa, mantissa, 64);
		bool carry = half_square >> 63;

		mantissa = carry ? half_square : mul_u64_u64_shr(mantissa, mantissa, 63);
		log = log << 1 | carry;
	}
	return log;
}

/* log2(1 / p), for a rate in the ABI's units. */
static inline u64 bloom_log2_of_inverse(u64 fpr)
{
	return bloom_log2(BLOOM_RATE_ONE) - bloom_log2(fpr);
}

static inline u32 bloom_log_round_up(u64 logarithm)
{
	return (logarithm + BIT_ULL(BLOOM_LOG_SHIFT) - 1) >> BLOOM_LOG_SHIFT;
}

/* The probability that an absent key has the same 64-bit hash as one of @key_count keys. */
static inline u64 bloom_get_collision_probability(u64 key_count)
{
	return key_count / 2 + key_count % 2;
}

/* Whether hash collisions among @elements keys account for at most half of the rate @fpr. */
static inline bool bloom_hash_supports_rate(u64 elements, u64 fpr)
{
	return bloom_get_collision_probability(elements) <=
	       bloom_to_probability(fpr, BLOOM_RATE_ONE) / 2;
}

#endif /* _BLOOM_FILTER_FIXED_H */
