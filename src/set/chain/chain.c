// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Chains: theory of operation
 *
 * A Bloom filter has a fixed capacity and cannot remove a key. A chain is a list of blocked
 * filters, its links. It grows by adding a link, and expires keys by dropping one.
 * docs/sizing.md gives the reasons for the constants below.
 *
 * Data structures
 * ---------------
 *
 * ::
 *
 *   struct bloom_chain
 *    |                 +-----------+  older  +-----------+  older  +-----------+
 *    +- newest --RCU-> | link      | --RCU-> | link      | --RCU-> | link      | -> NULL
 *    |                 | open      |         | sealed    |         | sealed    |
 *    |                 +-----------+         +-----------+         +-----------+
 *    |                 +-----------+
 *    +- prealloc_link->| link      |  empty, and invisible to queries
 *    |                 +-----------+
 *    +- removal_seq
 *
 * All links use the same hash function and seed, so a key is hashed once. The chain's
 * false-positive rate is at most the sum of its links' rates. That rate is a budget: a new link
 * normally gets 1/8 of what the other links leave, and a freed link returns its share.
 *
 * Lookup
 * ------
 *
 * A query takes no lock. It tests the unexpired links from the newest to the oldest, and stops at
 * the first match. A batch does this for a group of keys at a time.
 *
 * Add
 * ---
 *
 * An add cannot sleep. It searches the older links, and then sets the key's bits in the newest
 * link under that filter's lock. The key is new if no link had it. Without expiry, a key that is
 * in an older link is not added again. With expiry it is, which renews it.
 *
 * If the newest link is full or its add_window has ended, the add rotates the chain under
 * bloom_chain.lock: it seals the newest link, and publishes prealloc_link as the new one. Without
 * a prealloc_link, the add requests a resize and fails with -ENOBUFS.
 *
 * Sealing lowers a link's capacity to its count, under the filter's lock, so that no later add
 * can change it. Otherwise a delayed add could modify a link after another add of the same key
 * had searched it, and both would report the key as new. With sealing, the delayed add finds the
 * link full and retries on the newest. So the result is exact with no chain-wide lock around adds.
 *
 * Removal and expiry
 * ------------------
 *
 * A single key cannot be removed. In a chain with an expiry period T, each link has this timeline::
 *
 *   0                 0.3 T              0.4 T                              1.45 T
 *   |-------------------|------------------|----------------------------------|
 *   published by        next link is       add_window ends                    expires
 *   its first add       preallocated
 *   |<----------- accepts adds ----------->|
 *   |<--------------------------- matches queries --------------------------->|
 *
 * So a key is present for 1.05 T to 1.45 T after its last add. A query compares each link's
 * expiry time with the clock, so expiry does not depend on the garbage collector. The collector
 * later unlinks and frees the expired links.
 *
 * Resizing
 * --------
 *
 * A resize holds the handle's mutex and may sleep. It frees the expired links, and allocates
 * prealloc_link once the newest link is 7/8 full or 3/4 through its add_window. The capacity is
 * 5/4 of the keys in all links. With expiry, it is at most 9/8 of the keys that one add_window
 * would bring at the newest link's rate of adds. It is at least config.elements, unless the rate
 * budget or MAX_LINK_CAPACITY is the limit. A resize other than BLOOM_RESIZE_GROW also replaces
 * a prealloc_link that has over twice that capacity.
 *
 * Growth fails with -ERANGE when the rate budget or BLOOM_MAX_LINKS is exhausted. The keys in the
 * chain are unaffected.
 *
 * Why a concurrent query does not miss
 * ------------------------------------
 *
 * Bits are only ever set, and keys never move between links. A link is initialized before it is
 * published. An unlinked link keeps its older pointer, and is freed after an RCU grace period. So
 * a walk reaches every link that is in the list from its start to its end.
 *
 * That leaves one race, in which a key is renewed in a link that the walk has already passed::
 *
 *   query                            add, and garbage collector
 *   read removal_seq
 *   test link B: miss
 *                                    add the key, which is in link A, to link B
 *                                    link A expires: increment removal_seq, unlink A
 *   B->older is NULL
 *   removal_seq has changed: retry
 *
 * A query that sees the unlink also sees the new removal_seq, and its retry sees the add. Each
 * retry needs another link to expire, so the loop needs no limit.
 */
#include "filter/blocked_group.h"
#include "set/chain/chain.h"
#include "set/chain/links.h"
#include "set/groups.h"

/* Returns the keys in @key_mask that are in @link or an older link, and not expired at @now. */
static bloom_group_mask find_keys_in_links(const struct bloom_chain_link *link, const u64 *hashes,
					   bloom_group_mask key_mask, s64 now)
{
	bloom_group_mask remaining = key_mask;

	for (; link && remaining; link = bloom_dereference(link->older)) {
		if (link->expires <= now)
			continue;
		if (key_mask == 1)
			remaining = !bloom_block_layout_test(&link->layout, *hashes);
		else
			remaining &= ~bloom_block_layout_test_group(&link->layout, hashes,
								    remaining);
	}
	return key_mask & ~remaining;
}

