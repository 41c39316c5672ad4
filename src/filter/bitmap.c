// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Operations on a whole bitmap, of either layout. They work in chunks, both to reschedule and
 * because the bitmap helpers count bits in an unsigned int.
 */
#include "filter/bitmap.h"
#include "filter/fixed.h"

/* The size of a chunk that is buffered on the stack. */
#define STACK_WORDS 32U

static unsigned long *get_word(const struct bloom_filter *filter, size_t index)
{
	return filter->bitmap + index * BITS_TO_LONGS(64);
}

static unsigned int count_bits_racy(const unsigned long *bitmap, unsigned int bits)
{
	/* Concurrent adds are harmless, since bits are only ever set. */
	return data_race(bitmap_weight(bitmap, bits));
}

static void or_bitmaps_racy(unsigned long *dst, const unsigned long *a, const unsigned long *b,
			    unsigned int bits)
{
	/* As in count_bits_racy(). */
	data_race(({
		bitmap_or(dst, a, b, bits);
		0;
	}));
}

/* The number of bits in the chunk of at most @words words that starts at word @first. */
static unsigned int get_chunk_bits(const struct bloom_filter *filter, size_t first, u32 words)
{
	return 64 * min_t(u64, bloom_bits_to_words(filter->bits) - first, words);
}

#define for_each_chunk(first, filter, words)                                           \
	for (first = 0; first < bloom_bits_to_words((filter)->bits); first += (words))

/* The false-positive probability of a classic filter: (bits set / m)^k */
int bloom_bitmap_measure(const struct bloom_filter *filter, u64 *bits_set, u64 *probability)
{
	size_t first;

	*bits_set = 0;
	for_each_chunk(first, filter, BLOOM_CHUNK_WORDS) {
		if (bloom_yield())
			return -EINTR;
		*bits_set += count_bits_racy(get_word(filter, first),
					     get_chunk_bits(filter, first, BLOOM_CHUNK_WORDS));
	}
	*probability = bloom_power(bloom_to_probability(*bits_set, filter->bits), filter->hashes);
	return 0;
}

/* n = -(m / k) ln(1 - bits set / m), rounded. A full bitmap is treated as having one bit clear. */
u64 bloom_estimate_keys(u64 bits, u32 hashes, u64 bits_set)
{
	u64 log2 = bloom_log2(bits) - bloom_log2(max(bits - bits_set, 1ULL));
	u64 probes = mul_u64_u64_shr(bits, bloom_scale(log2, BLOOM_LN2), BLOOM_LOG_SHIFT);

	return div_u64(probes + hashes / 2, hashes);
}

static u64 get_min_key_count(const struct bloom_filter *filter, u64 bits_set)
{
	return DIV_ROUND_UP_ULL(bits_set, filter->hashes);
}

/* Count the bits that are set in @dst, and those in its union with @src. */
static int count_union_bits(const struct bloom_filter *dst, const struct bloom_filter *src,
			    u64 *dst_bits, u64 *union_bits)
{
	DECLARE_BITMAP(union_chunk, 64 * STACK_WORDS);
	size_t first;

	*dst_bits = 0;
	*union_bits = 0;
	for_each_chunk(first, dst, STACK_WORDS) {
		unsigned int bits = get_chunk_bits(dst, first, STACK_WORDS);

		if (first % BLOOM_CHUNK_WORDS == 0 && bloom_yield())
			return -EINTR;
		*dst_bits += count_bits_racy(get_word(dst, first), bits);
		or_bitmaps_racy(union_chunk, get_word(dst, first), get_word(src, first), bits);
		*union_bits += bitmap_weight(union_chunk, bits);
	}
	return 0;
}

/* Estimate the union's key count: @dst_count, plus at most @src_count for the new bits. */
static u64 estimate_union(const struct bloom_filter *dst, u64 dst_bits, u64 union_bits,
			  u64 dst_count, u64 src_count)
{
	u64 added_count = bloom_estimate_keys(dst->bits, dst->hashes, union_bits) -
			  bloom_estimate_keys(dst->bits, dst->hashes, dst_bits);
	u64 count = dst_count + min(added_count, src_count);
	u64 tolerance = int_sqrt64(4 * div_u64(count, dst->hashes));

	/* Allow three standard deviations, so that a union that just fits is not rejected. */
	if (count > dst->capacity && count - dst->capacity <= tolerance)
		count = dst->capacity;
	return max(max(dst_count, src_count), max(count, get_min_key_count(dst, union_bits)));
}

