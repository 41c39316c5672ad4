// SPDX-License-Identifier: MIT
/*
 * The allocator for in-process filters. It checks the available memory, and uses huge pages, for
 * allocations of at least MIN_MMAP_BYTES.
 */
#include <stdckdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "allocator.h"
#include "available_memory.h"

constexpr size_t HUGE_PAGE_BYTES = 2UL << 20;
constexpr size_t MIN_MMAP_BYTES = HUGE_PAGE_BYTES / 2;
/* Left available, so that the program can continue and report a failed allocation. */
constexpr size_t RESERVED_BYTES = 8UL << 20;

/* A grace period interrupts the other running threads, so small frees are batched. */
constexpr size_t MAX_RETIRED_BYTES = 64UL << 10;

/* Precedes each allocation, and is one cache line long. */
struct allocation_header {
	struct allocation_header *next_freed;
	char padding[64 - sizeof(void *) - sizeof(struct bloom_allocation)];
	struct bloom_allocation allocation;
};

static thread_local struct allocation_header *pending_frees;

static void release_list(struct allocation_header *header)
{
	while (header) {
		struct allocation_header *next = header->next_freed;

		if (header->allocation.bytes >= MIN_MMAP_BYTES)
			munmap(header, header->allocation.bytes);
		else
			free(header);
		header = next;
	}
}

void release_freed_memory(struct retired_list *retired)
{
	release_list(pending_frees);
	pending_frees = nullptr;
	if (retired)
		release_list(retired->first);
}

void retire_freed_memory(struct retired_list *retired, const void *filter)
{
	struct allocation_header *unreferenced = nullptr;
	int cancel_state;

	if (!pending_frees)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&retired->lock);
	while (pending_frees) {
		struct allocation_header *header = pending_frees;

		pending_frees = header->next_freed;
		header->next_freed = retired->first;
		retired->first = header;
		retired->bytes += header->allocation.bytes;
	}
	if (retired->bytes >= MAX_RETIRED_BYTES && readers_wait(filter)) {
		swap(unreferenced, retired->first);
		retired->bytes = 0;
	}
	pthread_mutex_unlock(&retired->lock);
	pthread_setcancelstate(cancel_state, nullptr);
	release_list(unreferenced);
}

static void free_after_rcu(struct bloom_allocation *allocation)
{
	struct allocation_header *header = container_of(allocation, struct allocation_header,
							allocation);

	header->next_freed = pending_frees;
	pending_frees = header;
	if (__libc_single_threaded)
		release_freed_memory(nullptr);
}

static void *alloc_small(size_t bytes)
{
	void *start;

	return posix_memalign(&start, sizeof(struct allocation_header), bytes) ?
		       nullptr :
		       memset(start, 0, bytes);
}

/* With overcommit, mmap() succeeds without enough memory, and the process is killed later. */
static void *alloc_large(size_t bytes)
{
	char *mapping, *start;

	if (bytes + RESERVED_BYTES > get_available_memory())
		return nullptr;
	mapping = mmap(nullptr, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapping == MAP_FAILED)
		return nullptr;

	/* A huge page must be aligned. */
	start = mapping + -(uintptr_t)mapping % HUGE_PAGE_BYTES;
	munmap(mapping, start - mapping);
	munmap(start + bytes, mapping + HUGE_PAGE_BYTES - start);
	madvise(start, bytes, MADV_HUGEPAGE);

	/* Fault the pages in now, so that the next get_available_memory() call accounts for them. */
	for (size_t offset = 0; offset < bytes; offset += getpagesize())
		WRITE_ONCE(start[offset], 0);
	return start;
}

static void *alloc_memory(struct bloom_allocator *allocator, u64 size)
{
	struct allocation_header *header;
	size_t bytes;

	if (ckd_add(&bytes, size, sizeof(*header)) || bytes > SSIZE_MAX)
		return ERR_PTR(-ENOMEM);
	if (bytes >= MIN_MMAP_BYTES)
		bytes = roundup(bytes, getpagesize());
	header = bytes >= MIN_MMAP_BYTES ? alloc_large(bytes) : alloc_small(bytes);
	if (!header)
		return ERR_PTR(-ENOMEM);
	header->allocation = (struct bloom_allocation){ free_after_rcu, bytes };
	return header + 1;
}

/* A process has no quota, so there is nothing to record. */
static void mark_pending_free(struct bloom_allocator *allocator, const void *memory)
{
}

struct bloom_allocator get_process_allocator(void)
{
	return (struct bloom_allocator){ alloc_memory, mark_pending_free };
}
