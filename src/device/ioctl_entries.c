// SPDX-License-Identifier: GPL-2.0
/* The commands that transfer arrays of ranges and entries. */
#include <linux/uaccess.h>

#include "device/ioctl_entries.h"
#include "device/quota.h"

/* Bytes that are copied between two reschedules, and the size of a bounce buffer. */
#define CHUNK_BYTES SZ_16K

/*
 * Set @array->data to a copy, which the caller frees. The copy can be large, and exists for as
 * long as a page fault stalls, so it is charged to the quota.
 */
static int copy_array_from_user(struct bloom_abi_array *array, u64 pointer)
{
	size_t size = array->count * bloom_format_get_size(array->format), offset;
	struct bloom_allocator allocator = bloom_get_current_allocator();
	void *data = bloom_alloc(&allocator, size);
	int err = 0;

	if (IS_ERR(data))
		return PTR_ERR(data);

	array->data = data;
	for (offset = 0; offset < size && !err; offset += CHUNK_BYTES) {
		if (copy_from_user(data + offset, u64_to_user_ptr(pointer) + offset,
				   min_t(size_t, size - offset, CHUNK_BYTES)))
			return -EFAULT;
		err = bloom_yield();
	}
	return err;
}

static int export_to_user(const struct bloom_entry_arrays *entries, enum bloom_format format,
			  u32 first, u32 count, u64 pointer)
{
	int err = bloom_abi_array_export(entries, format, first, count, NULL);
	size_t element_size = bloom_format_get_size(format);
	u32 done, chunk_count;
	void *buffer;

	if (err)
		return err;
	buffer = bloom_buffer_alloc(CHUNK_BYTES);
	if (!buffer)
		return -ENOMEM;

	for (done = 0; done < count && !err; done += chunk_count) {
		chunk_count = min_t(u32, count - done, CHUNK_BYTES / element_size);
		bloom_abi_array_export(entries, format, first + done, chunk_count, buffer);
		if (copy_to_user(u64_to_user_ptr(pointer) + done * element_size, buffer,
				 chunk_count * element_size))
			err = -EFAULT;
		else
			err = bloom_yield();
	}
	bloom_buffer_free(buffer, CHUNK_BYTES);
	return err;
}

static int change_ranges(struct bloom_file *bf, const struct bloom_ranges *request, bool remove)
{
	struct bloom_abi_array ranges = { NULL, BLOOM_FORMAT_RANGE, request->count };
	struct bloom *bloom = bloom_file_get_filter(bf);
	int err = bloom_file_check_change(bf, bloom);

	if (err)
		return err;
	if (request->reserved || request->table > BLOOM_TABLE_EXCEPTIONS)
		return -EOPNOTSUPP;
	if (request->first)
		return -EINVAL;
	err = bloom_check_range_request(bloom, request->table, request->count, remove);
	if (err)
		return err;

	err = copy_array_from_user(&ranges, request->ranges);
	if (!err)
		err = bloom_change_ranges(bloom, &bf->change_guard, request->table, &ranges,
					  remove);
	bloom_free(ranges.data);
	return err;
}

int bloom_ioctl_add_ranges(struct bloom_file *bf, union bloom_request *request)
{
	return change_ranges(bf, &request->ranges, false);
}

int bloom_ioctl_remove_ranges(struct bloom_file *bf, union bloom_request *request)
{
	return change_ranges(bf, &request->ranges, true);
}

int bloom_ioctl_export_ranges(struct bloom_file *bf, union bloom_request *argument)
{
	const struct bloom_ranges *request = &argument->ranges;
	int err;

	if (request->reserved || request->table > BLOOM_TABLE_EXCEPTIONS)
		return -EOPNOTSUPP;
	err = bloom_file_check_snapshot(bf);
	if (err)
		return err;
	return export_to_user(bloom_snapshot_get_table(&bf->snapshot, request->table),
			      BLOOM_FORMAT_RANGE, request->first, request->count, request->ranges);
}

/* Initializes @array, with no data. */
static int check_entries_change(struct bloom_file *bf, const struct bloom_entries *request,
				struct bloom_abi_array *array)
{
	if (bloom_abi_array_init(array, NULL, request->entry_size, request->count) ||
	    request->first)
		return -EINVAL;
	return bloom_file_check_change(bf, bloom_file_get_filter(bf));
}

int bloom_ioctl_add_entries(struct bloom_file *bf, union bloom_request *argument)
{
	const struct bloom_entries *request = &argument->entries;
	struct bloom_abi_array entries;
	int err = check_entries_change(bf, request, &entries);

	if (!err)
		err = copy_array_from_user(&entries, request->entries);
	if (!err)
		err = bloom_add_array(bloom_file_get_filter(bf), &bf->change_guard, &entries,
				      request->flags & BLOOM_ENTRIES_EXTEND);
	bloom_free(entries.data);
	return err;
}

/* This uses a bounce buffer, so that a user who is at the quota can still remove entries. */
int bloom_ioctl_remove_entries(struct bloom_file *bf, union bloom_request *argument)
{
	struct bloom_entries *request = &argument->entries;
	const void __user *user = u64_to_user_ptr(request->entries);
	u32 remaining = request->count;
	struct bloom_abi_array chunk;
	int result = check_entries_change(bf, request, &chunk);
	size_t buffer_size;
	void *buffer;

	if (result)
		return result;
	buffer_size = min_t(size_t, array_size(remaining, request->entry_size), CHUNK_BYTES);
	buffer = bloom_buffer_alloc(buffer_size);
	if (!buffer)
		return -ENOMEM;

	chunk.data = buffer;
	request->out_count = 0;
	do {
		chunk.count = min(remaining, CHUNK_BYTES / request->entry_size);
		if (copy_from_user(buffer, user, (size_t)chunk.count * request->entry_size))
			result = -EFAULT;
		else
			result = bloom_remove_array(bloom_file_get_filter(bf), &bf->change_guard,
						    &chunk);
		request->out_count += max(result, 0);
		user += chunk.count * request->entry_size;
		remaining -= chunk.count;
	} while (remaining && result >= 0);

	bloom_buffer_free(buffer, buffer_size);
	return min(result, 0);
}

int bloom_ioctl_export_entries(struct bloom_file *bf, union bloom_request *argument)
{
	struct bloom_entries *request = &argument->entries;
	struct bloom_abi_array array;
	int err = bloom_abi_array_init(&array, NULL, request->entry_size, request->count);

	if (!err)
		err = bloom_file_check_snapshot(bf);
	if (err)
		return err;
	if (!bf->snapshot.set)
		return -ENOENT;
	if (bf->snapshot.set->config.kind != BLOOM_KIND_EXACT)
		return -EPROTOTYPE;

	request->out_count = bloom_abi_array_count(&bf->snapshot.entries, array.format);
	return export_to_user(&bf->snapshot.entries, array.format, request->first, request->count,
			      request->entries);
}
