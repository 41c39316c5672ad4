/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The handle layer: every operation on a filter, for /dev/bloom, other modules, libkbloom and
 * the tests alike. It takes the mutex, selects the set's operation, and schedules garbage
 * collection. A platform embeds struct bloom, and supplies memory and a collector.
 */
#ifndef _BLOOM_SET_HANDLE_H
#define _BLOOM_SET_HANDLE_H

#include "set/address/abi_array.h"
#include "set/address/exact.h"
#include "set/plain.h"
#include "bloom.h"

/**
 * struct bloom_platform - what a handle needs of the kernel or of a process
 * @get_allocator: returns an allocator that charges the current task, for one operation
 * @schedule_gc: arranges a call of bloom_resize_locked() by bloom_get_gc_deadline().
 *               Called after each change, with the handle's mutex held.
 * @request_resize: arranges such a call soon, for an add that cannot sleep. Called under RCU.
 */
struct bloom_platform {
	struct bloom_allocator (*get_allocator)(void);
	void (*schedule_gc)(struct bloom *bloom);
	void (*request_resize)(struct bloom *bloom);
};

/**
 * struct bloom_guard - a permission check that must be atomic with an operation
 * @check: returns 0 or the operation's error. Called under the handle's mutex, or under RCU.
 *
 * A function that takes a guard also accepts NULL, which permits everything.
 */
struct bloom_guard {
	int (*check)(const struct bloom_guard *guard, const struct bloom *bloom);
};

/**
 * struct bloom - a set that can be replaced under its readers
 * @set: read under RCU, changed under @lock. A replaced set is freed after a grace period.
 * @exceptions: addresses that override @set and outlast it; protected like @set
 * @type: the key type; constant
 * @platform: constant
 * @lock: serializes all changes except adds of keys. Never held while user memory is accessed.
 * @owner: names @lock to @exceptions, for lockdep
 * @loaded_at: seconds since 1970, or 0; under @lock
 */
struct bloom {
	struct bloom_set __rcu *set;
	struct bloom_range_set exceptions;
	enum bloom_type type;
	const struct bloom_platform *platform;
	struct mutex lock;
	struct bloom_owner owner;
	s64 loaded_at;
};

/* @flags are those of BLOOM_CREATE. Returns 0, or an error of that command. */
int bloom_init(struct bloom *bloom, const struct bloom_config *config, u32 flags,
	       const struct bloom_platform *platform);
void bloom_uninit(struct bloom *bloom);

/*
 * These take the mutex, may sleep, and return what the ioctl of the same name does. A NULL
 * @bloom gives -ENOENT, except in bloom_replace_set(), bloom_finish_load() and
 * bloom_change_ranges(), which require a handle.
 */
int bloom_get_info(struct bloom *bloom, const struct bloom_guard *guard, struct bloom_info *info);
int bloom_take_snapshot(struct bloom *bloom, const struct bloom_guard *guard,
			struct bloom_snapshot *snapshot, struct bloom_info *info);
int bloom_take_merge_source(struct bloom *bloom, const struct bloom_guard *guard,
			    struct bloom_snapshot *snapshot);
int bloom_merge(struct bloom *bloom, const struct bloom_guard *guard,
		struct bloom_snapshot *source);
int bloom_clear_set(struct bloom *bloom, const struct bloom_guard *guard);
int bloom_replace_set(struct bloom *bloom, const struct bloom_guard *guard, struct bloom *source);
int bloom_finish_load(struct bloom *bloom, s64 loaded_at);
int bloom_change_ranges(struct bloom *bloom, const struct bloom_guard *guard,
			enum bloom_table table, const struct bloom_abi_array *ranges, bool remove);
int bloom_add_array(struct bloom *bloom, const struct bloom_guard *guard,
		    const struct bloom_abi_array *entries, bool only_extend);
int bloom_remove_array(struct bloom *bloom, const struct bloom_guard *guard,
		       const struct bloom_abi_array *entries);
int bloom_import_link(struct bloom *bloom, const struct bloom_link *link);
struct bloom_set *bloom_get_import_target(struct bloom *bloom);
int bloom_resize(struct bloom *bloom, const struct bloom_guard *guard);

/* For a platform's garbage collector, which holds the mutex. */
int bloom_resize_locked(struct bloom *bloom, enum bloom_resize_mode mode,
			struct bloom_allocator *allocator);
s64 bloom_get_gc_deadline(struct bloom *bloom);

/* The checks of bloom_change_ranges() that do not read the array. Needs no lock. */
int bloom_check_range_request(const struct bloom *bloom, u32 table, u32 count, bool remove);

static inline int bloom_check_guard(const struct bloom_guard *guard, const struct bloom *bloom)
{
	return guard ? guard->check(guard, bloom) : 0;
}

#endif /* _BLOOM_SET_HANDLE_H */