/*
 * Returns the keys in @key_mask that are present. Retries the misses if chain->removal_seq changed
 * during the walk.
 */
static bloom_group_mask find_keys(const struct bloom_chain *chain, const u64 *hashes,
				  bloom_group_mask key_mask)
{
	bloom_group_mask found = 0;
	u32 seq;

	do {
		s64 now = bloom_chain_now(chain);

		/* Pairs with unlink_expired(). */
		seq = smp_load_acquire(&chain->removal_seq);
		found |= find_keys_in_links(bloom_dereference(chain->newest), hashes,
					    key_mask & ~found, now);
		/* Orders the walk before the second read of removal_seq. */
		smp_rmb();
	} while (found != key_mask && seq != READ_ONCE(chain->removal_seq));
	return found;
}

/* Returns the keys that need a resize first, starting at the first key that did not fit. */
static bloom_group_mask add_keys(struct bloom_chain *chain, const u64 *hashes,
				 bloom_group_mask key_mask, bloom_group_mask *new_mask)
{
	struct bloom_chain_link *link;

	*new_mask = 0;
	do {
		s64 now = bloom_chain_now(chain);
		bloom_group_mask present_mask, added_mask, rejected_mask;

		link = bloom_dereference(chain->newest);
		if (!bloom_link_accepts_adds(chain, link, now))
			continue;

		/*
		 * Older links are sealed. If links expire, a key that is present in one is still
		 * added to the newest link, to renew it.
		 */
		present_mask = find_keys_in_links(bloom_dereference(link->older), hashes, key_mask,
						  now);
		rejected_mask = bloom_blocked_add_group(bloom_link_to_filter(link), hashes,
							chain->lifetime ? key_mask :
									  key_mask & ~present_mask,
							&added_mask);
		*new_mask |= added_mask & ~present_mask;
		if (!rejected_mask) {
			bloom_chain_request_prealloc(chain, link, now);
			return 0;
		}
		key_mask &= ~bloom_make_key_mask(__ffs64(rejected_mask));
	} while (bloom_chain_rotate(chain, link));
	return key_mask;
}

static int chain_query(const struct bloom_set *set, const void *key, size_t size)
{
	const struct bloom_chain *chain = bloom_to_chain(set);

	if (size > BLOOM_MAX_KEY_SIZE)
		return -EMSGSIZE;
	return find_keys(chain, &(u64){ bloom_hash(&chain->hasher, key, size) }, 1);
}

static int chain_add(struct bloom_set *set, const void *key, size_t size)
{
	struct bloom_chain *chain = bloom_to_chain(set);
	bloom_group_mask new_mask;

	if (size > BLOOM_MAX_KEY_SIZE)
		return -EMSGSIZE;
	if (add_keys(chain, &(u64){ bloom_hash(&chain->hasher, key, size) }, 1, &new_mask))
		return -ENOBUFS;
	return new_mask;
}

static void chain_query_group(const struct bloom_set *set, const u64 *hashes, u32 count,
			      u8 *results)
{
	bloom_write_results(results,
			    find_keys(bloom_to_chain(set), hashes, bloom_make_key_mask(count)),
			    count);
}

static u32 chain_add_group(struct bloom_set *set, const u64 *hashes, u32 count, u8 *results)
{
	bloom_group_mask new_mask, rejected_mask = add_keys(bloom_to_chain(set), hashes,
							    bloom_make_key_mask(count), &new_mask);

	count = rejected_mask ? __ffs64(rejected_mask) : count;
	bloom_write_results(results, new_mask, count);
	return count;
}

static int chain_query_batch(const struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	return bloom_query_in_groups(set, &bloom_to_chain(set)->hasher, keys, results,
				     chain_query_group);
}

static int chain_add_batch(struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	return bloom_add_in_groups(set, &bloom_to_chain(set)->hasher, keys, results,
				   chain_add_group, -ENOBUFS);
}

/* Take a reference to link @index, counted from the newest. Past the end, .set is NULL. */
static struct bloom_link_ref get_link_ref(struct bloom_chain *chain, u32 index)
{
	struct bloom_link_ref ref = {};
	const struct bloom_chain_link *link;

	spin_lock_bh(&chain->lock);
	bloom_for_each_link(link, chain)
		if (!index--)
			ref = (struct bloom_link_ref){ bloom_set_get(link->set), link->expires };
	spin_unlock_bh(&chain->lock);
	return ref;
}

/* A false positive in any link is one of the chain, so the links' rates sum to an upper bound. */
static int chain_measure(struct bloom_set *set, struct bloom_info *info)
{
	struct bloom_chain *chain = bloom_to_chain(set);
	u32 index = 0;
	int err = 0;

	while (!err) {
		struct bloom_link_ref link = get_link_ref(chain, index++);
		struct bloom_info link_info = {};

		if (!link.set)
			break;
		if (link.expires > bloom_chain_now(chain))
			err = link.set->ops->measure(link.set, &link_info);
		info->out_bits_set += link_info.out_bits_set;
		info->out_fpr = min(info->out_fpr + link_info.out_fpr, BLOOM_RATE_ONE);
		bloom_set_put(link.set);
	}
	return err;
}

