/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_FILE_H
#define _BLOOM_FILE_H

#include <linux/fs.h>

#include "device/hook_api.h"
#include "device/names.h"

/* An open /dev/bloom. */
struct bloom_file {
	/* Read under RCU by adds and queries; changed under @lock. */
	struct bloom __rcu *bloom;
	bool requires_readable; /* opened by name without privilege; set before @bloom */

	/* The permission checks of this file, for the handle layer. */
	struct bloom_guard query_guard, change_guard;

	struct file *file;
	struct net *net; /* the opener's namespace; holds a reference */

	/* Protects @snapshot, and @bloom outside RCU. Never lock two files at once. */
	struct mutex lock;
	struct bloom_snapshot snapshot;
};

/* The kernel's copy of a request. */
union bloom_request {
	struct bloom_limits limits;
	struct bloom_create create;
	struct bloom_name name;
	struct bloom_publish publish;
	struct bloom_key key;
	struct bloom_batch batch;
	struct bloom_info info;
	struct bloom_plain plain;
	struct bloom_words words;
	struct bloom_merge merge;
	struct bloom_ranges ranges;
	struct bloom_explain explain;
	struct bloom_entries entries;
	struct bloom_block block;
	struct bloom_link link;
};

int bloom_file_open(struct inode *inode, struct file *file);
int bloom_file_release(struct inode *inode, struct file *file);
bool bloom_file_may_use_names(const struct bloom_file *bf);
/* These return -ENOENT for a NULL @bloom. */
int bloom_file_check_query(const struct bloom_file *bf, const struct bloom *bloom);
int bloom_file_check_change(const struct bloom_file *bf, const struct bloom *bloom);
int bloom_file_check_snapshot(const struct bloom_file *bf);

/* Returns the file's filter, or NULL. The caller holds the RCU read lock or @bf->lock. */
static inline struct bloom *bloom_file_get_filter(const struct bloom_file *bf)
{
	return rcu_dereference_check(bf->bloom, lockdep_is_held(&bf->lock));
}

typedef int bloom_command_fn(struct bloom_file *bf, union bloom_request *request);

#endif /* _BLOOM_FILE_H */
