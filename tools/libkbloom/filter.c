// SPDX-License-Identifier: MIT
/* The public functions that work with either backend. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "internal.h"

void kbloom_close(struct kbloom *filter)
{
	if (filter)
		filter->backend->close(filter);
}

int kbloom_add(struct kbloom *filter, const void *key, size_t size)
{
	return filter->backend->add(filter, key, size);
}

int kbloom_query(struct kbloom *filter, const void *key, size_t size)
{
	return filter->backend->query(filter, key, size);
}

int64_t kbloom_add_batch(struct kbloom *filter, const struct kbloom_keys *keys, uint8_t *results,
			 size_t *done)
{
	return filter->backend->process_batch(filter, true, keys, results, done ?: &(size_t){ 0 });
}

int64_t kbloom_query_batch(struct kbloom *filter, const struct kbloom_keys *keys, uint8_t *results,
			   size_t *done)
{
	return filter->backend->process_batch(filter, false, keys, results, done ?: &(size_t){ 0 });
}

int kbloom_info(struct kbloom *filter, struct bloom_info *info)
{
	return filter->backend->get_info(filter, info);
}

int kbloom_clear(struct kbloom *filter)
{
	return filter->backend->clear(filter);
}

int kbloom_merge(struct kbloom *filter, struct kbloom *source)
{
	return filter->backend == source->backend ? filter->backend->merge(filter, source) : -EXDEV;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct bloom_range *a = left, *b = right;

	if (a->address_size != b->address_size)
		return a->address_size < b->address_size ? -1 : 1;
	return memcmp(a->first, b->first, sizeof(a->first));
}

static int sort_and_change_ranges(struct kbloom *filter, enum bloom_table table,
				  struct bloom_range *ranges, size_t count, bool remove)
{
	if (count)
		qsort(ranges, count, sizeof(*ranges), compare_ranges);
	return filter->backend->change_ranges(filter, table, ranges, count, remove);
}

int kbloom_add_ranges(struct kbloom *filter, enum bloom_table table, struct bloom_range *ranges,
		      size_t count)
{
	return sort_and_change_ranges(filter, table, ranges, count, false);
}

int kbloom_remove_exceptions(struct kbloom *filter, struct bloom_range *ranges, size_t count)
{
	return sort_and_change_ranges(filter, BLOOM_TABLE_EXCEPTIONS, ranges, count, true);
}

int kbloom_read_ranges(struct kbloom *filter, enum bloom_table table, struct bloom_range **ranges)
{
	struct bloom_range *array;
	struct bloom_info info;
	uint32_t count;
	/* A full snapshot of an exact set would copy all of its hosts. */
	int err = take_snapshot(filter, &info,
				table == BLOOM_TABLE_EXCEPTIONS ? BLOOM_SNAPSHOT_EXCEPTIONS : 0);

	if (err)
		return err;

	count = table == BLOOM_TABLE_NETWORKS ? info.out_networks : info.out_exceptions;
	array = calloc(count + 1, sizeof(*array));
	err = array ? filter->backend->export_ranges(filter, table, array, 0, count) : -ENOMEM;
	filter->backend->release_snapshot(filter);
	if (err) {
		free(array);
		return err;
	}
	*ranges = array;
	return (int)count;
}

int kbloom_explain_entry(struct kbloom *filter, const void *address, size_t size, uint32_t flags,
			 struct bloom_entry *entry)
{
	if (flags & ~BLOOM_EXPLAIN_NO_EXCEPTIONS)
		return -EOPNOTSUPP;
	return filter->backend->explain(filter, address, size, flags, entry);
}

int kbloom_explain(struct kbloom *filter, const void *address, size_t size,
		   struct bloom_range *range)
{
	struct bloom_entry entry;
	int reason = kbloom_explain_entry(filter, address, size, 0, &entry);

	if (reason >= 0)
		*range = entry.range;
	return reason;
}

int kbloom_add_entries(struct kbloom *filter, const struct bloom_entry *entries, size_t count,
		       uint32_t flags)
{
	return filter->backend->add_entries(filter, entries, sizeof(*entries), count, flags);
}

int kbloom_add_hosts(struct kbloom *filter, const void *addresses, size_t address_size,
		     size_t count)
{
	return filter->backend->add_entries(filter, addresses, address_size, count, 0);
}

int kbloom_remove_entries(struct kbloom *filter, const struct bloom_entry *entries, size_t count)
{
	return filter->backend->remove_entries(filter, entries, count);
}

static struct bloom_entry to_entry(const void *element, size_t size)
{
	struct bloom_entry entry = { .range.address_size = size };

	if (size == sizeof(entry))
		return *(const struct bloom_entry *)element;
	memcpy(entry.range.first, element, size);
	memcpy(entry.range.last, element, size);
	return entry;
}

static int visit_array(struct kbloom *filter, size_t element_size,
		       int (*visit)(const struct bloom_entry *entry, void *context), void *context)
{
	struct bloom_entry chunk[256];
	int total = filter->backend->export_entries(filter, nullptr, element_size, 0, 0);
	int result = MIN(total, 0);

	for (size_t done = 0, count; !result && done < (size_t)total; done += count) {
		count = MIN(total - done, sizeof(chunk) / element_size);
		result = filter->backend->export_entries(filter, chunk, element_size, done, count);
		result = MIN(result, 0);
		for (size_t i = 0; i < count && !result; i++) {
			struct bloom_entry entry = to_entry((char *)chunk + i * element_size,
							    element_size);

			result = visit(&entry, context);
		}
	}
	return result;
}

int kbloom_visit_entries(struct kbloom *filter,
			 int (*visit)(const struct bloom_entry *entry, void *context),
			 void *context)
{
	struct bloom_info info;
	int result = take_snapshot(filter, &info, 0);

	if (result)
		return result;
	result = visit_array(filter, 4, visit, context);
	if (!result)
		result = visit_array(filter, 16, visit, context);
	if (!result)
		result = visit_array(filter, sizeof(struct bloom_entry), visit, context);
	filter->backend->release_snapshot(filter);
	return result;
}
