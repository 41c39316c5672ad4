/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The blocked layout. Saved filters depend on every detail: docs/format.md.
 *
 * A cache miss costs more than all the rest of a query. So the bitmap is divided into
 * blocks of one cache line, and the blocks are grouped into a few segments. A key
 * maps to one block in each segment, and one bit in each of that block's 8 words.
 */
#ifndef _BLOOM_FILTER_BLOCK_LAYOUT_H
#define _BLOOM_FILTER_BLOCK_LAYOUT_H

#include "filter/filter.h"

#define BLOOM_BLOCK_WORDS 8
#define BLOOM_BLOCK_BITS  (64 * BLOOM_BLOCK_WORDS)
#define BLOOM_BLOCK_LONGS (BLOOM_BLOCK_BITS / BITS_PER_LONG)

/* A batch is handled in groups of this many keys, so that their cache misses overlap. */
#define BLOOM_GROUP_SIZE 64

/* A subset of a group's keys: bit i represents key i. */
typedef u64 bloom_group_mask;

#define bloom_for_each_key(key, remaining, key_mask)                                \
	for (remaining = (key_mask); remaining && (key = __ffs64(remaining), true); \
	     remaining &= remaining - 1)

/* The geometry that a probe needs. It is constant, and small enough to copy into registers. */
struct bloom_block_layout {
	unsigned long *bitmap;
	u64 blocks_per_segment;
	u32 segment_count;
	bool prefetch; /* the bitmap exceeds a core's private cache */
};

/* The eight bits of a key in one block. */
struct bloom_probe {
	unsigned long *block;
	u64 positions; /* byte i, modulo 64, is the bit index in word i */
};

/* Double hashing, as in bloom_core.c: h1 + i * h2 equals h1 times this factor, for i = @segment. */
static __always_inline u64 bloom_get_term_factor(u32 segment)
{
	return 1 + segment * BLOOM_H2_FACTOR;
}

/* Each probe of a key has its own segment, so no two of them select the same block. */
static __always_inline struct bloom_probe bloom_locate_probe(
	const struct bloom_block_layout *layout, u64 hash, u32 segment)
{
	u64 term = hash * bloom_get_term_factor(segment);
	size_t block = segment * layout->blocks_per_segment +
		       bloom_reduce(term, layout->blocks_per_segment);

	return (struct bloom_probe){ layout->bitmap + block * BLOOM_BLOCK_LONGS,
				     bloom_scramble(term) };
}

/*
 * Return @ones plus the value of bit @position of @word, and then set that bit if @set. On x86,
 * test_bit() and __set_bit() use the slow memory-operand forms of their instructions, and plain C
 * uses a variable shift, which makes a query 25% slower.
 */
static __always_inline u32 bloom_count_and_set_bit(u32 ones, unsigned long *word, u64 position,
						   bool set)
{
	/* Bits are only ever set, so a torn read is harmless. */
	unsigned long bits = data_race(*word);

#ifdef __x86_64__
	if (set)
		asm("btsq %2, %1; adcl $0, %0" : "+r"(ones), "+r"(bits) : "r"(position) : "cc");
	else
		asm("btq %2, %1; adcl $0, %0" : "+r"(ones) : "r"(bits), "r"(position) : "cc");
#else
	ones += !!(bits & BIT_MASK((u32)position));
	bits |= BIT_MASK((u32)position);
#endif
	if (set)
		WRITE_ONCE(*word, bits);
	return ones;
}

/*
 * Test the probe's bits in @count words from word @first, and set them if @set. Returns true if
 * all were already set.
 */
static __always_inline bool bloom_test_and_set_words(struct bloom_probe probe, u32 first, u32 count,
						     bool set)
{
	u32 ones = 0, word;

	probe.positions >>= 8 * first;
#pragma GCC unroll 8
	for (word = first; word < first + count; word++) {
		/* On a 32-bit kernel a word is two longs. */
		size_t offset = BIT_WORD(64 * word) + BIT_WORD(probe.positions % 64);

		ones = bloom_count_and_set_bit(ones, probe.block + offset, probe.positions, set);
		probe.positions >>= 8;
		/* Keeps the compiler from making eight shifted copies, in eight registers. */
		OPTIMIZER_HIDE_VAR(probe.positions);
	}
	return ones == count;
}

static __always_inline bool bloom_block_test(struct bloom_probe probe)
{
	return bloom_test_and_set_words(probe, 0, BLOOM_BLOCK_WORDS, false);
}

/* Returns whether a bit changed. The caller serializes writers. */
static __always_inline bool bloom_block_set(struct bloom_probe probe)
{
	return !bloom_test_and_set_words(probe, 0, BLOOM_BLOCK_WORDS, true);
}

/* Test segments @segment and above. @segment is less than layout->segment_count. */
static __always_inline bool bloom_test_segments(const struct bloom_block_layout *layout, u64 hash,
						u32 segment)
{
	do {
		if (!bloom_block_test(bloom_locate_probe(layout, hash, segment)))
			return false;
	} while (++segment < layout->segment_count);
	return true;
}

/*
 * Prefetch a key's blocks in segments @segment and above. Plain loads would be slower: the CPU
 * cannot execute far past a load that misses the cache, and cannot start a load before an earlier
 * lock acquisition.
 */
static __always_inline void bloom_prefetch_segments(const struct bloom_block_layout *layout,
						    u64 hash, u32 segment)
{
	for (; segment < layout->segment_count; segment++)
		prefetch(bloom_locate_probe(layout, hash, segment).block);
}

/* An absent key nearly always fails in the first half block, so other blocks are fetched later. */
static __always_inline bool bloom_block_layout_test(const struct bloom_block_layout *layout,
						    u64 hash)
{
	struct bloom_probe first = bloom_locate_probe(layout, hash, 0);
	const u32 half = BLOOM_BLOCK_WORDS / 2;

	if (!bloom_test_and_set_words(first, 0, half, false) ||
	    !bloom_test_and_set_words(first, half, half, false))
		return false;
	if (layout->segment_count == 1)
		return true;
	if (layout->prefetch)
		bloom_prefetch_segments(layout, hash, 1);
	return bloom_test_segments(layout, hash, 1);
}

/* Returns 1 if the key was new, 0 if not, or -ENOSPC if it is new and the filter is @full. */
static __always_inline int bloom_block_layout_set(const struct bloom_block_layout *layout, u64 hash,
						  bool full)
{
	bool changed = false;
	u32 segment = 0;

	if (unlikely(full))
		return bloom_test_segments(layout, hash, 0) ? 0 : -ENOSPC;

	do {
		changed |= bloom_block_set(bloom_locate_probe(layout, hash, segment));
	} while (++segment < layout->segment_count);
	return changed;
}

/*
 * Test or set the bits of the keys in @key_mask in one segment. Returns the mask of the keys that
 * had a clear bit. No branch depends on the result, so many cache misses can overlap.
 */
typedef bloom_group_mask bloom_probe_group_fn(const struct bloom_block_layout *layout, u32 segment,
					      const u64 *hashes, bloom_group_mask key_mask);

#endif /* _BLOOM_FILTER_BLOCK_LAYOUT_H */
