// SPDX-License-Identifier: GPL-2.0
/*
 * The fsnotify marks of a watch. Open events come from superblock marks, since mount marks would
 * miss bind mounts and other mount namespaces.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/nsproxy.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "hooks/path/verdict.h"

static atomic_t watch_count;

static enum bloom_use get_filter_use(u32 flags)
{
	return flags & BLOOM_WATCH_UNLISTED && flags & BLOOM_WATCH_DENY ? BLOOM_USE_ALLOW_LIST :
									  BLOOM_USE_WATCH;
}

static struct bloom_mark *to_bloom_mark(struct fsnotify_mark *fsnotify)
{
	return container_of(fsnotify, struct bloom_mark, fsnotify);
}

static u32 get_event_mask(const struct bloom_watch *watch)
{
	if (watch->flags & BLOOM_WATCH_DENY)
		return watch->flags & BLOOM_WATCH_EXEC ? FS_OPEN_EXEC_PERM : FS_OPEN_PERM;
	return watch->flags & BLOOM_WATCH_EXEC ? FS_OPEN_EXEC : FS_OPEN;
}

static int handle_event(struct fsnotify_group *group, u32 mask, const void *data, int data_type,
			struct inode *dir, const struct qstr *name, u32 cookie,
			struct fsnotify_iter_info *marks)
{
	const struct path *path = fsnotify_data_path(data, data_type);
	struct bloom_watch *watch = group->private;
	struct fsnotify_mark *inode_mark = fsnotify_iter_inode_mark(marks);

	if (unlikely(READ_ONCE(watch->probing_task) == current))
		return -ECANCELED;
	if (unlikely(mask & FS_MOVE_SELF) && inode_mark &&
	    READ_ONCE(to_bloom_mark(inode_mark)->reports_changes))
		bloom_watch_report_directory(watch, to_bloom_mark(inode_mark), BLOOM_EVENT_MOVED);
	if (!path || !(mask & get_event_mask(watch)) || d_is_dir(path->dentry))
		return 0;
	return bloom_select_open(watch, path) && watch->flags & BLOOM_WATCH_DENY ? -EPERM : 0;
}

/* Called before the object is freed, so @mark->object never matches a reused address. */
static void clear_mark_object(struct fsnotify_mark *fsnotify, struct fsnotify_group *group)
{
	struct bloom_watch *watch = group->private;
	struct bloom_mark *mark = to_bloom_mark(fsnotify);

	WRITE_ONCE(mark->object, NULL);
	if (READ_ONCE(mark->reports_changes) && rcu_access_pointer(watch->bloom))
		bloom_watch_report_directory(watch, mark, BLOOM_EVENT_GONE);
}

static void free_mark(struct fsnotify_mark *fsnotify)
{
	struct bloom_mark *mark = to_bloom_mark(fsnotify);

	kfree_rcu(mark, rcu);
}

static void free_watch(struct fsnotify_group *group)
{
	struct bloom_watch *watch = group->private;

	put_pid_ns(watch->pid_ns);
	bloom_watch_queue_uninit(watch);
	kfree(watch);
	if (atomic_dec_and_test(&watch_count))
		wake_up_var(&watch_count);
}

static const struct fsnotify_ops watch_operations = {
	.handle_event = handle_event,
	.freeing_mark = clear_mark_object,
	.free_mark = free_mark,
	.free_group_priv = free_watch,
};

struct bloom_watch *bloom_watch_create(void)
{
	struct bloom_watch *watch = kzalloc(sizeof(*watch), BLOOM_GFP);

	if (!watch || bloom_watch_queue_init(watch))
		goto free;

	/* One directory may be covered under two paths, with a mark for each. */
	watch->group = fsnotify_alloc_group(&watch_operations,
					    FSNOTIFY_GROUP_USER | FSNOTIFY_GROUP_DUPS);
	if (IS_ERR(watch->group))
		goto free_queue;

