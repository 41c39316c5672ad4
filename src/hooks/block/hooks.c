// SPDX-License-Identifier: GPL-2.0
/* The netfilter hooks of blocks. They belong to no table, so a firewall reload leaves them. */
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/addrconf.h>
#include <net/netfilter/nf_log.h>
#include <net/route.h>

#include "hooks/block/hooks.h"
#include "hooks/block/match.h"

static noinline void log_packet(struct block_rule *rule, const struct sk_buff *skb,
				const struct nf_hook_state *state)
{
	static const char *const action_names[] = {
		[BLOOM_ACTION_DROP] = "drop",
		[BLOOM_ACTION_COUNT] = "count",
		[BLOOM_ACTION_MARK] = "mark",
	};
	static const struct nf_loginfo options = {
		.type = NF_LOG_TYPE_LOG,
		.u.log.level = LOGLEVEL_INFO,
	};

	if (__ratelimit(&rule->log_limit))
		nf_log_packet(state->net, state->pf, state->hook, skb, state->in, state->out,
			      &options, "bloom %s %s: ", bloom_get_name(rule->bloom),
			      action_names[rule->action]);
}

/* Every matching rule counts the packet, so the order of the rules does not matter. */
static __always_inline unsigned int apply_rules(enum rule_list list, struct sk_buff *skb,
						const struct nf_hook_state *state,
						const struct net_device *device)
{
	struct block_packet packet = make_packet(skb, state, device, list == LIST_DESTINATION);
	unsigned int verdict = NF_ACCEPT;
	struct block_rule *rule;

	for_each_rule(rule, packet.block_net, list) {
		if (!rule_matches(rule, &packet))
			continue;
		local64_inc(get_cpu_ptr(rule->packet_count));
		put_cpu_ptr(rule->packet_count);
		skb->mark |= rule->mark;
		if (rule->action == BLOOM_ACTION_DROP)
			verdict = NF_DROP;
		if (unlikely(rule->flags & BLOOM_BLOCK_LOG))
			log_packet(rule, skb, state);
	}
	return verdict;
}

static bool is_looped_back(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	/* Before Linux 6.10, a packet that leaves an SRv6 tunnel can come from no device. */
	if (state->in && state->in->flags & IFF_LOOPBACK)
		return true;
	/* The looped-back copy of a multicast packet that this host sent. */
	return skb->pkt_type == PACKET_LOOPBACK;
}

static unsigned int bloom_block_source(void *unused, struct sk_buff *skb,
				       const struct nf_hook_state *state)
{
	if (is_looped_back(skb, state))
		return NF_ACCEPT;
	return apply_rules(LIST_SOURCE, skb, state, state->in);
}

/* The entry of a new connection is not yet in the table, so dropping the packet frees it. */
static unsigned int bloom_block_tracked(void *unused, struct sk_buff *skb,
					const struct nf_hook_state *state)
{
	if (is_looped_back(skb, state))
		return NF_ACCEPT;
	return apply_rules(LIST_TRACKED, skb, state, state->in);
}

static unsigned int bloom_block_destination(void *unused, struct sk_buff *skb,
					    const struct nf_hook_state *state)
{
	/* NAT may have given the packet a new route since state->out was chosen. */
	const struct net_device *out = skb_dst(skb) ? skb_dst(skb)->dev : state->out;
	u32 old_mark = skb->mark;
	unsigned int verdict;
	int err;

	if (out && out->flags & IFF_LOOPBACK)
		return NF_ACCEPT;
	verdict = apply_rules(LIST_DESTINATION, skb, state, out);
	if (verdict != NF_ACCEPT || skb->mark == old_mark || state->hook != NF_INET_LOCAL_OUT)
		return verdict;

	if (state->pf == NFPROTO_IPV4)
		err = ip_route_me_harder(state->net, state->sk, skb, RTN_UNSPEC);
	else
		err = nf_ip6_route_me_harder(state->net, state->sk, skb);
	return err < 0 ? NF_DROP_ERR(err) : NF_ACCEPT;
}

static bool is_to_be_forwarded(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (state->pf == NFPROTO_IPV4)
		return inet_addr_type(state->net, ip_hdr(skb)->daddr) == RTN_UNICAST;
	return !ipv6_addr_is_multicast(&ipv6_hdr(skb)->daddr) &&
	       !nf_ipv6_chk_addr(state->net, &ipv6_hdr(skb)->daddr, NULL, 0);
}

