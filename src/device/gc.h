/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_DEVICE_GC_H
#define _BLOOM_DEVICE_GC_H

#include <linux/workqueue.h>

#include "set/handle_keys.h"

struct mem_cgroup;

/*
 * The garbage collector of one handle: a work item that frees what timeouts and removals leave
 * unused, and that resizes the set for adds that cannot sleep. It is charged to the task that
 * created or last changed the handle. That task's cgroup can throttle it without limit, so
 * nothing ever waits for it to finish.
 */
struct bloom_gc {
	struct bloom *bloom;
	struct delayed_work work;
	struct mem_cgroup *cgroup;	  /* holds a reference; under bloom.lock */
	struct bloom_allocator allocator; /* changed under both bloom.lock and @lock */

	/* One for the handle's users, and one for each run that is queued or in progress. */
	refcount_t refs;
	void (*free)(struct bloom *bloom);

	spinlock_t lock; /* protects the fields below */
	bool paused;
	s64 scheduled_for; /* a bloom_now() time, or BLOOM_NEVER */
	s64 not_before;	   /* a bloom_now() time; set after a failed run */
};

void bloom_gc_init(struct bloom_gc *gc, struct bloom *bloom, void (*free)(struct bloom *bloom));
/* Calls @free now, or when a run that is in progress has ended. */
void bloom_gc_release(struct bloom_gc *gc);

/* Call this after a change, with bloom.lock held. */
void bloom_gc_schedule(struct bloom_gc *gc);
/* Callable from process or softirq context. */
void bloom_gc_run_soon(struct bloom_gc *gc);
/* Once this has returned 0, the collector does not access the set. It can fail with -EINTR. */
int bloom_gc_pause(struct bloom_gc *gc);
void bloom_gc_resume(struct bloom_gc *gc);

int bloom_gc_queues_init(void);
void bloom_gc_queues_uninit(void);

#endif /* _BLOOM_DEVICE_GC_H */
