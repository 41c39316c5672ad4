// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "set/address/abi_array.h"

size_t bloom_format_get_size(enum bloom_format format)
{
	static const u8 sizes[] = { BLOOM_IPV4_SIZE, BLOOM_IPV6_SIZE, sizeof(struct bloom_range),
				    sizeof(struct bloom_entry) };

	return sizes[format];
}

static bool is_address_format(enum bloom_format format)
{
	return format == BLOOM_FORMAT_IPV4 || format == BLOOM_FORMAT_IPV6;
}

static enum bloom_family get_family(enum bloom_format address_format)
{
	return address_format == BLOOM_FORMAT_IPV4 ? BLOOM_IPV4 : BLOOM_IPV6;
}

int bloom_abi_array_init(struct bloom_abi_array *array, const void *data, size_t entry_size,
			 size_t count)
{
	*array = (struct bloom_abi_array){ data, BLOOM_FORMAT_ENTRY, count };
	if (bloom_is_address_size(entry_size))
		array->format = entry_size == BLOOM_IPV4_SIZE ? BLOOM_FORMAT_IPV4 :
								BLOOM_FORMAT_IPV6;
	if (entry_size != bloom_format_get_size(array->format) || count > BLOOM_MAX_BATCH)
		return -EINVAL;
	return 0;
}

static bool is_valid_address(const u8 address[BLOOM_IPV6_SIZE], u32 size)
{
	if (size == BLOOM_IPV6_SIZE)
		return !bloom_is_v4_mapped(address, size);
	return size == BLOOM_IPV4_SIZE && !memchr_inv(address + size, 0, BLOOM_IPV6_SIZE - size);
}

struct bloom_entry bloom_abi_array_get(const struct bloom_abi_array *array, u32 index)
{
	size_t size = bloom_format_get_size(array->format);
	const void *element = array->data + index * size;
	struct bloom_entry entry = { .range.address_size = size };

	if (array->format == BLOOM_FORMAT_ENTRY)
		return *(const struct bloom_entry *)element;
	if (array->format == BLOOM_FORMAT_RANGE)
		return (struct bloom_entry){ .range = *(const struct bloom_range *)element };

	memcpy(entry.range.first, element, min_t(size_t, size, BLOOM_IPV6_SIZE));
	memcpy(entry.range.last, entry.range.first, sizeof(entry.range.last));
	return entry;
}

int bloom_abi_array_validate(const struct bloom_abi_array *array)
{
	u32 i;

	if (array->count && !array->data)
		return -EFAULT;
	/* Every 4-byte value is a valid IPv4 address. */
	if (array->format == BLOOM_FORMAT_IPV4)
		return 0;

	for (i = 0; i < array->count; i++) {
		struct bloom_entry entry = bloom_abi_array_get(array, i);
		const struct bloom_range *range = &entry.range;

		if (range->reserved)
			return -EOPNOTSUPP;
		if (!is_valid_address(range->first, range->address_size) ||
		    !is_valid_address(range->last, range->address_size) ||
		    memcmp(range->first, range->last, sizeof(range->first)) > 0 ||
		    entry.timeout_ms > BLOOM_MAX_TIMEOUT_MS)
			return -EINVAL;
		bloom_resched_periodically(i);
	}
	return 0;
}

bool bloom_ranges_are_sorted(const struct bloom_range *ranges, u32 count)
{
	u32 i;

	for (i = 1; i < count; i++) {
		const struct bloom_range *a = &ranges[i - 1], *b = &ranges[i];

		if (a->address_size != b->address_size ?
			    a->address_size > b->address_size :
			    memcmp(a->first, b->first, sizeof(a->first)) > 0)
			return false;
		bloom_resched_periodically(i);
	}
	return true;
}

static int init_from_addresses(struct bloom_entry_arrays *entries,
			       const struct bloom_abi_array *array,
			       struct bloom_allocator *allocator)
{
	enum bloom_family family = get_family(array->format);
	struct bloom_record_array *hosts = &entries->hosts[family];
	int err = bloom_records_init(hosts, array->count, bloom_get_word_count(family), allocator);
	const __be32 *input = array->data;
	u32 i;

	if (err)
		return err;
	hosts->count = array->count;
	for (i = 0; i < hosts->count * hosts->width; i++) {
		hosts->data[i] = get_unaligned_be32(&input[i]);
		bloom_resched_periodically(i);
	}
	return 0;
}

static struct bloom_record_array *select_array(struct bloom_entry_arrays *entries,
					       const struct bloom_entry *entry, bool separate_hosts)
{
	enum bloom_family family = bloom_get_family(entry->range.address_size);

	if (!separate_hosts || memcmp(entry->range.first, entry->range.last, BLOOM_IPV6_SIZE))
		return &entries->ranges[family];
	return entry->timeout_ms ? &entries->expiring_hosts[family] : &entries->hosts[family];
}

/* On entry, the count of each array is the capacity to allocate. */
static int allocate_arrays(struct bloom_entry_arrays *entries, enum bloom_family family,
			   struct bloom_allocator *allocator)
{
	struct bloom_record_array *hosts = &entries->hosts[family],
				  *ranges = &entries->ranges[family];
	struct bloom_record_array *expiring = &entries->expiring_hosts[family];
	u32 word_count = bloom_get_word_count(family);
	int err;

