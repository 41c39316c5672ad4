/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_HOOKS_BLOCK_HOOKS_H
#define _BLOOM_HOOKS_BLOCK_HOOKS_H

#include "hooks/block/rule.h"

/* The caller of these holds block_net.lock. */
int bloom_block_register_hooks(struct net *net, unsigned long list_mask);
void bloom_block_unregister_unused_hooks(struct net *net);

#endif /* _BLOOM_HOOKS_BLOCK_HOOKS_H */
