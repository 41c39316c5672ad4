// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "commands/exception_overlap.h"
#include "common/report.h"

void exception_overlap_init(struct exception_overlap *overlap, struct kbloom *filter,
			    const char *name, const struct bloom_info *info)
{
	*overlap = (struct exception_overlap){ .name = name };
	if (info->out_exceptions)
		overlap->exception_count = check_result(kbloom_read_ranges(filter,
									   BLOOM_TABLE_EXCEPTIONS,
									   &overlap->exceptions),
							overlap->name);
}

/* Ranges that overlap count as equal. Exceptions are sorted, and never overlap each other. */
static int compare_ranges(const void *left, const void *right)
{
	const struct bloom_range *a = left, *b = right;

	if (a->address_size != b->address_size)
		return a->address_size < b->address_size ? -1 : 1;
	if (memcmp(a->last, b->first, sizeof(a->last)) < 0)
		return -1;
	return memcmp(a->first, b->last, sizeof(a->first)) > 0;
}

static void check_range(struct exception_overlap *overlap, const struct bloom_range *range)
{
	const struct bloom_range *exception = bsearch(range, overlap->exceptions,
						      overlap->exception_count, sizeof(*range),
						      compare_ranges);
	bool is_contained;

	if (!exception || ++overlap->count > MAX_ENTRY_WARNINGS)
		return;
	is_contained = memcmp(exception->first, range->first, sizeof(range->first)) <= 0 &&
		       memcmp(exception->last, range->last, sizeof(range->last)) >= 0;
	print_warning("%s: the exception %s overrides %s%s", overlap->name,
		      address_format(exception).text, is_contained ? "" : "part of ",
		      address_format(range).text);
}

void exception_overlap_check(struct exception_overlap *overlap, const struct entries *entries)
{
	const struct kbloom_keys *keys = &entries->keys;
	const char *address = keys->data;

	if (!overlap->exception_count)
		return;

	for (size_t i = 0; i < keys->count; i++) {
		struct bloom_range host = { .address_size = keys->sizes ? keys->sizes[i] :
									  keys->size };

		memcpy(host.first, address, host.address_size);
		memcpy(host.last, address, host.address_size);
		address += host.address_size;
		check_range(overlap, &host);
	}
	for (size_t i = 0; i < entries->range_count; i++)
		check_range(overlap, &entries->ranges[i].range);
}

void exception_overlap_finish(struct exception_overlap *overlap)
{
	if (overlap->count > MAX_ENTRY_WARNINGS)
		print_warning("%s: exceptions override all or part of %" PRIu64 " more entries",
			      overlap->name, overlap->count - MAX_ENTRY_WARNINGS);
	free(overlap->exceptions);
}
