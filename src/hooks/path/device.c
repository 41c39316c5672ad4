// SPDX-License-Identifier: GPL-2.0
/* The bloom_path module and /dev/bloom_path: each open file is a watch. */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/poll.h>
#include <net/net_namespace.h>

#include "hooks/path/verdict.h"

#define WATCH_FLAGS (BLOOM_WATCH_UNLISTED | BLOOM_WATCH_EXEC | BLOOM_WATCH_DENY)

/* The size of each request in its first release. */
#define START_MIN_SIZE	40
#define COVER_MIN_SIZE	16
#define STATUS_MIN_SIZE 16
#define STOP_MIN_SIZE	8
#define TAG_MIN_SIZE	16

static_assert(sizeof(struct bloom_watch_start) == 40);
static_assert(sizeof(struct bloom_watch_cover) == 16);
static_assert(sizeof(struct bloom_watch_status) == 16);
static_assert(sizeof(struct bloom_watch_tag) == 16);

static int watch_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;

	file->private_data = bloom_watch_create();
	return file->private_data ? stream_open(inode, file) : -ENOMEM;
}

static int watch_release(struct inode *inode, struct file *file)
{
	bloom_watch_put(file->private_data);
	return 0;
}

static int ioctl_start(struct bloom_watch *watch, void __user *user)
{
	struct bloom_watch_start request;
	int err = bloom_read_request(&request, sizeof(request), START_MIN_SIZE, user, WATCH_FLAGS);

	if (err)
		return err;
	if (!capable(CAP_SYS_ADMIN) ||
	    !ns_capable(current->nsproxy->net_ns->user_ns, CAP_NET_ADMIN))
		return -EPERM;
	return bloom_watch_start(watch, request.name, request.flags);
}

static int ioctl_cover(struct bloom_watch *watch, void __user *user)
{
	struct bloom_watch_cover request;
	struct file *directory;
	int err = bloom_read_request(&request, sizeof(request), COVER_MIN_SIZE, user,
				     BLOOM_COVER_EXCLUDE);

	if (err)
		return err;
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;

	directory = fget_raw(request.fd);
	if (!directory)
		return -EBADF;
	err = bloom_watch_cover(watch, &directory->f_path, request.flags & BLOOM_COVER_EXCLUDE,
				request.tag);
	fput(directory);
	return err;
}

static int ioctl_tag(struct bloom_watch *watch, void __user *user, bool uncover)
{
	struct bloom_watch_tag request;
	int err = bloom_read_request(&request, sizeof(request), TAG_MIN_SIZE, user, 0);

	if (err)
		return err;
	if (request.reserved)
		return -EOPNOTSUPP;
	if (!request.tag)
		return -EINVAL;
	if (!uncover)
		return bloom_watch_has_cover(watch, request.tag);
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	bloom_watch_uncover(watch, request.tag);
	return 0;
}

static int ioctl_status(struct bloom_watch *watch, void __user *user)
{
	struct bloom_watch_status request;
	int err = bloom_read_request(&request, sizeof(request), STATUS_MIN_SIZE, user, 0);

	if (err)
		return err;
	request.out_dropped = bloom_watch_get_drop_count(watch);
	return bloom_write_reply(user, &request, sizeof(request));
}

static int ioctl_stop(struct bloom_watch *watch, void __user *user)
{
	struct bloom_plain request;
	int err = bloom_read_request(&request, sizeof(request), STOP_MIN_SIZE, user, 0);

	if (!err)
		bloom_watch_stop(watch);
	return err;
}

static int dispatch_ioctl(struct bloom_watch *watch, unsigned int number, void __user *user)
{
	switch (number) {
	case BLOOM_WATCH_START:
		return ioctl_start(watch, user);
	case BLOOM_WATCH_COVER:
		return ioctl_cover(watch, user);
	case BLOOM_WATCH_STATUS:
		return ioctl_status(watch, user);
	case BLOOM_WATCH_STOP:
		return ioctl_stop(watch, user);
	case BLOOM_WATCH_UNCOVER:
	case BLOOM_WATCH_HAS_COVER:
		return ioctl_tag(watch, user, number == BLOOM_WATCH_UNCOVER);
	default:
		return -ENOTTY;
	}
}

static long watch_ioctl(struct file *file, unsigned int number, unsigned long argument)
{
	struct bloom_watch *watch = file->private_data;
	int err;

	if (mutex_lock_killable(&watch->lock))
		return -EINTR;
	err = dispatch_ioctl(watch, number, (void __user *)argument);
	mutex_unlock(&watch->lock);
	return err;
}

static ssize_t watch_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	return bloom_watch_read(file->private_data, buffer, size, !(file->f_flags & O_NONBLOCK));
}

static __poll_t watch_poll(struct file *file, poll_table *table)
{
	struct bloom_watch *watch = file->private_data;

	poll_wait(file, &watch->readers, table);
	return bloom_watch_is_readable(watch) ? EPOLLIN | EPOLLRDNORM : 0;
}

static const struct file_operations watch_file_operations = {
	.owner = THIS_MODULE,
	.open = watch_open,
	.release = watch_release,
	.read = watch_read,
	.poll = watch_poll,
	.unlocked_ioctl = watch_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice watch_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "bloom_path",
	.fops = &watch_file_operations,
};

static int __init bloom_path_init(void)
{
	int err = bloom_verdict_init();

	if (err)
		return err;

	err = misc_register(&watch_device);
	if (err)
		bloom_verdict_uninit();
	return err;
}

static void __exit bloom_path_exit(void)
{
	misc_deregister(&watch_device);
	bloom_watch_wait_for_all();
	bloom_verdict_uninit();
}

module_init(bloom_path_init);
module_exit(bloom_path_exit);

MODULE_DESCRIPTION("Report or deny opens against a Bloom filter of paths");
MODULE_LICENSE("GPL");
MODULE_VERSION(BLOOM_VERSION);
