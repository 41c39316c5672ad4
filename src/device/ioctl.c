// SPDX-License-Identifier: GPL-2.0
/* The command table, and the steps that all commands share. */
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "device/ioctl.h"
#include "device/ioctl_block.h"
#include "device/ioctl_bulk.h"
#include "device/ioctl_entries.h"
#include "device/ioctl_filter.h"
#include "device/ioctl_keys.h"

/* The sizes are the same on every architecture. */
static_assert(sizeof(struct bloom_config) == 56);
static_assert(sizeof(struct bloom_range) == 40);
static_assert(sizeof(struct bloom_limits) == 32);
static_assert(sizeof(struct bloom_create) == 64);
static_assert(sizeof(struct bloom_name) == 40);
static_assert(sizeof(struct bloom_publish) == 48);
static_assert(sizeof(struct bloom_key) == 24);
static_assert(sizeof(struct bloom_batch) == 56);
static_assert(sizeof(struct bloom_info) == 192);
static_assert(sizeof(struct bloom_plain) == 8);
static_assert(sizeof(struct bloom_words) == 40);
static_assert(sizeof(struct bloom_merge) == 16);
static_assert(sizeof(struct bloom_ranges) == 32);
static_assert(sizeof(struct bloom_explain) == 80);
static_assert(sizeof(struct bloom_entry) == 48);
static_assert(sizeof(struct bloom_entries) == 32);
static_assert(sizeof(struct bloom_block) == 24);
static_assert(sizeof(struct bloom_block_scope) == 520);
static_assert(sizeof(struct bloom_link) == 48);

#define LOCKED	 BIT(0) /* runs under the file's lock */
#define WRITES	 BIT(1) /* needs a file that is open for writing */
#define REPLIES	 BIT(2) /* the request is copied back after success */
#define PROGRESS BIT(3) /* a batch: its counts are copied back even on failure */

struct command {
	bloom_command_fn *handler;
	u16 size;
	u16 min_size; /* the size in the command's first release */
	u16 traits;
	u32 known_flags;
};

