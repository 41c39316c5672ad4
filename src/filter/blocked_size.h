/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_FILTER_BLOCKED_SIZE_H
#define _BLOOM_FILTER_BLOCKED_SIZE_H

#include "compat/kernel.h"

int bloom_get_blocked_size(u64 elements, u64 fpr, u64 classic_bits, u64 *bits, u32 *hashes);

#endif /* _BLOOM_FILTER_BLOCKED_SIZE_H */
