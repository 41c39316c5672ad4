// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The plain set: one Bloom filter of either layout, whose keys are arbitrary bytes. */
#include "filter/classic.h"
#include "filter/bitmap.h"
#include "filter/blocked_group.h"
#include "filter/blocked_size.h"
#include "filter/fixed.h"
#include "set/groups.h"
#include "set/plain.h"

#define get_filter(set) (&bloom_to_plain(set)->blocked.filter)

/* Set info->out_fpr to @probability plus the probability of a 64-bit hash collision. */
static void report_rate(struct bloom_set *set, u64 probability, struct bloom_info *info)
{
	u64 key_count = bloom_filter_get_count(get_filter(set));

	probability += min(bloom_get_collision_probability(key_count),
			   BLOOM_PROBABILITY_ONE - probability);
	info->out_fpr = max_t(u64, bloom_scale(BLOOM_RATE_ONE, probability), key_count > 0);
}

/* The classic layout. */

static int classic_query(const struct bloom_set *set, const void *key, size_t size)
{
	return size > BLOOM_MAX_KEY_SIZE ? -EMSGSIZE :
					   bloom_filter_query(get_filter(set), key, size);
}

static int classic_add(struct bloom_set *set, const void *key, size_t size)
{
	return size > BLOOM_MAX_KEY_SIZE ? -EMSGSIZE : bloom_filter_add(get_filter(set), key, size);
}

static void classic_query_group(const struct bloom_set *set, const u64 *hashes, u32 count,
				u8 *results)
{
	u32 i;

	for (i = 0; i < count; i++)
		results[i] = bloom_filter_query_hash(get_filter(set), hashes[i]);
}

static u32 classic_add_group(struct bloom_set *set, const u64 *hashes, u32 count, u8 *results)
{
	u32 i;

	for (i = 0; i < count; i++) {
		int result = bloom_filter_add_hash(get_filter(set), hashes[i]);

		if (result < 0)
			break;
		results[i] = result;
	}
	return i;
}

static int classic_query_batch(const struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	return bloom_query_in_groups(set, &get_filter(set)->hasher, keys, results,
				     classic_query_group);
}

static int classic_add_batch(struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	return bloom_add_in_groups(set, &get_filter(set)->hasher, keys, results, classic_add_group,
				   -ENOSPC);
}

static int classic_measure(struct bloom_set *set, struct bloom_info *info)
{
	u64 probability;
	int err = bloom_bitmap_measure(get_filter(set), &info->out_bits_set, &probability);

	if (!err)
		report_rate(set, probability, info);
	return err;
}

/* The blocked layout. */

static void blocked_query_group(const struct bloom_set *set, const u64 *hashes, u32 count,
				u8 *results)
{
	const struct bloom_block_layout *layout = &bloom_to_plain(set)->blocked.layout;

	bloom_write_results(results,
			    bloom_block_layout_test_group(layout, hashes,
							  bloom_make_key_mask(count)),
			    count);
}

static u32 blocked_add_group(struct bloom_set *set, const u64 *hashes, u32 count, u8 *results)
{
	bloom_group_mask new_mask,
		rejected_mask = bloom_blocked_add_group(&bloom_to_plain(set)->blocked, hashes,
							bloom_make_key_mask(count), &new_mask);

	count = rejected_mask ? __ffs64(rejected_mask) : count;
	bloom_write_results(results, new_mask, count);
	return count;
}

static int blocked_query_batch(const struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	return bloom_query_in_groups(set, &get_filter(set)->hasher, keys, results,
				     blocked_query_group);
}

static int blocked_add_batch(struct bloom_set *set, struct bloom_keys *keys, u8 *results)
{
	return bloom_add_in_groups(set, &get_filter(set)->hasher, keys, results, blocked_add_group,
				   -ENOSPC);
}

static int blocked_measure(struct bloom_set *set, struct bloom_info *info)
{
	u64 probability;
	int err = bloom_block_layout_measure(&bloom_to_plain(set)->blocked.layout,
					     &info->out_bits_set, &probability);

	if (!err)
		report_rate(set, probability, info);
	return err;
}

/* Both layouts. */

static int init_classic(struct bloom_filter *filter, const struct bloom_config *config,
			const struct bloom_hasher *hasher, struct bloom_allocator *allocator)
{
	if (config->bits || !config->elements)
		return bloom_filter_init_bits(filter, config->bits, config->hashes, hasher,
					      allocator);
	return bloom_filter_init_rate(filter, config->elements, config->fpr, hasher, allocator);
}

