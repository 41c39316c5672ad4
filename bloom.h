/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Bloom filters for other modules. examples/module shows them in use. */
#ifndef _BLOOM_H
#define _BLOOM_H

#include <linux/types.h>

#include "src/filter/keys.h"
#include "uapi/linux/bloom.h"

struct net;

/*
 * A reference-counted handle on a filter. Its contents may be replaced at any
 * time; each key's operation sees either the old contents or the new, never a
 * mix. The handle itself is freed after an RCU grace period.
 */
struct bloom;

/**
 * bloom_create() - create a private filter
 * @config: bits and hashes, or elements and a rate, and any options
 *
 * The memory is charged to the current task's cgroup and user. Early in boot, this waits
 * until the random generator is seeded; a signal then gives -ERESTARTSYS.
 *
 * Context: Process context. May sleep.
 * Return: A handle for bloom_put(), or an ERR_PTR() as for BLOOM_CREATE.
 */
struct bloom *bloom_create(const struct bloom_config *config);

/**
 * bloom_create_bits() - create a classic filter of an exact geometry
 * @bits: size of the bitmap
 * @hashes: bits set for each key
 *
 * Context: Process context. May sleep.
 * Return: As bloom_create().
 */
static inline struct bloom *bloom_create_bits(u64 bits, u32 hashes)
{
	return bloom_create(&(struct bloom_config){ .bits = bits, .hashes = hashes });
}

/**
 * bloom_create_rate() - create a classic filter for a number of keys
 * @elements: its capacity
 * @fpr: its false-positive rate when full, such as BLOOM_RATE_ONE / 100
 *
 * Context: Process context. May sleep.
 * Return: As bloom_create().
 */
static inline struct bloom *bloom_create_rate(u64 elements, u64 fpr)
{
	return bloom_create(&(struct bloom_config){ .elements = elements, .fpr = fpr });
}

/**
 * bloom_create_exact() - create an empty exact set of addresses
 *
 * Context: Process context. May sleep.
 * Return: As bloom_create().
 */
static inline struct bloom *bloom_create_exact(void)
{
	return bloom_create(
		&(struct bloom_config){ .type = BLOOM_TYPE_IP, .kind = BLOOM_KIND_EXACT });
}

/**
 * bloom_create_chain() - create a filter that grows, and whose keys may expire
 * @fpr: the upper bound on the false-positive rate of the whole chain
 * @expire_seconds: the minimum lifetime of a key after its last add; 0 for no expiry
 *
 * Context: Process context. May sleep.
 * Return: As bloom_create().
 */
static inline struct bloom *bloom_create_chain(u64 fpr, u32 expire_seconds)
{
	return bloom_create(&(struct bloom_config){ .kind = BLOOM_KIND_CHAIN,
						    .fpr = fpr,
						    .expire_seconds = expire_seconds });
}

/**
 * bloom_lookup() - find a named filter
 * @net: the namespace of the name
 * @name: the name; at most BLOOM_NAME_SIZE bytes are read
 *
 * The handle stays usable if the name is destroyed. Checks no capability.
 *
 * Context: Process context. May sleep.
 * Return: A handle for bloom_put(), or ERR_PTR() of -ENOENT or -EINVAL.
 */
struct bloom *bloom_lookup(struct net *net, const char *name);

/**
 * bloom_put() - drop a handle
 * @bloom: whatever bloom_create() or bloom_lookup() returned, or NULL
 *
 * Context: Process context. May sleep.
 */
void bloom_put(struct bloom *bloom);

/**
 * enum bloom_use - what an attachment enforces
 * @BLOOM_USE_RULE: the name cannot be destroyed
 * @BLOOM_USE_WATCH: the same, and user space needs CAP_SYS_ADMIN to change it
 * @BLOOM_USE_ALLOW_LIST: a watch that denies every path that is not in the filter
 */
enum bloom_use {
	BLOOM_USE_RULE,
	BLOOM_USE_WATCH,
	BLOOM_USE_ALLOW_LIST,
};

/**
 * bloom_attach() - find a named filter, and keep its name from being destroyed
 * @net: the namespace of the name
 * @name: the name; at most BLOOM_NAME_SIZE bytes are read
 * @type: the key type that it must have
 * @use: what to enforce
 *
 * Context: Process context. May sleep.
 * Return: A handle for bloom_detach(), or ERR_PTR() of -ENOENT, -EINVAL or,
 * for another key type, -EPROTOTYPE.
 */
struct bloom *bloom_attach(struct net *net, const char *name, enum bloom_type type,
			   enum bloom_use use);

/**
 * bloom_detach() - undo bloom_attach()
 * @bloom: whatever it returned, or NULL
 * @use: as given to it
 *
 * Context: Process context. May sleep.
 */
