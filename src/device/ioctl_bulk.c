// SPDX-License-Identifier: GPL-2.0
/* The commands that export, import and merge bitmaps and chain links. */
#include <linux/file.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "device/ioctl_bulk.h"
#include "filter/bitmap.h"

static int transfer_chunk(struct bloom_set *set, size_t first, u32 count, u64 *buffer,
			  void __user *user, u64 *key_count, bool import)
{
	int err;

	if (import && copy_from_user(buffer, user, count * sizeof(*buffer)))
		return -EFAULT;
	err = bloom_plain_transfer_words(set, first, count, buffer, key_count, import);
	if (err)
		return err;
	if (!import && copy_to_user(user, buffer, count * sizeof(*buffer)))
		return -EFAULT;
	return bloom_yield();
}

static int transfer_words(struct bloom_set *set, struct bloom_words *request, bool import)
{
	unsigned long word_count = bloom_bits_to_words(set->config.bits), first, end;
	int err = bloom_plain_check_words(set, request->first, request->length);
	__le64 __user *user = u64_to_user_ptr(request->words);
	u64 *buffer;

	if (err)
		return err;
	first = array_index_nospec((unsigned long)request->first, word_count + 1);
	end = first + array_index_nospec((unsigned long)request->length, word_count - first + 1);

	buffer = bloom_buffer_alloc(BLOOM_CHUNK_WORDS * sizeof(*buffer));
	if (!buffer)
		return -ENOMEM;

	do {
		u32 count = min_t(unsigned long, end - first, BLOOM_CHUNK_WORDS);

		err = transfer_chunk(set, first, count, buffer, user, &request->count, import);
		first += count;
		user += count;
	} while (!err && first < end);

	bloom_buffer_free(buffer, BLOOM_CHUNK_WORDS * sizeof(*buffer));
	return err;
}

static int check_export(const struct bloom_file *bf)
{
	return bf->snapshot.set ? bloom_file_check_snapshot(bf) : -ENOENT;
}

int bloom_ioctl_export(struct bloom_file *bf, union bloom_request *request)
{
	int err = check_export(bf);

	if (err)
		return err;
	return transfer_words(bloom_snapshot_get_bitmap_set(&bf->snapshot), &request->words, false);
}

int bloom_ioctl_export_link(struct bloom_file *bf, union bloom_request *request)
{
	int err = check_export(bf);

	if (err)
		return err;
	return bloom_snapshot_select_link(&bf->snapshot, &request->link);
}

/* An import needs a private filter. Only @bf could publish it, and @bf->lock is held. */
static int check_import(const struct bloom_file *bf)
{
	struct bloom *bloom = bloom_file_get_filter(bf);
	int err = bloom_file_check_change(bf, bloom);

	if (err)
		return err;
	return bloom_get_user_ns(bloom) ? -EBUSY : 0;
}

int bloom_ioctl_import(struct bloom_file *bf, union bloom_request *request)
{
	int err = check_import(bf);
	struct bloom_set *set;

	if (err)
		return err;
	set = bloom_get_import_target(bloom_file_get_filter(bf));
	if (IS_ERR(set))
		return PTR_ERR(set);

	err = transfer_words(set, &request->words, true);
	bloom_set_put(set);
	return err;
}

int bloom_ioctl_import_link(struct bloom_file *bf, union bloom_request *request)
{
	int err = check_import(bf);

	if (err)
		return err;
	return bloom_import_link(bloom_file_get_filter(bf), &request->link);
}

typedef int merge_step_fn(struct bloom *bloom, const struct bloom_guard *guard,
			  struct bloom_snapshot *source);

/* Calls a step of a merge on the filter of @bf, under that file's lock. */
static int run_merge_step(struct bloom_file *bf, struct bloom_snapshot *source, merge_step_fn *step)
{
	int err;

	if (mutex_lock_killable(&bf->lock))
		return -EINTR;
	err = step(bloom_file_get_filter(bf), &bf->change_guard, source);
	mutex_unlock(&bf->lock);
	return err;
}

int bloom_ioctl_merge(struct bloom_file *bf, union bloom_request *request)
{
	struct bloom_snapshot source = {};
	struct file *file;
	int err = -EBADF;

	if (request->merge.reserved)
		return -EOPNOTSUPP;
	file = fget(request->merge.source_fd);
	if (!file)
		return -EBADF;
	if (file->f_op == bf->file->f_op)
		err = run_merge_step(file->private_data, &source, bloom_take_merge_source);
	fput(file);

	if (!err)
		err = run_merge_step(bf, &source, bloom_merge);
	bloom_snapshot_release(&source);
	return err;
}
