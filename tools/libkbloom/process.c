// SPDX-License-Identifier: MIT
/* The backend for a filter in this process, which calls the handle layer directly. */
#include <sodium/core.h>

#include "process.h"
#include "set/create.h"

/* The maximum number of keys in one read-side section, which a clear has to wait for. */
constexpr uint32_t CHUNK_KEYS = 4096U;

static struct bloom *get_handle(struct kbloom *filter)
{
	return &to_process_filter(filter)->bloom;
}

/* Every call that may have freed memory of @filter returns its @result through this. */
static int finish_call(struct kbloom *filter, int result)
{
	retire_freed_memory(&to_process_filter(filter)->retired, get_handle(filter));
	return result;
}

/* The caller holds bloom.lock. If the collection fails, the set only stays larger. */
static void run_gc_if_due(struct process_filter *process)
{
	struct bloom_allocator allocator = get_process_allocator();

	if (process->gc_deadline > bloom_now())
		return;
	bloom_resize_locked(&process->bloom, BLOOM_RESIZE_SHRINK, &allocator);
	process->gc_deadline = bloom_get_gc_deadline(&process->bloom);
}

static void schedule_gc(struct bloom *bloom)
{
	struct process_filter *process = container_of(bloom, struct process_filter, bloom);

	run_gc_if_due(process);
	process->gc_deadline = min(process->gc_deadline, bloom_get_gc_deadline(bloom));
}

/* Every add may sleep here, so it resizes the set itself once it gets -ENOBUFS. */
static void ignore_resize_request(struct bloom *bloom)
{
}

static const struct bloom_platform process_platform = {
	.get_allocator = get_process_allocator,
	.schedule_gc = schedule_gc,
	.request_resize = ignore_resize_request,
};

static int add_key(struct kbloom *filter, const void *key, size_t size)
{
	struct bloom *bloom = get_handle(filter);
	struct bloom_read_section section;
	int result = bloom_key_is_missing(key, size) ? -EFAULT : bloom_read_lock(&section, bloom);

	if (result)
		return result;
	result = bloom_add_rcu(bloom, key, size);
	bloom_read_unlock(&section);
	if (likely(result != -ENOBUFS))
		return result;
	return finish_call(filter, bloom_resize_and_add_key(bloom, nullptr, key, size, result));
}

static int query_key(struct kbloom *filter, const void *key, size_t size)
{
	struct bloom *bloom = get_handle(filter);
	struct bloom_read_section section;
	int result = bloom_key_is_missing(key, size) ? -EFAULT : bloom_read_lock(&section, bloom);

	if (result)
		return result;
	result = bloom_query_rcu(bloom, key, size);
	bloom_read_unlock(&section);
	return result;
}

static int add_chunk(struct kbloom *filter, struct bloom_keys *keys, u8 *results)
{
	u8 *results_end = results + keys->count;
	int err = bloom_add_batch(get_handle(filter), keys, results);

	if (err != -ENOBUFS)
		return err;
	return finish_call(filter, bloom_resize_and_add(get_handle(filter), nullptr, keys,
							results_end - keys->count));
}

static int64_t process_batch(struct kbloom *filter, bool is_add, const struct kbloom_keys *batch,
			     uint8_t *results, size_t *done)
{
	struct bloom_keys keys = { batch->data, batch->sizes, batch->size };
	u8 discarded_results[CHUNK_KEYS];
	int64_t positive_count = 0;
	int err = 0;

	for (*done = 0; *done < batch->count && !err;) {
		u8 *chunk_results = results ? results + *done : discarded_results;
		u32 count = MIN(batch->count - *done, CHUNK_KEYS);

		keys.count = count;
		err = is_add ? add_chunk(filter, &keys, chunk_results) :
			       bloom_query_batch(get_handle(filter), &keys, chunk_results);
		positive_count += bloom_count_positive(chunk_results, count - keys.count);
		*done += count - keys.count;
	}
	return err ? err : positive_count;
}

static int explain_address(struct kbloom *filter, const void *address, size_t size, uint32_t flags,
			   struct bloom_entry *entry)
{
	struct bloom_read_section section;
	int result = bloom_read_lock(&section, get_handle(filter));

	if (result)
		return result;
	result = bloom_explain_rcu(get_handle(filter), address, size, flags, entry);
	bloom_read_unlock(&section);
	return result;
}

/* @result->size may be that of an earlier or a later release. */
static int get_info(struct kbloom *filter, struct bloom_info *result)
{
	struct process_filter *process = to_process_filter(filter);
	struct bloom_info info = { result->size, result->flags };
	int err;

	if (info.size < offsetof(struct bloom_info, out_allow_lists))
		return -EINVAL;
	if (info.flags & ~BLOOM_INFO_MEASURE)
		return -EOPNOTSUPP;

	mutex_lock(&process->bloom.lock);
	run_gc_if_due(process);
	mutex_unlock(&process->bloom.lock);

	err = bloom_get_info(&process->bloom, nullptr, &info);
	info.out_bytes += bloom_get_allocated_bytes(process);
	memcpy(result, &info, MIN(info.size, sizeof(info)));
	return finish_call(filter, err);
}

static int clear_filter(struct kbloom *filter)
{
	return finish_call(filter, bloom_clear(get_handle(filter)));
}

static int merge_filter(struct kbloom *filter, struct kbloom *source)
{
	struct bloom_snapshot snapshot = {};
	int err = finish_call(source,
			      bloom_take_merge_source(get_handle(source), nullptr, &snapshot));

	if (!err)
		err = finish_call(filter, bloom_merge(get_handle(filter), nullptr, &snapshot));
	/* This may drop the last reference to a set that @source has replaced. */
	bloom_snapshot_release(&snapshot);
	return finish_call(source, err);
}

