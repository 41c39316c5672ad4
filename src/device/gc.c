// SPDX-License-Identifier: GPL-2.0
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "device/gc.h"
#include "device/quota.h"

#define RETRY_DELAY_NS (30LL * NSEC_PER_SEC)
/* Adds that cannot sleep fail until the set is resized, so their requests are retried sooner. */
#define REQUEST_RETRY_DELAY_NS (1LL * NSEC_PER_SEC)
/* A long timer can fire late by an eighth, and does not run during suspend. */
#define MAX_TIMER_NS (30LL * NSEC_PER_SEC)

/* Users who have a quota get a separate queue, so that their work delays only each other's. */
static struct workqueue_struct *privileged_queue, *user_queue;

static void put_gc(struct bloom_gc *gc)
{
	if (!refcount_dec_and_test(&gc->refs))
		return;
	mem_cgroup_put(gc->cgroup);
	gc->free(gc->bloom);
}

static void schedule_at(struct bloom_gc *gc, s64 deadline)
{
	struct workqueue_struct *queue;
	s64 delay;

	spin_lock_bh(&gc->lock);
	queue = bloom_allocator_has_quota(&gc->allocator) ? user_queue : privileged_queue;
	deadline = max(deadline, gc->not_before);
	/* Rounded up, or the work would be requeued throughout the last tick before @deadline. */
	delay = clamp_t(s64, deadline - bloom_now(), 0, MAX_TIMER_NS) + TICK_NSEC - 1;
	if (!gc->paused && deadline < gc->scheduled_for) {
		gc->scheduled_for = deadline;
		refcount_inc(&gc->refs);
		/* Queued work already has a reference. The caller's keeps @refs above 0. */
		if (mod_delayed_work(queue, &gc->work, nsecs_to_jiffies(delay)))
			refcount_dec(&gc->refs);
	}
	spin_unlock_bh(&gc->lock);
}

static void schedule_if_needed(struct bloom_gc *gc, s64 min_delay)
{
	s64 deadline = bloom_get_gc_deadline(gc->bloom);

	if (deadline != BLOOM_NEVER)
		schedule_at(gc, max(deadline, bloom_now() + min_delay));
}

/* Otherwise the garbage collector could allocate beyond the task's quota or cgroup limit. */
static void charge_to_current_task(struct bloom_gc *gc)
{
	struct bloom_allocator allocator = bloom_get_current_allocator();

	mem_cgroup_put(gc->cgroup);
	gc->cgroup = get_mem_cgroup_from_mm(current->mm);
	spin_lock_bh(&gc->lock);
	gc->allocator = allocator;
	spin_unlock_bh(&gc->lock);
}

void bloom_gc_schedule(struct bloom_gc *gc)
{
	charge_to_current_task(gc);
	schedule_if_needed(gc, 0);
}

void bloom_gc_run_soon(struct bloom_gc *gc)
{
	schedule_at(gc, 0);
}

static void set_paused(struct bloom_gc *gc, bool paused)
{
	spin_lock_bh(&gc->lock);
	gc->paused = paused;
	spin_unlock_bh(&gc->lock);
}

int bloom_gc_pause(struct bloom_gc *gc)
{
	if (mutex_lock_killable(&gc->bloom->lock))
		return -EINTR;
	set_paused(gc, true);
	mutex_unlock(&gc->bloom->lock);
	return 0;
}

void bloom_gc_resume(struct bloom_gc *gc)
{
	set_paused(gc, false);
	bloom_gc_run_soon(gc);
}

static void collect_locked(struct bloom_gc *gc)
{
	struct bloom_allocator allocator = gc->allocator;
	struct mem_cgroup *old_cgroup;
	enum bloom_resize_mode mode;
	bool paused;
	int err;

	spin_lock_bh(&gc->lock);
	paused = gc->paused;
	spin_unlock_bh(&gc->lock);
	if (paused)
		return;

	rcu_read_lock();
	mode = bloom_needs_resize_rcu(gc->bloom) ? BLOOM_RESIZE_GROW : BLOOM_RESIZE_SHRINK;
	rcu_read_unlock();

	old_cgroup = set_active_memcg(gc->cgroup);
	err = bloom_resize_locked(gc->bloom, mode, &allocator);
	set_active_memcg(old_cgroup);

	spin_lock_bh(&gc->lock);
	gc->not_before = err ? bloom_now() + REQUEST_RETRY_DELAY_NS : 0;
	spin_unlock_bh(&gc->lock);
	schedule_if_needed(gc, err ? RETRY_DELAY_NS : 0);
}

static void run_gc(struct work_struct *work)
{
	struct bloom_gc *gc = container_of(to_delayed_work(work), struct bloom_gc, work);

	/* An add that sets needs_resize either took gc->lock before this, or queues another run. */
	spin_lock_bh(&gc->lock);
	gc->scheduled_for = BLOOM_NEVER;
	spin_unlock_bh(&gc->lock);

	/*
	 * Join the mutex's wait queue, since callers of BLOOM_INFO could starve a trylock. A worker
	 * gets no signals: the interruptible wait only exempts it from the hung-task check, which
	 * a lock holder in a throttled cgroup could otherwise trigger.
	 */
	if (!mutex_lock_interruptible(&gc->bloom->lock)) {
		collect_locked(gc);
		mutex_unlock(&gc->bloom->lock);
	}
	put_gc(gc);
}

void bloom_gc_init(struct bloom_gc *gc, struct bloom *bloom, void (*free)(struct bloom *bloom))
{
	gc->bloom = bloom;
	gc->free = free;
	gc->scheduled_for = BLOOM_NEVER;
	refcount_set(&gc->refs, 1);
	spin_lock_init(&gc->lock);
	INIT_DELAYED_WORK(&gc->work, run_gc);
	charge_to_current_task(gc);
}

void bloom_gc_release(struct bloom_gc *gc)
{
	set_paused(gc, true);
	if (cancel_delayed_work(&gc->work))
		refcount_dec(&gc->refs);
	put_gc(gc);
}

int __init bloom_gc_queues_init(void)
{
	privileged_queue = alloc_workqueue("bloom_gc", WQ_UNBOUND, 0);
	if (!privileged_queue)
		return -ENOMEM;
	user_queue = alloc_workqueue("bloom_gc_users", WQ_UNBOUND, 16);
	if (user_queue)
		return 0;
	destroy_workqueue(privileged_queue);
	return -ENOMEM;
}

void bloom_gc_queues_uninit(void)
{
	destroy_workqueue(user_queue);
	destroy_workqueue(privileged_queue);
}
