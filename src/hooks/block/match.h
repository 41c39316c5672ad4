/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_HOOKS_BLOCK_MATCH_H
#define _BLOOM_HOOKS_BLOCK_MATCH_H

#include <linux/ip.h>
#include <linux/ipv6.h>

#include "hooks/block/rule.h"

/* A packet, as one hook tests it. */
struct block_packet {
	const struct sk_buff *skb;
	struct block_net *block_net;
	const struct net_device *device; /* on the side of @address; may be NULL */
	const void *address;
	u8 address_size;
	bool is_destination; /* whether @address is the destination or the source */
};

/* Every packet and fragment that reaches an IP hook has its IP header in the linear part. */
static __always_inline struct block_packet make_packet(const struct sk_buff *skb,
						       const struct nf_hook_state *state,
						       const struct net_device *device,
						       bool is_destination)
{
	struct block_packet packet = {
		.skb = skb,
		.block_net = get_block_net(state->net),
		.device = device,
		.is_destination = is_destination,
	};

	if (state->pf == NFPROTO_IPV4) {
		packet.address = is_destination ? &ip_hdr(skb)->daddr : &ip_hdr(skb)->saddr;
		packet.address_size = sizeof(__be32);
	} else {
		packet.address = is_destination ? &ipv6_hdr(skb)->daddr : &ipv6_hdr(skb)->saddr;
		packet.address_size = sizeof(struct in6_addr);
	}
	return packet;
}

/* Whether the set of @rule, with BLOOM_BLOCK_UNLISTED its complement, has @address. */
static __always_inline bool rule_selects(const struct block_rule *rule, const void *address,
					 size_t size)
{
	return bloom_query(rule->bloom, address, size) != !!(rule->flags & BLOOM_BLOCK_UNLISTED);
}

bool bloom_block_is_exempt(const struct block_rule *rule, const struct block_packet *packet);

/* The set is tested first: it is the only test that most packets need. */
static __always_inline bool rule_matches(const struct block_rule *rule,
					 const struct block_packet *packet)
{
	return rule_selects(rule, packet->address, packet->address_size) &&
	       !bloom_block_is_exempt(rule, packet);
}

#endif /* _BLOOM_HOOKS_BLOCK_MATCH_H */
