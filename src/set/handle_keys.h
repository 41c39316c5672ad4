/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_HANDLE_KEYS_H
#define _BLOOM_SET_HANDLE_KEYS_H

#include "set/handle.h"

/* Even a BPF program can pass the NULL of a failed map lookup as its key. */
static __always_inline bool bloom_key_is_missing(const void *key, size_t size)
{
	return unlikely(!key) && size;
}

/* The sum of bytes that are each 0 or 1. The multiplication adds up eight in the top byte. */
static inline u32 bloom_count_positive(const u8 *results, u32 count)
{
	u32 sum = 0;

	for (; count >= 8; count -= 8, results += 8)
		sum += get_unaligned_le64(results) * 0x0101010101010101ULL >> 56;
	while (count--)
		sum += *results++;
	return sum;
}

int bloom_resize_and_add(struct bloom *bloom, const struct bloom_guard *guard,
			 struct bloom_keys *keys, u8 *results);
int bloom_resize_and_add_key(struct bloom *bloom, const struct bloom_guard *guard, const void *key,
			     size_t size, int first_result);

/* The caller of each function below is in a read-side section. */

bool bloom_is_excepted_rcu(const struct bloom *bloom, const void *address, size_t size);
int bloom_query_batch_rcu(const struct bloom *bloom, struct bloom_keys *keys, u8 *results);
int bloom_explain_rcu(const struct bloom *bloom, const void *address, size_t size, u32 flags,
		      struct bloom_entry *entry);

/* An indirect call is a large part of one key's cost, so the fastest sets are called directly. */
static __always_inline int bloom_query_rcu(const struct bloom *bloom, const void *key, size_t size)
{
	const struct bloom_set *set = bloom_dereference(bloom->set);
	int present;

	/* This set's keys are not addresses, so it has no exceptions. */
	if (likely(set->ops == &bloom_blocked_ops))
		return bloom_blocked_query(set, key, size);

	if (likely(set->ops == &bloom_exact_ops))
		present = bloom_exact_query(set, key, size);
	else
		present = set->ops->query(set, key, size);
	if (present > 0 && rcu_access_pointer(bloom->exceptions.version))
		return !bloom_is_excepted_rcu(bloom, key, size);
	return present;
}

static __always_inline int bloom_add_rcu(struct bloom *bloom, const void *key, size_t size)
{
	struct bloom_set *set = bloom_dereference(bloom->set);

	if (likely(set->ops == &bloom_blocked_ops))
		return bloom_blocked_add(set, key, size);
	return set->ops->add(set, key, size);
}

static inline int bloom_add_batch_rcu(struct bloom *bloom, struct bloom_keys *keys, u8 *results)
{
	struct bloom_set *set = bloom_dereference(bloom->set);

	return set->ops->add_batch(set, keys, results);
}

/* Whether an add has requested BLOOM_RESIZE_GROW. */
static inline bool bloom_needs_resize_rcu(const struct bloom *bloom)
{
	return READ_ONCE(bloom_dereference(bloom->set)->needs_resize);
}

/* Whether a caller that may sleep should follow an add that returned @result with a resize. */
static inline bool bloom_should_resize_rcu(const struct bloom *bloom, int result)
{
	return result == -ENOBUFS || (result >= 0 && bloom_needs_resize_rcu(bloom));
}

#endif /* _BLOOM_SET_HANDLE_KEYS_H */
