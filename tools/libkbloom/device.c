// SPDX-License-Identifier: MIT
/* Filters in the kernel, and their names, through /dev/bloom. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "internal.h"

struct device_filter {
	struct kbloom filter;
	int fd;
};

static int get_fd(const struct kbloom *filter)
{
	return ((const struct device_filter *)filter)->fd;
}

static int send_request(struct kbloom *filter, unsigned int command, void *request)
{
	int result = ioctl(get_fd(filter), command, request);

	return result < 0 ? -errno : result;
}

static int send_key(struct kbloom *filter, unsigned int command, const void *key, size_t size)
{
	struct bloom_key request = {
		.size = sizeof(request),
		.key = (uintptr_t)key,
		.key_size = MIN(size, UINT32_MAX),
	};

	return send_request(filter, command, &request);
}

static int add_key(struct kbloom *filter, const void *key, size_t size)
{
	return send_key(filter, BLOOM_ADD, key, size);
}

static int query_key(struct kbloom *filter, const void *key, size_t size)
{
	return send_key(filter, BLOOM_QUERY, key, size);
}

static uint64_t sum_key_sizes(const struct kbloom_keys *keys, size_t first, size_t count)
{
	uint64_t bytes = 0;

	if (!keys->sizes)
		return (uint64_t)count * keys->size;
	for (size_t i = first; i < first + count; i++)
		bytes += keys->sizes[i];
	return bytes;
}

/* Continues with the remaining keys if a signal interrupts the ioctl. */
static int64_t process_batch(struct kbloom *filter, bool is_add, const struct kbloom_keys *keys,
			     uint8_t *results, size_t *done)
{
	/* Small enough that summing the key sizes again after a signal is cheap. */
	const size_t max_count = 65536;
	uint64_t data = (uintptr_t)keys->data;
	int64_t positive_count = 0;
	size_t next = 0;
	int err;

	do {
		size_t count = MIN(keys->count - next, max_count);
		struct bloom_batch request = {
			.size = sizeof(request),
			.keys = data,
			.keys_size = sum_key_sizes(keys, next, count),
			.key_sizes = keys->sizes ? (uintptr_t)(keys->sizes + next) : 0,
			.results = results ? (uintptr_t)(results + next) : 0,
			.count = count,
			.key_size = keys->sizes ? 0 : keys->size,
		};

		err = send_request(filter, is_add ? BLOOM_ADD_BATCH : BLOOM_QUERY_BATCH, &request);
		data += request.out_done == count ? request.keys_size :
						    sum_key_sizes(keys, next, request.out_done);
		next += request.out_done;
		positive_count += request.out_positive;
	} while (!err && next < keys->count);

	*done = next;
	return err ? err : positive_count;
}

static int explain_address(struct kbloom *filter, const void *address, size_t size, uint32_t flags,
			   struct bloom_entry *entry)
{
	struct bloom_explain request = { .size = sizeof(request),
					 .flags = flags,
					 .address_size = size };
	int err;

	if (size > sizeof(request.address))
		return -EMSGSIZE;
	memcpy(request.address, address, size);

	err = send_request(filter, BLOOM_EXPLAIN, &request);
	if (err)
		return err;
	*entry = (struct bloom_entry){ request.out_range, request.out_timeout_ms };
	return (int)request.out_reason;
}

static int get_info(struct kbloom *filter, struct bloom_info *info)
{
	return send_request(filter, BLOOM_INFO, info);
}

static int clear_filter(struct kbloom *filter)
{
	return send_request(filter, BLOOM_CLEAR,
			    &(struct bloom_plain){ sizeof(struct bloom_plain) });
}

static int send_ranges(struct kbloom *filter, unsigned int command, enum bloom_table table,
		       const struct bloom_range *ranges, uint32_t first, size_t count)
{
	struct bloom_ranges request = {
		.size = sizeof(request),
		.ranges = (uintptr_t)ranges,
		.table = table,
		.first = first,
		.count = MIN(count, UINT32_MAX),
	};

	return send_request(filter, command, &request);
}

