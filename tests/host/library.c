// SPDX-License-Identifier: MIT
/* Tests of libkbloom's in-process filters, including their thread safety. */
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kbloom.h"
#include "handle.h"
#include "kunit.h"

#define THREAD_COUNT 3
#define KEY_COUNT    60000

static const struct bloom_config configs[] = {
	{ .elements = KEY_COUNT, .fpr = BLOOM_RATE_ONE / 10000000000000 },
	{ .elements = KEY_COUNT,
	  .fpr = BLOOM_RATE_ONE / 10000000000000,
	  .layout = BLOOM_LAYOUT_BLOCKED },
	{ .type = BLOOM_TYPE_IP, .kind = BLOOM_KIND_EXACT },
	{ .elements = 10, .fpr = BLOOM_RATE_ONE / 1000000000000, .kind = BLOOM_KIND_CHAIN },
};

#define for_each_kind(config)                                      \
	for (const struct bloom_config *(config) = configs;        \
	     (config) < configs + ARRAY_SIZE(configs); (config)++)

static struct kbloom *filter;
static uint32_t numbers[KEY_COUNT];
static const struct kbloom_keys all_numbers = { numbers, nullptr, sizeof(*numbers), KEY_COUNT };
static atomic_uint new_counts[KEY_COUNT], threads_started;
static atomic_bool should_stop;

static void create_test_filter(struct kunit *test, const struct bloom_config *config)
{
	KUNIT_ASSERT_EQ(test, kbloom_create_in(&filter, config, KBLOOM_IN_PROCESS), 0);
	for (uint32_t i = 0; i < KEY_COUNT; i++) {
		numbers[i] = i;
		new_counts[i] = 0;
	}
	should_stop = false;
}

static void start_threads(struct kunit *test, pthread_t threads[THREAD_COUNT],
			  void *(*thread_function)(void *test))
{
	for (int i = 0; i < THREAD_COUNT; i++)
		KUNIT_ASSERT_EQ(test, pthread_create(&threads[i], nullptr, thread_function, test),
				0);
}

static void join_threads(struct kunit *test, const pthread_t threads[THREAD_COUNT])
{
	should_stop = true;
	for (int i = 0; i < THREAD_COUNT; i++)
		KUNIT_ASSERT_EQ(test, pthread_join(threads[i], nullptr), 0);
}

/* Some threads add one key at a time, and the others batches. */
static void *add_all_keys(void *test)
{
	uint32_t batch_size = threads_started++ % 2 ? 1 : 100;
	uint8_t results[100];

	for (uint32_t first = 0; first < KEY_COUNT; first += batch_size) {
		struct kbloom_keys keys = { numbers + first, nullptr, sizeof(*numbers),
					    batch_size };

		if (batch_size == 1)
			*results = kbloom_add(filter, keys.data, keys.size);
		else
			KUNIT_EXPECT_GE(test, kbloom_add_batch(filter, &keys, results, nullptr), 0);
		for (uint32_t i = 0; i < batch_size; i++)
			new_counts[first + i] += results[i];
		KUNIT_EXPECT_EQ(test, kbloom_query_batch(filter, &keys, nullptr, nullptr),
				batch_size);
		KUNIT_EXPECT_EQ(test, kbloom_query(filter, numbers + first / 2, sizeof(*numbers)),
				1);
	}
	return nullptr;
}

static void library_test_concurrent_adds_report_new_once(struct kunit *test)
{
	pthread_t threads[THREAD_COUNT];

	for_each_kind(config) {
		create_test_filter(test, config);
		start_threads(test, threads, add_all_keys);
		join_threads(test, threads);
		for (uint32_t i = 0; i < KEY_COUNT; i++)
			KUNIT_EXPECT_EQ(test, new_counts[i], 1);
		kbloom_close(filter);
	}
}

