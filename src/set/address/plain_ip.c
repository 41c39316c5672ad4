// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A plain set of addresses: hosts go into its Bloom filter, and networks into an exact table. */
#include "set/address/disjoint.h"
#include "set/plain.h"
#include "set/address/plain_ip.h"

#define get_layout_ops(set) (bloom_to_plain(set)->layout_ops)
#define get_networks(set)   (&bloom_to_plain(set)->networks)

static int plain_ip_query(const struct bloom_set *set, const void *address, size_t size)
{
	if (!bloom_is_address_size(size))
		return -EMSGSIZE;
	bloom_unmap_address(&address, &size);

	if (likely(get_layout_ops(set) == &bloom_blocked_ops) ?
		    bloom_blocked_query(set, address, size) :
		    get_layout_ops(set)->query(set, address, size))
		return 1;
	return bloom_ranges_cover(get_networks(set), address, size, NULL);
}

static int plain_ip_add(struct bloom_set *set, const void *address, size_t size)
{
	if (!bloom_is_address_size(size))
		return -EMSGSIZE;
	bloom_unmap_address(&address, &size);
	return get_layout_ops(set)->add(set, address, size);
}

/*
 * Return the next run of @keys to pass to the filter: consecutive addresses that need no
 * conversion, or one v4-mapped address as IPv4. The run is empty if the first key has an invalid
 * size.
 */
static struct bloom_keys get_next_run(const struct bloom_keys *keys)
{
	struct bloom_keys run = *keys, remaining = *keys;

	if (!keys->sizes && keys->size == BLOOM_IPV4_SIZE)
		return run;
	if (bloom_is_v4_mapped(keys->data, bloom_key_size(keys, 0)))
		return (struct bloom_keys){ keys->data + BLOOM_MAPPED_PREFIX, NULL, BLOOM_IPV4_SIZE,
					    1 };

	while (remaining.count && bloom_is_address_size(bloom_key_size(&remaining, 0)) &&
	       !bloom_is_v4_mapped(remaining.data, bloom_key_size(&remaining, 0)))
		bloom_keys_advance(&remaining, 1);
	run.count -= remaining.count;
	return run;
}

static int plain_ip_add_batch(struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	int err = 0;

	while (keys->count && !err) {
		struct bloom_keys run = get_next_run(keys);
		u32 count = run.count;

		err = count ? get_layout_ops(set)->add_batch(set, &run, results) : -EMSGSIZE;
		bloom_keys_advance(keys, count - run.count);
		results += count - run.count;
	}
	return err;
}

static int plain_ip_query_batch(const struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	while (keys->count) {
		struct bloom_keys run = get_next_run(keys), network_keys = run;
		u32 count = run.count, i;

		if (!count)
			return -EMSGSIZE;
		get_layout_ops(set)->query_batch(set, &run, results);
		for (i = 0; i < count && rcu_access_pointer(get_networks(set)->version); i++) {
			results[i] = results[i] ||
				     bloom_ranges_cover(get_networks(set), network_keys.data,
							bloom_key_size(&network_keys, 0), NULL);
			bloom_keys_advance(&network_keys, 1);
		}
		bloom_keys_advance(keys, count);
		results += count;
	}
	return 0;
}

static enum bloom_reason plain_ip_explain(const struct bloom_set *set, const void *address,
					  size_t size, struct bloom_entry *entry)
{
	if (bloom_ranges_cover(get_networks(set), address, size, entry))
		return BLOOM_REASON_NETWORK;
	return get_layout_ops(set)->query(set, address, size) ? BLOOM_REASON_BITS :
								BLOOM_REASON_ABSENT;
}

static int plain_ip_add_entries(struct bloom_set *set, struct bloom_entry_arrays *entries,
				bool only_extend, struct bloom_allocator *allocator)
{
	return bloom_disjoint_apply(get_networks(set), entries->ranges, false, allocator);
}

static int plain_ip_merge(struct bloom_set *set, struct bloom_snapshot *source,
			  struct bloom_allocator *allocator)
{
	struct bloom_disjoint_change change;
	int err;

	/* A bitmap merge cannot be undone, so prepare the networks, which can fail, first. */
	err = bloom_disjoint_prepare(get_networks(set), &change, source->entries.ranges, false,
				     allocator);
	if (!err)
		err = get_layout_ops(set)->merge(set, source, allocator);
	bloom_disjoint_finish(get_networks(set), &change, !err);
	return err;
}

static void plain_ip_fill_info(struct bloom_set *set, struct bloom_info *info)
{
	get_layout_ops(set)->fill_info(set, info);
	info->out_networks = bloom_ranges_get_count(get_networks(set));
	info->out_bytes += bloom_ranges_get_bytes(get_networks(set));
}

static int plain_ip_snapshot(struct bloom_set *set, struct bloom_snapshot *copy,
			     struct bloom_allocator *allocator)
{
	return bloom_ranges_copy_records(get_networks(set), copy->entries.ranges, allocator);
}

static int plain_ip_resize(struct bloom_set *set, enum bloom_resize_mode mode,
			   struct bloom_allocator *allocator)
{
	return bloom_ranges_compact(get_networks(set), mode == BLOOM_RESIZE_COMPACT, allocator);
}

/* The networks of a plain set are never removed and never expire. */
static s64 plain_ip_get_gc_deadline(struct bloom_set *set)
{
	return BLOOM_NEVER;
}

static int plain_ip_measure(struct bloom_set *set, struct bloom_info *info)
{
	return get_layout_ops(set)->measure(set, info);
}

static void plain_ip_free(struct bloom_set *set)
{
	bloom_ranges_uninit(get_networks(set));
	get_layout_ops(set)->free(set);
}

const struct bloom_set_ops bloom_plain_ip_ops = {
	.query = plain_ip_query,
	.add = plain_ip_add,
	.query_batch = plain_ip_query_batch,
	.add_batch = plain_ip_add_batch,
	.create_empty = bloom_plain_create_empty,
	.fill_info = plain_ip_fill_info,
	.snapshot = plain_ip_snapshot,
	.merge = plain_ip_merge,
	.measure = plain_ip_measure,
	.free = plain_ip_free,
	.explain = plain_ip_explain,
	.add_entries = plain_ip_add_entries,
	.resize = plain_ip_resize,
	.get_gc_deadline = plain_ip_get_gc_deadline,
};
