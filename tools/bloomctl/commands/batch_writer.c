// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "commands/batch_writer.h"
#include "commands/filter.h"
#include "common/report.h"

/* The minimum chunk sizes. MIN_CHUNK_BYTES holds a million IPv4 hosts. */
constexpr size_t MIN_CHUNK_BYTES = 4UL << 20;
constexpr uint32_t MIN_CHUNK_RANGES = 32768U;

static bool is_exact(const struct batch_writer *writer)
{
	return writer->target == TARGET_EXACT || writer->target == TARGET_EXACT_EXTEND;
}

static void reset_buffer(struct send_buffer *buffer)
{
	free(buffer->items);
	*buffer = (struct send_buffer){ .sent_count = buffer->sent_count + buffer->count };
}

static void send_hosts(struct batch_writer *writer, struct send_buffer *buffer, size_t size)
{
	if (buffer->count)
		check_result(kbloom_add_hosts(writer->filter, buffer->items, size, buffer->count),
			     writer->name);
	reset_buffer(buffer);
}

/* Convert the buffer's entries to ranges in place, discarding their timeouts. */
static struct bloom_range *convert_to_ranges(struct send_buffer *buffer)
{
	for (size_t i = 0; i < buffer->count; i++)
		memmove(buffer->items + i * sizeof(struct bloom_range),
			buffer->items + i * sizeof(struct bloom_entry), sizeof(struct bloom_range));
	return (struct bloom_range *)buffer->items;
}

static int try_send_ranges(struct batch_writer *writer, struct send_buffer *buffer)
{
	switch (writer->target) {
	case TARGET_PLAIN:
		return kbloom_add_ranges(writer->filter, BLOOM_TABLE_NETWORKS,
					 convert_to_ranges(buffer), buffer->count);
	case TARGET_EXCEPTIONS:
		return kbloom_add_ranges(writer->filter, BLOOM_TABLE_EXCEPTIONS,
					 convert_to_ranges(buffer), buffer->count);
	case TARGET_EXCEPTIONS_REMOVE:
		return kbloom_remove_exceptions(writer->filter, convert_to_ranges(buffer),
						buffer->count);
	default:
		return kbloom_add_entries(writer->filter, (struct bloom_entry *)buffer->items,
					  buffer->count,
					  writer->target == TARGET_EXACT ? 0 :
									   BLOOM_ENTRIES_EXTEND);
	}
}

static void send_ranges(struct batch_writer *writer)
{
	if (writer->ranges.count)
		check_result(try_send_ranges(writer, &writer->ranges), writer->name);
	reset_buffer(&writer->ranges);
}

/* Order by range, and then by input index, which is stored in the reserved field. */
static int compare_entries(const void *left, const void *right)
{
	const struct bloom_range *a = left, *b = right;
	int order = memcmp(a->first, b->first, sizeof(a->first)) ?:
			    memcmp(a->last, b->last, sizeof(a->last));

	if (a->address_size != b->address_size)
		return a->address_size < b->address_size ? -1 : 1;
	return order ?: (a->reserved > b->reserved) - (a->reserved < b->reserved);
}

/*
 * Keep only the last duplicate of each entry, as add documents. Within one request the kernel would
 * use the longest timeout.
 */
static void deduplicate_entries(struct send_buffer *buffer)
{
	struct bloom_entry *entries = (struct bloom_entry *)buffer->items;
	size_t count = buffer->count, index = 1;

	while (index < count && entries[index].timeout_ms == entries->timeout_ms)
		index++;
	if (index >= count)
		return;

	for (index = 0; index < count; index++)
		entries[index].range.reserved = index;
	qsort(entries, count, sizeof(*entries), compare_entries);
	for (index = 0, buffer->count = 0; index < count; index++) {
		entries[index].range.reserved = 0;
		if (buffer->count && !compare_entries(&entries[buffer->count - 1], &entries[index]))
			buffer->count--;
		entries[buffer->count++] = entries[index];
	}
}

/* Send hosts first: with INPUT_ORDERED, they precede every entry that has a timeout. */
void batch_writer_flush(struct batch_writer *writer)
{
	send_hosts(writer, &writer->ipv4_hosts, 4);
	send_hosts(writer, &writer->ipv6_hosts, 16);
	if (writer->target == TARGET_EXACT)
		deduplicate_entries(&writer->ranges);
	send_ranges(writer);
}

