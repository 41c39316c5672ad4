// SPDX-License-Identifier: GPL-2.0
/* The commands that take keys. They take bloom_file.lock only to resize a set. */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device/ioctl_keys.h"

#define STACK_KEY_SIZE 128
#define CHUNK_KEYS     1024U

static __always_inline int add_key(struct bloom_file *bf, const void *key, size_t size)
{
	bool should_resize = false;
	struct bloom *bloom;
	int result;

	rcu_read_lock();
	bloom = bloom_file_get_filter(bf);
	result = bloom_file_check_change(bf, bloom);
	if (!result) {
		result = bloom_add_rcu(bloom, key, size);
		should_resize = bloom_should_resize_rcu(bloom, result);
	}
	rcu_read_unlock();
	if (likely(!should_resize))
		return result;

	if (mutex_lock_killable(&bf->lock))
		return result < 0 ? -EINTR : result;
	result = bloom_resize_and_add_key(bloom_file_get_filter(bf), &bf->change_guard, key, size,
					  result);
	mutex_unlock(&bf->lock);
	return result;
}

static __always_inline int query_key(struct bloom_file *bf, const void *key, size_t size)
{
	struct bloom *bloom;
	int result;

	rcu_read_lock();
	bloom = bloom_file_get_filter(bf);
	result = bloom_file_check_query(bf, bloom);
	if (!result)
		result = bloom_query_rcu(bloom, key, size);
	rcu_read_unlock();
	return result;
}

static __always_inline int process_key(struct bloom_file *bf, const struct bloom_key *request,
				       bool is_add)
{
	u8 stack_buffer[STACK_KEY_SIZE], *key = stack_buffer;
	u32 size = request->key_size;
	int result = -EFAULT;

	if (request->reserved)
		return -EOPNOTSUPP;
	if (size > BLOOM_MAX_KEY_SIZE)
		return -EMSGSIZE;
	if (size > sizeof(stack_buffer)) {
		key = bloom_buffer_alloc(size);
		if (!key)
			return -ENOMEM;
	}

	if (!copy_from_user(key, u64_to_user_ptr(request->key), size))
		result = is_add ? add_key(bf, key, size) : query_key(bf, key, size);

	if (key != stack_buffer)
		bloom_buffer_free(key, size);
	return result;
}

int bloom_ioctl_add(struct bloom_file *bf, union bloom_request *request)
{
	return process_key(bf, &request->key, true);
}

int bloom_ioctl_query(struct bloom_file *bf, union bloom_request *request)
{
	return process_key(bf, &request->key, false);
}

/* The part of a batch that is in the kernel; the buffers are one allocation. */
struct chunk {
	struct bloom_keys keys;
	u64 offset; /* of the next key in the user's buffer */
	u32 max_keys, max_bytes;
	u32 *sizes;
	u8 *results, *data;
};

/* Copy in as many keys as fit in @chunk. If the first does not fit, return its error. */
static int fill_chunk(struct chunk *chunk, const struct bloom_batch *batch)
{
	const u32 __user *sizes = u64_to_user_ptr(batch->key_sizes);
	u32 count = min(batch->count - batch->out_done, chunk->max_keys);
	u32 max_bytes = min_t(u64, batch->keys_size - chunk->offset, chunk->max_bytes);
	u32 bytes = 0, key_count;

	if (batch->key_sizes) {
		if (copy_from_user(chunk->sizes, sizes + batch->out_done, count * sizeof(*sizes)))
			return -EFAULT;
		for (key_count = 0;
		     key_count < count && chunk->sizes[key_count] <= max_bytes - bytes; key_count++)
			bytes += chunk->sizes[key_count];
	} else {
		key_count = batch->key_size ? min(count, max_bytes / batch->key_size) : count;
		bytes = key_count * batch->key_size;
	}

	chunk->keys = (struct bloom_keys){
		.data = chunk->data,
		.sizes = batch->key_sizes ? chunk->sizes : NULL,
		.size = batch->key_size,
		.count = key_count,
	};
	if (count && !key_count)
		return bloom_key_size(&chunk->keys, 0) > BLOOM_MAX_KEY_SIZE ? -EMSGSIZE : -EINVAL;

	if (copy_from_user(chunk->data, u64_to_user_ptr(batch->keys) + chunk->offset, bytes))
		return -EFAULT;
	chunk->offset += bytes;
	return 0;
}

