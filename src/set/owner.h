/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_OWNER_H
#define _BLOOM_SET_OWNER_H

#include "compat/kernel.h"

/*
 * Tells lockdep which handle's mutex protects an object. @lock is NULL while only one task can
 * reach the object: before a handle has it, and when it is freed. A set that only a snapshot still
 * holds may outlive its handle, so code that reads a snapshot must not use these macros.
 */
struct bloom_owner {
	const struct mutex *lock;
};

#define bloom_owner_is_locked(owner) (!(owner)->lock || lockdep_is_held((owner)->lock))

#define bloom_owner_dereference(owner, pointer)                          \
	rcu_dereference_protected(pointer, bloom_owner_is_locked(owner))

#endif /* _BLOOM_SET_OWNER_H */
