// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Record arrays, and a radix sort, which takes linear time for any input. */
#include "set/address/record_array.h"

#define DIGIT_BITS   8
#define DIGIT_VALUES (1 << DIGIT_BITS)

int bloom_records_init(struct bloom_record_array *records, u32 capacity, u32 width,
		       struct bloom_allocator *allocator)
{
	u32 *data = capacity ? bloom_alloc(allocator, (u64)capacity * width * sizeof(u32)) : NULL;

	*records = (struct bloom_record_array){ .data = IS_ERR(data) ? NULL : data,
						.width = width };
	return PTR_ERR_OR_ZERO(data);
}

void bloom_records_free(struct bloom_record_array *records)
{
	bloom_free(records->data);
	*records = (struct bloom_record_array){};
}

static bool is_sorted(const struct bloom_record_array *records, u32 key_words)
{
	u32 i;

	for (i = 1; i < records->count; i++) {
		if (bloom_words_less(bloom_records_get(records, i),
				     bloom_records_get(records, i - 1), key_words))
			return false;
		bloom_resched_periodically(i);
	}
	return true;
}

/*
 * A stable counting sort from @src to @dst by one digit. Returns false, and copies nothing, if all
 * records have the same digit.
 */
static __always_inline bool sort_by_digit(const u32 *src, u32 *dst, u32 count, u32 width, u32 word,
					  u32 shift, u32 *offsets)
{
	const u32 *record;
	u32 offset = 0, i;

	memset(offsets, 0, DIGIT_VALUES * sizeof(*offsets));
	for (i = 0, record = src; i < count; i++, record += width) {
		offsets[(u8)(record[word] >> shift)]++;
		bloom_resched_periodically(i);
	}
	if (offsets[(u8)(src[word] >> shift)] == count)
		return false;

	for (i = 0; i < DIGIT_VALUES; i++) {
		u32 digit_count = offsets[i];

		offsets[i] = offset;
		offset += digit_count;
	}
	for (i = 0, record = src; i < count; i++, record += width) {
		bloom_copy_words(dst + (size_t)offsets[(u8)(record[word] >> shift)]++ * width,
				 record, width);
		bloom_resched_periodically(i);
	}
	return true;
}

/* Sort by the first @key_words of each record. This may reduce the capacity to records->count. */
int bloom_records_sort(struct bloom_record_array *records, u32 key_words,
		       struct bloom_allocator *allocator)
{
	struct bloom_record_array scratch;
	u32 *offsets, shift;
	int err;

	if (is_sorted(records, key_words))
		return 0;

	offsets = bloom_alloc(allocator, DIGIT_VALUES * sizeof(*offsets));
	if (IS_ERR(offsets))
		return PTR_ERR(offsets);
	err = bloom_records_init(&scratch, records->count, records->width, allocator);

	while (!err && key_words--) {
		for (shift = 0; shift < 32 && !err; shift += DIGIT_BITS) {
			/* With a constant width, the loops for IPv4 hosts are much shorter. */
			if (records->width == 1 ?
				    sort_by_digit(records->data, scratch.data, records->count, 1, 0,
						  shift, offsets) :
				    sort_by_digit(records->data, scratch.data, records->count,
						  records->width, key_words, shift, offsets))
				swap(records->data, scratch.data);
			err = bloom_yield();
		}
	}
	bloom_records_free(&scratch);
	bloom_free(offsets);
	return err;
}

/* Sort records that have an expiry field. Among equal keys, keep the latest expiry time. */
int bloom_records_sort_unique(struct bloom_record_array *records, struct bloom_allocator *allocator)
{
	u32 count = records->count, key_words = records->width - BLOOM_EXPIRY_WORDS, i;
	int err = bloom_records_sort(records, key_words, allocator);

	if (err)
		return err;

	for (i = 0, records->count = 0; i < count; i++) {
		const u32 *key = bloom_records_get(records, i);
		s64 expires = bloom_records_get_expiry(records, i);

		if (records->count &&
		    bloom_words_equal(key, bloom_records_get(records, records->count - 1),
				      key_words)) {
			records->count--;
			expires = max(expires, bloom_records_get_expiry(records, records->count));
		}
		bloom_records_append_expiring(records, key, expires);
		bloom_resched_periodically(i);
	}
	return 0;
}

enum bloom_family bloom_read_bounds(u32 *bounds, const struct bloom_range *range)
{
	enum bloom_family family = bloom_get_family(range->address_size);
	u32 word_count = bloom_get_word_count(family);

	bloom_read_words(bounds, range->first, word_count);
	bloom_read_words(bounds + word_count, range->last, word_count);
	return family;
}

void bloom_write_range(struct bloom_range *range, const u32 *first, const u32 *last, u32 word_count)
{
	*range = (struct bloom_range){ .address_size = word_count * sizeof(u32) };
	bloom_write_words(range->first, first, word_count);
	bloom_write_words(range->last, last, word_count);
}

void bloom_entry_arrays_free(struct bloom_entry_arrays *entries)
{
	enum bloom_family family;

	for_each_family(family) {
		bloom_records_free(&entries->hosts[family]);
		bloom_records_free(&entries->expiring_hosts[family]);
		bloom_records_free(&entries->ranges[family]);
	}
}
