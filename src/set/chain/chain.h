/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_CHAIN_H
#define _BLOOM_SET_CHAIN_H

#include "set/set.h"

/*
 * @config is validated and has its seed. The second function is for imports, and allocates no
 * prealloc_link.
 */
struct bloom_set *bloom_chain_create(const struct bloom_config *config,
				     struct bloom_allocator *allocator);
struct bloom_set *bloom_chain_create_saved(const struct bloom_config *config,
					   struct bloom_allocator *allocator);

#endif /* _BLOOM_SET_CHAIN_H */
