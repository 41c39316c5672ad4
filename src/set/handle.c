// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The operations of a handle that take its mutex. handle_keys.c has adds and queries. */
#include "set/address/disjoint.h"
#include "set/chain/links.h"
#include "set/create.h"
#include "set/handle.h"

/* The parts of a snapshot. */
#define PART_SET	BIT(0)
#define PART_EXCEPTIONS BIT(1)

int bloom_init(struct bloom *bloom, const struct bloom_config *config, u32 flags,
	       const struct bloom_platform *platform)
{
	struct bloom_allocator allocator = platform->get_allocator();
	struct bloom_set *set = flags & BLOOM_CREATE_SAVED ?
					bloom_set_create_saved(config, &allocator) :
					bloom_set_create(config, &allocator);

	if (IS_ERR(set))
		return PTR_ERR(set);

	*bloom = (struct bloom){
		.set = RCU_INITIALIZER(set),
		.exceptions.owner = &bloom->owner,
		.type = set->config.type,
		.platform = platform,
		.owner.lock = &bloom->lock,
	};
	mutex_init(&bloom->lock);
	set->owner = bloom->owner;
	return 0;
}

void bloom_uninit(struct bloom *bloom)
{
	bloom->owner.lock = NULL;
	bloom_set_put(bloom_owner_dereference(&bloom->owner, bloom->set));
	bloom_ranges_uninit(&bloom->exceptions);
}

static struct bloom_set *get_locked_set(const struct bloom *bloom)
{
	return rcu_dereference_protected(bloom->set, lockdep_is_held(&bloom->lock));
}

/* Returns the set, with the mutex held; or an ERR_PTR(), without. */
static struct bloom_set *lock_set(struct bloom *bloom, const struct bloom_guard *guard)
{
	int err;

	if (!bloom)
		return ERR_PTR(-ENOENT);
	if (mutex_lock_killable(&bloom->lock))
		return ERR_PTR(-EINTR);

	err = bloom_check_guard(guard, bloom);
	if (!err)
		return get_locked_set(bloom);
	mutex_unlock(&bloom->lock);
	return ERR_PTR(err);
}

/* Pairs with lock_set(), after a change that may have left garbage. */
static void unlock_changed_set(struct bloom *bloom)
{
	bloom->platform->schedule_gc(bloom);
	mutex_unlock(&bloom->lock);
}

/*
 * Consumes a reference to @set. An add that has already found the old set completes there,
 * as if it had come just before the replacement.
 */
static void install_set(struct bloom *bloom, struct bloom_set *set)
{
	set->owner = bloom->owner;
	bloom_set_put(rcu_replace_pointer(bloom->set, set, lockdep_is_held(&bloom->lock)));
}

/*
 * Give the set of @source to @bloom. The caller must keep every other task, including the garbage
 * collector, from locking @source, now and afterwards.
 */
int bloom_replace_set(struct bloom *bloom, const struct bloom_guard *guard, struct bloom *source)
{
	struct bloom_set *set;

	if (bloom->type != source->type)
		return -EPROTOTYPE;
	set = lock_set(bloom, guard);
	if (IS_ERR(set))
		return PTR_ERR(set);

	source->owner.lock = NULL;
	install_set(bloom, bloom_set_get(bloom_owner_dereference(&source->owner, source->set)));
	bloom->loaded_at = source->loaded_at;
	unlock_changed_set(bloom);
	return 0;
}

/* Zeroing a bitmap in place would leave a concurrent add with only some of its bits. */
int bloom_clear_set(struct bloom *bloom, const struct bloom_guard *guard)
{
	struct bloom_set *set = lock_set(bloom, guard);
	struct bloom_allocator allocator;

	if (IS_ERR(set))
		return PTR_ERR(set);

	allocator = bloom->platform->get_allocator();
	set = set->ops->create_empty(set, &allocator);
	if (!IS_ERR(set))
		install_set(bloom, set);
	unlock_changed_set(bloom);
	return PTR_ERR_OR_ZERO(set);
}

