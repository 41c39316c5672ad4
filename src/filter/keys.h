/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_FILTER_KEYS_H
#define _BLOOM_FILTER_KEYS_H

#include "uapi/linux/bloom.h"

/**
 * struct bloom_keys - a batch of keys, contiguous in memory
 * @data: the first key
 * @sizes: the length of each key, or NULL if all are @size
 * @size: the length of every key
 * @count: the number of keys
 */
struct bloom_keys {
	const void *data;
	const u32 *sizes;
	u32 size;
	u32 count;
};

static inline u32 bloom_key_size(const struct bloom_keys *keys, u32 index)
{
	return keys->sizes ? keys->sizes[index] : keys->size;
}

static inline void bloom_keys_advance(struct bloom_keys *keys, u32 count)
{
	keys->count -= count;
	if (!keys->sizes)
		keys->data += (size_t)count * keys->size;
	else
		while (count--)
			keys->data += *keys->sizes++;
}

#endif /* _BLOOM_FILTER_KEYS_H */
