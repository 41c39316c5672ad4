/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_DEVICE_QUOTA_H
#define _BLOOM_DEVICE_QUOTA_H

#include <linux/uidgid.h>

#include "filter/memory.h"

/* Module parameters; read them with READ_ONCE(). */
extern unsigned long bloom_max_bytes;
extern unsigned long bloom_user_quota;

/* An allocator that charges the quota of @uid, or none for INVALID_UID. */
struct bloom_allocator bloom_get_user_allocator(kuid_t uid);
struct bloom_allocator bloom_get_current_allocator(void);
bool bloom_allocator_has_quota(const struct bloom_allocator *allocator);
/* Whether @memory, from such an allocator, was charged to a quota. */
bool bloom_is_under_quota(const void *memory);

int bloom_quota_init(void);
void bloom_quota_uninit(void);

#endif /* _BLOOM_DEVICE_QUOTA_H */
