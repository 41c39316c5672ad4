/* SPDX-License-Identifier: MIT */
#ifndef KBLOOM_PROCESS_H
#define KBLOOM_PROCESS_H

#include "allocator.h"
#include "internal.h"
#include "set/handle_keys.h"

/* A handle in this process. It has no garbage collector thread: its callers do that work. */
struct process_filter {
	struct kbloom filter;
	struct bloom bloom;
	s64 gc_deadline;		/* under bloom.lock */
	struct bloom_snapshot snapshot; /* only one thread at a time may use it */
	struct retired_list retired;
};

#define to_process_filter(pointer) container_of(pointer, struct process_filter, filter)

#endif /* KBLOOM_PROCESS_H */
