// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Changes to the hosts of an exact set, and the rebuilds that let their table grow and shrink. */
#include "set/address/hosts.h"

/* Bounds of bloom_hosts.min_free_slots, which is taken from the size hint. */
#define MIN_FREE_SLOTS	      256U
#define MAX_HINTED_FREE_SLOTS 16384U
/* A table that must grow within this time of its build gets up to twice as many free slots. */
#define FAST_GROWTH_NS (10LL * NSEC_PER_SEC)
/* The journal is replayed with softirqs disabled, so it must be short. */
#define JOURNAL_LIMIT 4096U
/* The maximum number of hosts or slots that are processed without releasing hosts->lock. */
#define MAX_LOCKED_STEPS 256U

#define INVERSE_FACTOR_1 0x0e8b2f51U
#define INVERSE_FACTOR_2 0xa5cb9243U

static_assert((u32)(BLOOM_HOST_FACTOR_1 * INVERSE_FACTOR_1) == 1);
static_assert((u32)(BLOOM_HOST_FACTOR_2 * INVERSE_FACTOR_2) == 1);

static void unscramble_key(const struct bloom_hosts *hosts, u32 *key)
{
	u32 word = key[0] * INVERSE_FACTOR_2 ^ hosts->secret.first[1];

	key[0] = (word ^ word >> 16) * INVERSE_FACTOR_1 ^
		 bloom_get_host_salt(hosts, key, hosts->word_count);
}

static __always_inline void make_key(const struct bloom_hosts *hosts, const u32 *address, u32 *key)
{
	bloom_copy_words(key, address, hosts->word_count);
	bloom_host_scramble(hosts, key, hosts->word_count);
}

int bloom_hosts_init(struct bloom_hosts *hosts, enum bloom_family family, u64 hint,
		     struct bloom_allocator *allocator)
{
	struct bloom_host_table *table;

	hosts->word_count = bloom_get_word_count(family);
	hosts->min_free_slots = clamp_t(u64, hint, MIN_FREE_SLOTS, MAX_HINTED_FREE_SLOTS);
	hosts->initial_free_slots = hosts->min_free_slots;
	hosts->max_count = BLOOM_MAX_HOSTS;
	get_random_bytes(&hosts->secret, sizeof(hosts->secret));
	spin_lock_init(&hosts->lock);

	table = bloom_host_table_create(0, hosts->initial_free_slots, hosts->word_count, allocator);
	if (!IS_ERR(table))
		RCU_INIT_POINTER(hosts->table, table);
	return PTR_ERR_OR_ZERO(table);
}

void bloom_hosts_uninit(struct bloom_hosts *hosts)
{
	bloom_free(bloom_hosts_get_table(hosts));
}

static u32 count_free_slots(const struct bloom_hosts *hosts)
{
	const struct bloom_host_table *table = bloom_hosts_get_table(hosts);

	lockdep_assert_held(&hosts->lock);
	return table->slot_limit - table->slots_used - hosts->reserved_slots;
}

static int add_locked(struct bloom_hosts *hosts, const u32 *key, bool *needs_resize)
{
	struct bloom_host_table *table = bloom_hosts_get_table(hosts);
	s64 old_expires = bloom_host_table_get_expiry(table, key);
	u32 count = bloom_host_table_get_count(table);

	if (old_expires == BLOOM_NEVER)
		return 0;
	if (old_expires <= BLOOM_SLOT_REMOVED && count + hosts->incoming_count >= hosts->max_count)
		return count >= hosts->max_count ? -EOVERFLOW : -ENOBUFS;

	/*
	 * Request a resize once, when half of the free slots are used, since it may be slow or
	 * fail. Request it again whenever no slot is free.
	 */
	if (!count_free_slots(hosts) || (count_free_slots(hosts) <= hosts->initial_free_slots / 2 &&
					 !hosts->resize_requested)) {
		hosts->resize_requested = true;
		WRITE_ONCE(*needs_resize, true);
	}
	if (!count_free_slots(hosts))
		return -ENOBUFS;

	if (hosts->journal_limit) {
		if (hosts->journal.count == hosts->journal_limit)
			return -ENOBUFS;
		bloom_copy_words(bloom_records_append(&hosts->journal), key, hosts->word_count);
	}
	bloom_host_table_set_expiry(table, key, BLOOM_NEVER);
	return old_expires <= BLOOM_SLOT_REMOVED || bloom_is_expired(old_expires);
}