void bloom_detach(struct bloom *bloom, enum bloom_use use);

/**
 * bloom_add() - add a key
 * @bloom: the filter
 * @key: any bytes, at any alignment
 * @size: at most BLOOM_MAX_KEY_SIZE; 4 or 16 for an ip filter
 *
 * Of concurrent adds of one key, at most one reports it as new.
 *
 * This cannot allocate, so an exact set reserves free slots for new hosts, and the
 * garbage collector resizes it when half of them are used. The reserve is 256 hosts, or
 * the set's hint in bloom_config.elements up to 16,384, and it grows with the set. Adds
 * that use it up before the resize get -ENOBUFS. A caller that may sleep can use
 * bloom_add_entries() instead.
 *
 * Likewise the garbage collector preallocates a chain's next link while an eighth of the
 * newest link's capacity, and a quarter of its time window, remain. A caller that may
 * sleep can follow -ENOBUFS with bloom_make_room(), and add again.
 *
 * Context: Process or softirq context, with interrupts enabled.
 * Return: 1 if the key was new, 0 if not, -ENOSPC, -ENOBUFS, -EMSGSIZE, or
 * -EFAULT if @key is NULL and @size is not 0.
 */
int bloom_add(struct bloom *bloom, const void *key, size_t size);

/**
 * bloom_make_room() - resize now, as the garbage collector would after -ENOBUFS
 * @bloom: the filter
 *
 * Context: Process context. May sleep.
 * Return: 0, or why the filter cannot grow, as for BLOOM_ADD.
 */
int bloom_make_room(struct bloom *bloom);

/**
 * bloom_query() - test a key
 * @bloom: the filter
 * @key: any bytes, at any alignment
 * @size: its length
 *
 * For an ip filter this is the whole verdict: hosts, networks and exceptions.
 *
 * Context: Any. Takes no lock and writes nothing shared.
 * Return: True if the key is probably present, false if it is definitely absent
 * or is one that bloom_add() would reject.
 */
bool bloom_query(const struct bloom *bloom, const void *key, size_t size);

/**
 * bloom_query_id() - test a key in a named filter, without a handle
 * @id: the filter's id, which is the same in every namespace
 * @key: any bytes, at any alignment
 * @size: its length
 *
 * Context: Any. Takes no lock and writes nothing shared.
 * Return: 1 or 0 as bloom_query(), -ENOENT, -EMSGSIZE, or -EFAULT if @key is
 * NULL and @size is not 0.
 */
int bloom_query_id(u64 id, const void *key, size_t size);

/**
 * bloom_add_batch() - add keys in order, faster than one by one
 * @bloom: the filter
 * @keys: the keys; advanced past those that were added
 * @results: gets a byte for each of those, 1 if it was new
 *
 * Context: As bloom_add(). Does not reschedule: pass a few thousand at a time.
 * Return: 0, the error of the key at which @keys now starts, or -EFAULT if a
 * pointer that is needed is NULL.
 */
int bloom_add_batch(struct bloom *bloom, struct bloom_keys *keys, u8 *results);

/**
 * bloom_query_batch() - test keys, faster than one by one
 * @bloom: the filter
 * @keys: the keys; advanced past those that were tested
 * @results: gets a byte for each of those, 1 if it is probably present
 *
 * Context: Any. Does not reschedule: pass a few thousand at a time.
 * Return: As bloom_add_batch().
 */
int bloom_query_batch(const struct bloom *bloom, struct bloom_keys *keys, u8 *results);

/**
 * bloom_add_entries() - add hosts, networks and ranges to an exact set
 * @bloom: the set
 * @entries: in any order; one that already exists gets the new timeout
 * @count: how many, up to BLOOM_MAX_BATCH
 *
 * Context: Process context. May sleep.
 * Return: 0, or an error of BLOOM_ADD_ENTRIES, and then none was added.
 */
int bloom_add_entries(struct bloom *bloom, const struct bloom_entry *entries, u32 count);

/**
 * bloom_remove_entry() - remove a host, network or range from an exact set
 * @bloom: the set
 * @range: the entry's addresses, exactly
 *
 * Context: Process context. May sleep.
 * Return: 1 if it was present, 0 if not, or an error of BLOOM_REMOVE_ENTRIES.
 */
int bloom_remove_entry(struct bloom *bloom, const struct bloom_range *range);

/**
 * bloom_clear() - remove every key and network, atomically
 * @bloom: the filter
 *
 * Context: Process context. May sleep.
 * Return: 0, or -ENOMEM, -EDQUOT or -EINTR with the filter unchanged.
 */
int bloom_clear(struct bloom *bloom);

#endif /* _BLOOM_H */
