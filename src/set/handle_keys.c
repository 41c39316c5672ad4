// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Adds and queries through a handle. They run under RCU, and take its mutex only to resize. */
#include "set/handle_keys.h"

bool bloom_is_excepted_rcu(const struct bloom *bloom, const void *address, size_t size)
{
	bloom_unmap_address(&address, &size);
	return bloom_ranges_cover(&bloom->exceptions, address, size, NULL);
}

int bloom_query_batch_rcu(const struct bloom *bloom, struct bloom_keys *keys, u8 *results)
{
	const struct bloom_set *set = bloom_dereference(bloom->set);
	struct bloom_keys tested = *keys;
	int err = set->ops->query_batch(set, keys, results);

	if (!rcu_access_pointer(bloom->exceptions.version))
		return err;
	for (; tested.count > keys->count; bloom_keys_advance(&tested, 1), results++)
		*results = *results &&
			   !bloom_is_excepted_rcu(bloom, tested.data, bloom_key_size(&tested, 0));
	return err;
}

/* Returns an enum bloom_reason or an error. @range gets the network or exception, or zeros. */
int bloom_explain_rcu(const struct bloom *bloom, const void *address, size_t size, u32 flags,
		      struct bloom_entry *entry)
{
	const struct bloom_set *set = bloom_dereference(bloom->set);

	if (bloom->type != BLOOM_TYPE_IP)
		return -EPROTOTYPE;
	if (!bloom_is_address_size(size))
		return -EMSGSIZE;
	bloom_unmap_address(&address, &size);

	*entry = (struct bloom_entry){};
	if (!(flags & BLOOM_EXPLAIN_NO_EXCEPTIONS) &&
	    bloom_ranges_cover(&bloom->exceptions, address, size, entry))
		return BLOOM_REASON_EXCEPTION;
	return set->ops->explain(set, address, size, entry);
}

/*
 * The slow path of a batch that may sleep, after bloom_should_resize_rcu(). Resizes the set, and
 * adds the remaining @keys as bloom_add_batch() does. If no key remains, a resize error is
 * ignored.
 */
int bloom_resize_and_add(struct bloom *bloom, const struct bloom_guard *guard,
			 struct bloom_keys *keys, u8 *results)
{
	u8 *results_end = results + keys->count;
	struct bloom_read_section section;
	bool should_resize;
	int err;

	do {
		err = bloom_resize(bloom, guard);
		if (!keys->count)
			return 0;
		if (!err)
			err = bloom_yield();
		if (!err)
			err = bloom_read_lock(&section, bloom);
		if (err)
			return err;

		err = bloom_check_guard(guard, bloom);
		if (!err)
			err = bloom_add_batch_rcu(bloom, keys, results_end - keys->count);
		should_resize = bloom_should_resize_rcu(bloom, err);
		bloom_read_unlock(&section);
	} while (should_resize);
	return err;
}

/* The same for one key, whose add returned @first_result. Returns as bloom_add() does. */
int bloom_resize_and_add_key(struct bloom *bloom, const struct bloom_guard *guard, const void *key,
			     size_t size, int first_result)
{
	struct bloom_keys keys = { key, NULL, size, first_result == -ENOBUFS };
	u8 is_new = first_result > 0;
	int err = bloom_resize_and_add(bloom, guard, &keys, &is_new);

	return err ? err : is_new;
}

/* The calls of bloom.h. Their callers may be unable to sleep, so the platform resizes for them. */

bool bloom_query(const struct bloom *bloom, const void *key, size_t size)
{
	struct bloom_read_section section;
	int present;

	if (bloom_key_is_missing(key, size) || bloom_read_lock_short(&section, bloom))
		return false;
	present = bloom_query_rcu(bloom, key, size);
	bloom_read_unlock_short(&section);
	return present > 0;
}
EXPORT_SYMBOL_GPL(bloom_query);

int bloom_add(struct bloom *bloom, const void *key, size_t size)
{
	struct bloom_read_section section;
	int result = bloom_key_is_missing(key, size) ? -EFAULT : bloom_read_lock(&section, bloom);

	if (result)
		return result;
	result = bloom_add_rcu(bloom, key, size);
	if (unlikely(bloom_needs_resize_rcu(bloom)))
		bloom->platform->request_resize(bloom);
	bloom_read_unlock(&section);
	return result;
}
EXPORT_SYMBOL_GPL(bloom_add);

static bool batch_is_missing(const struct bloom_keys *keys, const u8 *results)
{
	if (!keys)
		return true;
	return keys->count &&
	       (!results || bloom_key_is_missing(keys->data, keys->sizes || keys->size));
}

int bloom_add_batch(struct bloom *bloom, struct bloom_keys *keys, u8 *results)
{
	struct bloom_read_section section;
	int err = batch_is_missing(keys, results) ? -EFAULT : bloom_read_lock(&section, bloom);

	if (err)
		return err;
	err = bloom_add_batch_rcu(bloom, keys, results);
	if (unlikely(bloom_needs_resize_rcu(bloom)))
		bloom->platform->request_resize(bloom);
	bloom_read_unlock(&section);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_add_batch);

int bloom_query_batch(const struct bloom *bloom, struct bloom_keys *keys, u8 *results)
{
	struct bloom_read_section section;
	int err = batch_is_missing(keys, results) ? -EFAULT : bloom_read_lock(&section, bloom);

	if (err)
		return err;
	err = bloom_query_batch_rcu(bloom, keys, results);
	bloom_read_unlock(&section);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_query_batch);