#define COMMAND(number, name, request, min_size, traits, flags) \
	[_IOC_NR(number)] = { bloom_ioctl_##name, sizeof(struct request), min_size, traits, flags }

static const struct command commands[] = {
	COMMAND(BLOOM_LIMITS, limits, bloom_limits, 32, REPLIES, 0),
	COMMAND(BLOOM_CREATE, create, bloom_create, 64, LOCKED | WRITES, BLOOM_CREATE_SAVED),
	COMMAND(BLOOM_OPEN, open, bloom_name, 40, LOCKED, 0),
	COMMAND(BLOOM_PUBLISH, publish, bloom_publish, 40, LOCKED | WRITES, BLOOM_PUBLISH_REPLACE),
	COMMAND(BLOOM_DESTROY, destroy, bloom_name, 40, WRITES, 0),
	COMMAND(BLOOM_NEXT, next, bloom_name, 40, REPLIES, 0),
	COMMAND(BLOOM_ADD, add, bloom_key, 24, WRITES, 0),
	COMMAND(BLOOM_QUERY, query, bloom_key, 24, 0, 0),
	COMMAND(BLOOM_ADD_BATCH, add_batch, bloom_batch, 56, WRITES | PROGRESS, 0),
	COMMAND(BLOOM_QUERY_BATCH, query_batch, bloom_batch, 56, PROGRESS, 0),
	COMMAND(BLOOM_INFO, info, bloom_info, 152, LOCKED | REPLIES, BLOOM_INFO_MEASURE),
	COMMAND(BLOOM_SNAPSHOT, snapshot, bloom_info, 152, LOCKED | WRITES | REPLIES,
		BLOOM_INFO_MEASURE | BLOOM_SNAPSHOT_EXCEPTIONS),
	COMMAND(BLOOM_CLEAR, clear, bloom_plain, 8, LOCKED | WRITES, 0),
	COMMAND(BLOOM_SNAPSHOT_END, snapshot_end, bloom_plain, 8, LOCKED, 0),
	COMMAND(BLOOM_EXPORT, export, bloom_words, 40, LOCKED | WRITES | REPLIES, 0),
	COMMAND(BLOOM_IMPORT, import, bloom_words, 40, LOCKED | WRITES, 0),
	COMMAND(BLOOM_MERGE, merge, bloom_merge, 16, WRITES, 0),
	COMMAND(BLOOM_ADD_RANGES, add_ranges, bloom_ranges, 32, LOCKED | WRITES, 0),
	COMMAND(BLOOM_REMOVE_RANGES, remove_ranges, bloom_ranges, 32, LOCKED | WRITES, 0),
	COMMAND(BLOOM_EXPORT_RANGES, export_ranges, bloom_ranges, 32, LOCKED | WRITES, 0),
	COMMAND(BLOOM_EXPLAIN, explain, bloom_explain, 72, REPLIES, BLOOM_EXPLAIN_NO_EXCEPTIONS),
	COMMAND(BLOOM_ADD_ENTRIES, add_entries, bloom_entries, 32, LOCKED | WRITES,
		BLOOM_ENTRIES_EXTEND),
	COMMAND(BLOOM_REMOVE_ENTRIES, remove_entries, bloom_entries, 32, LOCKED | WRITES | REPLIES,
		0),
	COMMAND(BLOOM_EXPORT_ENTRIES, export_entries, bloom_entries, 32, LOCKED | WRITES | REPLIES,
		0),
	COMMAND(BLOOM_BLOCK, block, bloom_block, 16, LOCKED | WRITES,
		BLOOM_BLOCK_DST | BLOOM_BLOCK_STATEFUL | BLOOM_BLOCK_SCOPED | BLOOM_BLOCK_UNLISTED |
			BLOOM_BLOCK_LOG),
	COMMAND(BLOOM_EXPORT_LINK, export_link, bloom_link, 48, LOCKED | WRITES | REPLIES, 0),
	COMMAND(BLOOM_IMPORT_LINK, import_link, bloom_link, 48, LOCKED | WRITES, 0),
	COMMAND(BLOOM_GET_BLOCK, get_block, bloom_block, 24, LOCKED | REPLIES, 0),
	COMMAND(BLOOM_ALLOWLIST, allowlist, bloom_plain, 8, LOCKED | WRITES,
		BLOOM_ALLOWLIST_REMOVE),
};

static int run_command(const struct command *command, struct bloom_file *bf,
		       union bloom_request *request)
{
	int result;

	if (command->traits & WRITES && !(bf->file->f_mode & FMODE_WRITE))
		return -EBADF;
	if (!(command->traits & LOCKED))
		return command->handler(bf, request);

	if (mutex_lock_killable(&bf->lock))
		return -EINTR;
	result = command->handler(bf, request);
	mutex_unlock(&bf->lock);
	return result;
}

static int put_progress(const struct bloom_batch *batch, struct bloom_batch __user *user)
{
	int err;

	err = put_user(batch->out_done, &user->out_done);
	if (err)
		return err;
	return put_user(batch->out_positive, &user->out_positive);
}

static int run_batch(const struct command *command, struct bloom_file *bf,
		     union bloom_request *request, void __user *user)
{
	int err, put_err;

	/* If the request is not writable, fail before any key is added. */
	request->batch.out_done = 0;
	request->batch.out_positive = 0;
	err = put_progress(&request->batch, user);
	if (!err)
		err = run_command(command, bf, request);
	put_err = put_progress(&request->batch, user);
	return put_err ? put_err : err;
}

long bloom_ioctl(struct file *file, unsigned int number, unsigned long argument)
{
	void __user *user = (void __user *)argument;
	unsigned int index = number - BLOOM_LIMITS;
	const struct command *command;
	union bloom_request request;
	int result;

	if (index >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(index, ARRAY_SIZE(commands))];

	result = bloom_read_request(&request, command->size, command->min_size, user,
				    command->known_flags);
	if (result)
		return result;
	if (command->traits & PROGRESS)
		return run_batch(command, file->private_data, &request, user);

	result = run_command(command, file->private_data, &request);
	if (!result && command->traits & REPLIES)
		return bloom_write_reply(user, &request, command->size);
	return result;
}