/* Only set the marks, so that routing rules see them. The forward hook counts the packet. */
static unsigned int bloom_block_routing(void *unused, struct sk_buff *skb,
					const struct nf_hook_state *state)
{
	struct block_packet packet = make_packet(skb, state, NULL, true);
	struct block_rule *rule;
	u32 mark = 0;

	for_each_rule(rule, packet.block_net, LIST_ROUTING)
		if (rule_matches(rule, &packet))
			mark |= rule->mark;
	if (mark && is_to_be_forwarded(skb, state))
		skb->mark |= mark;
	return NF_ACCEPT;
}

#define HOOK(function, family, number, hook_priority)                                    \
	{ .hook = function, .pf = family, .hooknum = number, .priority = hook_priority }

/* Before every iptables table, so that all iptables rules see the mark. */
static const struct nf_hook_ops source_hooks[] = {
	HOOK(bloom_block_source, NFPROTO_IPV4, NF_INET_PRE_ROUTING,
	     NF_IP_PRI_RAW_BEFORE_DEFRAG - 1),
	HOOK(bloom_block_source, NFPROTO_IPV6, NF_INET_PRE_ROUTING,
	     NF_IP6_PRI_RAW_BEFORE_DEFRAG - 1),
};

/* Before destination NAT, so that the port is the one that arrived. */
static const struct nf_hook_ops tracked_hooks[] = {
	HOOK(bloom_block_tracked, NFPROTO_IPV4, NF_INET_PRE_ROUTING, NF_IP_PRI_CONNTRACK + 1),
	HOOK(bloom_block_tracked, NFPROTO_IPV6, NF_INET_PRE_ROUTING, NF_IP6_PRI_CONNTRACK + 1),
};

/* After destination NAT, so that they see the final address; before the filter table. */
static const struct nf_hook_ops destination_hooks[] = {
	HOOK(bloom_block_destination, NFPROTO_IPV4, NF_INET_LOCAL_OUT, NF_IP_PRI_NAT_DST + 1),
	HOOK(bloom_block_destination, NFPROTO_IPV6, NF_INET_LOCAL_OUT, NF_IP6_PRI_NAT_DST + 1),
	HOOK(bloom_block_destination, NFPROTO_IPV4, NF_INET_FORWARD, NF_IP_PRI_MANGLE - 1),
	HOOK(bloom_block_destination, NFPROTO_IPV6, NF_INET_FORWARD, NF_IP6_PRI_MANGLE - 1),
};

static const struct nf_hook_ops routing_hooks[] = {
	HOOK(bloom_block_routing, NFPROTO_IPV4, NF_INET_PRE_ROUTING, NF_IP_PRI_NAT_DST + 1),
	HOOK(bloom_block_routing, NFPROTO_IPV6, NF_INET_PRE_ROUTING, NF_IP6_PRI_NAT_DST + 1),
};

static const struct {
	const struct nf_hook_ops *ops;
	unsigned int count;
} list_hooks[] = {
	[LIST_SOURCE] = { source_hooks, ARRAY_SIZE(source_hooks) },
	[LIST_TRACKED] = { tracked_hooks, ARRAY_SIZE(tracked_hooks) },
	[LIST_DESTINATION] = { destination_hooks, ARRAY_SIZE(destination_hooks) },
	[LIST_ROUTING] = { routing_hooks, ARRAY_SIZE(routing_hooks) },
};

int bloom_block_register_hooks(struct net *net, unsigned long list_mask)
{
	struct block_net *block_net = get_block_net(net);
	unsigned int list;
	int err;

	lockdep_assert_held(&block_net->lock);
	list_mask &= ~block_net->hooked_lists;
	for_each_set_bit(list, &list_mask, ARRAY_SIZE(list_hooks)) {
		err = nf_register_net_hooks(net, list_hooks[list].ops, list_hooks[list].count);
		if (err)
			return err;
		__set_bit(list, &block_net->hooked_lists);
	}
	return 0;
}

/* A hook that no rule needs would add a cost to every packet. */
void bloom_block_unregister_unused_hooks(struct net *net)
{
	struct block_net *block_net = get_block_net(net);
	unsigned int list;

	lockdep_assert_held(&block_net->lock);
	for (list = 0; list < ARRAY_SIZE(list_hooks); list++)
		if (list_empty(&block_net->lists[list]) &&
		    __test_and_clear_bit(list, &block_net->hooked_lists))
			nf_unregister_net_hooks(net, list_hooks[list].ops, list_hooks[list].count);
}