int bloom_clear(struct bloom *bloom)
{
	return bloom_clear_set(bloom, NULL);
}
EXPORT_SYMBOL_GPL(bloom_clear);

int bloom_resize_locked(struct bloom *bloom, enum bloom_resize_mode mode,
			struct bloom_allocator *allocator)
{
	struct bloom_set *set = get_locked_set(bloom);

	return set->ops->resize ? set->ops->resize(set, mode, allocator) : 0;
}

/* By bloom_now(), or BLOOM_NEVER. */
s64 bloom_get_gc_deadline(struct bloom *bloom)
{
	struct bloom_set *set = get_locked_set(bloom);

	return set->ops->get_gc_deadline ? set->ops->get_gc_deadline(set) : BLOOM_NEVER;
}

/* Give the set capacity for further adds that cannot sleep. */
int bloom_resize(struct bloom *bloom, const struct bloom_guard *guard)
{
	struct bloom_set *set = lock_set(bloom, guard);
	struct bloom_allocator allocator;
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);

	allocator = bloom->platform->get_allocator();
	err = bloom_resize_locked(bloom, BLOOM_RESIZE_GROW, &allocator);
	unlock_changed_set(bloom);
	return err;
}

int bloom_make_room(struct bloom *bloom)
{
	return bloom_resize(bloom, NULL);
}
EXPORT_SYMBOL_GPL(bloom_make_room);

/* Record the time of a load, and compact the set. A set that cannot be compacted still works. */
int bloom_finish_load(struct bloom *bloom, s64 loaded_at)
{
	struct bloom_allocator allocator = bloom->platform->get_allocator();
	struct bloom_set *set = lock_set(bloom, NULL);

	if (IS_ERR(set))
		return PTR_ERR(set);

	bloom->loaded_at = loaded_at;
	bloom_resize_locked(bloom, BLOOM_RESIZE_COMPACT, &allocator);
	unlock_changed_set(bloom);
	return 0;
}

/* Entries and ranges. */

int bloom_check_range_request(const struct bloom *bloom, u32 table, u32 count, bool remove)
{
	if (table > BLOOM_TABLE_EXCEPTIONS)
		return -EOPNOTSUPP;
	if (remove && table != BLOOM_TABLE_EXCEPTIONS)
		return -EINVAL;
	if (count > BLOOM_MAX_RANGES)
		return -EOVERFLOW;
	return bloom->type == BLOOM_TYPE_IP ? 0 : -EPROTOTYPE;
}

/* Only an exact set stores a host apart from the ranges. */
static int add_to_set(struct bloom_set *set, const struct bloom_abi_array *array, bool only_extend,
		      struct bloom_allocator *allocator)
{
	struct bloom_entry_arrays entries;
	int err = bloom_abi_array_convert(array, &entries, set->config.kind == BLOOM_KIND_EXACT,
					  allocator);

	if (!err)
		err = set->ops->add_entries(set, &entries, only_extend, allocator);
	bloom_entry_arrays_free(&entries);
	return err;
}

static int change_exceptions(struct bloom *bloom, const struct bloom_abi_array *array, bool remove,
			     struct bloom_allocator *allocator)
{
	struct bloom_entry_arrays entries;
	int err = bloom_abi_array_convert(array, &entries, false, allocator);

	if (!err)
		err = bloom_disjoint_apply(&bloom->exceptions, entries.ranges, remove, allocator);
	bloom_entry_arrays_free(&entries);
	return err;
}

/* @ranges is sorted, and has the format BLOOM_FORMAT_RANGE. */
int bloom_change_ranges(struct bloom *bloom, const struct bloom_guard *guard,
			enum bloom_table table, const struct bloom_abi_array *ranges, bool remove)
{
	struct bloom_allocator allocator = bloom->platform->get_allocator();
	int err = bloom_check_range_request(bloom, table, ranges->count, remove);
	struct bloom_set *set;

	if (!err)
		err = bloom_abi_array_validate(ranges);
	if (err)
		return err;
	if (!bloom_ranges_are_sorted(ranges->data, ranges->count))
		return -EINVAL;

