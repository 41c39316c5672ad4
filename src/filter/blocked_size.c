// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The size of a blocked filter. docs/sizing.md derives the formulas. */
#include "filter/blocked_size.h"
#include "filter/block_layout.h"
#include "filter/fixed.h"

/* A block's load is the number of keys in it. The mean load is a fixed-point number. */
#define LOAD_SHIFT 24
/* Above this load, a block is treated as all ones. */
#define LOAD_LIMIT 1024
/* The weight of the most probable load. Multiplying it by LOAD_LIMIT does not overflow. */
#define MODE_WEIGHT BIT_ULL(52)

#define MAX_BLOCKS   (BLOOM_MAX_BITS / BLOOM_BLOCK_BITS)
#define MAX_SEGMENTS (BLOOM_MAX_HASHES / BLOOM_BLOCK_WORDS)

/* The false-positive rate of one block that has @load keys in it. */
static u64 get_block_rate(u32 load)
{
	u64 bit_clear = bloom_power(BLOOM_PROBABILITY_ONE - BLOOM_PROBABILITY_ONE / 64, load);

	return bloom_power(BLOOM_PROBABILITY_ONE - bit_clear, BLOOM_BLOCK_WORDS);
}

/*
 * The rate of a segment: the mean of get_block_rate() over a Poisson distribution of loads. Each
 * load's weight is derived from its neighbour's, starting at the mode, so that no exp() is needed.
 * The result is rounded up.
 */
static u64 get_segment_rate(u64 key_count, u64 block_count)
{
	u64 total = 0, passing = 0, mean, inverse, weight;
	u32 mode, load;

	if (key_count >= block_count * LOAD_LIMIT)
		return BLOOM_PROBABILITY_ONE;
	mean = DIV64_U64_ROUND_UP(key_count << LOAD_SHIFT, block_count);
	inverse = div64_u64(BLOOM_PROBABILITY_ONE, mean);
	mode = mean >> LOAD_SHIFT;

	for (load = mode, weight = MODE_WEIGHT; weight; load++) {
		total += weight;
		passing += bloom_scale(weight, get_block_rate(load)) + 1;
		weight = div_u64(mul_u64_u64_shr(weight, mean, LOAD_SHIFT), load + 1);
	}
	for (load = mode, weight = MODE_WEIGHT; load && weight; load--) {
		weight = mul_u64_u64_shr(weight * load, inverse,
					 BLOOM_PROBABILITY_SHIFT - LOAD_SHIFT);
		total += weight;
		passing += bloom_scale(weight, get_block_rate(load - 1)) + 1;
	}
	return bloom_to_probability(min(passing, total), total);
}

/* The minimum blocks per segment for a rate of at most @max_rate, or MAX_BLOCKS + 1. */
static u64 find_blocks_per_segment(u64 key_count, u32 segment_count, u64 max_rate)
{
	u64 low = 1, high = MAX_BLOCKS + 1;

	while (low < high) {
		u64 middle = (low + high) / 2;

		if (bloom_power(get_segment_rate(key_count, middle), segment_count) <= max_rate)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/*
 * Each segment costs a positive query one more cache line. So use one or two segments if that
 * needs at most 10% more than @classic_bits. Otherwise use the smallest filter, but add no segment
 * that saves less than 1/128 of the bits. *@bits may exceed BLOOM_MAX_BITS.
 */
int bloom_get_blocked_size(u64 elements, u64 fpr, u64 classic_bits, u64 *bits, u32 *hashes)
{
	u64 max_rate = bloom_to_probability(fpr, BLOOM_RATE_ONE);
	u64 collisions = bloom_get_collision_probability(elements);
	u32 segment_count;

	if (!bloom_hash_supports_rate(elements, fpr))
		return -ERANGE;

	*bits = U64_MAX;
	for (segment_count = 1; segment_count <= MAX_SEGMENTS; segment_count++) {
		u64 required_bits = find_blocks_per_segment(elements, segment_count,
							    max_rate - collisions) *
				    segment_count * BLOOM_BLOCK_BITS;

		if (required_bits + required_bits / 128 < *bits) {
			*bits = required_bits;
			*hashes = segment_count * BLOOM_BLOCK_WORDS;
		}
		if (segment_count <= 2 && required_bits * 10 <= classic_bits * 11)
			break;
		/* At one block per segment, more segments can only make the filter larger. */
		if (*bits <= segment_count * BLOOM_BLOCK_BITS)
			break;
	}
	return 0;
}
