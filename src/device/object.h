/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lifetimes. Files, names, rules, watches and modules each hold a reference to a
 * struct bloom_object. Its handle holds one to its set, as snapshots do. All of these
 * are freed after an RCU grace period, so adds and queries take no reference.
 *
 * Lock order:
 *
 *	bloom_file.lock
 *	  names.lock		never held together with bloom.lock
 *	    ids_lock
 *	  bloom.lock		never held while user memory is accessed
 *	    accounts_lock
 *	    bloom_chain.lock	a spinlock, with softirqs off, as are those below
 *	      bloom_filter.lock, bloom_hosts.lock, bloom_gc.lock; never two at once
 */
#ifndef _BLOOM_DEVICE_OBJECT_H
#define _BLOOM_DEVICE_OBJECT_H

#include <linux/rbtree.h>

#include "device/gc.h"

/* A handle in the kernel, with its reference count, garbage collector and name. */
struct bloom_object {
	struct bloom bloom;
	refcount_t refs;
	struct bloom_gc gc;

	/* Set once, under its namespace's names.lock, when the filter is named; @user_ns last. */
	struct user_namespace *user_ns;
	u64 id;
	char name[BLOOM_NAME_SIZE];

	struct hlist_node id_link;		 /* changed under ids_lock, read under RCU */
	struct rb_node node;			 /* under names.lock; empty once destroyed */
	atomic_t uses[BLOOM_USE_ALLOW_LIST + 1]; /* incremented under names.lock */
};

#define to_bloom_object(handle) container_of(handle, struct bloom_object, bloom)

/* @flags are those of BLOOM_CREATE. */
struct bloom *bloom_create_with_flags(const struct bloom_config *config, u32 flags);
bool bloom_is_readable(const struct bloom *bloom);

static inline unsigned int bloom_count_watches(const struct bloom *bloom)
{
	const atomic_t *uses = to_bloom_object(bloom)->uses;

	return atomic_read(&uses[BLOOM_USE_WATCH]) + atomic_read(&uses[BLOOM_USE_ALLOW_LIST]);
}

#endif /* _BLOOM_DEVICE_OBJECT_H */