static int get_blocked_geometry(const struct bloom_config *config, struct bloom_geometry *geometry)
{
	u32 excess_bits;
	int err = 0;

	*geometry = (struct bloom_geometry){ config->bits, config->hashes };
	if (!config->elements)
		return -EINVAL;
	if (!geometry->bits)
		err = bloom_get_blocked_size(config->elements, config->fpr,
					     bloom_get_optimal_bits(config->elements, config->fpr),
					     &geometry->bits, &geometry->hashes);
	if (err)
		return err;
	if (geometry->bits > BLOOM_MAX_BITS)
		return -EOVERFLOW;

	/* Validate saved geometry: it must have a whole number of segments and blocks. */
	if (!geometry->hashes || geometry->hashes > BLOOM_MAX_HASHES ||
	    geometry->hashes % BLOOM_BLOCK_WORDS)
		return -EINVAL;
	div_u64_rem(geometry->bits, geometry->hashes / BLOOM_BLOCK_WORDS * BLOOM_BLOCK_BITS,
		    &excess_bits);
	return excess_bits ? -EINVAL : 0;
}

/* For the classic layout, this predicts what the constructors of bloom_core.c do. */
int bloom_plain_get_geometry(const struct bloom_config *config, struct bloom_geometry *geometry)
{
	if (config->layout == BLOOM_LAYOUT_BLOCKED)
		return get_blocked_geometry(config, geometry);

	*geometry = (struct bloom_geometry){ config->bits, config->hashes };
	if (config->elements) {
		if (!bloom_hash_supports_rate(config->elements, config->fpr))
			return -ERANGE;
		geometry->bits = bloom_get_optimal_bits(config->elements, config->fpr);
		geometry->hashes = bloom_get_optimal_hashes(config->fpr);
	}
	if (!geometry->bits || !geometry->hashes || geometry->hashes > BLOOM_MAX_HASHES)
		return -EINVAL;
	return geometry->bits > BLOOM_MAX_BITS ? -EOVERFLOW : 0;
}

static int init_blocked(struct bloom_blocked_filter *blocked, const struct bloom_config *config,
			const struct bloom_hasher *hasher, struct bloom_allocator *allocator)
{
	struct bloom_geometry geometry;
	int err = get_blocked_geometry(config, &geometry);

	if (err)
		return err;
	err = bloom_filter_init_bits(&blocked->filter, geometry.bits, geometry.hashes, hasher,
				     allocator);
	if (!err)
		bloom_block_layout_init(&blocked->layout, blocked->filter.bitmap, geometry.bits,
					geometry.hashes / BLOOM_BLOCK_WORDS);
	return err;
}

/* @config has its seed. If config->bits is 0, the size is computed from elements and fpr. */
struct bloom_set *bloom_plain_create(const struct bloom_config *config,
				     const struct bloom_set_ops *ops,
				     struct bloom_allocator *allocator)
{
	struct bloom_plain_set *plain = bloom_alloc(allocator, sizeof(*plain));
	struct bloom_filter *filter;
	struct bloom_hasher hasher;
	int err;

	if (IS_ERR(plain))
		return ERR_CAST(plain);
	filter = &plain->blocked.filter;

	bloom_hasher_init(&hasher, config->hash, config->seed);
	if (config->layout == BLOOM_LAYOUT_BLOCKED)
		err = init_blocked(&plain->blocked, config, &hasher, allocator);
	else
		err = init_classic(filter, config, &hasher, allocator);
	if (err) {
		bloom_free(plain);
		return ERR_PTR(err);
	}
	filter->capacity = config->elements && !(config->options & BLOOM_OPT_OVERFILL) ?
				   config->elements :
				   U64_MAX;

	plain->layout_ops = bloom_plain_get_ops(config->layout);
	plain->set = (struct bloom_set){ .ops = ops, .config = *config, .refs = REFCOUNT_INIT(1) };
	plain->networks.owner = &plain->set.owner;
	plain->set.config.bits = filter->bits;
	plain->set.config.hashes = filter->hashes;
	return &plain->set;
}

int bloom_plain_check_capacity(const struct bloom_config *config)
{
	if (!config->elements || !config->fpr || config->fpr >= BLOOM_RATE_ONE)
		return -EINVAL;
	return config->elements > BLOOM_MAX_ELEMENTS ? -EOVERFLOW : 0;
}

/*
 * A saved filter is not sized again, since another release may size differently. But no release
 * uses fewer bits than the classic formula gives.
 */
struct bloom_set *bloom_plain_create_saved(const struct bloom_config *config,
					   const struct bloom_set_ops *ops,
					   struct bloom_allocator *allocator)
{
	int err;

	if (!config->bits || !(config->options & BLOOM_OPT_SEEDED))
		return ERR_PTR(-EINVAL);
	if (config->elements || config->fpr) {
		err = bloom_plain_check_capacity(config);
		if (err)
			return ERR_PTR(err);
		if (config->bits < bloom_get_optimal_bits(config->elements, config->fpr))
			return ERR_PTR(-EINVAL);
	}
	return bloom_plain_create(config, ops, allocator);
}

