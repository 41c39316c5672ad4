/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_PAGES_H
#define _BLOOM_PAGES_H

#include <linux/types.h>

/* Free the result with bloom_buffer_free(). */
void *bloom_pages_alloc(size_t size);
size_t bloom_pages_get_footprint(size_t size);

#endif /* _BLOOM_PAGES_H */
