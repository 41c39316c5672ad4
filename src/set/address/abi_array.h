/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The one conversion between the arrays of the ABI and the record arrays that sets work with. */
#ifndef _BLOOM_SET_ABI_ARRAY_H
#define _BLOOM_SET_ABI_ARRAY_H

#include "set/address/record_array.h"

enum bloom_format {
	BLOOM_FORMAT_IPV4,  /* bare addresses; in an export, the permanent hosts */
	BLOOM_FORMAT_IPV6,  /* likewise */
	BLOOM_FORMAT_RANGE, /* struct bloom_range; in an export, the ranges */
	BLOOM_FORMAT_ENTRY, /* struct bloom_entry; in an export, expiring hosts and ranges */
};

struct bloom_abi_array {
	const void *data;
	enum bloom_format format;
	u32 count;
};

size_t bloom_format_get_size(enum bloom_format format);
/* For the entry_size and count of a struct bloom_entries. Returns 0 or -EINVAL. */
int bloom_abi_array_init(struct bloom_abi_array *array, const void *data, size_t entry_size,
			 size_t count);
int bloom_abi_array_validate(const struct bloom_abi_array *array);
bool bloom_ranges_are_sorted(const struct bloom_range *ranges, u32 count);
struct bloom_entry bloom_abi_array_get(const struct bloom_abi_array *array, u32 index);

/*
 * For a validated @array. Unless @separate_hosts is set, a host becomes a range. Call
 * bloom_entry_arrays_free() afterwards, also after an error.
 */
int bloom_abi_array_convert(const struct bloom_abi_array *array, struct bloom_entry_arrays *entries,
			    bool separate_hosts, struct bloom_allocator *allocator);

/* The number of elements that @entries has in @format, and a slice of them. */
u32 bloom_abi_array_count(const struct bloom_entry_arrays *entries, enum bloom_format format);
int bloom_abi_array_export(const struct bloom_entry_arrays *entries, enum bloom_format format,
			   u32 first, u32 count, void *buffer);

#endif /* _BLOOM_SET_ABI_ARRAY_H */
