/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_EXACT_H
#define _BLOOM_SET_EXACT_H

#include "set/address/hosts.h"
#include "set/address/ranges.h"
#include "set/set.h"

/* An address set with no false positives. exact.c has the theory of operation. */
struct bloom_exact_set {
	struct bloom_set set;
	struct bloom_range_set ranges;
	u32 removal_seq; /* incremented before each removal; written under bloom.lock */
	struct bloom_hosts hosts[BLOOM_FAMILIES];
};

#define bloom_to_exact(pointer) container_of(pointer, struct bloom_exact_set, set)

struct bloom_set *bloom_exact_create(const struct bloom_config *config,
				     struct bloom_allocator *allocator);

/* The caller holds the handle's mutex. Returns whether @range was an entry. */
bool bloom_exact_remove(struct bloom_set *set, const struct bloom_range *range);

/* For the direct call in set/handle_keys.h, which is on the per-packet path. */
extern const struct bloom_set_ops bloom_exact_ops;
int bloom_exact_query(const struct bloom_set *set, const void *address, size_t size);

#endif /* _BLOOM_SET_EXACT_H */
