// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The blocked filter: layout initialization, single-key add, and measurement of the rate. */
#include "filter/blocked.h"
#include "filter/fixed.h"

/* Blocks measured between two reschedules. */
#define CHUNK_BLOCKS 256

void bloom_block_layout_init(struct bloom_block_layout *layout, unsigned long *bitmap, u64 bits,
			     u32 segment_count)
{
	*layout = (struct bloom_block_layout){
		.bitmap = bitmap,
		.blocks_per_segment = div_u64(bits / BLOOM_BLOCK_BITS, segment_count),
		.segment_count = segment_count,
		.prefetch = bits > SZ_1M * BITS_PER_BYTE,
	};
}

int bloom_blocked_add_hash(struct bloom_blocked_filter *blocked, u64 hash)
{
	const struct bloom_vector_ops *vectors = bloom_get_single_key_ops(&blocked->layout);
	const struct bloom_block_layout layout = blocked->layout;
	struct bloom_filter *filter = &blocked->filter;
	int result;

	if (layout.prefetch)
		bloom_prefetch_segments(&layout, hash, 0);

	spin_lock_bh(&filter->lock);
	if (vectors && filter->count != filter->capacity)
		result = vectors->set_key(&blocked->layout, hash);
	else
		result = bloom_block_layout_set(&layout, hash, filter->count == filter->capacity);
	filter->count += result > 0;
	spin_unlock_bh(&filter->lock);
	return result;
}

/* How many of the 64^8 possible probes match @block: the product of its words' bit counts. */
static u64 count_passing_probes(const unsigned long *block, u64 *bits_set)
{
	u64 passing = 1;
	u32 word;

	for (word = 0; word < BLOOM_BLOCK_WORDS; word++) {
		/* A racing add only sets bits. */
		u32 weight = data_race(bitmap_weight(block + BIT_WORD(64 * word), 64));

		*bits_set += weight;
		passing *= weight;
	}
	return passing;
}

/*
 * Measure the false-positive probability. That of a segment is the mean over its blocks, and a
 * false positive must match in every segment.
 */
int bloom_block_layout_measure(const struct bloom_block_layout *layout, u64 *bits_set,
			       u64 *probability)
{
	const u64 all_probes = BIT_ULL(6 * BLOOM_BLOCK_WORDS);
	const u64 block_probability = div64_u64(BLOOM_PROBABILITY_ONE, layout->blocks_per_segment);
	const unsigned long *block = layout->bitmap;
	u32 segment;
	size_t i;

	*bits_set = 0;
	*probability = BLOOM_PROBABILITY_ONE;
	for (segment = 0; segment < layout->segment_count; segment++) {
		/* The sum would overflow, so keep its quotient and remainder by all_probes. */
		u64 quotient = 0, remainder = 0, mean;

		for (i = 0; i < layout->blocks_per_segment; i++, block += BLOOM_BLOCK_LONGS) {
			if (i % CHUNK_BLOCKS == 0 && bloom_yield())
				return -EINTR;
			remainder += count_passing_probes(block, bits_set);
			quotient += remainder / all_probes;
			remainder %= all_probes;
		}
		mean = bloom_to_probability(quotient, layout->blocks_per_segment) +
		       bloom_scale(block_probability, bloom_to_probability(remainder, all_probes));
		*probability = bloom_scale(*probability, mean);
	}
	return 0;
}