static int change_ranges(struct kbloom *filter, enum bloom_table table,
			 const struct bloom_range *ranges, size_t count, bool remove)
{
	return send_ranges(filter, remove ? BLOOM_REMOVE_RANGES : BLOOM_ADD_RANGES, table, ranges,
			   0, count);
}

static int export_ranges(struct kbloom *filter, enum bloom_table table, struct bloom_range *ranges,
			 uint32_t first, uint32_t count)
{
	return send_ranges(filter, BLOOM_EXPORT_RANGES, table, ranges, first, count);
}

/* Returns the request's out_count. */
static int send_entries(struct kbloom *filter, unsigned int command, const void *entries,
			size_t entry_size, uint32_t first, size_t count, uint32_t flags)
{
	struct bloom_entries request = {
		.size = sizeof(request),
		.flags = flags,
		.entries = (uintptr_t)entries,
		.entry_size = MIN(entry_size, UINT32_MAX),
		.count = MIN(count, UINT32_MAX),
		.first = first,
	};
	int err = send_request(filter, command, &request);

	return err ? err : (int)request.out_count;
}

static int add_entries(struct kbloom *filter, const void *entries, size_t entry_size, size_t count,
		       uint32_t flags)
{
	return send_entries(filter, BLOOM_ADD_ENTRIES, entries, entry_size, 0, count, flags);
}

static int remove_entries(struct kbloom *filter, const struct bloom_entry *entries, size_t count)
{
	return send_entries(filter, BLOOM_REMOVE_ENTRIES, entries, sizeof(*entries), 0, count, 0);
}

static int export_entries(struct kbloom *filter, void *entries, size_t entry_size, uint32_t first,
			  uint32_t count)
{
	return send_entries(filter, BLOOM_EXPORT_ENTRIES, entries, entry_size, first, count, 0);
}

static int request_snapshot(struct kbloom *filter, struct bloom_info *info)
{
	return send_request(filter, BLOOM_SNAPSHOT, info);
}

static void release_snapshot(struct kbloom *filter)
{
	send_request(filter, BLOOM_SNAPSHOT_END,
		     &(struct bloom_plain){ sizeof(struct bloom_plain) });
}

static int transfer_words(struct kbloom *filter, uint64_t first, uint64_t count, void *words,
			  uint64_t *key_count, bool import)
{
	struct bloom_words request = {
		.size = sizeof(request),
		.words = (uintptr_t)words,
		.first = first,
		.length = count,
		.count = *key_count,
	};
	int err = send_request(filter, import ? BLOOM_IMPORT : BLOOM_EXPORT, &request);

	*key_count = request.count;
	return err;
}

static int transfer_link(struct kbloom *filter, struct bloom_link *link, bool import)
{
	return send_request(filter, import ? BLOOM_IMPORT_LINK : BLOOM_EXPORT_LINK, link);
}

static int merge_filter(struct kbloom *filter, struct kbloom *source)
{
	struct bloom_merge request = { .size = sizeof(request), .source_fd = get_fd(source) };

	return send_request(filter, BLOOM_MERGE, &request);
}

static void close_device(struct kbloom *filter)
{
	close(get_fd(filter));
	free(filter);
}

static const struct backend device_backend = {
	.close = close_device,
	.add = add_key,
	.query = query_key,
	.process_batch = process_batch,
	.explain = explain_address,
	.get_info = get_info,
	.clear = clear_filter,
	.merge = merge_filter,
	.change_ranges = change_ranges,
	.add_entries = add_entries,
	.remove_entries = remove_entries,
	.take_snapshot = request_snapshot,
	.release_snapshot = release_snapshot,
	.export_ranges = export_ranges,
	.export_entries = export_entries,
	.transfer_words = transfer_words,
	.transfer_link = transfer_link,
};

/* Names and blocks exist only in the kernel. */
static int send_if_in_kernel(struct kbloom *filter, unsigned int command, void *request)
{
	return filter->backend == &device_backend ? send_request(filter, command, request) : -EXDEV;
}

