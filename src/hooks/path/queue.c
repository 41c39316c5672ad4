// SPDX-License-Identifier: GPL-2.0
/* The bounded event queue between opens and the watcher. An open never blocks on it. */
#include <linux/cred.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "hooks/path/watch.h"

#define QUEUE_BYTES SZ_1M

static_assert(sizeof(struct bloom_watch_event) == 40);
static_assert(sizeof(struct bloom_watch_event) + PATH_MAX == BLOOM_EVENT_MAX_SIZE);

int bloom_watch_queue_init(struct bloom_watch *watch)
{
	void *bytes = bloom_buffer_alloc(QUEUE_BYTES);

	if (!bytes)
		return -ENOMEM;

	spin_lock_init(&watch->queue_lock);
	mutex_init(&watch->read_lock);
	init_waitqueue_head(&watch->readers);
	return kfifo_init(&watch->queue, bytes, QUEUE_BYTES);
}

void bloom_watch_queue_uninit(struct bloom_watch *watch)
{
	bloom_buffer_free(watch->queue.kfifo.data, QUEUE_BYTES);
}

/* Report an open by the current task. */
void bloom_watch_report(struct bloom_watch *watch, const char *path, u32 flags)
{
	static const u8 zeros[8];
	size_t length = strlen(path), padding = sizeof(zeros) - length % sizeof(zeros);
	struct bloom_watch_event event = {
		.size = sizeof(event) + length + padding,
		.flags = flags,
		.time = ktime_get_real_ns(),
		.pid = task_tgid_nr_ns(current, watch->pid_ns),
		.uid = from_kuid_munged(&init_user_ns, current_uid()),
	};

	get_task_comm(event.command, current);

	spin_lock(&watch->queue_lock);
	if (kfifo_avail(&watch->queue) < event.size) {
		watch->drop_count++;
	} else {
		kfifo_in(&watch->queue, &event, sizeof(event));
		kfifo_in(&watch->queue, path, length);
		kfifo_in(&watch->queue, zeros, padding);
	}
	spin_unlock(&watch->queue_lock);
	wake_up_interruptible_poll(&watch->readers, EPOLLIN | EPOLLRDNORM);
}

u64 bloom_watch_get_drop_count(struct bloom_watch *watch)
{
	u64 drop_count;

	spin_lock(&watch->queue_lock);
	drop_count = watch->drop_count;
	spin_unlock(&watch->queue_lock);
	return drop_count;
}

bool bloom_watch_is_readable(struct bloom_watch *watch)
{
	return READ_ONCE(watch->stopped) ||
	       !kfifo_is_empty_spinlocked_noirqsave(&watch->queue, &watch->queue_lock);
}

/* Copy the oldest event to the bounce buffer. Returns its size, or 0. */
static u32 peek_event(struct bloom_watch *watch)
{
	u32 size = 0;

	spin_lock(&watch->queue_lock);
	if (kfifo_out_peek(&watch->queue, &size, sizeof(size)))
		size = kfifo_out_peek(&watch->queue, watch->bounce, size);
	spin_unlock(&watch->queue_lock);
	return size;
}

/* An event is dequeued only after copy_to_user() has succeeded. */
static ssize_t copy_events_to_user(struct bloom_watch *watch, char __user *buffer, size_t capacity)
{
	ssize_t copied = 0;
	u32 size;

	lockdep_assert_held(&watch->read_lock);
	while ((size = peek_event(watch)) && size <= capacity - copied && copied < QUEUE_BYTES) {
		if (copy_to_user(buffer + copied, watch->bounce, size))
			return copied ? copied : -EFAULT;
		spin_lock(&watch->queue_lock);
		copied += kfifo_out(&watch->queue, watch->bounce, size);
		spin_unlock(&watch->queue_lock);
	}
	return copied;
}

ssize_t bloom_watch_read(struct bloom_watch *watch, char __user *buffer, size_t size, bool wait)
{
	if (size < BLOOM_EVENT_MAX_SIZE)
		return -EINVAL;

	for (;;) {
		bool stopped = READ_ONCE(watch->stopped);
		ssize_t copied;

		if (mutex_lock_interruptible(&watch->read_lock))
			return -ERESTARTSYS;
		copied = copy_events_to_user(watch, buffer, size);
		mutex_unlock(&watch->read_lock);

		if (copied || stopped)
			return copied;
		if (!wait)
			return -EAGAIN;
		if (wait_event_interruptible(watch->readers, bloom_watch_is_readable(watch)))
			return -ERESTARTSYS;
	}
}
