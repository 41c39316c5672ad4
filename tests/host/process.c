// SPDX-License-Identifier: MIT
/* Tests that libkbloom's grace periods are per filter, and that they work after fork(). */
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kbloom.h"
#include "handle.h"
#include "kunit.h"

constexpr unsigned int TIMEOUT_SECONDS = 60;

static const struct bloom_config exact_config = { .type = BLOOM_TYPE_IP, .kind = BLOOM_KIND_EXACT };

/* A thread that is blocked inside kbloom_query(), by a page fault on its key. */
static struct {
	struct kbloom *filter;
	void *key;
	pthread_t thread;
	sem_t stalled, resumed;
} reader;

static void wait_in_fault(int signal_number)
{
	sem_post(&reader.stalled);
	while (sem_wait(&reader.resumed))
		;
}

static void *query_once(void *test)
{
	KUNIT_EXPECT_EQ(test, kbloom_query(reader.filter, reader.key, 4), 0);
	return nullptr;
}

static void stall_reader(struct kunit *test)
{
	const struct bloom_config large_config = { .bits = 1 << 24, .hashes = 4 };

	alarm(TIMEOUT_SECONDS);
	KUNIT_ASSERT_EQ(test, kbloom_create_in(&reader.filter, &large_config, KBLOOM_IN_PROCESS),
			0);
	reader.key = mmap(nullptr, 4, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sem_init(&reader.stalled, 0, 0);
	sem_init(&reader.resumed, 0, 0);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = wait_in_fault }, nullptr);
	KUNIT_ASSERT_EQ(test, pthread_create(&reader.thread, nullptr, query_once, test), 0);
	sem_wait(&reader.stalled);
}

static void resume_reader(struct kunit *test)
{
	mprotect(reader.key, 4, PROT_READ);
	sem_post(&reader.resumed);
	KUNIT_ASSERT_EQ(test, pthread_join(reader.thread, nullptr), 0);
}

static void modify_and_close_filter(struct kunit *test)
{
	struct kbloom *filter;

	KUNIT_ASSERT_EQ(test, kbloom_create_in(&filter, &exact_config, KBLOOM_IN_PROCESS), 0);
	for (unsigned int i = 0; i < 3000; i++) {
		struct bloom_entry entry = { { 4, 0, { 11, i >> 8, i }, { 11, i >> 8, i, 255 } } };

		KUNIT_EXPECT_EQ(test, kbloom_add_entries(filter, &entry, 1, 0), 0);
	}
	KUNIT_EXPECT_EQ(test, kbloom_clear(filter), 0);
	kbloom_close(filter);
}

static void process_test_writer_ignores_readers_of_other_filters(struct kunit *test)
{
	stall_reader(test);
	modify_and_close_filter(test);
	resume_reader(test);
	kbloom_close(reader.filter);
}

static void process_test_forked_child_ignores_parent_readers(struct kunit *test)
{
	int status;

	stall_reader(test);
	if (!fork()) {
		alarm(TIMEOUT_SECONDS);
		modify_and_close_filter(test);
		_exit(kbloom_clear(reader.filter) != 0);
	}
	KUNIT_EXPECT_TRUE(test, wait(&status) > 0 && !status);
	resume_reader(test);
	kbloom_close(reader.filter);
}

static void *clear_filter(void *test)
{
	KUNIT_EXPECT_EQ(test, kbloom_clear(reader.filter), 0);
	return nullptr;
}

static void process_test_clear_waits_for_readers_of_same_filter(struct kunit *test)
{
	pthread_t writer;

	stall_reader(test);
	KUNIT_ASSERT_EQ(test, pthread_create(&writer, nullptr, clear_filter, test), 0);
	usleep(300'000);
	KUNIT_EXPECT_EQ(test, pthread_tryjoin_np(writer, nullptr), EBUSY);
	resume_reader(test);
	KUNIT_EXPECT_EQ(test, pthread_join(writer, nullptr), 0);
	kbloom_close(reader.filter);
}

static struct kunit_case process_cases[] = {
	KUNIT_CASE(process_test_writer_ignores_readers_of_other_filters),
	KUNIT_CASE(process_test_forked_child_ignores_parent_readers),
	KUNIT_CASE(process_test_clear_waits_for_readers_of_same_filter),
	{}
};

static struct kunit_suite process_suite = { .name = "process", .test_cases = process_cases };

kunit_test_suite(process_suite);
