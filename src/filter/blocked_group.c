// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Add or query a group of keys in a blocked filter, one segment per pass, vectorized or scalar. */
#include "filter/blocked_group.h"
#include "filter/vector.h"

static_assert(sizeof(bloom_group_mask) * BITS_PER_BYTE == BLOOM_GROUP_SIZE);

/* With fewer keys than this, one pass per segment would mostly wait for memory. */
#define MIN_KEYS_PER_PASS 12

#define REPEAT_U8(byte) (0x0101010101010101ULL * (byte))

/* Eight keys at a time: byte i keeps only bit i, and adding 0x7f carries that into bit 7. */
void bloom_write_results(u8 *results, bloom_group_mask positive, u32 count)
{
	for (; count >= 8; count -= 8, results += 8, positive >>= 8) {
		u64 bit_per_byte = REPEAT_U8((u8)positive) & 0x8040201008040201ULL;

		put_unaligned_le64((bit_per_byte + REPEAT_U8(0x7f)) >> 7 & REPEAT_U8(1), results);
	}
	for (; count; count--, positive >>= 1)
		*results++ = positive & 1;
}

/* The scalar implementation of bloom_probe_group_fn. */
static __always_inline bloom_group_mask probe_group_scalar(const struct bloom_block_layout layout,
							   u32 segment, const u64 *hashes,
							   bloom_group_mask key_mask, bool set)
{
	bloom_group_mask missing = 0, remaining;
	u32 key;

	bloom_for_each_key(key, remaining, layout.prefetch ? key_mask : 0)
		prefetch(bloom_locate_probe(&layout, hashes[key], segment).block);
	bloom_for_each_key(key, remaining, key_mask) {
		struct bloom_probe probe = bloom_locate_probe(&layout, hashes[key], segment);

		missing |= (u64)(set ? bloom_block_set(probe) : !bloom_block_test(probe)) << key;
	}
	return missing;
}

/* Keys that matched one segment nearly always match the others, so prefetch all their blocks. */
static bloom_group_mask test_keys_singly(const struct bloom_block_layout layout, u32 segment,
					 const u64 *hashes, bloom_group_mask key_mask)
{
	bloom_group_mask present = 0, remaining;
	u32 key;

	bloom_for_each_key(key, remaining, key_mask)
		bloom_prefetch_segments(&layout, hashes[key], segment);
	bloom_for_each_key(key, remaining, key_mask)
		present |= (u64)bloom_test_segments(&layout, hashes[key], segment) << key;
	return present;
}

bloom_group_mask bloom_block_layout_test_group(const struct bloom_block_layout *layout,
					       const u64 *hashes, bloom_group_mask key_mask)
{
	const struct bloom_vector_ops *vectors = bloom_vectors_begin(hweight64(key_mask));
	u32 segment = 0;

	do {
		key_mask &=
			~(vectors ? vectors->test(layout, segment, hashes, key_mask) :
				    probe_group_scalar(*layout, segment, hashes, key_mask, false));
	} while (++segment < layout->segment_count && hweight64(key_mask) >= MIN_KEYS_PER_PASS);
	if (vectors)
		bloom_fpu_end();
	return segment < layout->segment_count ?
		       test_keys_singly(*layout, segment, hashes, key_mask) :
		       key_mask;
}

/* Returns the new keys. Segments share no bits, so the result equals that of sequential adds. */
static bloom_group_mask set_group(const struct bloom_block_layout *layout, const u64 *hashes,
				  bloom_group_mask key_mask)
{
	const struct bloom_vector_ops *vectors = bloom_vectors_begin(hweight64(key_mask));
	bloom_group_mask new_mask = 0;
	u32 segment;

	for (segment = 0; segment < layout->segment_count; segment++)
		new_mask |= vectors ? vectors->set(layout, segment, hashes, key_mask) :
				      probe_group_scalar(*layout, segment, hashes, key_mask, true);
	if (vectors)
		bloom_fpu_end();
	return new_mask;
}

bloom_group_mask bloom_blocked_add_group(struct bloom_blocked_filter *blocked, const u64 *hashes,
					 bloom_group_mask key_mask, bloom_group_mask *new_mask)
{
	struct bloom_filter *filter = &blocked->filter;
	bloom_group_mask remaining = 0;
	u32 key;

	spin_lock_bh(&filter->lock);
	if (likely(filter->capacity - filter->count >= BLOOM_GROUP_SIZE)) {
		*new_mask = set_group(&blocked->layout, hashes, key_mask);
		filter->count += hweight64(*new_mask);
	} else {
		*new_mask = 0;
		bloom_for_each_key(key, remaining, key_mask) {
			int result = bloom_block_layout_set(&blocked->layout, hashes[key],
							    filter->count == filter->capacity);

			if (result < 0)
				break;
			*new_mask |= (u64)result << key;
			filter->count += result;
		}
	}
	spin_unlock_bh(&filter->lock);
	return remaining;
}
