// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "set/address/host_table.h"

/* This load gives the Bloom filter a false-positive rate of 0.7%. */
#define KEYS_PER_BLOCK 46
/* With this many IPv4 hosts or more, short keys save more memory than their directory costs. */
#define MIN_HOSTS_FOR_SHORT_KEYS (1U << 17)
#define SHORT_KEY_BITS		 16U

static u32 get_bucket(const struct bloom_host_table *table, u32 first_word)
{
	return first_word >> (32 - table->directory_bits);
}

/* Size the directory so that the mean bucket is at most one cache line. */
static u32 get_directory_bits(u32 count, u32 word_count)
{
	u32 bits = max(fls(count / (word_count == 1 ? 16 : 4)), 1);

	return word_count == 1 && count >= MIN_HOSTS_FOR_SHORT_KEYS ? max(bits, SHORT_KEY_BITS) :
								      bits;
}

/* Returns the cache-line-aligned offset of an array of @bytes, and adds it to *@size. */
static u64 reserve_array(u64 *size, u64 bytes)
{
	u64 offset = round_up(*size, 64);

	*size = offset + bytes;
	return offset;
}

struct bloom_host_table *bloom_host_table_create(u32 packed_count, u32 slot_limit, u32 word_count,
						 struct bloom_allocator *allocator)
{
	u32 directory_bits = get_directory_bits(packed_count, word_count);
	bool short_keys = word_count == 1 && directory_bits >= SHORT_KEY_BITS;
	u64 key_size = word_count * sizeof(u32), size = sizeof(struct bloom_host_table);
	u64 block_count = DIV_ROUND_UP(packed_count + slot_limit, KEYS_PER_BLOCK);
	/* A load factor of at most 3/4 keeps linear probing fast. */
	u32 slot_count = slot_limit + slot_limit / 3 + 1;
	u64 filter = reserve_array(&size, block_count * BLOOM_BLOCK_BITS / BITS_PER_BYTE);
	u64 directory = reserve_array(&size, (BIT_ULL(directory_bits) + 1) * sizeof(u32));
	u64 keys = reserve_array(&size, packed_count * (short_keys ? sizeof(u16) : key_size));
	u64 removed = reserve_array(&size, BITS_TO_LONGS(packed_count) * sizeof(long));
	u64 slot_keys = reserve_array(&size, slot_count * key_size);
	u64 slot_expires = reserve_array(&size, (u64)slot_count * sizeof(atomic64_t));
	void *memory = bloom_alloc(allocator, size);
	struct bloom_host_table *table = memory;

	if (IS_ERR(table))
		return table;

	*table = (struct bloom_host_table){
		.filter = { .bitmap = memory + filter,
			    .blocks_per_segment = block_count,
			    .segment_count = 1 },
		.directory = memory + directory,
		.directory_bits = directory_bits,
		.short_keys = short_keys ? memory + keys : NULL,
		.long_keys = short_keys ? NULL : memory + keys,
		.removed = memory + removed,
		.slot_keys = memory + slot_keys,
		.slot_expires = memory + slot_expires,
		.slot_count = slot_count,
		.word_count = word_count,
		.slot_limit = slot_limit,
		.next_expiry = BLOOM_NEVER,
	};
	return table;
}

void bloom_host_table_append(struct bloom_host_table *table, const u32 *key)
{
	u32 index = table->packed_count++;

	if (table->short_keys)
		table->short_keys[index] = key[0];
	else
		bloom_copy_words(table->long_keys + (size_t)index * table->word_count, key,
				 table->word_count);
	table->directory[get_bucket(table, key[0]) + 1] = table->packed_count;
	bloom_block_set(bloom_get_host_probe(table, key));
	bloom_resched_periodically(index);
}

/* Appending set the end index of each nonempty bucket. An empty bucket ends at its start. */
void bloom_host_table_finish(struct bloom_host_table *table)
{
	u32 bucket;

	for (bucket = 1; bucket <= BIT(table->directory_bits); bucket++) {
		table->directory[bucket] = max(table->directory[bucket],
					       table->directory[bucket - 1]);
		bloom_resched_periodically(bucket);
	}
}

static bool is_removed(const struct bloom_host_table *table, u32 index)
{
	return READ_ONCE(table->removed_count) && test_bit(index, table->removed);
}

bool bloom_packed_iter_next(const struct bloom_host_table *table, struct bloom_packed_iter *iter)
{
	if (table->removed_count)
		iter->index = find_next_zero_bit(table->removed, table->packed_count, iter->index);
	if (iter->index >= table->packed_count)
		return false;

	if (table->short_keys) {
		while (table->directory[iter->bucket + 1] <= iter->index)
			iter->bucket++;
		/* With directory_bits > 16, the bucket and the short key share some equal bits. */
		iter->key[0] = iter->bucket << (32 - table->directory_bits) |
			       table->short_keys[iter->index];
	} else {
		bloom_copy_words(iter->key,
				 table->long_keys + (size_t)iter->index * table->word_count,
				 table->word_count);
	}
	bloom_resched_periodically(iter->index++);
	return true;
}