	set = lock_set(bloom, guard);
	if (IS_ERR(set))
		return PTR_ERR(set);
	if (table == BLOOM_TABLE_NETWORKS)
		err = add_to_set(set, ranges, false, &allocator);
	else
		err = change_exceptions(bloom, ranges, remove, &allocator);
	unlock_changed_set(bloom);
	return err;
}

static int validate_entries(const struct bloom_set *set, const struct bloom_abi_array *entries)
{
	if (set->config.kind != BLOOM_KIND_EXACT)
		return -EPROTOTYPE;
	return bloom_abi_array_validate(entries);
}

int bloom_add_array(struct bloom *bloom, const struct bloom_guard *guard,
		    const struct bloom_abi_array *entries, bool only_extend)
{
	struct bloom_set *set = lock_set(bloom, guard);
	struct bloom_allocator allocator;
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);

	allocator = bloom->platform->get_allocator();
	err = validate_entries(set, entries);
	if (!err)
		err = add_to_set(set, entries, only_extend, &allocator);
	unlock_changed_set(bloom);
	return err;
}

int bloom_add_entries(struct bloom *bloom, const struct bloom_entry *entries, u32 count)
{
	struct bloom_abi_array array = { entries, BLOOM_FORMAT_ENTRY, count };

	if (count > BLOOM_MAX_BATCH)
		return -EINVAL;
	return bloom_add_array(bloom, NULL, &array, false);
}
EXPORT_SYMBOL_GPL(bloom_add_entries);

/* Returns how many of @entries were in the set. */
int bloom_remove_array(struct bloom *bloom, const struct bloom_guard *guard,
		       const struct bloom_abi_array *entries)
{
	struct bloom_set *set = lock_set(bloom, guard);
	int removed_count = 0, err;
	u32 i;

	if (IS_ERR(set))
		return PTR_ERR(set);

	err = validate_entries(set, entries);
	for (i = 0; i < entries->count && !err; i++) {
		struct bloom_entry entry = bloom_abi_array_get(entries, i);

		removed_count += bloom_exact_remove(set, &entry.range);
		err = bloom_yield();
	}
	unlock_changed_set(bloom);
	return err ? err : removed_count;
}

int bloom_remove_entry(struct bloom *bloom, const struct bloom_range *range)
{
	return bloom_remove_array(bloom, NULL,
				  &(struct bloom_abi_array){ range, BLOOM_FORMAT_RANGE, 1 });
}
EXPORT_SYMBOL_GPL(bloom_remove_entry);

/* Imports. They schedule no garbage collection, which could free a link before it is filled. */

int bloom_import_link(struct bloom *bloom, const struct bloom_link *link)
{
	struct bloom_set *set = lock_set(bloom, NULL);
	struct bloom_allocator allocator;
	int err = -EPROTOTYPE;

	if (IS_ERR(set))
		return PTR_ERR(set);

	allocator = bloom->platform->get_allocator();
	if (set->config.kind == BLOOM_KIND_CHAIN)
		err = bloom_chain_import_link(set, link, &allocator);
	mutex_unlock(&bloom->lock);
	return err;
}

/* Returns a reference to the set whose bitmap BLOOM_IMPORT fills, or an ERR_PTR(). */
struct bloom_set *bloom_get_import_target(struct bloom *bloom)
{
	struct bloom_set *set = lock_set(bloom, NULL), *target = NULL;

	if (IS_ERR(set))
		return set;

	if (set->config.kind == BLOOM_KIND_CHAIN)
		target = bloom_chain_get_newest_link(set);
	if (!target)
		target = bloom_set_get(set);
	mutex_unlock(&bloom->lock);
	return target;
}

/* Information and snapshots. */

