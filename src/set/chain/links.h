/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The structures of a chain. chain.c has the theory of operation. */
#ifndef _BLOOM_SET_CHAIN_LINKS_H
#define _BLOOM_SET_CHAIN_LINKS_H

#include "set/plain.h"

#define BLOOM_DEFAULT_LINK_CAPACITY 4096

struct bloom_chain_link {
	struct bloom_chain_link __rcu *older;
	struct bloom_block_layout layout; /* copied from @set to save queries a cache miss */
	s64 expires;	       /* a bloom_now() time or BLOOM_NEVER; set before publication */
	struct bloom_set *set; /* a reference to a plain set */
};

/* Links are allocated and freed only under the handle's mutex, bloom.lock. */
struct bloom_chain {
	struct bloom_set set;
	struct bloom_hasher hasher;
	s64 add_window, lifetime; /* 0.4 T and 1.45 T; both 0 without expiry */
	struct bloom_chain_link __rcu *newest;
	u32 removal_seq; /* incremented before each unlink; written under @lock */

	/* Protects changes to the list, list walks outside RCU, and the fields below. */
	spinlock_t lock ____cacheline_aligned_in_smp;
	struct bloom_chain_link *prealloc_link;
	bool prealloc_requested;
};

#define bloom_to_chain(pointer) container_of(pointer, struct bloom_chain, set)

#define bloom_link_dereference(chain, pointer)                              \
	rcu_dereference_protected(pointer, lockdep_is_held(&(chain)->lock))

#define bloom_for_each_link(link, chain)                                  \
	for (link = bloom_link_dereference(chain, (chain)->newest); link; \
	     link = bloom_link_dereference(chain, link->older))

/* A chain without expiry does not read the clock. */
static inline s64 bloom_chain_now(const struct bloom_chain *chain)
{
	return chain->lifetime ? bloom_now() : 0;
}

static inline struct bloom_blocked_filter *bloom_link_to_filter(const struct bloom_chain_link *link)
{
	return &bloom_to_plain(link->set)->blocked;
}

static inline bool bloom_link_accepts_adds(const struct bloom_chain *chain,
					   const struct bloom_chain_link *link, s64 now)
{
	return link && now < link->expires - chain->lifetime + chain->add_window;
}

/* These two run under RCU, and never sleep. */
void bloom_chain_request_prealloc(struct bloom_chain *chain, const struct bloom_chain_link *link,
				  s64 now);
bool bloom_chain_rotate(struct bloom_chain *chain, const struct bloom_chain_link *closed_link);

/* These implement struct bloom_set_ops. */
int bloom_chain_resize(struct bloom_set *set, enum bloom_resize_mode mode,
		       struct bloom_allocator *allocator);
s64 bloom_chain_get_gc_deadline(struct bloom_set *set);
int bloom_chain_merge(struct bloom_set *set, struct bloom_snapshot *source,
		      struct bloom_allocator *allocator);
void bloom_chain_free(struct bloom_set *set);

/* The caller holds the handle's mutex. The second returns a reference, or NULL. */
int bloom_chain_import_link(struct bloom_set *set, const struct bloom_link *request,
			    struct bloom_allocator *allocator);
struct bloom_set *bloom_chain_get_newest_link(struct bloom_set *set);

/* Stores the size and rate of the first link of a new chain in @link, or returns -ERANGE. */
int bloom_chain_get_first_link_config(const struct bloom_config *config, struct bloom_config *link);

#endif /* _BLOOM_SET_CHAIN_LINKS_H */
