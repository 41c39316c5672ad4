/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A mutable set of address ranges with lockless lookups. exact.c has the theory of operation. */
#ifndef _BLOOM_SET_RANGES_H
#define _BLOOM_SET_RANGES_H

#include "set/address/range_level.h"
#include "set/owner.h"

#define BLOOM_MAX_LEVELS 8

struct bloom_level_stack {
	u32 depth;
	struct bloom_range_level *levels[BLOOM_MAX_LEVELS]; /* the largest first */
};

/* Immutable after publication. */
struct bloom_range_version {
	struct bloom_level_stack stacks[BLOOM_FAMILIES];
};

/* Empty while @version is NULL. To change or copy it, hold the mutex that @owner names. */
struct bloom_range_set {
	struct bloom_range_version __rcu *version;
	const struct bloom_owner *owner;
};

/*
 * A two-phase change. Preparing can fail, and has no visible effect. The change is then either
 * committed, which cannot fail, or aborted. The caller owns @adds and @removals: one sorted array
 * per family, without duplicates.
 */
struct bloom_range_change {
	const struct bloom_record_array *adds, *removals;
	bool merge_all; /* merge all levels, which makes the removals atomic */
	struct bloom_range_version *next;
};

int bloom_ranges_prepare(struct bloom_range_set *ranges, struct bloom_range_change *change,
			 struct bloom_allocator *allocator);
void bloom_ranges_commit(struct bloom_range_set *ranges, struct bloom_range_change *change);
void bloom_ranges_abort(struct bloom_range_set *ranges, struct bloom_range_change *change);

/* These allocate nothing. */
const struct bloom_level_stack *bloom_ranges_get_stack(const struct bloom_range_set *ranges,
						       enum bloom_family family);
s64 bloom_ranges_get_expiry(const struct bloom_range_set *ranges, enum bloom_family family,
			    const u32 *bounds);
bool bloom_ranges_remove(struct bloom_range_set *ranges, enum bloom_family family,
			 const u32 *bounds);
s64 bloom_ranges_expire(struct bloom_range_set *ranges, s64 now);
u32 bloom_ranges_get_count(const struct bloom_range_set *ranges);
u32 bloom_ranges_get_capacity(const struct bloom_range_set *ranges);
size_t bloom_ranges_get_bytes(const struct bloom_range_set *ranges);
bool bloom_ranges_need_shrink(const struct bloom_range_set *ranges);
void bloom_ranges_uninit(struct bloom_range_set *ranges);

int bloom_ranges_compact(struct bloom_range_set *ranges, bool merge_all,
			 struct bloom_allocator *allocator);
int bloom_ranges_copy_records(const struct bloom_range_set *ranges,
			      struct bloom_record_array arrays[BLOOM_FAMILIES],
			      struct bloom_allocator *allocator);

/* Under RCU. @address is not v4-mapped. The matching range is stored in @entry, unless NULL. */
enum bloom_match bloom_ranges_lookup(const struct bloom_range_set *ranges, const void *address,
				     size_t size, struct bloom_entry *entry);

/* As bloom_ranges_lookup(), with an inline fast path for a miss in every level's cell_bitmap. */
static __always_inline enum bloom_match bloom_ranges_match(const struct bloom_range_set *ranges,
							   const void *address, size_t size,
							   struct bloom_entry *entry)
{
	const struct bloom_range_version *version = bloom_dereference(ranges->version);
	enum bloom_family family = bloom_get_family(size);
	u32 leading[2], i;

	if (!version)
		return BLOOM_MATCH_NONE;

	bloom_read_words(leading, address, min(bloom_get_word_count(family), 2U));
	for (i = 0; i < version->stacks[family].depth; i++)
		if (bloom_level_may_cover(version->stacks[family].levels[i], leading,
					  bloom_get_word_count(family)))
			return bloom_ranges_lookup(ranges, address, size, entry);
	return BLOOM_MATCH_NONE;
}

static __always_inline bool bloom_ranges_cover(const struct bloom_range_set *ranges,
					       const void *address, size_t size,
					       struct bloom_entry *entry)
{
	return bloom_ranges_match(ranges, address, size, entry) == BLOOM_MATCH_FOUND;
}

#endif /* _BLOOM_SET_RANGES_H */
