// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Vectorized batch operations. Hashing uses one lane per key; probing holds a block in one or two
 * registers. The compiler may use vector registers anywhere in this file.
 */
#include "filter/vector.h"

/* sparse does not support vector types. */
#ifndef __CHECKER__
#include "filter/lanes.h"

/* The kernel's jhash and SipHash rounds are macros. With these rotations they accept vectors. */
#undef rol32
#undef rol64
#define rol32(words, bits) ((words) << (bits) | (words) >> (32 - (bits)))
#define rol64(words, bits) ((words) << (bits) | (words) >> (64 - (bits)))

/* In each quad, interleave the low or the high halves of two vectors. */
#define LOW_PAIRS(quad)	 (quad), (quad) + LANES, (quad) + 1, (quad) + LANES + 1
#define HIGH_PAIRS(quad) LOW_PAIRS((quad) + 2)
#define zip_low(x, y)	 shuffle(x, y, EACH_QUAD(LOW_PAIRS))
#define zip_high(x, y)	 shuffle(x, y, EACH_QUAD(HIGH_PAIRS))
/* The same across the whole vector. */
#define FIRST_PAIRS(quad) LOW_PAIRS((quad) / 2)
#define LAST_PAIRS(quad)  LOW_PAIRS((quad) / 2 + LANES / 2)

/* The read positions in LANES keys. */
struct lane_keys {
	const u8 *data;
	u32 size; /* of every key, unless @variable_size */
	bool variable_size;
	u32v offsets; /* from @data, if @variable_size */
	u32v remaining_bytes;
};

/* Load 16 bytes of every fourth key, starting at key @row. */
static __always_inline u32v load_row(const struct lane_keys *keys, const u32 *offsets, u32 row)
{
#define KEY_POINTER(quad)                                                                     \
	(keys->data +                                                                         \
	 (keys->variable_size ? offsets[(quad) + row] : (size_t)((quad) + row) * keys->size))
	return load_quads((const u8 *const[]){ EACH_QUAD(KEY_POINTER) });
}

/* Load and transpose: @words[i] gets the i-th word after each key's read position. */
static __always_inline void load_words(const struct lane_keys *keys, u32v words[3])
{
	u32v stored = keys->offsets, row0, row1, row2, row3, even, odd;
	const u32 *offsets = (const u32 *)&stored;

	/* Loading the offsets from memory is faster than extracting them from a vector. */
	if (keys->variable_size)
		asm("" : "+m"(stored));
	row0 = load_row(keys, offsets, 0);
	row1 = load_row(keys, offsets, 1);
	row2 = load_row(keys, offsets, 2);
	row3 = load_row(keys, offsets, 3);

	even = zip_low(row0, row2);
	odd = zip_low(row1, row3);
	words[0] = zip_low(even, odd);
	words[1] = zip_high(even, odd);
	words[2] = zip_low(zip_high(row0, row2), zip_high(row1, row3));
}

/* All ones in the lanes whose keys have at least @bytes remaining. */
static __always_inline u32v get_length_mask(const struct lane_keys *keys, u32 bytes)
{
	return (u32v)((s32v)(bytes - 1 - keys->remaining_bytes) >> 31);
}

/*
 * Advance by @bytes in the lanes that have that many, and set *@block_mask to those lanes. Returns
 * false if there are none.
 */
static __always_inline bool consume_block(struct lane_keys *keys, u32 bytes, u32v *block_mask)
{
	*block_mask = keys->variable_size ? get_length_mask(keys, bytes) : ~(u32v){};
	if (keys->variable_size ? is_zero((u64v)*block_mask) : keys->remaining_bytes[0] < bytes)
		return false;

	keys->remaining_bytes -= *block_mask & bytes;
	if (keys->variable_size)
		keys->offsets += *block_mask & bytes;
	else
		keys->data += bytes;
	return true;
}

/* Word @word of each key's last block, with the bytes past the key's end zeroed. */
static __always_inline u32v get_tail_word(const struct lane_keys *keys, const u32v words[3],
					  u32 word)
{
	u32v partial = (((u32v){} + 1) << 8 * (keys->remaining_bytes % 4)) - 1;

	return words[word] &
	       (get_length_mask(keys, 4 * word + 4) | (get_length_mask(keys, 4 * word) & partial));
}

#define blend(mask, new, old) (((new) & (mask)) | ((old) & ~(mask)))

/* Combine @low and @high into 64-bit values: the lower half of the lanes, or the upper if @last. */
static __always_inline u64v join_halves(u32v low, u32v high, bool last)
{
	return (u64v)(last ? shuffle(low, high, EACH_QUAD(LAST_PAIRS)) :
			     shuffle(low, high, EACH_QUAD(FIRST_PAIRS)));
}

