// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Exact address sets: theory of operation
 *
 * An exact set stores IPv4 and IPv6 entries with no false positives. An entry is a host or a
 * range, and is either permanent or has an expiry time. Queries run for every packet and usually
 * miss, so they take no lock, and a miss usually reads one block of a Bloom filter and one
 * bit per level of ranges. A v4-mapped address is treated as its IPv4 address.
 *
 * Data structures
 * ---------------
 *
 * ::
 *
 *   struct bloom_exact_set
 *    |
 *    +- removal_seq
 *    |
 *    +- hosts[family].table --RCU--> struct bloom_host_table
 *    |                                +- Bloom filter   all keys of both tables
 *    |                                +- packed table   sorted, permanent hosts
 *    |                                +- recent table   hash table of the other hosts
 *    |
 *    +- ranges.version ------RCU--> struct bloom_range_version
 *                                     +- stacks[family].levels[0]  [====================]
 *                                                       levels[1]  [=====]
 *                                                       levels[2]  [=]   <- top level
 *
 * A host table stores keys, not addresses. A key is an address whose first word is scrambled by a
 * secret bijection, so keys are uniformly distributed however the addresses cluster. The first
 * word selects a position in each of the three parts::
 *
 *                          first word of the key
 *               |                    |                        |
 *               v                    v top bits               v
 *   filter [ | |#| | ]   directory [0|2|2|5|..]     slot_keys    [  |k7|k9|k8|  ]
 *     64-byte blocks                |  \|  \        slot_expires [ 0| N| t| 1| 0]
 *                                   v   v   v
 *                        keys      [a b c d e f ..]     0: BLOOM_SLOT_EMPTY
 *                        removed   [0 0 1 0 0 0 ..]     1: BLOOM_SLOT_REMOVED
 *                                                       N: BLOOM_NEVER
 *                            packed table               t: an expiry time
 *
 * The packed table holds most hosts. It is built once, and afterwards only its removed bits
 * change. With 2^17 IPv4 hosts or more, the bucket implies the top 16 bits of a key, so each host
 * takes two bytes. The recent table uses linear probing. It holds the hosts that were added since
 * the build, and all expiring hosts. A slot is never reused for another key.
 *
 * The ranges of a family are in a stack of sorted levels, as in a log-structured merge tree. Each
 * level is over eight times as large as the one above it. A published level changes only when a
 * range is marked as removed. Each level has a bitmap and a directory over its address span::
 *
 *   ranges          [-----]   [--]                 [---------]
 *                       [--------------]
 *   cell_bitmap     1 1 1 1 1 1 1 1 1 1 1 0 0 0 0 0 1 1 1 1 1 1
 *   directory       0                 3                 4
 *
 * Lookup
 * ------
 *
 * 1. Test one block of the Bloom filter. This rejects over 99% of the absent hosts.
 * 2. If that matches, search the key's bucket in the packed table, and then the recent table.
 * 3. If no host matched, test the address's bit in the cell_bitmap of each level.
 * 4. In a level whose bit is set, use the directory and a binary search to find the last range
 *    that starts at or before the address. If that range does not match and the level has
 *    overlapping ranges, search the earlier ones with interval_tree.
 *
 * Add
 * ---
 *
 * An add of one key cannot sleep. It takes bloom_hosts.lock and uses a slot of the recent table.
 * When half of the free slots are used it requests a resize, and when none is free it fails with
 * -ENOBUFS.
 *
 * An add of entries holds the handle's mutex, and adds all of them or none. Its prepare phase
 * does everything that can fail: it reserves slots or builds a new host table, and builds a new
 * version of the ranges. Its commit phase publishes them, so queries may see the entries appear
 * one by one.
 *
 * The new version shares the large levels with the old one. Its top level is a merge of the added
 * ranges and each level that would be at most eight times as large. So a range is copied only a
 * few dozen times, in whatever order the ranges arrive.
 *
 * Removal and expiry
 * ------------------
 *
 * A removal sets a removed bit, or stores BLOOM_SLOT_REMOVED. It allocates nothing, so it cannot
 * fail. The Bloom filter and cell_bitmap keep their bits, which costs only a needless search.
 *
 * A query compares an entry's expiry time with the clock, so expiry does not depend on the
 * garbage collector. The collector later marks expired entries as removed, and frees memory.
 *
 * Resizing
 * --------
 *
 * A host table is resized by a rebuild, which packs the permanent hosts and drops the removed
 * ones. The new table has free slots in proportion to its size, so an add takes amortized constant
 * time. Adds continue during the rebuild, until the journal is full::
 *
 *   rebuild   start journal --- build next table --- replay journal, publish --- free old table
 *   adds      old table     |   old table + journal  |  wait for the lock  |     new table
 *
 * BLOOM_RESIZE_GROW rebuilds a table that has used half of its free slots. BLOOM_RESIZE_SHRINK
 * rebuilds a table or level that is more than half unused. BLOOM_RESIZE_COMPACT, which ends a
 * load, also rebuilds an oversized recent table and merges each stack into a single level.
 *
 * Why a concurrent query does not miss
 * ------------------------------------
 *
 * A query must match an address that is covered from its start to its end. Tables and versions
 * are complete before they are published, and are freed after an RCU grace period. That leaves
 * four cases in which the covering entry moves or changes during the query:
 *
 * 1. A packed host gets a timeout, and moves to the recent table. The writer fills the slot, then
 *    sets the removed bit. The reader tests them in the opposite order, so it finds at least one.
 *
 * 2. A range is replaced by one in a new top level. The writer publishes the new version, then
 *    marks the old range as removed. bloom_ranges_lookup() retries a miss if the version changed.
 *
 * 3. One entry is added and another is removed, so the query may see neither::
 *
 *      query                            writer
 *      read removal_seq
 *      look up the hosts: miss
 *                                       add the host
 *                                       increment removal_seq
 *                                       remove the range
 *      look up the ranges: miss
 *      removal_seq has changed: retry
 *
 * 4. An entry is renewed after the query has read its old expiry time, and that time passes before
 *    the query reads the clock. So a lookup that finds an expired entry is repeated once, after
 *    a full memory barrier.
 *
 * Each retry loop stops after BLOOM_MAX_LOOKUPS lookups, so that a writer cannot stall packet
 * processing. A false miss would need a conflicting change during every one of them.
 */
#include "set/address/exact.h"

/* An expiry sweep reads every expiring entry, so sweeps are rate-limited. */
#define MIN_GC_INTERVAL_NS (1LL * NSEC_PER_SEC)
/* The largest set, in host slots and ranges, that exact_fill_info() sweeps. */
#define MAX_INFO_SWEEP_LENGTH 4096

static __always_inline enum bloom_match match_host(const struct bloom_exact_set *exact,
						   const void *address, size_t size)
{
	if (size == BLOOM_IPV4_SIZE)
		return bloom_hosts_match(&exact->hosts[BLOOM_IPV4], address, 1);
	return bloom_hosts_match(&exact->hosts[BLOOM_IPV6], address, BLOOM_MAX_WORDS);
}

/*
 * Look up the hosts and then the ranges. A miss returns BLOOM_MATCH_STALE if exact->removal_seq
 * changed during the lookup, or if an expired or removed entry covered @address.
 */
static __always_inline enum bloom_match match_entries(const struct bloom_exact_set *exact,
						      const void *address, size_t size)
{
	/* This and the barrier below pair with advance_removal_seq(). */
	u32 seq = smp_load_acquire(&exact->removal_seq);
	enum bloom_match match = match_host(exact, address, size), range_match;

	if (match == BLOOM_MATCH_FOUND)
		return match;
	range_match = bloom_ranges_match(&exact->ranges, address, size, NULL);
	if (range_match != BLOOM_MATCH_NONE)
		match = range_match;
	if (match != BLOOM_MATCH_NONE)
		return match;

	/* Orders the table reads before the second read of removal_seq. */
	smp_rmb();
	return seq == READ_ONCE(exact->removal_seq) ? BLOOM_MATCH_NONE : BLOOM_MATCH_STALE;
}

static void advance_removal_seq(struct bloom_exact_set *exact)
{
	/* Pairs with match_entries(): a reader that sees the new value sees all earlier adds. */
	smp_store_release(&exact->removal_seq, exact->removal_seq + 1);
	/* A reader that sees the removal that follows also sees the new removal_seq. */
	smp_wmb();
}

/*
 * After BLOOM_MATCH_STALE. If an entry was renewed or replaced before the first lookup saw it
 * expired or removed, this lookup sees the replacement.
 */
static noinline bool retry_lookup(const struct bloom_exact_set *exact, const void *address,
				  size_t size)
{
	u32 remaining_lookups = BLOOM_MAX_LOOKUPS, seq;

	do {
		/* Orders the previous lookup, including its clock read, before this one. */
		smp_mb();
		seq = READ_ONCE(exact->removal_seq);
		if (match_entries(exact, address, size) == BLOOM_MATCH_FOUND)
			return true;
	} while (seq != READ_ONCE(exact->removal_seq) && --remaining_lookups);
	return false;
}

static __always_inline int query_address(const struct bloom_exact_set *exact, const void *address,
					 size_t size)
{
	enum bloom_match match = match_entries(exact, address, size);

	if (unlikely(match == BLOOM_MATCH_STALE))
		return retry_lookup(exact, address, size);
	return match == BLOOM_MATCH_FOUND;
}

/* Out of line, so that a query for IPv4 does not save the registers that this needs. */
static noinline int query_ipv6(const struct bloom_exact_set *exact, const void *address)
{
	if (bloom_is_v4_mapped(address, BLOOM_IPV6_SIZE))
		return query_address(exact, address + BLOOM_MAPPED_PREFIX, BLOOM_IPV4_SIZE);
	return query_address(exact, address, BLOOM_IPV6_SIZE);
}

int bloom_exact_query(const struct bloom_set *set, const void *address, size_t size)
{
	if (likely(size == BLOOM_IPV4_SIZE))
		return query_address(bloom_to_exact(set), address, BLOOM_IPV4_SIZE);
	return size == BLOOM_IPV6_SIZE ? query_ipv6(bloom_to_exact(set), address) : -EMSGSIZE;
}

static int exact_add(struct bloom_set *set, const void *address, size_t size)
{
	if (!bloom_is_address_size(size))
		return -EMSGSIZE;
	bloom_unmap_address(&address, &size);
	return bloom_hosts_add(&bloom_to_exact(set)->hosts[bloom_get_family(size)], address,
			       &set->needs_resize);
}

static int exact_query_batch(const struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	for (; keys->count; bloom_keys_advance(keys, 1)) {
		int present = bloom_exact_query(set, keys->data, bloom_key_size(keys, 0));

		if (present < 0)
			return present;
		*results++ = present;
	}
	return 0;
}

static int exact_add_batch(struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	for (; keys->count; bloom_keys_advance(keys, 1)) {
		int result = exact_add(set, keys->data, bloom_key_size(keys, 0));

		if (result < 0)
			return result;
		*results++ = result;
	}
	return 0;
}

static enum bloom_reason exact_explain(const struct bloom_set *set, const void *address,
				       size_t size, struct bloom_entry *entry)
{
	const struct bloom_exact_set *exact = bloom_to_exact(set);

	if (bloom_ranges_cover(&exact->ranges, address, size, entry))
		return BLOOM_REASON_NETWORK;
	if (match_host(exact, address, size) == BLOOM_MATCH_FOUND) {
		entry->timeout_ms = bloom_get_timeout_ms(
			bloom_hosts_get_expiry(&exact->hosts[bloom_get_family(size)], address));
		return BLOOM_REASON_BITS;
	}
	/* The host may have been replaced by a network since the first lookup. */
	return bloom_ranges_cover(&exact->ranges, address, size, entry) ? BLOOM_REASON_NETWORK :
									  BLOOM_REASON_ABSENT;
}

/* Sort @ranges, and drop those whose add would not change the stored expiry time. */
static int drop_unchanged_ranges(const struct bloom_exact_set *exact, enum bloom_family family,
				 struct bloom_record_array *ranges, bool only_extend,
				 struct bloom_allocator *allocator)
{
	int err = bloom_records_sort_unique(ranges, allocator);
	u32 count = ranges->count, i;

	for (i = 0, ranges->count = 0; i < count && !err; i++) {
		const u32 *bounds = bloom_records_get(ranges, i);
		s64 old_expires = bloom_ranges_get_expiry(&exact->ranges, family, bounds);
		s64 expires = bloom_records_get_expiry(ranges, i);

		if (expires > old_expires || (expires < old_expires && !only_extend))
			bloom_records_append_expiring(ranges, bounds, expires);
		bloom_resched_periodically(i);
	}
	return err;
}

/* Among duplicates the latest expiry wins, so drop from @expiring the hosts in @permanent. */
static int drop_duplicate_hosts(struct bloom_record_array *permanent,
				struct bloom_record_array *expiring,
				struct bloom_allocator *allocator)
{
	u32 word_count = permanent->width, next = 0, count, i;
	int err = bloom_records_sort_unique(expiring, allocator);

	if (err || !expiring->count || !permanent->count)
		return err;

	err = bloom_records_sort(permanent, word_count, allocator);
	count = expiring->count;
	for (i = 0, expiring->count = 0; i < count && !err; i++) {
		const u32 *host = bloom_records_get(expiring, i);

		while (next < permanent->count &&
		       bloom_words_less(bloom_records_get(permanent, next), host, word_count))
			bloom_resched_periodically(next++);
		if (next == permanent->count ||
		    !bloom_words_equal(bloom_records_get(permanent, next), host, word_count))
			bloom_records_append_expiring(expiring, host,
						      bloom_records_get_expiry(expiring, i));
		bloom_resched_periodically(i);
	}
	return err;
}

/* The part of an add that can fail. Abort the hosts and @change afterwards, also after an error. */
static int prepare_entries(struct bloom_exact_set *exact, struct bloom_entry_arrays *entries,
			   struct bloom_range_change *change, bool only_extend,
			   struct bloom_allocator *allocator)
{
	enum bloom_family family;
	int err;

	for_each_family(family) {
		err = drop_unchanged_ranges(exact, family, &entries->ranges[family], only_extend,
					    allocator);
		if (err)
			return err;
		err = drop_duplicate_hosts(&entries->hosts[family],
					   &entries->expiring_hosts[family], allocator);
		if (err)
			return err;
	}
	if (entries->ranges[BLOOM_IPV4].count || entries->ranges[BLOOM_IPV6].count) {
		err = bloom_ranges_prepare(&exact->ranges, change, allocator);
		if (err)
			return err;
	}
	for_each_family(family) {
		err = bloom_hosts_prepare(&exact->hosts[family], &entries->hosts[family],
					  &entries->expiring_hosts[family], allocator);
		if (err)
			return err;
	}
	return 0;
}

/* Adds all of the entries or none: everything that can fail comes before the first commit. */
static int exact_add_entries(struct bloom_set *set, struct bloom_entry_arrays *entries,
			     bool only_extend, struct bloom_allocator *allocator)
{
	struct bloom_exact_set *exact = bloom_to_exact(set);
	/* A range that is added again replaces the stored one. */
	struct bloom_range_change change = { .adds = entries->ranges, .removals = entries->ranges };
	int err = prepare_entries(exact, entries, &change, only_extend, allocator);
	enum bloom_family family;

	for_each_family(family) {
		if (!err)
			bloom_hosts_commit(&exact->hosts[family], &entries->hosts[family],
					   &entries->expiring_hosts[family], only_extend);
		bloom_hosts_abort(&exact->hosts[family]);
	}
	if (!err)
		bloom_ranges_commit(&exact->ranges, &change);
	bloom_ranges_abort(&exact->ranges, &change);
	return err;
}

bool bloom_exact_remove(struct bloom_set *set, const struct bloom_range *range)
{
	struct bloom_exact_set *exact = bloom_to_exact(set);
	u32 bounds[2 * BLOOM_MAX_WORDS];
	enum bloom_family family = bloom_read_bounds(bounds, range);

	advance_removal_seq(exact);
	if (!memcmp(range->first, range->last, sizeof(range->first)))
		return bloom_hosts_remove(&exact->hosts[family], bounds);
	return bloom_ranges_remove(&exact->ranges, family, bounds);
}

static int exact_merge(struct bloom_set *set, struct bloom_snapshot *source,
		       struct bloom_allocator *allocator)
{
	if (source->set->ops != set->ops)
		return -EXDEV;
	return exact_add_entries(set, &source->entries, true, allocator);
}

/*
 * Mark expired entries as removed. Queries check expiry times themselves, so this only updates the
 * counts and lets memory be freed. Returns a lower bound of the next expiry time.
 */
static s64 expire_entries(struct bloom_exact_set *exact, s64 now)
{
	enum bloom_family family;
	s64 next_expiry;

	if (now)
		advance_removal_seq(exact);
	next_expiry = bloom_ranges_expire(&exact->ranges, now);
	for_each_family(family) {
		s64 expires = bloom_hosts_expire(&exact->hosts[family], now);

		next_expiry = min(next_expiry, expires);
	}
	return next_expiry;
}

static s64 exact_get_gc_deadline(struct bloom_set *set)
{
	struct bloom_exact_set *exact = bloom_to_exact(set);
	s64 earliest = bloom_now() + MIN_GC_INTERVAL_NS;

	if (bloom_ranges_need_shrink(&exact->ranges) ||
	    bloom_hosts_get_state(&exact->hosts[BLOOM_IPV4]).needs_shrink ||
	    bloom_hosts_get_state(&exact->hosts[BLOOM_IPV6]).needs_shrink)
		return earliest;
	/* No entry expires at time 0, so this call only reads the next expiry time. */
	return max(expire_entries(exact, 0), earliest);
}

static bool should_rebuild(struct bloom_hosts *hosts, enum bloom_resize_mode mode)
{
	struct bloom_hosts_state state = bloom_hosts_get_state(hosts);

	if (mode == BLOOM_RESIZE_GROW)
		return state.needs_grow;
	return state.needs_shrink || (mode == BLOOM_RESIZE_COMPACT && state.needs_compact);
}

/* A failure for one table does not stop the others. Returns the last error. */
static int exact_resize(struct bloom_set *set, enum bloom_resize_mode mode,
			struct bloom_allocator *allocator)
{
	struct bloom_exact_set *exact = bloom_to_exact(set);
	bool grow = mode == BLOOM_RESIZE_GROW;
	enum bloom_family family;
	int last_err = 0, err;

	if (grow)
		WRITE_ONCE(set->needs_resize, false);
	else
		expire_entries(exact, bloom_now());

	for_each_family(family) {
		if (should_rebuild(&exact->hosts[family], mode)) {
			err = bloom_hosts_rebuild(&exact->hosts[family], grow, allocator);
			if (err)
				last_err = err;
		}
		bloom_reset_pending_free(allocator);
	}
	if (grow)
		return last_err;

	err = bloom_ranges_compact(&exact->ranges, mode == BLOOM_RESIZE_COMPACT, allocator);
	if (err)
		return err;
	return last_err;
}

static u64 get_sweep_length(const struct bloom_exact_set *exact)
{
	u64 length = bloom_ranges_get_capacity(&exact->ranges);
	enum bloom_family family;

	for_each_family(family)
		length += bloom_hosts_get_table(&exact->hosts[family])->slot_count;
	return length;
}

/*
 * Anyone who may query the set can call this, so its time is bounded by a constant. The
 * counts of a large set include expired entries until the next BLOOM_RESIZE_SHRINK.
 */
static void exact_fill_info(struct bloom_set *set, struct bloom_info *info)
{
	struct bloom_exact_set *exact = bloom_to_exact(set);
	enum bloom_family family;

	if (get_sweep_length(exact) <= MAX_INFO_SWEEP_LENGTH)
		expire_entries(exact, bloom_now());
	info->out_networks = bloom_ranges_get_count(&exact->ranges);
	info->out_bytes += bloom_get_allocated_bytes(exact) +
			   bloom_ranges_get_bytes(&exact->ranges);
	info->out_config.elements = 0;
	info->out_config.hashes = BLOOM_BLOCK_WORDS;

	for_each_family(family) {
		const struct bloom_host_table *table = bloom_hosts_get_table(&exact->hosts[family]);

		info->out_count += bloom_hosts_get_state(&exact->hosts[family]).count;
		info->out_bytes += bloom_get_allocated_bytes(table);
		info->out_config.bits += table->filter.blocks_per_segment * BLOOM_BLOCK_BITS;
	}
}

static int exact_snapshot(struct bloom_set *set, struct bloom_snapshot *copy,
			  struct bloom_allocator *allocator)
{
	struct bloom_exact_set *exact = bloom_to_exact(set);
	struct bloom_entry_arrays *entries = &copy->entries;
	enum bloom_family family;
	int err;

	expire_entries(exact, bloom_now());
	for_each_family(family) {
		err = bloom_hosts_copy_records(&exact->hosts[family], &entries->hosts[family],
					       &entries->expiring_hosts[family], allocator);
		if (err)
			return err;
	}
	return bloom_ranges_copy_records(&exact->ranges, entries->ranges, allocator);
}

static struct bloom_set *exact_create_empty(const struct bloom_set *original,
					    struct bloom_allocator *allocator)
{
	const struct bloom_exact_set *exact = bloom_to_exact(original);

	if (refcount_read(&original->refs) == 1) {
		bloom_mark_pending_free(allocator, exact);
		bloom_mark_pending_free(allocator,
					bloom_hosts_get_table(&exact->hosts[BLOOM_IPV4]));
		bloom_mark_pending_free(allocator,
					bloom_hosts_get_table(&exact->hosts[BLOOM_IPV6]));
	}
	return bloom_exact_create(&original->config, allocator);
}

static void exact_free(struct bloom_set *set)
{
	struct bloom_exact_set *exact = bloom_to_exact(set);

	bloom_hosts_uninit(&exact->hosts[BLOOM_IPV4]);
	bloom_hosts_uninit(&exact->hosts[BLOOM_IPV6]);
	bloom_ranges_uninit(&exact->ranges);
	bloom_free(exact);
}

const struct bloom_set_ops bloom_exact_ops = {
	.query = bloom_exact_query,
	.add = exact_add,
	.query_batch = exact_query_batch,
	.add_batch = exact_add_batch,
	.create_empty = exact_create_empty,
	.fill_info = exact_fill_info,
	.snapshot = exact_snapshot,
	.merge = exact_merge,
	.free = exact_free,
	.explain = exact_explain,
	.add_entries = exact_add_entries,
	.resize = exact_resize,
	.get_gc_deadline = exact_get_gc_deadline,
};

struct bloom_set *bloom_exact_create(const struct bloom_config *config,
				     struct bloom_allocator *allocator)
{
	struct bloom_exact_set *exact = bloom_alloc(allocator, sizeof(*exact));
	enum bloom_family family;
	int err = 0;

	if (IS_ERR(exact))
		return ERR_CAST(exact);

	exact->set = (struct bloom_set){
		.ops = &bloom_exact_ops,
		.config = {
			.elements = config->elements,
			.options = config->options & BLOOM_OPT_READABLE,
			.type = BLOOM_TYPE_IP,
			.layout = BLOOM_LAYOUT_BLOCKED,
			.kind = BLOOM_KIND_EXACT,
			.local = config->local,
		},
		.refs = REFCOUNT_INIT(1),
	};
	exact->ranges.owner = &exact->set.owner;
	for_each_family(family) {
		exact->hosts[family].owner = &exact->set.owner;
		if (!err)
			err = bloom_hosts_init(&exact->hosts[family], family, config->elements,
					       allocator);
	}
	if (!err)
		return &exact->set;

	exact_free(&exact->set);
	return ERR_PTR(err);
}
