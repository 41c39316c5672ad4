/* SPDX-License-Identifier: MIT */
/*
 * Read-side sections and grace periods, for one filter at a time.
 *
 * Each thread has a record that names the filter it is reading. A writer waits only for the
 * threads whose records name its own filter. An RCU library would make it wait for every reader
 * in the process, or start a thread to do so. A reader needs no fence, because the writer's
 * membarrier(2) supplies one.
 */
#ifndef BLOOM_COMPAT_USERSPACE_RCU_H
#define BLOOM_COMPAT_USERSPACE_RCU_H

#include <errno.h>
#include <stdatomic.h>

struct reader {
	/* The filter; nullptr outside a section; the record itself if sections are nested. */
	alignas(64) _Atomic(const void *) filter;
	atomic_ulong exit_count; /* of outermost sections */
	atomic_bool in_use;
	struct reader *next;
};

struct bloom_read_section {
	struct reader *reader;
	const void *outer_filter;
};

extern thread_local struct reader *current_reader;
extern bool has_membarrier;

/* Call this once, before the first filter is created. Returns 0 or -errno. */
[[nodiscard]] int readers_init(void);
struct reader *readers_register(void);
/* Wait for the sections on @filter that are in progress. Returns false if membarrier(2) fails. */
[[nodiscard]] bool readers_wait(const void *filter);

/* Returns 0 or -ENOMEM. A section is nested only if a signal handler queries a filter. */
[[gnu::always_inline]] static inline int bloom_read_lock(struct bloom_read_section *section,
							 const void *filter)
{
	struct reader *reader = current_reader ?: readers_register();

	if (!reader)
		return -ENOMEM;
	section->reader = reader;
	section->outer_filter = atomic_load_explicit(&reader->filter, memory_order_relaxed);
	atomic_store_explicit(&reader->filter, section->outer_filter ? reader : filter,
			      memory_order_relaxed);
	if (has_membarrier)
		atomic_signal_fence(memory_order_seq_cst);
	else
		atomic_thread_fence(memory_order_seq_cst);
	return 0;
}

[[gnu::always_inline]] static inline void bloom_read_unlock(const struct bloom_read_section *section)
{
	struct reader *reader = section->reader;
	unsigned long exit_count = atomic_load_explicit(&reader->exit_count, memory_order_relaxed);

	atomic_store_explicit(&reader->filter, section->outer_filter, memory_order_release);
	atomic_store_explicit(&reader->exit_count, exit_count + !section->outer_filter,
			      memory_order_release);
}

#define bloom_read_lock_short	bloom_read_lock
#define bloom_read_unlock_short bloom_read_unlock

#endif /* BLOOM_COMPAT_USERSPACE_RCU_H */
