// SPDX-License-Identifier: GPL-2.0
/* Decides which opens a watch selects. */
#include <linux/cred.h>
#include <linux/local_lock.h>
#include <linux/namei.h>

#include "hooks/path/verdict.h"

struct key_buffer {
	local_lock_t lock;
	char bytes[PATH_MAX];
};

/* Preallocated, so that evaluating an open allocates nothing and cannot fail. */
static struct key_buffer __percpu *key_buffers;

struct verdict {
	const struct bloom_mark *directory; /* NULL if no covered directory contains the file */
	const char *key;		    /* NULL if the path exceeds PATH_MAX */
	bool listed, excluded;
};

/*
 * Returns @directory->path followed by the components from @ancestor down to @file, or NULL if that
 * exceeds PATH_MAX. A concurrent rename can corrupt the result, which the caller detects. It cannot
 * cause an out-of-bounds read, because dentry names are always NUL-terminated and are freed after
 * an RCU grace period.
 */
static char *build_path(const struct bloom_mark *directory, const struct dentry *ancestor,
			const struct dentry *file, char *buffer)
{
	char *start = buffer + PATH_MAX - 1;

	*start = '\0';
	for (; file != ancestor; file = READ_ONCE(file->d_parent)) {
		/* Pairs with the release of the name in __d_alloc(). */
		const char *name = smp_load_acquire(&file->d_name.name);
		/* During a rename, d_name.len may belong to a different name. */
		size_t length = data_race(strnlen(name, READ_ONCE(file->d_name.len)));

		if (directory->length + 1 + length > start - buffer)
			return NULL;
		start -= length;
		/* A short name is rewritten in place. */
		data_race(memcpy(start, name, length));
		*--start = '/';
	}
	return memcpy(start - directory->length, directory->path, directory->length);
}

/*
 * Walk up from @file to the first excluded directory, and query its path under each covered
 * ancestor. Bind mounts can give a file several paths; it is listed if any of them is.
 */
static struct verdict eval_ancestors(const struct bloom_watch *watch, const struct bloom *bloom,
				     const struct dentry *file, char *buffer)
{
	const struct dentry *ancestor, *child = NULL;
	const struct bloom_mark *directory;
	struct verdict verdict = {};

	for (ancestor = file; ancestor != child && !verdict.excluded;
	     child = ancestor, ancestor = READ_ONCE(ancestor->d_parent)) {
		const struct inode *inode = d_inode_rcu(ancestor);

		hash_for_each_possible_rcu(watch->directories, directory, directory_link,
					   (uintptr_t)inode) {
			if (!inode || READ_ONCE(directory->object) != inode)
				continue;
			verdict.excluded |= directory->excluded;
			if (directory->excluded)
				continue;
			verdict.directory = directory;
			verdict.key = build_path(directory, ancestor, file, buffer);
			verdict.listed = verdict.key &&
					 bloom_query(bloom, verdict.key,
						     buffer + PATH_MAX - 1 - verdict.key);
			if (verdict.listed)
				return verdict;
		}
	}
	return verdict;
}

static struct verdict eval_path(const struct bloom_watch *watch, const struct bloom *bloom,
				const struct dentry *file, char *buffer)
{
	unsigned int sequence = read_seqbegin(&rename_lock);
	struct verdict verdict = eval_ancestors(watch, bloom, file, buffer);

	if (read_seqretry(&rename_lock, sequence)) {
		read_seqlock_excl(&rename_lock);
		verdict = eval_ancestors(watch, bloom, file, buffer);
		read_sequnlock_excl(&rename_lock);
	}
	return verdict;
}

/* If overlayfs opened @file as a backing file, @overlay_file is the file it backs; else NULL. */
static bool select_file(struct bloom_watch *watch, const struct bloom *bloom,
			const struct dentry *file, const struct dentry *overlay_file)
{
	u32 flags = watch->flags & BLOOM_WATCH_DENY ? BLOOM_EVENT_DENIED : 0;
	struct verdict verdict;
	bool selected;
	char *buffer;

	local_lock(&key_buffers->lock);
	buffer = this_cpu_ptr(key_buffers)->bytes;
	verdict = eval_path(watch, bloom, overlay_file ?: file, buffer);
	/* If a mark applies to @overlay_file, its own open has already been evaluated. */
	if (overlay_file && (verdict.directory || verdict.excluded))
		verdict = (struct verdict){};
	else if (overlay_file)
		verdict = eval_path(watch, bloom, file, buffer);

	selected = verdict.directory && verdict.listed != !!(watch->flags & BLOOM_WATCH_UNLISTED);
	if (selected && verdict.key)
		bloom_watch_report(watch, verdict.key, flags);
	else if (selected)
		bloom_watch_report_directory(watch, verdict.directory,
					     flags | BLOOM_EVENT_TOO_LONG);
	local_unlock(&key_buffers->lock);
	return selected;
}

static bool has_parent_mount(const struct path *path)
{
	struct path parent = *path;
	bool mounted;

	path_get(&parent);
	mounted = follow_up(&parent);
	path_put(&parent);
	return mounted;
}

bool bloom_select_open(struct bloom_watch *watch, const struct path *path)
{
	const struct dentry *overlay_file = NULL;
	const struct bloom *bloom;
	bool selected;

	/*
	 * Overlayfs opens files in its layers with the mounter's credentials, through detached
	 * mounts. It does so to back an overlay file, or to copy a file up.
	 */
	if (unlikely(current_cred() != current_real_cred())) {
		overlay_file = bloom_get_overlay_dentry(path);
		if (!overlay_file && !has_parent_mount(path))
			return false;
	}

	rcu_read_lock();
	bloom = rcu_dereference(watch->bloom);
	selected = bloom && select_file(watch, bloom, path->dentry, overlay_file);
	rcu_read_unlock();
	return selected;
}

int __init bloom_verdict_init(void)
{
	int cpu;

	key_buffers = alloc_percpu(struct key_buffer);
	if (!key_buffers)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		local_lock_init(&per_cpu_ptr(key_buffers, cpu)->lock);
	return 0;
}

void bloom_verdict_uninit(void)
{
	free_percpu(key_buffers);
}
