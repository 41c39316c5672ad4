/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A set stores the keys of a handle. Each kind of set implements struct bloom_set_ops. */
#ifndef _BLOOM_SET_SET_H
#define _BLOOM_SET_SET_H

#include "compat/kernel.h"
#include "filter/keys.h"
#include "set/address/record_array.h"
#include "set/owner.h"

/* The first member of every kind of set. */
struct bloom_set {
	const struct bloom_set_ops *ops;
	struct bloom_config config; /* constant */
	refcount_t refs;	    /* from its handle, and from snapshots */
	bool needs_resize;	    /* set by an add, cleared by BLOOM_RESIZE_GROW */
	struct bloom_owner owner;
};

/* A reference to the plain set of a chain's link, and the link's expiry time. */
struct bloom_link_ref {
	struct bloom_set *set;
	s64 expires;
};

/* A point-in-time view of a set and its exceptions, which a reader may hold while it sleeps. */
struct bloom_snapshot {
	struct bloom_set *set; /* NULL if it has only the exceptions */
	struct bloom_entry_arrays entries, exceptions;
	struct bloom_link_ref *links; /* the oldest first */
	u32 link_count;
	struct bloom_set *selected_link; /* one of @links, for BLOOM_EXPORT */
	bool taken;
};

/* The size of one bitmap, m and k. */
struct bloom_geometry {
	u64 bits;
	u32 hashes;
};

/* The goal of bloom_set_ops.resize(), which may sleep. */
enum bloom_resize_mode {
	BLOOM_RESIZE_GROW,    /* add capacity for adds that cannot sleep */
	BLOOM_RESIZE_SHRINK,  /* free the memory of removed and expired entries */
	BLOOM_RESIZE_COMPACT, /* shrink, and also optimize for size and lookup speed */
};

struct bloom_set_ops {
	/*
	 * These run under RCU and never sleep. They return what the functions of bloom.h do,
	 * except that a query returns -EMSGSIZE for an invalid key size.
	 */
	int (*query)(const struct bloom_set *set, const void *key, size_t size);
	int (*add)(struct bloom_set *set, const void *key, size_t size);
	int (*query_batch)(const struct bloom_set *set, struct bloom_keys *keys, u8 *results);
	int (*add_batch)(struct bloom_set *set, struct bloom_keys *keys, u8 *results);

	/* These may sleep. All but free() run under the handle's mutex, bloom.lock. */
	struct bloom_set *(*create_empty)(const struct bloom_set *original,
					  struct bloom_allocator *allocator);
	/* Fills in the counts, and adds to out_bytes. */
	void (*fill_info)(struct bloom_set *set, struct bloom_info *info);
	/*
	 * Copies the entries or references the links. A bitmap only gains bits, so is not copied.
	 */
	int (*snapshot)(struct bloom_set *set, struct bloom_snapshot *snapshot,
			struct bloom_allocator *allocator);
	/* May reorder and overwrite source->entries. */
	int (*merge)(struct bloom_set *set, struct bloom_snapshot *source,
		     struct bloom_allocator *allocator);
	void (*free)(struct bloom_set *set);

	/* Not for an exact set. Needs only a reference, and may sleep. */
	int (*measure)(struct bloom_set *set, struct bloom_info *info);

	/* Only for BLOOM_TYPE_IP. The first runs under RCU, the second under the handle's mutex. */
	enum bloom_reason (*explain)(const struct bloom_set *set, const void *address, size_t size,
				     struct bloom_entry *entry);
	/* May reorder and overwrite @entries. A plain set takes only permanent ranges. */
	int (*add_entries)(struct bloom_set *set, struct bloom_entry_arrays *entries,
			   bool only_extend, struct bloom_allocator *allocator);

	/* Optional, for sets that change their size. They run under the handle's mutex. */
	int (*resize)(struct bloom_set *set, enum bloom_resize_mode mode,
		      struct bloom_allocator *allocator);
	/* When BLOOM_RESIZE_SHRINK will have work, by bloom_now(); or BLOOM_NEVER. */
	s64 (*get_gc_deadline)(struct bloom_set *set);
};

void bloom_set_put(struct bloom_set *set);

int bloom_snapshot_select_link(struct bloom_snapshot *snapshot, struct bloom_link *request);
void bloom_snapshot_release(struct bloom_snapshot *snapshot);

/* The set whose bitmap BLOOM_EXPORT reads. */
static inline struct bloom_set *bloom_snapshot_get_bitmap_set(const struct bloom_snapshot *snapshot)
{
	return snapshot->selected_link ? snapshot->selected_link : snapshot->set;
}

static inline const struct bloom_entry_arrays *bloom_snapshot_get_table(
	const struct bloom_snapshot *snapshot, enum bloom_table table)
{
	return table == BLOOM_TABLE_NETWORKS ? &snapshot->entries : &snapshot->exceptions;
}

static inline struct bloom_set *bloom_set_get(struct bloom_set *set)
{
	refcount_inc(&set->refs);
	return set;
}

#endif /* _BLOOM_SET_SET_H */