static void *use_filter_until_stopped(void *test)
{
	struct kbloom_keys keys = { numbers, nullptr, sizeof(*numbers), 500 };
	struct bloom_info info = { sizeof(info), BLOOM_INFO_MEASURE };

	while (!should_stop) {
		KUNIT_EXPECT_GE(test, kbloom_add_batch(filter, &keys, nullptr, nullptr), 0);
		KUNIT_EXPECT_GE(test, kbloom_query_batch(filter, &keys, nullptr, nullptr), 0);
		KUNIT_EXPECT_EQ(test,
				kbloom_query(filter, &numbers[KEY_COUNT - 1], sizeof(*numbers)), 0);
		KUNIT_EXPECT_EQ(test, kbloom_info(filter, &info), 0);
	}
	return nullptr;
}

/* AddressSanitizer reports any read of a set that a clear has freed. */
static void library_test_clear_and_save_with_concurrent_access(struct kunit *test)
{
	pthread_t threads[THREAD_COUNT];

	for_each_kind(config) {
		int fd = memfd_create("saved", 0);

		create_test_filter(test, config);
		start_threads(test, threads, use_filter_until_stopped);
		for (int round = 0; round < 20; round++) {
			KUNIT_EXPECT_EQ(test, kbloom_clear(filter), 0);
			KUNIT_EXPECT_EQ(test, kbloom_save(filter, fd), 0);
		}
		join_threads(test, threads);
		kbloom_close(filter);
		close(fd);
	}
}

static void library_test_save_and_restore(struct kunit *test)
{
	for_each_kind(config) {
		int fd = memfd_create("saved", 0);

		create_test_filter(test, config);
		KUNIT_EXPECT_EQ(test, kbloom_add_batch(filter, &all_numbers, nullptr, nullptr),
				KEY_COUNT);
		KUNIT_EXPECT_EQ(test, kbloom_save(filter, fd), 0);
		kbloom_close(filter);

		lseek(fd, 0, SEEK_SET);
		KUNIT_ASSERT_EQ(test, kbloom_restore_in(&filter, fd, KBLOOM_IN_PROCESS), 0);
		KUNIT_EXPECT_EQ(test, kbloom_query_batch(filter, &all_numbers, nullptr, nullptr),
				KEY_COUNT);
		KUNIT_EXPECT_EQ(test, kbloom_query(filter, "none", 4), 0);
		kbloom_close(filter);
		close(fd);
	}
}

#define DAY_SECONDS 86400

static const struct bloom_config one_day_chain = { .elements = 100,
						   .fpr = BLOOM_RATE_ONE / 1000000000000,
						   .expire_seconds = DAY_SECONDS,
						   .kind = BLOOM_KIND_CHAIN };
static const struct kbloom_keys refreshed_keys = { numbers, nullptr, sizeof(*numbers), 300 };

static void advance_clock_hours(int hours)
{
	WRITE_ONCE(bloom_clock_offset, bloom_clock_offset + NSEC_PER_SEC * 3600 * hours);
}

static void *query_refreshed_keys(void *test)
{
	while (!should_stop) {
		KUNIT_EXPECT_EQ(test, kbloom_query_batch(filter, &refreshed_keys, nullptr, nullptr),
				refreshed_keys.count);
		KUNIT_EXPECT_EQ(test, kbloom_query(filter, numbers, sizeof(*numbers)), 1);
	}
	return nullptr;
}

/* The keys are re-added just before they expire, so they move to new links as old ones expire. */
static void library_test_no_false_negative_during_chain_rotation(struct kunit *test)
{
	pthread_t threads[THREAD_COUNT];

	create_test_filter(test, &one_day_chain);
	KUNIT_EXPECT_EQ(test, kbloom_add_batch(filter, &refreshed_keys, nullptr, nullptr),
			refreshed_keys.count);
	start_threads(test, threads, query_refreshed_keys);
	for (int round = 0; round < 150; round++) {
		advance_clock_hours(23);
		KUNIT_EXPECT_EQ(test, kbloom_add_batch(filter, &refreshed_keys, nullptr, nullptr),
				0);
	}
	join_threads(test, threads);
	kbloom_close(filter);
}