/* A branchless binary search, since branches on the keys would be unpredictable. */
static __always_inline int find_packed(const struct bloom_host_table *table, const u32 *key,
				       u32 word_count)
{
	u32 bucket = get_bucket(table, key[0]), index = table->directory[bucket];
	u32 count = table->directory[bucket + 1] - index;
	bool found;

	if (!count)
		return -1;

	if (word_count == 1 && table->short_keys) {
		for (; count > 1; count -= count / 2)
			index += count / 2 * (table->short_keys[index + count / 2] <= (u16)key[0]);
		found = table->short_keys[index] == (u16)key[0];
	} else {
		for (; count > 1; count -= count / 2)
			index += count / 2 *
				 !bloom_words_less(key,
						   table->long_keys +
							   (size_t)(index + count / 2) * word_count,
						   word_count);
		found = bloom_words_equal(key, table->long_keys + (size_t)index * word_count,
					  word_count);
	}
	return found && !is_removed(table, index) ? index : -1;
}

int bloom_host_table_find_packed(const struct bloom_host_table *table, const u32 *key)
{
	return find_packed(table, key, table->word_count);
}

/* Returns the slot of @key, or the empty slot where it belongs. Stores its state in *@expires. */
static u32 find_slot(const struct bloom_host_table *table, const u32 *key, s64 *expires)
{
	u32 slot = (u64)key[0] * table->slot_count >> 32;

	for (;; slot = slot + 1 < table->slot_count ? slot + 1 : 0) {
		/* Pairs with bloom_host_table_set_slot(): a nonempty slot has a valid key. */
		*expires = atomic64_read_acquire(&table->slot_expires[slot]);
		if (*expires == BLOOM_SLOT_EMPTY ||
		    bloom_words_equal(key, bloom_get_slot_key(table, slot), table->word_count))
			return slot;
	}
}

static enum bloom_match match_recent(const struct bloom_host_table *table, const u32 *key)
{
	s64 expires;

	/*
	 * Pairs with bloom_host_table_set_expiry(): if a host moves from the packed table, a
	 * reader that sees its removed bit also sees its slot.
	 */
	smp_rmb();
	if (!READ_ONCE(table->any_slot_used))
		return BLOOM_MATCH_NONE;
	find_slot(table, key, &expires);
	if (expires <= BLOOM_SLOT_REMOVED)
		return BLOOM_MATCH_NONE;
	return bloom_is_expired(expires) ? BLOOM_MATCH_STALE : BLOOM_MATCH_FOUND;
}

enum bloom_match bloom_host_table_confirm_ipv4(const struct bloom_host_table *table, u32 key)
{
	return find_packed(table, &key, 1) >= 0 ? BLOOM_MATCH_FOUND : match_recent(table, &key);
}

enum bloom_match bloom_host_table_confirm_ipv6(const struct bloom_host_table *table, const u32 *key)
{
	return find_packed(table, key, BLOOM_MAX_WORDS) >= 0 ? BLOOM_MATCH_FOUND :
							       match_recent(table, key);
}

s64 bloom_host_table_get_expiry(const struct bloom_host_table *table, const u32 *key)
{
	s64 expires = BLOOM_NEVER;

	if (!bloom_block_test(bloom_get_host_probe(table, key)))
		return BLOOM_SLOT_EMPTY;
	if (bloom_host_table_find_packed(table, key) < 0)
		find_slot(table, key, &expires);
	return expires;
}

static bool is_expiring(s64 expires)
{
	return expires > BLOOM_SLOT_REMOVED && expires != BLOOM_NEVER;
}

/* The key of @slot must already be written. The release store publishes it. */
void bloom_host_table_set_slot(struct bloom_host_table *table, u32 slot, s64 expires)
{
	s64 old_expires = atomic64_read(&table->slot_expires[slot]);

	table->recent_count += (expires > BLOOM_SLOT_REMOVED) - (old_expires > BLOOM_SLOT_REMOVED);
	table->expiring_count += is_expiring(expires) - is_expiring(old_expires);
	if (is_expiring(expires))
		table->next_expiry = min(table->next_expiry, expires);
	atomic64_set_release(&table->slot_expires[slot], expires);
}

/*
 * Add a host, change its expiry time, or remove it if @expires is BLOOM_SLOT_REMOVED. Returns
 * -ENOBUFS if that needs a new slot and slot_limit is reached. A removal needs no slot.
 */
int bloom_host_table_set_expiry(struct bloom_host_table *table, const u32 *key, s64 expires)
{
	int packed_index = bloom_host_table_find_packed(table, key);
	s64 old_expires;
	u32 slot = find_slot(table, key, &old_expires);

	if (packed_index >= 0 && expires == BLOOM_NEVER)
		return 0;

	if (old_expires == BLOOM_SLOT_EMPTY && expires != BLOOM_SLOT_REMOVED) {
		if (table->slots_used == table->slot_limit)
			return -ENOBUFS;
		if (!table->slots_used++)
			WRITE_ONCE(table->any_slot_used, true);
		bloom_copy_words(bloom_get_slot_key(table, slot), key, table->word_count);
		bloom_block_set(bloom_get_host_probe(table, key));
	}
	if (old_expires != BLOOM_SLOT_EMPTY || expires != BLOOM_SLOT_REMOVED)
		bloom_host_table_set_slot(table, slot, expires);

	if (packed_index >= 0) {
		/* Pairs with match_recent(): publish the slot before the removed bit. */
		smp_wmb();
		set_bit(packed_index, table->removed);
		WRITE_ONCE(table->removed_count, table->removed_count + 1);
	}
	return 0;
}