/* Never sleeps. Returns 1 if the host was new, 0 if not, -EOVERFLOW, or -ENOBUFS until a resize. */
int bloom_hosts_add(struct bloom_hosts *hosts, const void *address, bool *needs_resize)
{
	u32 key[BLOOM_MAX_WORDS];
	int result;

	bloom_read_words(key, address, hosts->word_count);
	bloom_host_scramble(hosts, key, hosts->word_count);

	spin_lock_bh(&hosts->lock);
	result = add_locked(hosts, key, needs_resize);
	spin_unlock_bh(&hosts->lock);
	return result;
}

s64 bloom_hosts_get_expiry(const struct bloom_hosts *hosts, const void *address)
{
	u32 key[BLOOM_MAX_WORDS];

	bloom_read_words(key, address, hosts->word_count);
	bloom_host_scramble(hosts, key, hosts->word_count);
	return bloom_host_table_get_expiry(bloom_dereference(hosts->table), key);
}

/* Returns whether the host was present and not expired. */
bool bloom_hosts_remove(struct bloom_hosts *hosts, const u32 *address)
{
	struct bloom_host_table *table = bloom_hosts_get_table(hosts);
	u32 key[BLOOM_MAX_WORDS];
	s64 old_expires;

	make_key(hosts, address, key);
	spin_lock_bh(&hosts->lock);
	old_expires = bloom_host_table_get_expiry(table, key);
	bloom_host_table_set_expiry(table, key, BLOOM_SLOT_REMOVED);
	spin_unlock_bh(&hosts->lock);
	return old_expires > BLOOM_SLOT_REMOVED && !bloom_is_expired(old_expires);
}

/* For long loops under hosts->lock: release it so that adds, softirqs and other tasks can run. */
static void relock_periodically(struct bloom_hosts *hosts, u32 step)
{
	if (step % MAX_LOCKED_STEPS != MAX_LOCKED_STEPS - 1)
		return;
	spin_unlock_bh(&hosts->lock);
	cond_resched();
	spin_lock_bh(&hosts->lock);
}

/* Mark expired hosts as removed. Returns a lower bound of the next expiry time. */
s64 bloom_hosts_expire(struct bloom_hosts *hosts, s64 now)
{
	struct bloom_host_table *table = bloom_hosts_get_table(hosts);
	s64 next_expiry;
	u32 slot;

	spin_lock_bh(&hosts->lock);
	if (table->next_expiry <= now) {
		table->next_expiry = BLOOM_NEVER;
		for (slot = 0; slot < table->slot_count; slot++) {
			s64 expires = atomic64_read(&table->slot_expires[slot]);

			if (expires > now)
				table->next_expiry = min(table->next_expiry, expires);
			else if (expires > BLOOM_SLOT_REMOVED)
				bloom_host_table_set_slot(table, slot, BLOOM_SLOT_REMOVED);
			relock_periodically(hosts, slot);
		}
	}
	next_expiry = table->next_expiry;
	spin_unlock_bh(&hosts->lock);
	return next_expiry;
}

/* Free slots in proportion to @count keep the amortized rebuild cost per add constant. */
static u32 get_base_free_slots(const struct bloom_hosts *hosts, u32 count)
{
	return max(hosts->min_free_slots, count / 128);
}

struct bloom_hosts_state bloom_hosts_get_state(struct bloom_hosts *hosts)
{
	const struct bloom_host_table *table = bloom_hosts_get_table(hosts);
	struct bloom_hosts_state state;
	u32 ideal_slots, unused;

	spin_lock_bh(&hosts->lock);
	state.count = bloom_host_table_get_count(table);
	state.needs_grow = count_free_slots(hosts) <= hosts->initial_free_slots / 2;
	ideal_slots = table->expiring_count + get_base_free_slots(hosts, state.count);
	unused = table->packed_count + table->slot_limit - state.count;
	state.needs_shrink = unused > state.count + 2 * hosts->min_free_slots;
	state.needs_compact = table->slot_limit > ideal_slots + hosts->min_free_slots;
	spin_unlock_bh(&hosts->lock);
	return state;
}

