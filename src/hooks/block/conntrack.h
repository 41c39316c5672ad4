/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_HOOKS_BLOCK_CONNTRACK_H
#define _BLOOM_HOOKS_BLOCK_CONNTRACK_H

#include "hooks/block/rule.h"

/* What connection tracking knows of a packet that arrives. */
enum packet_origin {
	ORIGIN_SENDER,	   /* its sender started the connection, or that is unknown */
	ORIGIN_REPLY,	   /* the side that receives it started the connection */
	ORIGIN_OTHER_PEER, /* an ICMP error about a connection that a remote peer started */
};

int bloom_block_get_conntrack(struct net *net, struct block_rule *rule);
void bloom_block_put_conntrack(struct net *net, struct block_rule *rule);
/* For ORIGIN_OTHER_PEER, *@peer gets that peer's address, which may also be the sender's. */
enum packet_origin bloom_block_get_origin(const struct sk_buff *skb, const void **peer);

#endif /* _BLOOM_HOOKS_BLOCK_CONNTRACK_H */
