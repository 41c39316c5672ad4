/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_HOOKS_BLOCK_RULE_H
#define _BLOOM_HOOKS_BLOCK_RULE_H

#include <linux/netfilter.h>
#include <linux/ratelimit.h>
#include <linux/rculist.h>
#include <asm/local64.h>
#include <net/netns/generic.h>

#include "device/hook_api.h"

/* Stands for both families, where connection tracking or a logger is requested. */
#define BLOOM_BLOCK_FAMILY (IS_ENABLED(CONFIG_IPV6) ? NFPROTO_INET : NFPROTO_IPV4)

/* The lists of a namespace. Each of the first four is evaluated by hooks of its own. */
enum rule_list {
	LIST_SOURCE,	  /* stateless blocks, before defragmentation */
	LIST_TRACKED,	  /* stateful blocks, after connection tracking */
	LIST_DESTINATION, /* blocks with BLOOM_BLOCK_DST, after routing */
	LIST_ROUTING,	  /* those of them that mark, before a forwarded packet is routed */
	LIST_BLOCKS,	  /* every block */
	LIST_ALLOWLISTS,
	LIST_COUNT
};

/* A block or an allowlist. It is immutable while on a list: an update replaces it with a copy. */
struct block_rule {
	struct list_head links[LIST_COUNT];
	struct bloom *bloom;
	enum bloom_action action;
	u32 flags, mark;
	unsigned long list_mask;	  /* the lists that it is on */
	local64_t __percpu *packet_count; /* moves to the copy, as @bloom does */
	struct bloom_block_scope scope;

	struct ratelimit_state log_limit;
	void (*put_conntrack)(struct net *net, u8 family); /* nf_ct_netns_put(), if stateful */
	struct rcu_head rcu;
};

struct block_net {
	struct list_head lists[LIST_COUNT]; /* read under RCU */
	struct mutex lock;		    /* serializes changes to @lists and @hooked_lists */
	unsigned long hooked_lists;	    /* the lists whose hooks are registered */
};

extern unsigned int bloom_block_net_id;

static inline struct block_net *get_block_net(const struct net *net)
{
	return net_generic(net, bloom_block_net_id);
}

#define for_each_rule(rule, block_net, list)                                  \
	list_for_each_entry_rcu(rule, &(block_net)->lists[list], links[list], \
				lockdep_is_held(&(block_net)->lock))

#endif /* _BLOOM_HOOKS_BLOCK_RULE_H */
