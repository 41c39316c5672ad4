/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_CREATE_H
#define _BLOOM_SET_CREATE_H

#include "set/set.h"

/* Both return a set with one reference, or an ERR_PTR() as BLOOM_CREATE describes. */
struct bloom_set *bloom_set_create(const struct bloom_config *config,
				   struct bloom_allocator *allocator);
/* @config is complete, including its size and seed, as a snapshot reported it. */
struct bloom_set *bloom_set_create_saved(const struct bloom_config *config,
					 struct bloom_allocator *allocator);

/* The size of the first bitmap that bloom_set_create() would allocate. An exact set has none. */
int bloom_set_get_geometry(const struct bloom_config *config, struct bloom_geometry *geometry);

#endif /* _BLOOM_SET_CREATE_H */