/* As bloom_jhash(). A lane with no full block remaining keeps its state until all are done. */
static __always_inline void jhash_lanes(const struct bloom_hasher *hasher, struct lane_keys keys,
					u64v hashes[2])
{
	const u32v zero = {};
	u32v a = zero + hasher->jhash[0], b = zero + hasher->jhash[1], c = zero + hasher->jhash[2];
	u32v words[3], block_mask;

	for (load_words(&keys, words); consume_block(&keys, BLOOM_JHASH_BLOCK, &block_mask);
	     load_words(&keys, words)) {
		u32v x = a + words[0], y = b + words[1], z = c + words[2];

		__jhash_mix(x, y, z);
		a = blend(block_mask, x, a);
		b = blend(block_mask, y, b);
		c = blend(block_mask, z, c);
	}
	a += get_tail_word(&keys, words, 0);
	b += get_tail_word(&keys, words, 1);
	c += get_tail_word(&keys, words, 2) | keys.remaining_bytes << BLOOM_JHASH_TAIL_SHIFT;
	__jhash_final(a, b, c);

	hashes[0] = join_halves(b, c, false);
	hashes[1] = join_halves(b, c, true);
}

struct siphash_state {
	u64v a, b, c, d;
};

static __always_inline void siphash_two_rounds(struct siphash_state *state)
{
	SIPHASH_PERMUTATION(state->a, state->b, state->c, state->d);
	SIPHASH_PERMUTATION(state->a, state->b, state->c, state->d);
}

static __always_inline void siphash_absorb(struct siphash_state *state, u64v word, u64v lanes)
{
	struct siphash_state next = *state;

	next.d ^= word;
	siphash_two_rounds(&next);
	next.a ^= word;
	*state = (struct siphash_state){ blend(lanes, next.a, state->a),
					 blend(lanes, next.b, state->b),
					 blend(lanes, next.c, state->c),
					 blend(lanes, next.d, state->d) };
}

static __always_inline u64v siphash_finish(struct siphash_state *state, u64v last_word)
{
	siphash_absorb(state, last_word, ~(u64v){});
	state->c ^= 0xff;
	siphash_two_rounds(state);
	siphash_two_rounds(state);
	return state->a ^ state->b ^ state->c ^ state->d;
}

/* As siphash(). Its words are twice as wide, so the keys fill two vectors. */
static __always_inline void siphash_lanes(const struct bloom_hasher *hasher, struct lane_keys keys,
					  u64v hashes[2])
{
	const u64v k0 = (u64v){} + hasher->siphash.key[0], k1 = (u64v){} + hasher->siphash.key[1];
	struct siphash_state first = { k0 ^ SIPHASH_CONST_0, k1 ^ SIPHASH_CONST_1,
				       k0 ^ SIPHASH_CONST_2, k1 ^ SIPHASH_CONST_3 },
			     last = first;
	u32v words[3], block_mask, low, high = keys.remaining_bytes << 24;

	for (load_words(&keys, words); consume_block(&keys, sizeof(u64), &block_mask);
	     load_words(&keys, words)) {
		siphash_absorb(&first, join_halves(words[0], words[1], false),
			       join_halves(block_mask, block_mask, false));
		siphash_absorb(&last, join_halves(words[0], words[1], true),
			       join_halves(block_mask, block_mask, true));
	}
	low = get_tail_word(&keys, words, 0);
	high |= get_tail_word(&keys, words, 1);
	hashes[0] = siphash_finish(&first, join_halves(low, high, false));
	hashes[1] = siphash_finish(&last, join_halves(low, high, true));
}

typedef void hash_lanes_fn(const struct bloom_hasher *hasher, struct lane_keys keys,
			   u64v hashes[2]);

/* Shuffle indexes: UP_n shifts each word up by n lanes. */
#define FOUR_FROM(lane) (lane), (lane) + 1, (lane) + 2, (lane) + 3
#define UP_1(quad)	FOUR_FROM(LANES + (quad) - 1)
#define UP_2(quad)	FOUR_FROM(LANES + (quad) - 2)
#define UP_4(quad)	FOUR_FROM(LANES + (quad) - 4)
#define UP_8(quad)	FOUR_FROM(LANES + (quad) - 8)

static __always_inline u32v get_prefix_sums(u32v words)
{
	const u32v zero = {};

	words += shuffle(zero, words, EACH_QUAD(UP_1));
	words += shuffle(zero, words, EACH_QUAD(UP_2));
	words += shuffle(zero, words, EACH_QUAD(UP_4));
	return words + shuffle(zero, words, EACH_QUAD(UP_8));
}

/* The hardware prefetcher falls behind, since it is idle while a group is probed. */
static __always_inline const u8 *advance_and_prefetch(const u8 *data, u32 bytes)
{
	u32 offset;

	for (offset = 0; offset < bytes; offset += 64)
		prefetch(data + 4096 + offset);
	return data + bytes;
}

/*
 * Hash LANES keys at a time, and return the count. The caller handles a partial vector, or one
 * with a key that may be too long.
 */
static __always_inline u32 hash_vectors(hash_lanes_fn *hash_lanes, const struct bloom_hasher hasher,
					struct bloom_keys *keys, u32 count, u64 *hashes)
{
	const u32 *sizes = keys->sizes, size = keys->size;
	const u8 *data = keys->data;
	u32 done = 0;