static void library_test_restored_chain_keeps_expiry_times(struct kunit *test)
{
	int fd = memfd_create("saved", 0);

	create_test_filter(test, &one_day_chain);
	KUNIT_EXPECT_EQ(test, kbloom_add_batch(filter, &refreshed_keys, nullptr, nullptr),
			refreshed_keys.count);
	advance_clock_hours(20);
	KUNIT_EXPECT_EQ(test, kbloom_add(filter, "late", 4), 1);
	KUNIT_EXPECT_EQ(test, kbloom_save(filter, fd), 0);
	kbloom_close(filter);

	lseek(fd, 0, SEEK_SET);
	KUNIT_ASSERT_EQ(test, kbloom_restore_in(&filter, fd, KBLOOM_IN_PROCESS), 0);
	advance_clock_hours(4);
	KUNIT_EXPECT_EQ(test, kbloom_query_batch(filter, &refreshed_keys, nullptr, nullptr),
			refreshed_keys.count);
	advance_clock_hours(12);
	KUNIT_EXPECT_EQ(test, kbloom_query_batch(filter, &refreshed_keys, nullptr, nullptr), 0);
	advance_clock_hours(8);
	KUNIT_EXPECT_EQ(test, kbloom_query(filter, "late", 4), 1);
	advance_clock_hours(12);
	KUNIT_EXPECT_EQ(test, kbloom_query(filter, "late", 4), 0);
	kbloom_close(filter);
}

static void library_test_errors(struct kunit *test)
{
	struct bloom_config config = configs[1];
	struct bloom_range range = { 4 };
	size_t done;

	KUNIT_EXPECT_EQ(test,
			kbloom_create_in(&filter, &(struct bloom_config){}, KBLOOM_IN_PROCESS),
			-EINVAL);
	config.elements = 5000;
	create_test_filter(test, &config);
	KUNIT_EXPECT_EQ(test, kbloom_add_batch(filter, &all_numbers, nullptr, &done), -ENOSPC);
	KUNIT_EXPECT_EQ(test, done, 5000);
	KUNIT_EXPECT_EQ(test, kbloom_add(filter, nullptr, 4), -EFAULT);
	KUNIT_EXPECT_EQ(test, kbloom_query(filter, nullptr, 4), -EFAULT);
	KUNIT_EXPECT_EQ(test, kbloom_query(filter, numbers, BLOOM_MAX_KEY_SIZE + 1), -EMSGSIZE);
	KUNIT_EXPECT_EQ(test, kbloom_publish(filter, "name", 0), -EXDEV);
	KUNIT_EXPECT_EQ(test, kbloom_block(filter, BLOOM_ACTION_DROP, 0, 0), -EXDEV);
	KUNIT_EXPECT_EQ(test, kbloom_add_ranges(filter, BLOOM_TABLE_NETWORKS, &range, 1),
			-EPROTOTYPE);
	KUNIT_EXPECT_EQ(test, kbloom_add_hosts(filter, numbers, 4, 1), -EPROTOTYPE);
	KUNIT_EXPECT_EQ(test, kbloom_add_hosts(filter, numbers, 5, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, kbloom_visit_entries(filter, nullptr, nullptr), -EPROTOTYPE);
	kbloom_close(filter);
}

static void library_test_info_accepts_min_struct_size(struct kunit *test)
{
	const size_t size = offsetof(struct bloom_info, out_allow_lists);
	struct bloom_info info = { .size = size, .out_allow_lists = 77 };

	create_test_filter(test, &configs[0]);
	KUNIT_EXPECT_EQ(test, kbloom_info(filter, &info), 0);
	KUNIT_EXPECT_TRUE(test,
			  info.out_config.elements == KEY_COUNT && info.out_allow_lists == 77);
	info.size--;
	KUNIT_EXPECT_EQ(test, kbloom_info(filter, &info), -EINVAL);
	kbloom_close(filter);
}

static struct kunit_case library_cases[] = {
	KUNIT_CASE(library_test_concurrent_adds_report_new_once),
	KUNIT_CASE(library_test_clear_and_save_with_concurrent_access),
	KUNIT_CASE(library_test_save_and_restore),
	KUNIT_CASE(library_test_no_false_negative_during_chain_rotation),
	KUNIT_CASE(library_test_restored_chain_keeps_expiry_times),
	KUNIT_CASE(library_test_errors),
	KUNIT_CASE(library_test_info_accepts_min_struct_size),
	{}
};

static struct kunit_suite library_suite = { .name = "library", .test_cases = library_cases };

kunit_test_suite(library_suite);
