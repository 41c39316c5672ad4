// SPDX-License-Identifier: GPL-2.0
/*
 * Seeds and secrets need a seeded random generator, and filters are restored early in boot.
 * wait_for_random_bytes() seeds it from timing jitter in about a second. On a machine without
 * a cycle counter it can block until the network is up, which waits for the restore. So a
 * thread makes that call, and a restore waits for the thread with a timeout.
 */
#include <linux/completion.h>
#include <linux/jiffies.h>
#include <linux/kthread.h>
#include <linux/random.h>
#include <linux/sched/task.h>

#include "device/entropy.h"

/* Measured from module initialization, so that it bounds the total delay for all sets. */
#define ENTROPY_TIMEOUT_SECONDS 10

static struct task_struct *seeding_thread;
static DECLARE_COMPLETION(seeded);
static u64 deadline_jiffies;

static int seed_generator(void *unused)
{
	/* kthread_stop() interrupts this. */
	if (!wait_for_random_bytes())
		complete_all(&seeded);
	return 0;
}

/* Call this before creating a filter from @config. Returns 0 or -ERESTARTSYS. */
int bloom_wait_for_entropy(const struct bloom_config *config)
{
	s64 timeout = deadline_jiffies - get_jiffies_64();
	long remaining;

	if (rng_is_initialized())
		return 0;
	if (config->kind != BLOOM_KIND_EXACT)
		return config->options & BLOOM_OPT_SEEDED ? 0 : wait_for_random_bytes();

	/*
	 * An exact set's hash key only protects its speed, so restoring the blocklist has priority.
	 */
	remaining = wait_for_completion_killable_timeout(&seeded, max(timeout, 0LL));
	if (!remaining)
		pr_notice_once(
			"random generator not seeded after %d seconds; address sets use weak hash keys until they are replaced\n",
			ENTROPY_TIMEOUT_SECONDS);
	return min(remaining, 0L);
}

int __init bloom_entropy_init(void)
{
	struct task_struct *thread;

	if (rng_is_initialized())
		return 0;

	deadline_jiffies = get_jiffies_64() + ENTROPY_TIMEOUT_SECONDS * HZ;
	thread = kthread_create(seed_generator, NULL, "bloom_entropy");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	/* The thread may exit before kthread_stop(). */
	seeding_thread = get_task_struct(thread);
	wake_up_process(thread);
	return 0;
}

void bloom_entropy_uninit(void)
{
	if (!seeding_thread)
		return;
	kthread_stop(seeding_thread);
	put_task_struct(seeding_thread);
}
