/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_PLAIN_H
#define _BLOOM_SET_PLAIN_H

#include "filter/blocked.h"
#include "set/address/ranges.h"
#include "set/set.h"

/* A set that is one Bloom filter. */
struct bloom_plain_set {
	struct bloom_set set;
	const struct bloom_set_ops *layout_ops; /* the operations for arbitrary keys */
	struct bloom_range_set networks;	/* for set/address/plain_ip.c */
	u64 bits_imported;			/* under the filter's lock */
	/* The classic layout uses only blocked.filter. */
	struct bloom_blocked_filter blocked;
};

#define bloom_to_plain(pointer) container_of(pointer, struct bloom_plain_set, set)

const struct bloom_set_ops *bloom_plain_get_ops(enum bloom_layout layout);
struct bloom_set *bloom_plain_create(const struct bloom_config *config,
				     const struct bloom_set_ops *ops,
				     struct bloom_allocator *allocator);
struct bloom_set *bloom_plain_create_saved(const struct bloom_config *config,
					   const struct bloom_set_ops *ops,
					   struct bloom_allocator *allocator);
int bloom_plain_get_geometry(const struct bloom_config *config, struct bloom_geometry *geometry);
int bloom_plain_check_capacity(const struct bloom_config *config);

/* The operations that do not depend on the layout or on the key type. */
void bloom_plain_mark_pending_free(const struct bloom_set *set, struct bloom_allocator *allocator);
struct bloom_set *bloom_plain_create_empty(const struct bloom_set *original,
					   struct bloom_allocator *allocator);

/* For a set of any other kind, these return -EPROTOTYPE. */
int bloom_plain_check_words(const struct bloom_set *set, u64 first, u64 count);
int bloom_plain_transfer_words(struct bloom_set *set, u64 first, u64 count, u64 *words,
			       u64 *key_count, bool import);

/* These two are called directly by set/handle_keys.h, for speed. */
extern const struct bloom_set_ops bloom_blocked_ops;

static __always_inline int bloom_blocked_query(const struct bloom_set *set, const void *key,
					       size_t size)
{
	const struct bloom_blocked_filter *blocked = &bloom_to_plain(set)->blocked;

	if (unlikely(size > BLOOM_MAX_KEY_SIZE))
		return -EMSGSIZE;
	return bloom_blocked_query_hash(blocked, bloom_hash(&blocked->filter.hasher, key, size));
}

static __always_inline int bloom_blocked_add(struct bloom_set *set, const void *key, size_t size)
{
	struct bloom_blocked_filter *blocked = &bloom_to_plain(set)->blocked;

	if (unlikely(size > BLOOM_MAX_KEY_SIZE))
		return -EMSGSIZE;
	return bloom_blocked_add_hash(blocked, bloom_hash(&blocked->filter.hasher, key, size));
}

#endif /* _BLOOM_SET_PLAIN_H */
