// SPDX-License-Identifier: GPL-2.0
/* Kernel-only behaviour: the argument checks of bloom.h, softirqs and the GC worker. */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <net/net_namespace.h>

#include "bloom_kunit.h"

/* The guests of "make test-portable" have no source of entropy but jitter. */
static void bloom_test_creation_waits_for_the_random_generator(struct kunit *test)
{
	struct bloom *bloom;

	if (rng_is_initialized())
		kunit_skip(test, "the random generator is already seeded");
	bloom = bloom_create_rate(10, RATE(3));
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, bloom);
	KUNIT_EXPECT_TRUE(test, rng_is_initialized());
	bloom_put(bloom);
}

static void bloom_test_null_pointers_are_errors(struct kunit *test)
{
	struct bloom *bloom = create_by_rate(test, 10, RATE(9), BLOOM_LAYOUT_BLOCKED, 1);
	struct bloom_keys no_data = { .size = 4, .count = 1 }, one_key = { "abcd", NULL, 4, 1 };
	u8 result;

	KUNIT_EXPECT_EQ(test, PTR_ERR(bloom_create(NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(bloom_lookup(NULL, "a")), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(bloom_lookup(&init_net, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(bloom_attach(&init_net, "a", BLOOM_TYPE_IP, 99)), -EINVAL);
	bloom_put(bloom_lookup(&init_net, "missing"));
	bloom_detach(bloom_attach(&init_net, NULL, BLOOM_TYPE_IP, BLOOM_USE_RULE), BLOOM_USE_RULE);

	KUNIT_EXPECT_EQ(test, bloom_add(bloom, NULL, 4), -EFAULT);
	KUNIT_EXPECT_FALSE(test, bloom_query(bloom, NULL, 4));
	KUNIT_EXPECT_EQ(test, bloom_query_id(1, NULL, 4), -EFAULT);
	KUNIT_EXPECT_EQ(test, bloom_add_batch(bloom, &no_data, &result), -EFAULT);
	KUNIT_EXPECT_EQ(test, bloom_query_batch(bloom, &one_key, NULL), -EFAULT);
	KUNIT_EXPECT_EQ(test, bloom_query_batch(bloom, NULL, &result), -EFAULT);

	/* The empty key needs no buffer. */
	KUNIT_EXPECT_EQ(test, bloom_add(bloom, NULL, 0), 1);
	KUNIT_EXPECT_TRUE(test, bloom_query(bloom, NULL, 0));
	bloom_put(bloom);
}

struct softirq_adder {
	struct tasklet_struct tasklet;
	struct bloom *bloom;
	u32 next, new_count;
};

static void add_in_softirq(struct tasklet_struct *tasklet)
{
	struct softirq_adder *adder = from_tasklet(adder, tasklet, tasklet);
	struct bloom_keys keys = { .size = sizeof(__be32), .count = BLOOM_GROUP_SIZE };
	__be32 numbers[BLOOM_GROUP_SIZE];
	u8 results[BLOOM_GROUP_SIZE];
	u32 i;

	for (i = 0; i < BLOOM_GROUP_SIZE; i++)
		numbers[i] = cpu_to_be32(adder->next++ % 1000);
	keys.data = numbers;
	if (!bloom_add_batch(adder->bloom, &keys, results))
		for (i = 0; i < BLOOM_GROUP_SIZE; i++)
			adder->new_count += results[i];
}

static void bloom_test_add_from_softirq(struct kunit *test)
{
	struct softirq_adder adder = {
		.bloom = create_by_rate(test, 1000, RATE(9), BLOOM_LAYOUT_BLOCKED, 1),
	};
	u32 new_count = 0, i;

	tasklet_setup(&adder.tasklet, add_in_softirq);
	for (i = 0; i < 1000; i++) {
		tasklet_schedule(&adder.tasklet);
		new_count += add_number(adder.bloom, 999 - i);
		cond_resched();
	}
	tasklet_kill(&adder.tasklet);
	KUNIT_EXPECT_GT(test, adder.new_count, 0);
	KUNIT_EXPECT_EQ(test, new_count + adder.new_count, 1000);
	bloom_put(adder.bloom);
}

/* Adds continue while the GC worker resizes the set, and none may be lost. */
static void check_background_resize(struct kunit *test, struct bloom *bloom)
{
	u32 host, waits = 0;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, bloom);
	for (host = 0; host < 30000 && waits < 100000; cond_resched()) {
		int result = add_number(bloom, host);

		if (result == -ENOBUFS) {
			waits++;
			msleep(20);
		} else {
			KUNIT_ASSERT_EQ(test, result, 1);
			host++;
		}
	}
	for (host = 0; host < 60000; host++, cond_resched())
		KUNIT_ASSERT_EQ(test, query_number(bloom, host), host < 30000);
	bloom_put(bloom);
}

static void bloom_test_gc_worker_resizes_for_atomic_adds(struct kunit *test)
{
	check_background_resize(test, bloom_create_exact());
	check_background_resize(test, bloom_create_chain(RATE(12), 0));
}

static void wait_for_bytes_below(struct kunit *test, struct bloom *bloom, u64 bytes)
{
	u32 waits = 0;

	while (get_info(bloom).out_bytes >= bytes && waits++ < 1000)
		msleep(20);
	KUNIT_EXPECT_LT(test, get_info(bloom).out_bytes, bytes);
}

/* Uses the real clock. Without any add, the GC worker frees links and preallocates the next. */
static void bloom_test_idle_chain_shrinks_and_accepts_adds(struct kunit *test)
{
	struct bloom *bloom = bloom_create_chain(RATE(9), 1);
	u64 empty_bytes;
	u32 i;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, bloom);
	empty_bytes = get_info(bloom).out_bytes;
	for (i = 0; i < 30000; i++, cond_resched())
		while (add_number(bloom, i) == -ENOBUFS)
			KUNIT_ASSERT_EQ(test, bloom_make_room(bloom), 0);
	KUNIT_EXPECT_GT(test, get_info(bloom).out_bytes, empty_bytes);

	for (i = 0; i < 2; i++) {
		msleep(1500);
		wait_for_bytes_below(test, bloom, 5 * empty_bytes / 2);
		KUNIT_EXPECT_FALSE(test, query_number(bloom, 7));
		KUNIT_EXPECT_EQ(test, add_number(bloom, 7), 1);
	}
	bloom_put(bloom);
}

/* bloom->lock is held whenever the worker could trylock it, as under a flood of BLOOM_INFO. */
static void bloom_test_gc_worker_runs_under_lock_contention(struct kunit *test)
{
	struct bloom *bloom = bloom_create_exact();
	u32 host = 0, rounds = 0;
	int result;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, bloom);
	mutex_lock(&bloom->lock);
	while ((result = add_number(bloom, host)) == 1)
		host++;
	while (result == -ENOBUFS && rounds++ < 100) {
		msleep(50);
		mutex_unlock(&bloom->lock);
		mutex_lock(&bloom->lock);
		result = add_number(bloom, host);
	}
	mutex_unlock(&bloom->lock);
	KUNIT_EXPECT_EQ(test, result, 1);
	bloom_put(bloom);
}

struct stalled_reader {
	struct completion started, finished;
	bool should_stop, timed_out;
};

/* Keeps every grace period from ending, for up to 5 seconds. */
static int stall_grace_periods(void *argument)
{
	struct stalled_reader *reader = argument;
	u64 deadline = ktime_get_ns() + 5ULL * NSEC_PER_SEC;

	rcu_read_lock();
	complete(&reader->started);
	while (!READ_ONCE(reader->should_stop) && !reader->timed_out) {
		reader->timed_out = ktime_get_ns() > deadline;
		cpu_relax();
	}
	rcu_read_unlock();
	kthread_complete_and_exit(&reader->finished, 0);
}

static void bloom_test_an_allocation_does_not_wait_for_another_users_frees(struct kunit *test)
{
	struct bloom_allocator first = bloom_get_user_allocator(KUIDT_INIT(60001));
	struct bloom_allocator second = bloom_get_user_allocator(KUIDT_INIT(60002));
	struct stalled_reader reader = {};
	struct task_struct *thread;
	void *memory;

	if (num_online_cpus() < 2)
		kunit_skip(test, "this machine has one CPU");
	init_completion(&reader.started);
	init_completion(&reader.finished);
	memory = bloom_alloc(&first, SZ_8M);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, memory);
	set_cpus_allowed_ptr(current, cpumask_of(0));
	thread = kthread_run_on_cpu(stall_grace_periods, &reader, 1, "bloom_reader/%u");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);

	wait_for_completion(&reader.started);
	bloom_free(memory);
	memory = bloom_alloc(&second, SZ_1M);
	WRITE_ONCE(reader.should_stop, true);
	wait_for_completion(&reader.finished);

	KUNIT_EXPECT_FALSE(test, IS_ERR(memory));
	KUNIT_EXPECT_FALSE(test, reader.timed_out);
	bloom_free(memory);
}

static struct kunit_case kernel_cases[] = {
	KUNIT_CASE(bloom_test_creation_waits_for_the_random_generator),
	KUNIT_CASE(bloom_test_null_pointers_are_errors),
	KUNIT_CASE(bloom_test_add_from_softirq),
	KUNIT_CASE(bloom_test_gc_worker_resizes_for_atomic_adds),
	KUNIT_CASE(bloom_test_idle_chain_shrinks_and_accepts_adds),
	KUNIT_CASE(bloom_test_gc_worker_runs_under_lock_contention),
	KUNIT_CASE(bloom_test_an_allocation_does_not_wait_for_another_users_frees),
	{}
};

static struct kunit_suite kernel_suite = { .name = "bloom_kernel", .test_cases = kernel_cases };

kunit_test_suite(kernel_suite);