/* Overwrites all of @info but its size and flags. */
static void fill_info(struct bloom *bloom, struct bloom_set *set, struct bloom_info *info)
{
	*info = (struct bloom_info){
		.size = info->size,
		.flags = info->flags,
		.out_config = set->config,
		.out_bytes = bloom_ranges_get_bytes(&bloom->exceptions),
		.out_exceptions = bloom_ranges_get_count(&bloom->exceptions),
		.out_loaded_at = bloom->loaded_at,
	};
	set->ops->fill_info(set, info);
}

/* This reads every bit, so it runs without the mutex. */
static int measure_if_requested(struct bloom_set *set, struct bloom_info *info)
{
	if (!(info->flags & BLOOM_INFO_MEASURE) || !set || set->config.kind == BLOOM_KIND_EXACT)
		return 0;
	return set->ops->measure(set, info);
}

/* Unlike a snapshot, this does not reveal the seed. */
int bloom_get_info(struct bloom *bloom, const struct bloom_guard *guard, struct bloom_info *info)
{
	struct bloom_set *set = lock_set(bloom, guard);
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);
	fill_info(bloom, bloom_set_get(set), info);
	mutex_unlock(&bloom->lock);

	info->out_config.options &= ~BLOOM_OPT_SEEDED;
	memset(info->out_config.seed, 0, sizeof(info->out_config.seed));
	err = measure_if_requested(set, info);
	bloom_set_put(set);
	return err;
}

/* @info may be NULL. On failure, *@snapshot is unchanged. */
static int copy_parts(struct bloom *bloom, const struct bloom_guard *guard, unsigned int parts,
		      struct bloom_snapshot *snapshot, struct bloom_info *info)
{
	struct bloom_set *set = lock_set(bloom, guard);
	struct bloom_snapshot copy = { .taken = true };
	struct bloom_allocator allocator;
	int err = 0;

	if (IS_ERR(set))
		return PTR_ERR(set);

	allocator = bloom->platform->get_allocator();
	if (parts & PART_EXCEPTIONS)
		err = bloom_ranges_copy_records(&bloom->exceptions, copy.exceptions.ranges,
						&allocator);
	if (!err && parts & PART_SET) {
		copy.set = bloom_set_get(set);
		err = set->ops->snapshot(set, &copy, &allocator);
	}
	if (info)
		fill_info(bloom, set, info);
	mutex_unlock(&bloom->lock);

	if (!err)
		swap(*snapshot, copy);
	bloom_snapshot_release(&copy);
	return err;
}

/* Replaces *@snapshot, which is zeroed or an earlier snapshot. */
int bloom_take_snapshot(struct bloom *bloom, const struct bloom_guard *guard,
			struct bloom_snapshot *snapshot, struct bloom_info *info)
{
	unsigned int parts = PART_EXCEPTIONS;
	int err;

	if (!(info->flags & BLOOM_SNAPSHOT_EXCEPTIONS))
		parts |= PART_SET;
	err = copy_parts(bloom, guard, parts, snapshot, info);
	if (err)
		return err;

	/* The caller exports this many, even if one has expired since it was copied. */
	info->out_networks = bloom_abi_array_count(&snapshot->entries, BLOOM_FORMAT_RANGE);
	info->out_links = snapshot->link_count;
	return measure_if_requested(snapshot->set, info);
}

/*
 * A merge is this and then bloom_merge(). It never holds both mutexes, so merges in opposite
 * directions cannot deadlock. *@snapshot starts zeroed.
 */
int bloom_take_merge_source(struct bloom *bloom, const struct bloom_guard *guard,
			    struct bloom_snapshot *snapshot)
{
	return copy_parts(bloom, guard, PART_SET, snapshot, NULL);
}

int bloom_merge(struct bloom *bloom, const struct bloom_guard *guard, struct bloom_snapshot *source)
{
	struct bloom_set *set = lock_set(bloom, guard);
	struct bloom_allocator allocator;
	int err = -EPROTOTYPE;

	if (IS_ERR(set))
		return PTR_ERR(set);

	allocator = bloom->platform->get_allocator();
	if (source->set->config.type == bloom->type)
		err = set->ops->merge(set, source, &allocator);
	unlock_changed_set(bloom);
	return err;
}
