/* SPDX-License-Identifier: MIT */
#ifndef KBLOOM_ALLOCATOR_H
#define KBLOOM_ALLOCATOR_H

#include "filter/memory.h"

/* Memory of one filter that was freed, but that its readers may still be using. */
struct retired_list {
	pthread_mutex_t lock;
	struct allocation_header *first;
	size_t bytes;
};

struct bloom_allocator get_process_allocator(void);

/*
 * bloom_free() only puts memory on a list of the calling thread. Each library call ends with
 * one of these, outside any lock.
 */
/* Move that list to @retired. At MAX_RETIRED_BYTES, wait for a grace period and release it all. */
void retire_freed_memory(struct retired_list *retired, const void *filter);
/* Release that list and @retired, which may be nullptr. No thread may be reading the filter. */
void release_freed_memory(struct retired_list *retired);

#endif /* KBLOOM_ALLOCATOR_H */
