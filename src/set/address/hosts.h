/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_HOSTS_H
#define _BLOOM_SET_HOSTS_H

#include "set/address/host_table.h"
#include "set/owner.h"

/*
 * The hosts of one family in an exact set. Queries run under RCU. bloom_hosts_add() runs under RCU
 * and takes @lock. All other operations hold the handle's mutex, bloom.lock, and take @lock to
 * access state that an add can modify.
 */
struct bloom_hosts {
	struct bloom_host_table __rcu *table;
	/*
	 * Random, and never exported or saved, so that an attacker cannot choose addresses that
	 * collide in one bucket.
	 */
	struct {
		u32 first[2];
		u64 rest[BLOOM_MAX_WORDS];
	} secret;
	u32 word_count;
	u32 min_free_slots;
	u32 max_count; /* BLOOM_MAX_HOSTS, unless a test lowers it */

	spinlock_t lock ____cacheline_aligned_in_smp;
	u32 incoming_count;	/* upper bound of the hosts that a change in progress adds */
	u32 reserved_slots;	/* slots that a prepared change will use */
	u32 initial_free_slots; /* free slots when the table was published */
	s64 built_at;
	bool resize_requested;
	/*
	 * The keys that are added to @table while @next is built. Inactive if @journal_limit is 0.
	 */
	struct bloom_record_array journal;
	u32 journal_limit;
	struct bloom_host_table *next;
	const struct bloom_owner *owner;
};

int bloom_hosts_init(struct bloom_hosts *hosts, enum bloom_family family, u64 hint,
		     struct bloom_allocator *allocator);
void bloom_hosts_uninit(struct bloom_hosts *hosts);

int bloom_hosts_add(struct bloom_hosts *hosts, const void *address, bool *needs_resize);

/* A two-phase change, as in struct bloom_range_change: prepare, then commit or abort. */
int bloom_hosts_prepare(struct bloom_hosts *hosts, struct bloom_record_array *permanent,
			const struct bloom_record_array *expiring,
			struct bloom_allocator *allocator);
void bloom_hosts_commit(struct bloom_hosts *hosts, const struct bloom_record_array *permanent,
			const struct bloom_record_array *expiring, bool only_extend);
void bloom_hosts_abort(struct bloom_hosts *hosts);

/* Under RCU. Returns a time in the past if @address is absent. */
s64 bloom_hosts_get_expiry(const struct bloom_hosts *hosts, const void *address);
bool bloom_hosts_remove(struct bloom_hosts *hosts, const u32 *address);
s64 bloom_hosts_expire(struct bloom_hosts *hosts, s64 now);
int bloom_hosts_rebuild(struct bloom_hosts *hosts, bool grow, struct bloom_allocator *allocator);
int bloom_hosts_copy_records(struct bloom_hosts *hosts, struct bloom_record_array *permanent,
			     struct bloom_record_array *expiring,
			     struct bloom_allocator *allocator);

struct bloom_hosts_state {
	u32 count;
	bool needs_grow;
	bool needs_shrink;  /* over half of the table is unused */
	bool needs_compact; /* the recent table is larger than a rebuild would make it */
};

struct bloom_hosts_state bloom_hosts_get_state(struct bloom_hosts *hosts);

static inline struct bloom_host_table *bloom_hosts_get_table(const struct bloom_hosts *hosts)
{
	return rcu_dereference_protected(hosts->table, lockdep_is_held(&hosts->lock) ||
							       bloom_owner_is_locked(hosts->owner));
}

/* Odd, so that multiplication by them is invertible modulo 2^32. */
#define BLOOM_HOST_FACTOR_1 0x9e3779b1U
#define BLOOM_HOST_FACTOR_2 0x85ebca6bU

/* The salt for the first word: a secret for IPv4, a multilinear hash of words 1 to 3 for IPv6. */
static __always_inline u32 bloom_get_host_salt(const struct bloom_hosts *hosts, const u32 *address,
					       u32 word_count)
{
	const u64 *factors = hosts->secret.rest;

	if (word_count == 1)
		return hosts->secret.first[0];
	return (factors[0] + factors[1] * address[1] + factors[2] * address[2] +
		factors[3] * address[3]) >>
	       32;
}

/* Convert an address to its key in place. Every step is invertible, so keys never collide. */
static __always_inline void bloom_host_scramble(const struct bloom_hosts *hosts, u32 *address,
						u32 word_count)
{
	u32 word = (address[0] ^ bloom_get_host_salt(hosts, address, word_count)) *
		   BLOOM_HOST_FACTOR_1;

	address[0] = (word ^ word >> 16 ^ hosts->secret.first[1]) * BLOOM_HOST_FACTOR_2;
}

static __always_inline enum bloom_match bloom_hosts_match(const struct bloom_hosts *hosts,
							  const void *address, u32 word_count)
{
	u32 key[BLOOM_MAX_WORDS];

	bloom_read_words(key, address, word_count);
	bloom_host_scramble(hosts, key, word_count);
	return bloom_host_table_match(bloom_dereference(hosts->table), key, word_count);
}

#endif /* _BLOOM_SET_HOSTS_H */