/*
 * Append the keys of the recent table to @permanent and @expiring. Adds may run concurrently, so
 * @permanent must have capacity for slot_limit keys.
 */
static void copy_recent_keys(const struct bloom_host_table *table,
			     struct bloom_record_array *permanent,
			     struct bloom_record_array *expiring)
{
	u32 slot;

	for (slot = 0; slot < table->slot_count; slot++) {
		/* Pairs with bloom_host_table_set_slot(). */
		s64 expires = atomic64_read_acquire(&table->slot_expires[slot]);

		if (expires == BLOOM_NEVER)
			bloom_copy_words(bloom_records_append(permanent),
					 bloom_get_slot_key(table, slot), table->word_count);
		else if (expires > BLOOM_SLOT_REMOVED)
			bloom_records_append_expiring(expiring, bloom_get_slot_key(table, slot),
						      expires);
		bloom_resched_periodically(slot);
	}
}

/* Allocate and fill both arrays. @permanent gets capacity for @extra_count more keys. */
static int init_and_copy_recent_keys(struct bloom_hosts *hosts,
				     struct bloom_record_array *permanent,
				     struct bloom_record_array *expiring, u32 extra_count,
				     struct bloom_allocator *allocator)
{
	const struct bloom_host_table *table = bloom_hosts_get_table(hosts);
	u32 expiring_count;
	int err;

	/* expiring_count cannot grow: a concurrent add only ever makes a host permanent. */
	spin_lock_bh(&hosts->lock);
	expiring_count = table->expiring_count;
	spin_unlock_bh(&hosts->lock);

	err = bloom_records_init(permanent, table->slot_limit + extra_count, hosts->word_count,
				 allocator);
	if (!err)
		err = bloom_records_init(expiring, expiring_count,
					 hosts->word_count + BLOOM_EXPIRY_WORDS, allocator);
	if (!err)
		copy_recent_keys(table, permanent, expiring);
	return err;
}

static int unscramble_and_sort(const struct bloom_hosts *hosts, struct bloom_record_array *records,
			       struct bloom_allocator *allocator)
{
	u32 i;

	for (i = 0; i < records->count; i++) {
		unscramble_key(hosts, bloom_records_get(records, i));
		bloom_resched_periodically(i);
	}
	return bloom_records_sort(records, hosts->word_count, allocator);
}

/* Copy out the sorted addresses. The caller frees both arrays, also after an error. */
int bloom_hosts_copy_records(struct bloom_hosts *hosts, struct bloom_record_array *permanent,
			     struct bloom_record_array *expiring, struct bloom_allocator *allocator)
{
	const struct bloom_host_table *table = bloom_hosts_get_table(hosts);
	int err = init_and_copy_recent_keys(hosts, permanent, expiring,
					    table->packed_count - table->removed_count, allocator);
	struct bloom_packed_iter iter = {};

	if (err)
		return err;
	while (bloom_packed_iter_next(table, &iter))
		bloom_copy_words(bloom_records_append(permanent), iter.key, hosts->word_count);
	err = unscramble_and_sort(hosts, permanent, allocator);
	if (err)
		return err;
	return unscramble_and_sort(hosts, expiring, allocator);
}

/* Drop from the sorted @keys the duplicates, and the keys that are in the packed table. */
static void drop_duplicate_keys(const struct bloom_host_table *table,
				struct bloom_record_array *keys)
{
	u32 count = keys->count, word_count = keys->width, i;

	for (i = 0, keys->count = 0; i < count; i++) {
		const u32 *key = bloom_records_get(keys, i);

		bloom_resched_periodically(i);
		if (keys->count &&
		    bloom_words_equal(key, bloom_records_get(keys, keys->count - 1), word_count))
			continue;
		if (!table->packed_count || bloom_host_table_find_packed(table, key) < 0)
			bloom_copy_words(bloom_records_append(keys), key, word_count);
	}
}