/* Open the device and run @command. If @filter is nullptr, close the device again. */
static int open_device(struct kbloom **filter, enum kbloom_mode mode, unsigned int command,
		       void *request)
{
	struct device_filter *device = malloc(sizeof(*device));
	int err;

	if (!device)
		return -ENOMEM;

	device->fd = open("/dev/bloom", (mode == KBLOOM_READ_ONLY ? O_RDONLY : O_RDWR) | O_CLOEXEC);
	if (device->fd < 0) {
		err = errno == ENOENT || errno == ENXIO ? -ENODEV : -errno;
		free(device);
		return err;
	}

	device->filter.backend = &device_backend;
	err = send_request(&device->filter, command, request);
	if (err || !filter)
		close_device(&device->filter);
	else
		*filter = &device->filter;
	return err;
}

/* A name that is too long is left unterminated, so that the kernel rejects it. */
static struct bloom_name make_name_request(const char *name, uint32_t flags)
{
	struct bloom_name request = { .size = sizeof(request), .flags = flags };

	memcpy(request.name, name, strnlen(name, sizeof(request.name)));
	return request;
}

int device_create(struct kbloom **filter, const struct bloom_config *config, uint32_t flags)
{
	struct bloom_create request = { sizeof(request), flags, *config };

	return open_device(filter, KBLOOM_READ_WRITE, BLOOM_CREATE, &request);
}

int kbloom_create(struct kbloom **filter, const struct bloom_config *config)
{
	return device_create(filter, config, 0);
}

int kbloom_open(struct kbloom **filter, const char *name, enum kbloom_mode mode)
{
	struct bloom_name request = make_name_request(name, 0);

	return open_device(filter, mode, BLOOM_OPEN, &request);
}

int kbloom_publish(struct kbloom *filter, const char *name, uint32_t flags)
{
	return kbloom_publish_at(filter, name, flags, 0);
}

int kbloom_publish_at(struct kbloom *filter, const char *name, uint32_t flags, uint64_t loaded_at)
{
	struct bloom_publish request = { sizeof(request), flags, .loaded_at = loaded_at };

	memcpy(request.name, make_name_request(name, 0).name, sizeof(request.name));
	return send_if_in_kernel(filter, BLOOM_PUBLISH, &request);
}

int kbloom_block(struct kbloom *filter, enum bloom_action action, uint32_t flags, uint32_t mark)
{
	return kbloom_block_in(filter, action, flags, mark, nullptr);
}

int kbloom_block_in(struct kbloom *filter, enum bloom_action action, uint32_t flags, uint32_t mark,
		    const struct bloom_block_scope *scope)
{
	struct bloom_block request = { sizeof(request), flags, action, mark };

	if (scope && (scope->interface_count || scope->port_count)) {
		request.flags |= BLOOM_BLOCK_SCOPED;
		request.scope = (uintptr_t)scope;
	}
	return send_if_in_kernel(filter, BLOOM_BLOCK, &request);
}

int kbloom_get_block(struct kbloom *filter, uint32_t *flags, uint32_t *mark,
		     struct bloom_block_scope *scope)
{
	struct bloom_block request = { .size = sizeof(request), .scope = (uintptr_t)scope };
	int err = send_if_in_kernel(filter, BLOOM_GET_BLOCK, &request);

	if (err)
		return err;
	*flags = request.flags;
	*mark = request.mark;
	return (int)request.action;
}

int kbloom_allowlist(struct kbloom *filter, uint32_t flags)
{
	return send_if_in_kernel(filter, BLOOM_ALLOWLIST,
				 &(struct bloom_plain){ sizeof(struct bloom_plain), flags });
}

int kbloom_destroy(const char *name)
{
	struct bloom_name request = make_name_request(name, 0);

	return open_device(nullptr, KBLOOM_READ_WRITE, BLOOM_DESTROY, &request);
}

int kbloom_next(char name[BLOOM_NAME_SIZE])
{
	struct bloom_name request = make_name_request(name, 0);
	int err = open_device(nullptr, KBLOOM_READ_ONLY, BLOOM_NEXT, &request);

	if (err)
		return err == -ENOENT ? 0 : err;
	memcpy(name, request.name, BLOOM_NAME_SIZE);
	return 1;
}

int kbloom_limits(struct bloom_limits *limits)
{
	return open_device(nullptr, KBLOOM_READ_ONLY, BLOOM_LIMITS, limits);
}
