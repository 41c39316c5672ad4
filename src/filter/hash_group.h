/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_FILTER_HASH_GROUP_H
#define _BLOOM_FILTER_HASH_GROUP_H

#include "filter/hash.h"
#include "filter/keys.h"

u32 bloom_hash_group(const struct bloom_hasher *hasher, struct bloom_keys *keys, u64 *hashes);

#endif /* _BLOOM_FILTER_HASH_GROUP_H */