static void fill_table(struct bloom_host_table *next, const struct bloom_host_table *old,
		       const struct bloom_record_array *new_keys,
		       const struct bloom_record_array *expiring)
{
	struct bloom_packed_iter iter = {};
	u32 i = 0;

	while (bloom_packed_iter_next(old, &iter)) {
		while (i < new_keys->count &&
		       bloom_words_less(bloom_records_get(new_keys, i), iter.key, old->word_count))
			bloom_host_table_append(next, bloom_records_get(new_keys, i++));
		bloom_host_table_append(next, iter.key);
	}
	while (i < new_keys->count)
		bloom_host_table_append(next, bloom_records_get(new_keys, i++));
	bloom_host_table_finish(next);

	/* Skip a host that is now packed: it was just added again as permanent. */
	for (i = 0; i < expiring->count; i++) {
		if (bloom_host_table_find_packed(next, bloom_records_get(expiring, i)) < 0)
			bloom_host_table_set_expiry(next, bloom_records_get(expiring, i),
						    bloom_records_get_expiry(expiring, i));
		bloom_resched_periodically(i);
	}
}

static int start_journal(struct bloom_hosts *hosts, struct bloom_allocator *allocator)
{
	u32 limit = min(JOURNAL_LIMIT, hosts->initial_free_slots / 2);
	struct bloom_record_array journal;
	int err = bloom_records_init(&journal, limit, hosts->word_count, allocator);

	if (err)
		return err;
	spin_lock_bh(&hosts->lock);
	hosts->journal = journal;
	hosts->journal_limit = limit;
	spin_unlock_bh(&hosts->lock);
	return 0;
}

static u32 get_next_free_slots(const struct bloom_hosts *hosts, u32 count, bool grow)
{
	u32 free_slots = get_base_free_slots(hosts, count);

	if (grow && bloom_now() - hosts->built_at < FAST_GROWTH_NS)
		free_slots = max(free_slots, min(2 * hosts->initial_free_slots, count / 4));
	return free_slots;
}

/*
 * Build hosts->next from the current hosts and the @added addresses, with @extra_slots in addition
 * to the usual free slots. Concurrent adds are recorded in hosts->journal.
 */
static int build_next_table(struct bloom_hosts *hosts, const struct bloom_record_array *added,
			    u32 extra_slots, bool grow, struct bloom_allocator *allocator)
{
	const struct bloom_host_table *old = bloom_hosts_get_table(hosts);
	struct bloom_record_array keys = {}, expiring = {};
	struct bloom_host_table *next;
	u32 packed_count, free_slots, i;
	int err;

	bloom_mark_pending_free(allocator, old);
	err = start_journal(hosts, allocator);
	if (err)
		goto free;
	err = init_and_copy_recent_keys(hosts, &keys, &expiring, added->count, allocator);
	if (err)
		goto free;
	for (i = 0; i < added->count; i++) {
		make_key(hosts, bloom_records_get(added, i), bloom_records_append(&keys));
		bloom_resched_periodically(i);
	}
	err = bloom_records_sort(&keys, hosts->word_count, allocator);
	if (err)
		goto free;

	drop_duplicate_keys(old, &keys);
	packed_count = old->packed_count - old->removed_count + keys.count;
	err = -EOVERFLOW;
	if (packed_count + expiring.count + extra_slots > hosts->max_count)
		goto free;

	free_slots =
		max(get_next_free_slots(hosts, packed_count + expiring.count + extra_slots, grow),
		    hosts->journal_limit);
	next = bloom_host_table_create(packed_count, expiring.count + extra_slots + free_slots,
				       hosts->word_count, allocator);
	err = PTR_ERR_OR_ZERO(next);
	if (err)
		goto free;
	fill_table(next, old, &keys, &expiring);
	hosts->next = next;
free:
	bloom_records_free(&keys);
	bloom_records_free(&expiring);
	return err;
}