	watch->group->private = watch;
	watch->pid_ns = get_pid_ns(task_active_pid_ns(current));
	mutex_init(&watch->lock);
	atomic_inc(&watch_count);
	return watch;

free_queue:
	bloom_watch_queue_uninit(watch);
free:
	kfree(watch);
	return NULL;
}

int bloom_watch_start(struct bloom_watch *watch, const char *name, u32 flags)
{
	struct bloom *bloom;

	lockdep_assert_held(&watch->lock);
	if (rcu_access_pointer(watch->bloom) || watch->stopped)
		return -EBUSY;
	if (flags & BLOOM_WATCH_DENY && !IS_ENABLED(CONFIG_FANOTIFY_ACCESS_PERMISSIONS))
		return -EOPNOTSUPP;

	bloom = bloom_attach(current->nsproxy->net_ns, name, BLOOM_TYPE_PATH,
			     get_filter_use(flags));
	if (IS_ERR(bloom))
		return PTR_ERR(bloom);

	/* Linux 6.12 sends permission events only if this is set before the first mark is added. */
	if (flags & BLOOM_WATCH_DENY)
		watch->group->priority = FSNOTIFY_PRIO_CONTENT;
	watch->flags = flags;
	rcu_assign_pointer(watch->bloom, bloom);
	return 0;
}

static struct bloom_mark *create_mark(struct bloom_watch *watch, const void *object, u32 mask,
				      const char *path, u32 tag)
{
	size_t length = strlen(path);
	struct bloom_mark *mark = kzalloc(struct_size(mark, path, length + 1), BLOOM_GFP);

	if (!mark)
		return NULL;

	fsnotify_init_mark(&mark->fsnotify, watch->group);
	mark->fsnotify.mask = mask;
	mark->object = object;
	mark->length = length;
	memcpy(mark->path, path, length);
	mark->tag = tag;
	hash_add(watch->marks, &mark->tag_link, tag);
	return mark;
}

/* A destroyed mark still gets events until its last reference is gone. */
static void remove_mark(struct bloom_watch *watch, struct bloom_mark *mark)
{
	hash_del(&mark->tag_link);
	hash_del_rcu(&mark->directory_link);
	WRITE_ONCE(mark->reports_changes, false);
	WRITE_ONCE(mark->object, NULL);
	fsnotify_destroy_mark(&mark->fsnotify, watch->group);
	fsnotify_put_mark(&mark->fsnotify);
}

/* Filesystems are mounted and unmounted while a watch runs, so stale marks must not accumulate. */
static void remove_dead_marks(struct bloom_watch *watch, u32 tag)
{
	struct hlist_node *next;
	struct bloom_mark *mark;

	hash_for_each_possible_safe(watch->marks, mark, next, tag_link, tag)
		if (!READ_ONCE(mark->object))
			remove_mark(watch, mark);
}

static int mark_filesystem(struct bloom_watch *watch, struct super_block *sb)
{
	struct bloom_mark *mark;
	int err;

	remove_dead_marks(watch, 0);
	hash_for_each_possible(watch->marks, mark, tag_link, 0)
		if (READ_ONCE(mark->object) == sb)
			return 0;

	mark = create_mark(watch, sb, get_event_mask(watch), "", 0);
	if (!mark)
		return -ENOMEM;
	err = bloom_mark_superblock(&mark->fsnotify, sb);
	if (err)
		remove_mark(watch, mark);
	return err;
}

/*
 * The requirements for permission events have changed between kernels, and the failure is silent.
 * So open the directory, and verify that handle_event() rejects the open.
 */
static int verify_denial(struct bloom_watch *watch, const struct path *path)
{
	struct file *file;

	WRITE_ONCE(watch->probing_task, current);
	file = dentry_open(path, O_RDONLY | O_NONBLOCK | O_LARGEFILE, current_cred());
	WRITE_ONCE(watch->probing_task, NULL);

	if (IS_ERR(file))
		return PTR_ERR(file) == -ECANCELED ? 0 : PTR_ERR(file);
	fput(file);
	return -EOPNOTSUPP;
}