	for (; sizes && done + LANES <= count; done += LANES, sizes += LANES) {
		u32v remaining_bytes = *(const u32v *)sizes,
		     ends = get_prefix_sums(remaining_bytes);

		if (!is_zero((u64v)(remaining_bytes & -BLOOM_MAX_KEY_SIZE)))
			break;
		hash_lanes(&hasher,
			   (struct lane_keys){ data, 0, true, ends - remaining_bytes,
					       remaining_bytes },
			   (u64v *)(hashes + done));
		data = advance_and_prefetch(data, ends[LANES - 1]);
	}
	for (; !sizes && done + LANES <= count && size <= BLOOM_MAX_KEY_SIZE; done += LANES) {
		hash_lanes(&hasher,
			   (struct lane_keys){ data, size, .remaining_bytes = (u32v){} + size },
			   (u64v *)(hashes + done));
		data = advance_and_prefetch(data, LANES * size);
	}
	*keys = (struct bloom_keys){ data, sizes, size, keys->count - done };
	return done;
}

static u32 hash_keys(const struct bloom_hasher *hasher, struct bloom_keys *keys, u32 count,
		     u64 *hashes)
{
	if (hasher->kind == BLOOM_HASH_SIPHASH)
		return hash_vectors(siphash_lanes, *hasher, keys, count, hashes);
	return hash_vectors(jhash_lanes, *hasher, keys, count, hashes);
}

/* As bloom_reduce(), for a 32-bit @limit. */
static __always_inline u64v reduce_lanes(u64v values, u64v limit)
{
	return (multiply_halves(values >> 32, limit) + (multiply_halves(values, limit) >> 32)) >>
	       32;
}

/* Vectorize bloom_locate_probe() over all keys first, so each probe is only a few instructions. */
static __always_inline bloom_group_mask probe_group(const struct bloom_block_layout *layout,
						    u32 segment, const u64 *hashes,
						    bloom_group_mask key_mask, bool set)
{
	void *start = layout->bitmap + segment * layout->blocks_per_segment * BLOOM_BLOCK_LONGS;
	const u64v blocks_per_segment = (u64v){} + layout->blocks_per_segment;
	u64 offsets[BLOOM_GROUP_SIZE], positions[BLOOM_GROUP_SIZE];
	bloom_group_mask missing_mask = 0, remaining;
	u8 missing[BLOOM_GROUP_SIZE] = {};
	size_t i;

	for (i = 0; i < BLOOM_GROUP_SIZE; i += LANES / 2) {
		u64v terms = *(const u64v *)(hashes + i);

		if (segment)
			terms *= bloom_get_term_factor(segment);
		*(u64v *)(offsets + i) = reduce_lanes(terms, blocks_per_segment) *
					 (BLOOM_BLOCK_BITS / BITS_PER_BYTE);
		*(u64v *)(positions + i) = bloom_scramble(terms);
	}

	if (key_mask == U64_MAX) {
		/* Stores retire in order, so their misses overlap only with a prefetch. */
		if (set && layout->prefetch) {
#pragma GCC unroll 8
			for (i = 0; i < BLOOM_GROUP_SIZE; i++)
				prefetch(start + offsets[i]);
		}
#pragma GCC unroll 8
		for (i = 0; i < BLOOM_GROUP_SIZE; i++)
			missing[i] = probe_block(start + offsets[i], &positions[i], set);
	} else {
		bloom_for_each_key(i, remaining, key_mask)
			missing[i] = probe_block(start + offsets[i], &positions[i], set);
	}

	for (i = 0; i < BLOOM_GROUP_SIZE; i += sizeof(u32v))
		missing_mask |= get_nonzero_byte_mask(*(const u32v *)(missing + i)) << i;
	return missing_mask;
}

static bloom_group_mask test_group(const struct bloom_block_layout *layout, u32 segment,
				   const u64 *hashes, bloom_group_mask key_mask)
{
	return probe_group(layout, segment, hashes, key_mask, false);
}

static bloom_group_mask set_group(const struct bloom_block_layout *layout, u32 segment,
				  const u64 *hashes, bloom_group_mask key_mask)
{
	return probe_group(layout, segment, hashes, key_mask, true);
}

/* Returns whether one of the key's bits was clear. Unless @set, stops at the first such block. */
static __always_inline bool probe_key(const struct bloom_block_layout layout, u64 hash, bool set)
{
	u32 segment = 0;
	u8 missing = 0;

	do {
		struct bloom_probe probe = bloom_locate_probe(&layout, hash, segment);

		missing |= probe_block((u64v *)probe.block, &probe.positions, set);
	} while ((set || !missing) && ++segment < layout.segment_count);
	return missing;
}

static bool test_key(const struct bloom_block_layout *layout, u64 hash)
{
	return !probe_key(*layout, hash, false);
}

static bool set_key(const struct bloom_block_layout *layout, u64 hash)
{
	return probe_key(*layout, hash, true);
}

const struct bloom_vector_ops VECTOR_OPS = { hash_keys, test_group, set_group, test_key, set_key };

#endif /* __CHECKER__ */