static void or_chunk(struct bloom_filter *filter, size_t first, const unsigned long *src,
		     unsigned int bits)
{
	lockdep_assert_held(&filter->lock);
	or_bitmaps_racy(get_word(filter, first), get_word(filter, first), src, bits);
}

/*
 * OR @src into @dst. Both have the same size, layout and hash. On error, @dst is unchanged. Once
 * dst->count is raised, the copy completes even if the caller is killed, because a partial copy
 * would not match the count.
 */
int bloom_bitmap_merge(struct bloom_filter *dst, struct bloom_filter *src)
{
	u64 dst_count = bloom_filter_get_count(dst), dst_bits, union_bits, added_count;
	size_t first;
	bool fits;

	if (count_union_bits(dst, src, &dst_bits, &union_bits))
		return -EINTR;
	added_count = estimate_union(dst, dst_bits, union_bits, dst_count,
				     bloom_filter_get_count(src)) -
		      dst_count;

	/* Reserve the capacity first, or concurrent adds could consume it. */
	spin_lock_bh(&dst->lock);
	fits = added_count <= dst->capacity - dst->count;
	if (fits)
		dst->count += added_count;
	spin_unlock_bh(&dst->lock);
	if (!fits)
		return -ENOSPC;

	for_each_chunk(first, dst, BLOOM_CHUNK_WORDS) {
		spin_lock_bh(&dst->lock);
		or_chunk(dst, first, get_word(src, first),
			 get_chunk_bits(dst, first, BLOOM_CHUNK_WORDS));
		spin_unlock_bh(&dst->lock);
		cond_resched();
	}
	return 0;
}

void bloom_bitmap_export(const struct bloom_filter *filter, size_t first, u32 count, u64 *words)
{
	if (!count)
		return;
	/* As in count_bits_racy(). */
	data_race(({
		bitmap_to_arr64(words, get_word(filter, first), 64 * count);
		0;
	}));
}

/* Set the bits of @words if @set, and return how many of them were clear. */
static u64 count_and_set_new_bits(struct bloom_filter *filter, size_t first, u32 count,
				  const u64 *words, bool set)
{
	DECLARE_BITMAP(chunk, 64 * STACK_WORDS);
	u64 new_bits = 0;
	u32 done;

	for (done = 0; done < count; done += STACK_WORDS) {
		unsigned int bits = 64 * min(count - done, STACK_WORDS);

		bitmap_from_arr64(chunk, words + done, bits);
		bitmap_andnot(chunk, chunk, get_word(filter, first + done), bits);
		new_bits += bitmap_weight(chunk, bits);
		if (set)
			or_chunk(filter, first + done, chunk, bits);
	}
	return new_bits;
}

/*
 * Set the saved bits in @words. filter->count rises to @key_count, or to the minimum number of
 * keys that could have set *@bits_imported bits. The caller preserves *@bits_imported between
 * chunks.
 */
int bloom_bitmap_import(struct bloom_filter *filter, size_t first, u32 count, const u64 *words,
			u64 key_count, u64 *bits_imported)
{
	u32 bits_in_last_word = filter->bits % 64;
	u64 bits_set;
	bool fits;

	if (key_count > S64_MAX)
		return -EINVAL;
	if (count && bits_in_last_word && first + count == bloom_bits_to_words(filter->bits) &&
	    words[count - 1] >> bits_in_last_word)
		return -EINVAL;

	spin_lock_bh(&filter->lock);
	bits_set = *bits_imported + count_and_set_new_bits(filter, first, count, words, false);
	key_count = max(key_count, get_min_key_count(filter, bits_set));
	fits = key_count <= filter->capacity;
	if (fits) {
		count_and_set_new_bits(filter, first, count, words, true);
		filter->count = max(filter->count, key_count);
		*bits_imported = bits_set;
	}
	spin_unlock_bh(&filter->lock);
	return fits ? 0 : -ENOSPC;
}