/* Replay the journal into hosts->next and publish it, with @reserved_slots slots reserved. */
static void publish_next_table(struct bloom_hosts *hosts, u32 reserved_slots)
{
	struct bloom_host_table *old = bloom_hosts_get_table(hosts), *next = hosts->next;
	u32 i;

	spin_lock_bh(&hosts->lock);
	hosts->initial_free_slots = next->slot_limit - next->slots_used - reserved_slots;
	hosts->reserved_slots = reserved_slots;
	hosts->resize_requested = false;
	for (i = 0; i < hosts->journal.count; i++)
		bloom_host_table_set_expiry(next, bloom_records_get(&hosts->journal, i),
					    BLOOM_NEVER);
	hosts->journal_limit = 0;
	rcu_assign_pointer(hosts->table, next);
	spin_unlock_bh(&hosts->lock);

	hosts->built_at = bloom_now();
	hosts->next = NULL;
	bloom_free(old);
}

void bloom_hosts_abort(struct bloom_hosts *hosts)
{
	spin_lock_bh(&hosts->lock);
	hosts->journal_limit = 0;
	hosts->reserved_slots = 0;
	hosts->incoming_count = 0;
	spin_unlock_bh(&hosts->lock);

	bloom_records_free(&hosts->journal);
	bloom_free(hosts->next);
	hosts->next = NULL;
}

int bloom_hosts_rebuild(struct bloom_hosts *hosts, bool grow, struct bloom_allocator *allocator)
{
	int err = build_next_table(hosts, &(struct bloom_record_array){}, 0, grow, allocator);

	if (!err)
		publish_next_table(hosts, 0);
	bloom_hosts_abort(hosts);
	return err;
}

/*
 * Reserve slots for the hosts if that leaves more than half of initial_free_slots for adds that
 * cannot sleep. Otherwise build a new table, move the hosts of @permanent into it, and reserve
 * slots only for @expiring.
 */
int bloom_hosts_prepare(struct bloom_hosts *hosts, struct bloom_record_array *permanent,
			const struct bloom_record_array *expiring,
			struct bloom_allocator *allocator)
{
	u32 needed_slots = permanent->count + expiring->count;
	bool fits, is_bulk;
	int err;

	spin_lock_bh(&hosts->lock);
	hosts->incoming_count = needed_slots;
	/* Near max_count, only a rebuild can determine how many of the hosts are new. */
	fits = !needed_slots ||
	       (needed_slots + hosts->initial_free_slots / 2 < count_free_slots(hosts) &&
		bloom_host_table_get_count(bloom_hosts_get_table(hosts)) + needed_slots <=
			hosts->max_count);
	if (fits)
		hosts->reserved_slots = needed_slots;
	spin_unlock_bh(&hosts->lock);
	if (fits)
		return 0;

	/* A bulk add amortizes its own rebuild, so the next table needs no extra free slots. */
	is_bulk = permanent->count > bloom_hosts_get_table(hosts)->packed_count / 16;
	err = build_next_table(hosts, permanent, expiring->count, !is_bulk, allocator);
	permanent->count = 0;
	return err;
}

static void commit_host(struct bloom_hosts *hosts, const u32 *address, s64 expires,
			bool only_extend)
{
	struct bloom_host_table *table = bloom_hosts_get_table(hosts);
	u32 key[BLOOM_MAX_WORDS];

	make_key(hosts, address, key);
	hosts->reserved_slots--;
	if (!only_extend || bloom_host_table_get_expiry(table, key) < expires)
		bloom_host_table_set_expiry(table, key, expires);
}

/* No host is in both arrays. Call bloom_hosts_abort() afterwards to release the change's state. */
void bloom_hosts_commit(struct bloom_hosts *hosts, const struct bloom_record_array *permanent,
			const struct bloom_record_array *expiring, bool only_extend)
{
	u32 i;

	if (hosts->next)
		publish_next_table(hosts, expiring->count);

	spin_lock_bh(&hosts->lock);
	for (i = 0; i < permanent->count; i++) {
		commit_host(hosts, bloom_records_get(permanent, i), BLOOM_NEVER, false);
		relock_periodically(hosts, i);
	}
	for (i = 0; i < expiring->count; i++) {
		commit_host(hosts, bloom_records_get(expiring, i),
			    bloom_records_get_expiry(expiring, i), only_extend);
		relock_periodically(hosts, i);
	}
	spin_unlock_bh(&hosts->lock);
}