/* A mark, unlike a reference to the dentry, lets the filesystem be unmounted. */
static int mark_directory(struct bloom_watch *watch, const struct path *path,
			  const char *watcher_path, bool exclude, u32 tag)
{
	bool should_verify = watch->flags & BLOOM_WATCH_DENY && d_is_dir(path->dentry) &&
			     !exclude && !tag;
	struct inode *inode = d_inode(path->dentry);
	struct bloom_mark *mark;
	int err;

	remove_dead_marks(watch, tag);
	mark = create_mark(watch, inode, FS_MOVE_SELF | (should_verify ? FS_OPEN_PERM : 0),
			   watcher_path[1] ? watcher_path : "", tag);
	if (!mark)
		return -ENOMEM;
	mark->excluded = exclude;

	err = fsnotify_add_inode_mark(&mark->fsnotify, inode, 0);
	if (!err && should_verify)
		err = verify_denial(watch, path);
	if (!err && !exclude)
		err = mark_filesystem(watch, inode->i_sb);
	if (err) {
		/* Otherwise a later rename would be reported, as if the directory were watched. */
		remove_mark(watch, mark);
		return err;
	}
	hash_add_rcu(watch->directories, &mark->directory_link, (uintptr_t)inode);
	WRITE_ONCE(mark->reports_changes, !tag);
	return 0;
}

int bloom_watch_cover(struct bloom_watch *watch, const struct path *path, bool exclude, u32 tag)
{
	char *buffer, *watcher_path;
	int err;

	lockdep_assert_held(&watch->lock);
	if (!rcu_access_pointer(watch->bloom) || d_unlinked(path->dentry))
		return -ENOENT;

	buffer = kmalloc(PATH_MAX, BLOOM_GFP);
	if (!buffer)
		return -ENOMEM;

	watcher_path = d_path(path, buffer, PATH_MAX);
	if (IS_ERR(watcher_path))
		err = PTR_ERR(watcher_path);
	else if (watcher_path[0] != '/' || path->dentry->d_sb->s_flags & SB_NOUSER)
		err = -EOPNOTSUPP;
	else
		err = mark_directory(watch, path, watcher_path, exclude, tag);
	kfree(buffer);
	return err;
}

void bloom_watch_uncover(struct bloom_watch *watch, u32 tag)
{
	struct hlist_node *next;
	struct bloom_mark *mark;

	lockdep_assert_held(&watch->lock);
	hash_for_each_possible_safe(watch->marks, mark, next, tag_link, tag)
		if (mark->tag == tag)
			remove_mark(watch, mark);
}

bool bloom_watch_has_cover(struct bloom_watch *watch, u32 tag)
{
	const struct bloom_mark *mark;

	lockdep_assert_held(&watch->lock);
	hash_for_each_possible(watch->marks, mark, tag_link, tag)
		if (mark->tag == tag && READ_ONCE(mark->object))
			return true;
	return false;
}

void bloom_watch_stop(struct bloom_watch *watch)
{
	struct hlist_node *next;
	struct bloom *bloom;
	struct bloom_mark *mark;
	int bucket;

	lockdep_assert_held(&watch->lock);
	bloom = rcu_replace_pointer(watch->bloom, NULL, lockdep_is_held(&watch->lock));
	if (bloom) {
		hash_for_each_safe(watch->marks, bucket, next, mark, tag_link)
			remove_mark(watch, mark);
		/* Wait until every event is queued, before @stopped lets read() return 0. */
		synchronize_rcu();
		bloom_detach(bloom, get_filter_use(watch->flags));
	}
	WRITE_ONCE(watch->stopped, true);
	wake_up_interruptible(&watch->readers);
}

void bloom_watch_put(struct bloom_watch *watch)
{
	mutex_lock(&watch->lock);
	bloom_watch_stop(watch);
	mutex_unlock(&watch->lock);
	fsnotify_put_group(watch->group);
}

void bloom_watch_wait_for_all(void)
{
	/* The last marks are freed by fsnotify's worker, which calls this module. */
	wait_var_event(&watch_count, !atomic_read(&watch_count));
	fsnotify_wait_marks_destroyed();
}
