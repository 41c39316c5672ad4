// SPDX-License-Identifier: GPL-2.0
/*
 * Connection tracking, for stateful blocks. A stateless block must work where nf_conntrack is
 * absent or blacklisted, so this file uses only its inline functions and symbol_get().
 */
#include <linux/kmod.h>
#include <linux/module.h>
#include <net/netfilter/nf_conntrack.h>

#include "hooks/block/conntrack.h"

/* Enable tracking in @net. The reference keeps it enabled when a firewall is flushed. */
int bloom_block_get_conntrack(struct net *net, struct block_rule *rule)
{
	typeof(nf_ct_netns_get) *get_conntrack;
	int err;

	rule->put_conntrack = try_then_request_module(symbol_get(nf_ct_netns_put), "nf_conntrack");
	if (!rule->put_conntrack)
		return -EPROTONOSUPPORT;

	/* The reference above keeps the module loaded, so this succeeds. */
	get_conntrack = symbol_get(nf_ct_netns_get);
	err = get_conntrack(net, BLOOM_BLOCK_FAMILY);
	symbol_put(nf_ct_netns_get);
	if (err)
		symbol_put(nf_ct_netns_put);
	return err;
}

void bloom_block_put_conntrack(struct net *net, struct block_rule *rule)
{
	rule->put_conntrack(net, BLOOM_BLOCK_FAMILY);
	symbol_put(nf_ct_netns_put);
}

/*
 * Tracking picks up an untracked TCP connection from whichever side sends first, so its directions
 * may be swapped. tcp_new() marks such an entry as liberal. Flow offload does so too, but to
 * entries that have recorded the window scale option of a SYN.
 */
static bool has_known_originator(const struct nf_conn *ct)
{
	u8 flags;

	if (nf_ct_protonum(ct) != IPPROTO_TCP)
		return true;
	/* The flags change under ct->lock, but only at a SYN or when a flow is offloaded. */
	flags = data_race(ct->proto.tcp.seen[IP_CT_DIR_ORIGINAL].flags);
	return !(flags & IP_CT_TCP_FLAG_BE_LIBERAL) || flags & IP_CT_TCP_FLAG_WINDOW_SCALE;
}

static const union nf_inet_addr *get_sender(const struct nf_conn *ct, enum ip_conntrack_dir dir)
{
	return &ct->tuplehash[dir].tuple.src.u3;
}

/* Whether a helper expected @ct from the responder of its master, as for TFTP or active FTP. */
static bool is_expected_reply(const struct nf_conn *ct)
{
	return ct->master && has_known_originator(ct->master) &&
	       nf_inet_addr_cmp(get_sender(ct, IP_CT_DIR_ORIGINAL),
				get_sender(ct->master, IP_CT_DIR_REPLY));
}

enum packet_origin bloom_block_get_origin(const struct sk_buff *skb, const void **peer)
{
	enum ip_conntrack_info state;
	const struct nf_conn *ct = nf_ct_get(skb, &state);

	if (!ct || nf_ct_is_template(ct))
		return ORIGIN_SENDER;
	if (CTINFO2DIR(state) == IP_CT_DIR_REPLY ? has_known_originator(ct) : is_expected_reply(ct))
		return ORIGIN_REPLY;
	if (state != IP_CT_RELATED && state != IP_CT_RELATED_REPLY)
		return ORIGIN_SENDER;

	*peer = get_sender(ct, CTINFO2DIR(state));
	return ORIGIN_OTHER_PEER;
}
