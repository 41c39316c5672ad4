// SPDX-License-Identifier: MIT
/* The list of reader records. It takes no lock, so fork() needs no preparation. */
#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "compat/userspace_rcu.h"

/* A section lasts microseconds, unless its thread was preempted. */
constexpr int SPINS_BEFORE_SLEEP = 10000;

thread_local struct reader *current_reader;
bool has_membarrier;

/* Records are reused, and never freed. */
static _Atomic(struct reader *) readers;
static pthread_key_t thread_exit_key;
static bool has_thread_exit_key;

static void release_record(struct reader *reader)
{
	reader->filter = nullptr;
	reader->in_use = false;
}

static void unregister_thread(void *reader)
{
	current_reader = nullptr;
	release_record(reader);
}

/* Only the thread that called fork() exists in the child. */
static void release_other_threads(void)
{
	for (struct reader *reader = readers; reader; reader = reader->next)
		if (reader != current_reader)
			release_record(reader);
}

int readers_init(void)
{
	int err = pthread_key_create(&thread_exit_key, unregister_thread);

	if (err)
		return -err;
	has_thread_exit_key = true;
	has_membarrier = !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
	return -pthread_atfork(nullptr, nullptr, release_other_threads);
}

/* After dlclose(), a thread that exits must not call code that is unmapped. */
[[gnu::destructor]] static void delete_thread_exit_key(void)
{
	if (has_thread_exit_key)
		pthread_key_delete(thread_exit_key);
}

struct reader *readers_register(void)
{
	struct reader *reader = readers;

	while (reader && atomic_exchange(&reader->in_use, true))
		reader = reader->next;
	if (!reader) {
		reader = aligned_alloc(alignof(struct reader), sizeof(*reader));
		if (!reader)
			return nullptr;
		*reader = (struct reader){ .in_use = true, .next = readers };
		while (!atomic_compare_exchange_weak(&readers, &reader->next, reader))
			;
	}
	/* If this fails, the record is merely not reused. */
	pthread_setspecific(thread_exit_key, reader);
	current_reader = reader;
	return reader;
}

static bool is_reading(const struct reader *reader, const void *filter)
{
	const void *current_filter = reader->filter;

	return current_filter == filter || current_filter == reader;
}

bool readers_wait(const void *filter)
{
	atomic_thread_fence(memory_order_seq_cst);
	/* A seccomp filter that was installed since readers_init() can refuse this. */
	if (has_membarrier && syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0))
		return false;

	for (const struct reader *reader = readers; reader; reader = reader->next) {
		unsigned long exit_count = reader->exit_count;

		for (long spins = 0; is_reading(reader, filter) && reader->exit_count == exit_count;
		     spins++)
			if (spins > SPINS_BEFORE_SLEEP)
				usleep(1);
	}
	return true;
}
