// SPDX-License-Identifier: MIT
/* Guarantees under concurrent requests. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "helpers.h"

#define KEY_COUNT    10000
#define THREAD_COUNT 4

static int shared_fd;
static atomic_int new_result_counts[KEY_COUNT];
static atomic_bool finished;

static void run_concurrently(void *(*thread_function)(void *), void (*function)(void))
{
	pthread_t background_thread;

	CHECK_EQ(pthread_create(&background_thread, nullptr, thread_function, nullptr), 0);
	function();
	finished = true;
	CHECK_EQ(pthread_join(background_thread, nullptr), 0);
}

/* Two of the threads use batches, which hold the lock differently. */
static void *add_all_keys(void *use_batches)
{
	for (uint32_t first = 0; first < KEY_COUNT; first += 100) {
		uint32_t numbers[100];
		uint8_t results[100];

		for (int i = 0; i < 100; i++) {
			numbers[i] = first + i;
			results[i] = use_batches ? 0 : add_number(shared_fd, numbers[i]);
		}
		if (use_batches)
			CHECK_EQ(run_ioctl(shared_fd, BLOOM_ADD_BATCH,
					   REQUEST(bloom_batch, .keys = POINTER(numbers),
						   .key_size = 4, .keys_size = sizeof(numbers),
						   .count = 100, .results = POINTER(results))),
				 0);
		for (int i = 0; i < 100; i++)
			new_result_counts[first + i] += results[i];
	}
	return nullptr;
}

CONCURRENT_TEST(race_of_four_threads_adding_the_same_keys)
{
	for (int layout = BLOOM_LAYOUT_CLASSIC; layout <= BLOOM_LAYOUT_BLOCKED; layout++) {
		struct bloom_config config = SEEDED(TEXT, KEY_COUNT);
		pthread_t threads[THREAD_COUNT];
		uint64_t *concurrent_bitmap, *serial_bitmap;
		size_t size;
		int serial_fd;

		config.layout = layout;
		shared_fd = create_filter(config);
		for (int i = 0; i < THREAD_COUNT; i++)
			CHECK_EQ(pthread_create(&threads[i], nullptr, add_all_keys,
						i % 2 ? &shared_fd : nullptr),
				 0);
		for (int i = 0; i < THREAD_COUNT; i++)
			CHECK_EQ(pthread_join(threads[i], nullptr), 0);
		for (int i = 0; i < KEY_COUNT; i++)
			CHECK_EQ(atomic_exchange(&new_result_counts[i], 0), 1);

		serial_fd = create_filter(config);
		CHECK_EQ(send_numbers(serial_fd, BLOOM_ADD_BATCH, 0, KEY_COUNT), KEY_COUNT);
		concurrent_bitmap = export_bitmap(shared_fd, &size);
		serial_bitmap = export_bitmap(serial_fd, &size);
		CHECK_EQ(memcmp(concurrent_bitmap, serial_bitmap, size), 0);
		CHECK_EQ(get_info(shared_fd).out_count, KEY_COUNT);
	}
}

/* Every generation has 0 to 15, and either 16 to 23 or 24 to 31. */
static void replace_repeatedly(void)
{
	for (int generation = 0; generation < 300; generation++) {
		int fd = create_filter(SEEDED(TEXT, 100 + generation));

		CHECK_EQ(send_numbers(fd, BLOOM_ADD_BATCH, 0, 16), 16);
		CHECK_EQ(send_numbers(fd, BLOOM_ADD_BATCH, 16 + generation % 2 * 8, 8), 8);
		CHECK_EQ(send_name(fd, BLOOM_PUBLISH, "list", BLOOM_PUBLISH_REPLACE), 0);
		close(fd);
	}
}

static void *query_until_finished(void *unused)
{
	do {
		CHECK_EQ(query_number(shared_fd, 7), 1);
		CHECK_EQ(send_numbers(shared_fd, BLOOM_QUERY_BATCH, 0, 32), 24);
	} while (!finished);
	return nullptr;
}

CONCURRENT_TEST(race_of_queries_with_replaces)
{
	shared_fd = create_named("list", SEEDED(TEXT, 100));
	CHECK_EQ(send_numbers(shared_fd, BLOOM_ADD_BATCH, 0, 24), 24);
	run_concurrently(query_until_finished, replace_repeatedly);
}

/* Odd while a clear or a replace is in progress. */
static atomic_uint reset_sequence;
static struct bloom_config sparse_config = { .bits = 1 << 16, .hashes = 32 };

static void *reset_until_finished(void *unused)
{
	while (!finished) {
		int fd = create_filter(sparse_config);

		reset_sequence++;
		if (reset_sequence % 4 == 1)
			CHECK_EQ(clear_filter(shared_fd), 0);
		else
			CHECK_EQ(send_name(fd, BLOOM_PUBLISH, "list", BLOOM_PUBLISH_REPLACE), 0);
		reset_sequence++;
		close(fd);
		usleep(100);
	}
	return nullptr;
}

