// SPDX-License-Identifier: GPL-2.0
/*
 * Allocations whose size the user chooses. They must fail rather than invoke the OOM killer. The
 * page allocator and kmalloc() take a flag for that, but vmalloc() does not, so large buffers are
 * allocated page by page and mapped with vmap().
 */
#include <linux/export.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "device/hook_api.h"
#include "device/pages.h"

static void free_page_list(struct list_head *list)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, list, lru) {
		list_del(&page->lru);
		__free_page(page);
		cond_resched();
	}
}

static void *map_pages(size_t size, gfp_t gfp)
{
	size_t page_count = DIV_ROUND_UP(size, PAGE_SIZE), allocated_count;
	struct page **pages;
	void *buffer = NULL;
	LIST_HEAD(unused_pages);

	/* The attempt would use up every free page, and starve other tasks, before it failed. */
	if (size >= SZ_1M && page_count > si_mem_available())
		return NULL;

	/* Each level of this recursion is hundreds of times smaller than the last. */
	pages = bloom_pages_alloc(page_count * sizeof(*pages));
	if (!pages)
		return NULL;

	for (allocated_count = 0; allocated_count < page_count && !fatal_signal_pending(current);
	     allocated_count++) {
		pages[allocated_count] = alloc_page(gfp | __GFP_HIGHMEM);
		if (!pages[allocated_count])
			break;
		cond_resched();
	}
	if (allocated_count == page_count)
		buffer = vmap(pages, page_count, VM_MAP, PAGE_KERNEL);

	while (!buffer && allocated_count)
		list_add(&pages[--allocated_count]->lru, &unused_pages);
	free_page_list(&unused_pages);
	bloom_buffer_free(pages, page_count * sizeof(*pages));
	return buffer;
}

/* Returns zeroed memory for long-lived objects. @size is rounded up by less than a page. */
void *bloom_pages_alloc(size_t size)
{
	if (size <= PAGE_SIZE)
		return kzalloc(size, BLOOM_GFP);
	return map_pages(size, BLOOM_GFP | __GFP_ZERO);
}

/* Returns the bytes that bloom_pages_alloc() really allocates for @size. */
size_t bloom_pages_get_footprint(size_t size)
{
	return size <= PAGE_SIZE ? kmalloc_size_roundup(size) : PAGE_ALIGN(size);
}

void *bloom_buffer_alloc(size_t size)
{
	void *buffer;

	if (size <= PAGE_SIZE)
		return kmalloc(size, BLOOM_GFP);

	/* Much faster than vmap(), if enough contiguous pages are free. */
	buffer = kmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_NORETRY);
	return buffer ?: map_pages(size, BLOOM_GFP);
}
EXPORT_SYMBOL_GPL(bloom_buffer_alloc);

void bloom_buffer_free(void *buffer, size_t size)
{
	LIST_HEAD(pages);
	size_t offset;

	if (!is_vmalloc_addr(buffer)) {
		kfree(buffer);
		return;
	}

	for (offset = 0; offset < size; offset += PAGE_SIZE) {
		list_add(&vmalloc_to_page(buffer + offset)->lru, &pages);
		cond_resched();
	}
	vunmap(buffer);
	free_page_list(&pages);
}
EXPORT_SYMBOL_GPL(bloom_buffer_free);