static void alloc_buffer(struct send_buffer *buffer, size_t capacity, size_t item_size)
{
	buffer->capacity = capacity;
	buffer->items = check_alloc(malloc(capacity * item_size));
}

/*
 * The kernel rebuilds the table for each chunk. Growing the chunk size with the table keeps the
 * total time linear, and the buffer smaller than the table.
 */
static void put_range(struct batch_writer *writer, const struct bloom_entry *entry)
{
	struct send_buffer *buffer = &writer->ranges;

	if (!buffer->items)
		alloc_buffer(buffer,
			     MAX(MIN_CHUNK_RANGES, MIN(buffer->sent_count, BLOOM_MAX_RANGES) / 16),
			     sizeof(*entry));
	((struct bloom_entry *)buffer->items)[buffer->count++] = *entry;
	if (buffer->count == buffer->capacity && writer->target == TARGET_EXACT)
		batch_writer_flush(writer);
	else if (buffer->count == buffer->capacity)
		send_ranges(writer);
}

/* The chunk size depends on the set's host count, because sent_count includes duplicates. */
static void put_hosts(struct batch_writer *writer, const char *addresses, size_t size, size_t count)
{
	struct send_buffer *buffer = size == 4 ? &writer->ipv4_hosts : &writer->ipv6_hosts;
	size_t min_chunk_count = size == 4 ? MIN_CHUNK_BYTES / 4 : MIN_CHUNK_BYTES / 16;

	for (size_t chunk_count; count; count -= chunk_count, addresses += chunk_count * size) {
		if (!buffer->items) {
			uint64_t host_count =
				buffer->sent_count ?
					filter_get_info(writer->filter, writer->name, 0).out_count :
					0;

			alloc_buffer(buffer,
				     MAX(min_chunk_count, MIN(host_count / 2, BLOOM_MAX_BATCH)),
				     size);
		}
		chunk_count = MIN(count, buffer->capacity - buffer->count);
		memcpy(buffer->items + buffer->count * size, addresses, chunk_count * size);
		buffer->count += chunk_count;
		if (buffer->count == buffer->capacity)
			send_hosts(writer, buffer, size);
	}
}

static void put_exact_keys(struct batch_writer *writer, const struct kbloom_keys *keys)
{
	const char *address = keys->data;

	if (!keys->sizes)
		put_hosts(writer, address, keys->size, keys->count);
	for (size_t i = 0; keys->sizes && i < keys->count; address += keys->sizes[i++])
		put_hosts(writer, address, keys->sizes[i], 1);
	writer->added_key_count += keys->count;
}

static void put_plain_keys(struct batch_writer *writer, const struct kbloom_keys *keys)
{
	size_t added_count;
	int64_t result = kbloom_add_batch(writer->filter, keys, nullptr, &added_count);

	writer->added_key_count += added_count;

	/* The ranges that precede the failed key must still be added. */
	if (result < 0)
		batch_writer_flush(writer);
	if (result == -ENOSPC && is_file_name(writer->name))
		fail("%s would exceed its capacity of %llu keys, so it was not modified; create it with a larger --elements",
		     writer->name,
		     filter_get_info(writer->filter, writer->name, 0).out_config.elements);
	if (result == -ENOSPC)
		fail("%s is full at its capacity of %llu keys, and accepted only the first %" PRIu64
		     " of this input; create it with a larger --elements",
		     writer->name,
		     filter_get_info(writer->filter, writer->name, 0).out_config.elements,
		     writer->added_key_count);
	if (result < 0 && writer->added_key_count && writer->is_published)
		print_warning("%s accepted only the first %" PRIu64 " keys of this input",
			      writer->name, writer->added_key_count);
	check_result(result, writer->name);
}

void batch_writer_put(struct batch_writer *writer, const struct entries *entries)
{
	if (is_exact(writer))
		put_exact_keys(writer, &entries->keys);
	for (size_t i = 0; i < entries->range_count; i++)
		put_range(writer, &entries->ranges[i]);
	if (!is_exact(writer))
		put_plain_keys(writer, &entries->keys);
}