/* An add is atomic with respect to a reset: either all bits of its key are set, or none. */
static void add_one_key_repeatedly(void)
{
	int stable_count = 0;

	while (reset_sequence < 600 || stable_count < 100) {
		unsigned int before = reset_sequence;
		struct bloom_info info;
		int present;

		CHECK(add_number(shared_fd, 1) >= 0);
		present = query_number(shared_fd, 1);
		if (before % 2 == 0 && reset_sequence == before) {
			CHECK_EQ(present, 1);
			stable_count++;
		}
		info = get_info(shared_fd);
		CHECK(info.out_count ? info.out_count == 1 && info.out_bits_set >= 29 :
				       !info.out_bits_set);
	}
}

CONCURRENT_TEST(race_of_an_add_with_clears_and_replaces)
{
	shared_fd = create_named("list", sparse_config);
	run_concurrently(reset_until_finished, add_one_key_repeatedly);
}

static int second_fd;

static void merge_into_first(void)
{
	for (int i = 0; i < 500; i++)
		CHECK_EQ(merge_filter(shared_fd, second_fd), 0);
}

static void *merge_into_second(void *unused)
{
	while (!finished)
		CHECK_EQ(merge_filter(second_fd, shared_fd), 0);
	return nullptr;
}

CONCURRENT_TEST(race_of_opposite_merges)
{
	shared_fd = create_filter(SEEDED(TEXT, 1000));
	second_fd = create_filter(SEEDED(TEXT, 1000));
	CHECK_EQ(add_number(shared_fd, 1), 1);
	CHECK_EQ(add_number(second_fd, 2), 1);
	run_concurrently(merge_into_second, merge_into_first);
	CHECK_EQ(query_number(shared_fd, 2), 1);
}

static bool is_running(pid_t pid)
{
	char path[32], state[128] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	fd = open(path, O_RDONLY);
	CHECK(read(fd, state, sizeof(state) - 1) > 0);
	close(fd);
	return strstr(state, ") R");
}

/* The last word is merged last, so it stays 0 if the merge is killed. */
TEST(a_long_merge_can_be_killed)
{
	struct bloom_config config = { .bits = 1U << 31, .hashes = 1, .options = BLOOM_OPT_SEEDED };
	int target = create_filter(config), source = create_filter(config), status, started[2];
	uint64_t word = 1;
	struct bloom_words *last = REQUEST(bloom_words, .words = POINTER(&word), .length = 1,
					   .first = config.bits / 64 - 1);
	pid_t child;

	CHECK_EQ(run_ioctl(source, BLOOM_IMPORT, last) || pipe(started), 0);
	child = fork();
	if (!child) {
		close(started[1]);
		_exit(merge_filter(target, source));
	}
	close(started[1]);
	CHECK_EQ(read(started[0], &status, 1), 0);
	usleep(10000);
	CHECK(is_running(child));
	kill(child, SIGKILL);
	CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status));

	CHECK_EQ(run_ioctl(target, BLOOM_SNAPSHOT, REQUEST(bloom_info)) ||
			 run_ioctl(target, BLOOM_EXPORT, last),
		 0);
	CHECK_EQ(word, 0);
}

TEST(a_merge_that_is_killed_during_the_copy_can_be_run_again)
{
	int target = create_named("list", SEEDED(TEXT, 1000000)), status;
	int source = create_filter(SEEDED(TEXT, 1000000)), observer = open_named("list", O_RDWR);
	cpu_set_t one_cpu = {};
	uint64_t word = 0;
	pid_t child;

	CHECK_EQ(send_numbers(source, BLOOM_ADD_BATCH, 0, 900000), 900000);
	CHECK_EQ(run_ioctl(observer, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);

	/* Share one CPU with the child, at a higher priority, to observe its copy in progress. */
	CPU_SET(sched_getcpu(), &one_cpu);
	CHECK_EQ(sched_setaffinity(0, sizeof(one_cpu), &one_cpu), 0);
	CHECK_EQ(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
				    &(struct sched_param){ 1 }),
		 0);
	child = fork();
	if (!child)
		_exit(merge_filter(target, source));

	/* The first word is the first to be copied. */
	while (!word && !usleep(500))
		CHECK_EQ(run_ioctl(observer, BLOOM_EXPORT,
				   REQUEST(bloom_words, .words = POINTER(&word), .length = 1)),
			 0);
	kill(child, SIGKILL);
	CHECK_EQ(waitpid(child, &status, 0), child);

	CHECK_EQ(merge_filter(target, source), 0);
	CHECK(llabs((long long)get_info(target).out_count - 900000) < 1000);
	CHECK_EQ(send_numbers(target, BLOOM_QUERY_BATCH, 0, 900000), 900000);
}