static int add_keys(struct bloom_file *bf, struct bloom_keys *keys, u8 *results)
{
	u8 *results_end = results + keys->count;
	bool should_resize = false;
	struct bloom *bloom;
	int err;

	rcu_read_lock();
	bloom = bloom_file_get_filter(bf);
	err = bloom_file_check_change(bf, bloom);
	if (!err) {
		err = bloom_add_batch_rcu(bloom, keys, results);
		should_resize = bloom_should_resize_rcu(bloom, err);
	}
	rcu_read_unlock();
	if (!should_resize)
		return err;

	if (mutex_lock_killable(&bf->lock))
		return err ? -EINTR : 0;
	err = bloom_resize_and_add(bloom_file_get_filter(bf), &bf->change_guard, keys,
				   results_end - keys->count);
	mutex_unlock(&bf->lock);
	return err;
}

static int query_keys(struct bloom_file *bf, struct bloom_keys *keys, u8 *results)
{
	struct bloom *bloom;
	int err;

	rcu_read_lock();
	bloom = bloom_file_get_filter(bf);
	err = bloom_file_check_query(bf, bloom);
	if (!err)
		err = bloom_query_batch_rcu(bloom, keys, results);
	rcu_read_unlock();
	return err;
}

/* Permission is checked for each chunk, since a page fault can stall for any time. */
static int process_chunk(struct bloom_file *bf, struct chunk *chunk, struct bloom_batch *batch,
			 bool is_add)
{
	u8 __user *results = u64_to_user_ptr(batch->results);
	u32 done = chunk->keys.count;
	int err = is_add ? add_keys(bf, &chunk->keys, chunk->results) :
			   query_keys(bf, &chunk->keys, chunk->results);

	done -= chunk->keys.count;
	if (batch->results && copy_to_user(results + batch->out_done, chunk->results, done))
		return -EFAULT;
	batch->out_done += done;
	batch->out_positive += bloom_count_positive(chunk->results, done);
	return err;
}

static int process_batch(struct bloom_file *bf, struct bloom_batch *batch, bool is_add)
{
	struct chunk chunk = {
		.max_keys = min(batch->count, CHUNK_KEYS),
		.max_bytes = min_t(u64, batch->keys_size, BLOOM_MAX_KEY_SIZE),
	};
	size_t size = chunk.max_keys * (sizeof(u32) + 1) + chunk.max_bytes;
	int err;

	if (batch->count > BLOOM_MAX_BATCH || (batch->key_sizes && batch->key_size))
		return -EINVAL;

	chunk.sizes = bloom_buffer_alloc(size);
	if (!chunk.sizes)
		return -ENOMEM;
	chunk.results = (u8 *)(chunk.sizes + chunk.max_keys);
	chunk.data = chunk.results + chunk.max_keys;

	/* Never return -ERESTARTSYS: a restarted add would not report the same keys as new. */
	do {
		err = fill_chunk(&chunk, batch);
		if (!err)
			err = process_chunk(bf, &chunk, batch, is_add);
		cond_resched();
	} while (!err && batch->out_done < batch->count && !signal_pending(current));

	bloom_buffer_free(chunk.sizes, size);
	return err;
}

int bloom_ioctl_add_batch(struct bloom_file *bf, union bloom_request *request)
{
	return process_batch(bf, &request->batch, true);
}

int bloom_ioctl_query_batch(struct bloom_file *bf, union bloom_request *request)
{
	return process_batch(bf, &request->batch, false);
}

int bloom_ioctl_explain(struct bloom_file *bf, union bloom_request *request)
{
	struct bloom_explain *explain = &request->explain;
	struct bloom_entry entry;
	struct bloom *bloom;
	int result;

	rcu_read_lock();
	bloom = bloom_file_get_filter(bf);
	result = bloom_file_check_query(bf, bloom);
	if (!result)
		result = bloom_explain_rcu(bloom, explain->address, explain->address_size,
					   explain->flags, &entry);
	rcu_read_unlock();

	if (result < 0)
		return result;
	explain->out_reason = result;
	explain->out_range = entry.range;
	explain->out_timeout_ms = entry.timeout_ms;
	return 0;
}
