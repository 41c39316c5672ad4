/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The allocator interface. The caller passes in an allocator, so that filters and sets can grow
 * under a user's quota with no dependency on users or quotas.
 */
#ifndef _BLOOM_FILTER_MEMORY_H
#define _BLOOM_FILTER_MEMORY_H

#include "compat/kernel.h"

/* An allocator is used for one operation, and is usually on the stack. */
struct bloom_allocator {
	void *(*alloc)(struct bloom_allocator *allocator, u64 size);
	void (*mark_pending_free)(struct bloom_allocator *allocator, const void *memory);
	size_t pending_free_bytes; /* already counted as free */
	u32 account_id;		   /* the account to charge; only the two callbacks use it */
};

/* The header that an allocator places directly before the memory that it returns. */
struct bloom_allocation {
	void (*free)(struct bloom_allocation *allocation);
	size_t bytes; /* the total size, including all overhead */
};

/* Returns zeroed, cache-line-aligned memory, or an ERR_PTR(). May sleep. */
static inline void *bloom_alloc(struct bloom_allocator *allocator, u64 size)
{
	return allocator->alloc(allocator, size);
}

/*
 * Declare that @memory will be freed once its replacement is built. The quota then counts it as
 * free, so that a user who is at the limit can still clear or shrink a set.
 */
static inline void bloom_mark_pending_free(struct bloom_allocator *allocator, const void *memory)
{
	if (memory)
		allocator->mark_pending_free(allocator, memory);
}

/* Call this after one replacement is committed or aborted, and before the next. */
static inline void bloom_reset_pending_free(struct bloom_allocator *allocator)
{
	allocator->pending_free_bytes = 0;
}

static inline struct bloom_allocation *bloom_get_allocation(const void *memory)
{
	return (struct bloom_allocation *)memory - 1;
}

/* Never sleeps. The memory stays valid for current RCU readers. */
static inline void bloom_free(const void *memory)
{
	if (!IS_ERR_OR_NULL(memory))
		bloom_get_allocation(memory)->free(bloom_get_allocation(memory));
}

static inline size_t bloom_get_allocated_bytes(const void *memory)
{
	return memory ? bloom_get_allocation(memory)->bytes : 0;
}

#endif /* _BLOOM_FILTER_MEMORY_H */
