// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Hashing many keys at once. */
#include "filter/hash_group.h"
#include "filter/vector.h"

/* How many of the first @count keys are followed by BLOOM_VECTOR_OVERREAD readable bytes. */
static u32 count_padded_keys(const struct bloom_keys *keys, u32 count)
{
	u32 padded_count = min(keys->count, count + BLOOM_VECTOR_OVERREAD);
	u64 trailing_bytes = 0;

	while (padded_count && trailing_bytes < BLOOM_VECTOR_OVERREAD)
		trailing_bytes += bloom_key_size(keys, --padded_count);
	return min(padded_count, count);
}

/*
 * Hash up to BLOOM_GROUP_SIZE keys, and advance @keys past them. Stops before a key that exceeds
 * BLOOM_MAX_KEY_SIZE. Returns the number of keys hashed.
 */
u32 bloom_hash_group(const struct bloom_hasher *hasher, struct bloom_keys *keys, u64 *hashes)
{
	u32 count = min_t(u32, keys->count, BLOOM_GROUP_SIZE),
	    padded_count = count_padded_keys(keys, count), done = 0;
	const struct bloom_vector_ops *vectors = bloom_vectors_begin(padded_count);

	if (vectors) {
		done = vectors->hash(hasher, keys, padded_count, hashes);
		bloom_fpu_end();
	}
	for (; done < count && bloom_key_size(keys, 0) <= BLOOM_MAX_KEY_SIZE; done++) {
		hashes[done] = bloom_hash(hasher, keys->data, bloom_key_size(keys, 0));
		bloom_keys_advance(keys, 1);
	}
	return done;
}