static int change_ranges(struct kbloom *filter, enum bloom_table table,
			 const struct bloom_range *ranges, size_t count, bool remove)
{
	struct bloom_abi_array array = { ranges, BLOOM_FORMAT_RANGE, MIN(count, UINT32_MAX) };

	return finish_call(filter,
			   bloom_change_ranges(get_handle(filter), nullptr, table, &array, remove));
}

static int add_entries(struct kbloom *filter, const void *entries, size_t entry_size, size_t count,
		       uint32_t flags)
{
	struct bloom_abi_array array;
	int err = bloom_abi_array_init(&array, entries, entry_size, count);

	if (err)
		return err;
	if (flags & ~BLOOM_ENTRIES_EXTEND)
		return -EOPNOTSUPP;
	return finish_call(filter, bloom_add_array(get_handle(filter), nullptr, &array, flags));
}

static int remove_entries(struct kbloom *filter, const struct bloom_entry *entries, size_t count)
{
	struct bloom_abi_array array;
	int err = bloom_abi_array_init(&array, entries, sizeof(*entries), count);

	if (err)
		return err;
	return finish_call(filter, bloom_remove_array(get_handle(filter), nullptr, &array));
}

static struct bloom_snapshot *get_snapshot(struct kbloom *filter)
{
	return &to_process_filter(filter)->snapshot;
}

static int copy_snapshot(struct kbloom *filter, struct bloom_info *info)
{
	return finish_call(filter, bloom_take_snapshot(get_handle(filter), nullptr,
						       get_snapshot(filter), info));
}

static void release_snapshot(struct kbloom *filter)
{
	bloom_snapshot_release(get_snapshot(filter));
	finish_call(filter, 0);
}

static int export_ranges(struct kbloom *filter, enum bloom_table table, struct bloom_range *ranges,
			 uint32_t first, uint32_t count)
{
	if (table > BLOOM_TABLE_EXCEPTIONS)
		return -EOPNOTSUPP;
	return bloom_abi_array_export(bloom_snapshot_get_table(get_snapshot(filter), table),
				      BLOOM_FORMAT_RANGE, first, count, ranges);
}

static int export_entries(struct kbloom *filter, void *entries, size_t entry_size, uint32_t first,
			  uint32_t count)
{
	const struct bloom_snapshot *snapshot = get_snapshot(filter);
	struct bloom_abi_array array;
	int err = bloom_abi_array_init(&array, entries, entry_size, count);

	if (snapshot->set->config.kind != BLOOM_KIND_EXACT)
		return -EPROTOTYPE;
	if (!err)
		err = bloom_abi_array_export(&snapshot->entries, array.format, first, count,
					     entries);
	return err ? err : (int)bloom_abi_array_count(&snapshot->entries, array.format);
}

static int transfer_words(struct kbloom *filter, uint64_t first, uint64_t count, void *words,
			  uint64_t *key_count, bool import)
{
	struct bloom_set *set =
		import ? bloom_get_import_target(get_handle(filter)) :
			 bloom_set_get(bloom_snapshot_get_bitmap_set(get_snapshot(filter)));
	u64 keys = *key_count;
	int err;

	if (IS_ERR(set))
		return (int)PTR_ERR(set);
	err = bloom_plain_transfer_words(set, first, count, words, &keys, import);
	*key_count = keys;
	bloom_set_put(set);
	return finish_call(filter, err);
}

static int transfer_link(struct kbloom *filter, struct bloom_link *link, bool import)
{
	if (import)
		return finish_call(filter, bloom_import_link(get_handle(filter), link));
	return bloom_snapshot_select_link(get_snapshot(filter), link);
}

static void close_filter(struct kbloom *filter)
{
	struct process_filter *process = to_process_filter(filter);

	bloom_snapshot_release(&process->snapshot);
	bloom_uninit(&process->bloom);
	release_freed_memory(&process->retired);
	bloom_free(process);
	release_freed_memory(nullptr);
}

static const struct backend process_backend = {
	.close = close_filter,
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
	.take_snapshot = copy_snapshot,
	.release_snapshot = release_snapshot,
	.export_ranges = export_ranges,
	.export_entries = export_entries,
	.transfer_words = transfer_words,
	.transfer_link = transfer_link,
};

static int init_error;

static void init_library(void)
{
	init_error = sodium_init() < 0 ? -EIO : readers_init();
}

int kbloom_get_geometry(const struct bloom_config *config, uint64_t *bits, uint32_t *hashes)
{
	struct bloom_geometry geometry = {};
	int err = bloom_set_get_geometry(config, &geometry);

	*bits = geometry.bits;
	*hashes = geometry.hashes;
	return err;
}

int process_create(struct kbloom **filter, const struct bloom_config *config, uint32_t flags)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct bloom_allocator allocator = get_process_allocator();
	struct process_filter *process;
	int err;

	pthread_once(&once, init_library);
	if (init_error)
		return init_error;
	process = bloom_alloc(&allocator, sizeof(*process));
	if (IS_ERR(process))
		return (int)PTR_ERR(process);

	process->filter.backend = &process_backend;
	process->gc_deadline = BLOOM_NEVER;
	pthread_mutex_init(&process->retired.lock, nullptr);
	err = bloom_init(&process->bloom, config, flags, &process_platform);
	if (err)
		bloom_free(process);
	else
		*filter = &process->filter;
	release_freed_memory(nullptr);
	return err;
}

int kbloom_create_in(struct kbloom **filter, const struct bloom_config *config,
		     enum kbloom_place place)
{
	return create_filter(filter, config, place, 0);
}
