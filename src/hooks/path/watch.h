/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A watch belongs to its fsnotify group. The file and every mark hold a reference to the group, so
 * the watch outlives every event. A mark is freed one RCU grace period after fsnotify releases it,
 * since event handlers also find marks through bloom_watch.directories.
 *
 * Lock order: bloom_watch.lock, then fsnotify's locks; read_lock, then queue_lock. An event handler
 * takes only its CPU's key_buffer.lock, rename_lock and queue_lock.
 */
#ifndef _BLOOM_WATCH_H
#define _BLOOM_WATCH_H

#define BLOOM_WANT_FSNOTIFY

#include <linux/bloom_path.h>
#include <linux/hashtable.h>
#include <linux/kfifo.h>
#include <linux/mutex.h>
#include <linux/wait.h>

#include "device/hook_api.h"
#include "compat/hooks.h"

/* A mark on a superblock, or on a directory's inode, which it pins in memory. */
struct bloom_mark {
	struct fsnotify_mark fsnotify;
	struct rcu_head rcu;
	struct hlist_node tag_link, directory_link;
	const void *object; /* never dereferenced; NULL once deleted or unmounted */
	u32 tag;
	bool excluded;
	bool reports_changes; /* report BLOOM_EVENT_MOVED and BLOOM_EVENT_GONE */
	size_t length;
	char path[]; /* the directory's, as the watcher saw it; "" for the root */
};

struct bloom_watch {
	struct fsnotify_group *group;
	struct pid_namespace *pid_ns;

	/* Changed under @lock. Event handlers read @bloom, @directories and @flags under RCU. */
	struct mutex lock;
	struct bloom __rcu *bloom;	   /* NULL unless the watch is running */
	DECLARE_HASHTABLE(directories, 8); /* marks on inodes, by inode */
	u32 flags;			   /* set before the first mark */
	DECLARE_HASHTABLE(marks, 8);	   /* all marks, by tag */
	struct task_struct *probing_task;  /* the task in verify_denial() */
	bool stopped;

	/* Protects @queue and @drop_count. */
	spinlock_t queue_lock;
	struct kfifo queue;
	u64 drop_count;
	wait_queue_head_t readers;
	/* Serializes readers, and protects @bounce. */
	struct mutex read_lock;
	u8 bounce[BLOOM_EVENT_MAX_SIZE] __aligned(8);
};

/* marks.c */
struct bloom_watch *bloom_watch_create(void);
int bloom_watch_start(struct bloom_watch *watch, const char *name, u32 flags);
int bloom_watch_cover(struct bloom_watch *watch, const struct path *path, bool exclude, u32 tag);
void bloom_watch_uncover(struct bloom_watch *watch, u32 tag);
bool bloom_watch_has_cover(struct bloom_watch *watch, u32 tag);
void bloom_watch_stop(struct bloom_watch *watch);
void bloom_watch_put(struct bloom_watch *watch);
void bloom_watch_wait_for_all(void);

/* queue.c */
int bloom_watch_queue_init(struct bloom_watch *watch);
void bloom_watch_queue_uninit(struct bloom_watch *watch);
void bloom_watch_report(struct bloom_watch *watch, const char *path, u32 flags);
bool bloom_watch_is_readable(struct bloom_watch *watch);
ssize_t bloom_watch_read(struct bloom_watch *watch, char __user *buffer, size_t size, bool wait);
u64 bloom_watch_get_drop_count(struct bloom_watch *watch);

static inline void bloom_watch_report_directory(struct bloom_watch *watch,
						const struct bloom_mark *directory, u32 flags)
{
	bloom_watch_report(watch, directory->length ? directory->path : "/",
			   flags | (directory->excluded ? BLOOM_EVENT_EXCLUDED : 0));
}

#endif /* _BLOOM_WATCH_H */