/* For a set whose reference the caller is about to drop. */
void bloom_plain_mark_pending_free(const struct bloom_set *set, struct bloom_allocator *allocator)
{
	if (refcount_read(&set->refs) == 1) {
		bloom_mark_pending_free(allocator, bloom_to_plain(set));
		bloom_mark_pending_free(allocator, get_filter(set)->bitmap);
	}
}

struct bloom_set *bloom_plain_create_empty(const struct bloom_set *original,
					   struct bloom_allocator *allocator)
{
	bloom_plain_mark_pending_free(original, allocator);
	return bloom_plain_create(&original->config, original->ops, allocator);
}

static void plain_fill_info(struct bloom_set *set, struct bloom_info *info)
{
	info->out_count = bloom_filter_get_count(get_filter(set));
	info->out_bytes += bloom_get_allocated_bytes(bloom_to_plain(set)) +
			   bloom_get_allocated_bytes(get_filter(set)->bitmap);
}

static int plain_snapshot(struct bloom_set *set, struct bloom_snapshot *copy,
			  struct bloom_allocator *allocator)
{
	return 0;
}

static bool have_same_probes(const struct bloom_config *a, const struct bloom_config *b)
{
	return a->bits == b->bits && a->hashes == b->hashes && a->layout == b->layout &&
	       a->hash == b->hash && !memcmp(a->seed, b->seed, sizeof(a->seed));
}

static int plain_merge(struct bloom_set *set, struct bloom_snapshot *source,
		       struct bloom_allocator *allocator)
{
	if (source->set->ops != set->ops || !have_same_probes(&set->config, &source->set->config))
		return -EXDEV;
	return bloom_bitmap_merge(get_filter(set), get_filter(source->set));
}

/* Whether @set has a bitmap with @count words from index @first on. Returns 0 or an error. */
int bloom_plain_check_words(const struct bloom_set *set, u64 first, u64 count)
{
	u64 word_count = bloom_bits_to_words(set->config.bits);

	if (set->config.kind != BLOOM_KIND_PLAIN)
		return -EPROTOTYPE;
	return first > word_count || count > word_count - first ? -EINVAL : 0;
}

/* Convert between CPU byte order and the ABI's little-endian order, in either direction. */
static void swap_words(u64 *words, u32 count)
{
	while (count--)
		words[count] = get_unaligned_le64(&words[count]);
}

/*
 * As BLOOM_IMPORT, or else BLOOM_EXPORT, for little-endian @words. An import overwrites @words.
 * With a @count of 0, only *@key_count is transferred.
 */
int bloom_plain_transfer_words(struct bloom_set *set, u64 first, u64 count, u64 *words,
			       u64 *key_count, bool import)
{
	int err = bloom_plain_check_words(set, first, count);

	while (!err) {
		u32 chunk_size = min_t(u64, count, BLOOM_CHUNK_WORDS);

		if (import) {
			swap_words(words, chunk_size);
			err = bloom_bitmap_import(get_filter(set), first, chunk_size, words,
						  *key_count, &bloom_to_plain(set)->bits_imported);
		} else {
			bloom_bitmap_export(get_filter(set), first, chunk_size, words);
			*key_count = bloom_filter_get_count(get_filter(set));
			swap_words(words, chunk_size);
		}
		count -= chunk_size;
		if (!count)
			break;
		first += chunk_size;
		words += chunk_size;
	}
	return err;
}

static void plain_free(struct bloom_set *set)
{
	bloom_filter_uninit(get_filter(set));
	bloom_free(bloom_to_plain(set));
}

static const struct bloom_set_ops classic_ops = {
	.query = classic_query,
	.add = classic_add,
	.query_batch = classic_query_batch,
	.add_batch = classic_add_batch,
	.measure = classic_measure,

	.create_empty = bloom_plain_create_empty,
	.fill_info = plain_fill_info,
	.snapshot = plain_snapshot,
	.merge = plain_merge,
	.free = plain_free,
};

const struct bloom_set_ops bloom_blocked_ops = {
	.query = bloom_blocked_query,
	.add = bloom_blocked_add,
	.query_batch = blocked_query_batch,
	.add_batch = blocked_add_batch,
	.measure = blocked_measure,

	.create_empty = bloom_plain_create_empty,
	.fill_info = plain_fill_info,
	.snapshot = plain_snapshot,
	.merge = plain_merge,
	.free = plain_free,
};

const struct bloom_set_ops *bloom_plain_get_ops(enum bloom_layout layout)
{
	return layout == BLOOM_LAYOUT_BLOCKED ? &bloom_blocked_ops : &classic_ops;
}