	err = bloom_records_init(hosts, hosts->count, word_count, allocator);
	if (err)
		return err;
	err = bloom_records_init(expiring, expiring->count, word_count + BLOOM_EXPIRY_WORDS,
				 allocator);
	if (err)
		return err;
	return bloom_records_init(ranges, ranges->count, 2 * word_count + BLOOM_EXPIRY_WORDS,
				  allocator);
}

static int init_from_entries(struct bloom_entry_arrays *entries,
			     const struct bloom_abi_array *array, bool separate_hosts,
			     struct bloom_allocator *allocator)
{
	s64 now = bloom_now();
	int err;
	u32 i;

	for (i = 0; i < array->count; i++) {
		struct bloom_entry entry = bloom_abi_array_get(array, i);

		select_array(entries, &entry, separate_hosts)->count++;
		bloom_resched_periodically(i);
	}
	err = allocate_arrays(entries, BLOOM_IPV4, allocator);
	if (!err)
		err = allocate_arrays(entries, BLOOM_IPV6, allocator);

	for (i = 0; i < array->count && !err; i++) {
		struct bloom_entry entry = bloom_abi_array_get(array, i);
		struct bloom_record_array *records = select_array(entries, &entry, separate_hosts);
		u32 bounds[2 * BLOOM_MAX_WORDS];

		if (records == &entries->hosts[bloom_read_bounds(bounds, &entry.range)])
			bloom_copy_words(bloom_records_append(records), bounds, records->width);
		else if (entry.timeout_ms)
			bloom_records_append_expiring(records, bounds,
						      now + entry.timeout_ms * NSEC_PER_MSEC);
		else
			bloom_records_append_expiring(records, bounds, BLOOM_NEVER);
		bloom_resched_periodically(i);
	}
	return err;
}

int bloom_abi_array_convert(const struct bloom_abi_array *array, struct bloom_entry_arrays *entries,
			    bool separate_hosts, struct bloom_allocator *allocator)
{
	*entries = (struct bloom_entry_arrays){};
	if (separate_hosts && is_address_format(array->format))
		return init_from_addresses(entries, array, allocator);
	return init_from_entries(entries, array, separate_hosts, allocator);
}

static u32 count_both_families(const struct bloom_record_array arrays[BLOOM_FAMILIES])
{
	return arrays[BLOOM_IPV4].count + arrays[BLOOM_IPV6].count;
}

u32 bloom_abi_array_count(const struct bloom_entry_arrays *entries, enum bloom_format format)
{
	if (is_address_format(format))
		return entries->hosts[get_family(format)].count;
	if (format == BLOOM_FORMAT_RANGE)
		return count_both_families(entries->ranges);
	return count_both_families(entries->expiring_hosts) + count_both_families(entries->ranges);
}

/* Entry @index of the concatenation of the IPv4 and the IPv6 array. */
static struct bloom_entry get_entry(const struct bloom_record_array arrays[BLOOM_FAMILIES],
				    u32 index)
{
	enum bloom_family family = index < arrays[BLOOM_IPV4].count ? BLOOM_IPV4 : BLOOM_IPV6;
	const struct bloom_record_array *records = &arrays[family];
	u32 word_count = bloom_get_word_count(family);
	struct bloom_entry entry;
	const u32 *record;

	if (family == BLOOM_IPV6)
		index -= arrays[BLOOM_IPV4].count;
	record = bloom_records_get(records, index);

	/* The last address precedes the expiry field. For a host it is also the first address. */
	bloom_write_range(&entry.range, record,
			  record + records->width - BLOOM_EXPIRY_WORDS - word_count, word_count);
	entry.timeout_ms = bloom_get_timeout_ms(bloom_records_get_expiry(records, index));
	return entry;
}

static void export_element(const struct bloom_entry_arrays *entries, enum bloom_format format,
			   u32 index, void *element)
{
	const struct bloom_record_array *hosts = &entries->hosts[get_family(format)];
	u32 expiring_hosts = count_both_families(entries->expiring_hosts);

	if (is_address_format(format))
		bloom_write_words(element, bloom_records_get(hosts, index), hosts->width);
	else if (format == BLOOM_FORMAT_RANGE)
		*(struct bloom_range *)element = get_entry(entries->ranges, index).range;
	else if (index < expiring_hosts)
		*(struct bloom_entry *)element = get_entry(entries->expiring_hosts, index);
	else
		*(struct bloom_entry *)element = get_entry(entries->ranges, index - expiring_hosts);
}

/* With no @buffer, this only checks that the slice exists. */
int bloom_abi_array_export(const struct bloom_entry_arrays *entries, enum bloom_format format,
			   u32 first, u32 count, void *buffer)
{
	u32 total = bloom_abi_array_count(entries, format), i;
	size_t size = bloom_format_get_size(format);

	if (first > total || count > total - first)
		return -EINVAL;
	for (i = 0; buffer && i < count; i++)
		export_element(entries, format, array_index_nospec(first + i, total),
			       buffer + i * size);
	return 0;
}
