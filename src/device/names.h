/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_NAMES_H
#define _BLOOM_NAMES_H

#include "device/object.h"

/* Returns the user namespace that owns @bloom, or NULL while the filter is private. */
static inline struct user_namespace *bloom_get_user_ns(const struct bloom *bloom)
{
	/* Pairs with bloom_names_add(): if user_ns is visible, so are name and id. */
	return smp_load_acquire(&to_bloom_object(bloom)->user_ns);
}

bool bloom_name_is_valid(const char *name);
int bloom_names_add(struct net *net, const char *name, struct bloom *bloom);
int bloom_names_remove(struct net *net, const char *name);
int bloom_names_get_next(struct net *net, char *name, bool readable_only);

int bloom_names_init(void);
void bloom_names_uninit(void);

#endif /* _BLOOM_NAMES_H */