static void add_link_info(const struct bloom_chain_link *link, bool is_active,
			  struct bloom_info *info)
{
	struct bloom_info link_info = {};

	link->set->ops->fill_info(link->set, &link_info);
	info->out_bytes += bloom_get_allocated_bytes(link) + link_info.out_bytes;
	if (is_active) {
		info->out_links++;
		info->out_count += link_info.out_count;
		info->out_config.bits += link->set->config.bits;
	}
}

static void chain_fill_info(struct bloom_set *set, struct bloom_info *info)
{
	struct bloom_chain *chain = bloom_to_chain(set);
	s64 now = bloom_chain_now(chain);
	const struct bloom_chain_link *link;

	info->out_bytes += bloom_get_allocated_bytes(chain);
	spin_lock_bh(&chain->lock);
	bloom_for_each_link(link, chain)
		add_link_info(link, link->expires > now, info);
	if (chain->prealloc_link)
		add_link_info(chain->prealloc_link, false, info);
	spin_unlock_bh(&chain->lock);
}

static int chain_snapshot(struct bloom_set *set, struct bloom_snapshot *copy,
			  struct bloom_allocator *allocator)
{
	struct bloom_link_ref *links = bloom_alloc(allocator, BLOOM_MAX_LINKS * sizeof(*links));
	struct bloom_chain *chain = bloom_to_chain(set);
	s64 now = bloom_chain_now(chain);
	const struct bloom_chain_link *link;
	u32 count = 0, i;

	if (IS_ERR(links))
		return PTR_ERR(links);

	spin_lock_bh(&chain->lock);
	bloom_for_each_link(link, chain)
		if (link->expires > now)
			links[count++] = (struct bloom_link_ref){ bloom_set_get(link->set),
								  link->expires };
	spin_unlock_bh(&chain->lock);

	for (i = 0; i < count / 2; i++)
		swap(links[i], links[count - 1 - i]);
	copy->links = links;
	copy->link_count = count;
	return 0;
}

static void mark_link_pending_free(const struct bloom_chain_link *link,
				   struct bloom_allocator *allocator)
{
	bloom_mark_pending_free(allocator, link);
	bloom_plain_mark_pending_free(link->set, allocator);
}

static struct bloom_set *chain_create_empty(const struct bloom_set *original,
					    struct bloom_allocator *allocator)
{
	struct bloom_chain *chain = bloom_to_chain(original);
	const struct bloom_chain_link *link;

	if (refcount_read(&original->refs) == 1) {
		bloom_mark_pending_free(allocator, chain);
		spin_lock_bh(&chain->lock);
		bloom_for_each_link(link, chain)
			mark_link_pending_free(link, allocator);
		if (chain->prealloc_link)
			mark_link_pending_free(chain->prealloc_link, allocator);
		spin_unlock_bh(&chain->lock);
	}
	return bloom_chain_create(&original->config, allocator);
}

static const struct bloom_set_ops chain_ops = {
	.query = chain_query,
	.add = chain_add,
	.query_batch = chain_query_batch,
	.add_batch = chain_add_batch,
	.create_empty = chain_create_empty,
	.fill_info = chain_fill_info,
	.snapshot = chain_snapshot,
	.merge = bloom_chain_merge,
	.free = bloom_chain_free,
	.measure = chain_measure,
	.resize = bloom_chain_resize,
	.get_gc_deadline = bloom_chain_get_gc_deadline,
};

struct bloom_set *bloom_chain_create_saved(const struct bloom_config *config,
					   struct bloom_allocator *allocator)
{
	struct bloom_chain *chain = bloom_alloc(allocator, sizeof(*chain));
	s64 period_percent_ns = (s64)config->expire_seconds * 10 * NSEC_PER_MSEC;

	if (IS_ERR(chain))
		return ERR_CAST(chain);

	chain->set = (struct bloom_set){ &chain_ops, *config, REFCOUNT_INIT(1) };
	chain->set.config.bits = 0;
	chain->set.config.elements = config->elements ?: BLOOM_DEFAULT_LINK_CAPACITY;
	chain->set.config.layout = BLOOM_LAYOUT_BLOCKED;
	chain->add_window = 40 * period_percent_ns;
	chain->lifetime = 145 * period_percent_ns;
	bloom_hasher_init(&chain->hasher, config->hash, config->seed);
	spin_lock_init(&chain->lock);
	return &chain->set;
}

struct bloom_set *bloom_chain_create(const struct bloom_config *config,
				     struct bloom_allocator *allocator)
{
	struct bloom_set *set = bloom_chain_create_saved(config, allocator);
	int err = IS_ERR(set) ? 0 : bloom_chain_resize(set, BLOOM_RESIZE_GROW, allocator);

	if (!err)
		return set;
	bloom_chain_free(set);
	return ERR_PTR(err);
}
