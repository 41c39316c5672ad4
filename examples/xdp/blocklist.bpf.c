// SPDX-License-Identifier: GPL-2.0
/*
 * Drop packets whose source is in an ip filter, before the network stack.
 *
 *	make attach FILTER=threats DEV=eth0
 */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define VLAN_TAG_SIZE 4
#define MAX_VLAN_TAGS 2

int bpf_bloom_query(__u64 id, const void *key, __u32 key__sz) __ksym;

/* An error, as after the filter is destroyed, lets the packet pass. */
static __always_inline int eval_address(const void *address, __u32 size)
{
	return bpf_bloom_query(FILTER_ID, address, size) > 0 ? XDP_DROP : XDP_PASS;
}

SEC("xdp")
int blocklist(struct xdp_md *packet)
{
	void *data_end = (void *)(long)packet->data_end;
	__be16 *protocol = (void *)(long)packet->data + 2 * ETH_ALEN;
	struct ipv6hdr *ipv6;
	struct iphdr *ipv4;

	for (int tags = 0; tags < MAX_VLAN_TAGS && (void *)(protocol + 1) <= data_end; tags++)
		if (*protocol == bpf_htons(ETH_P_8021Q) || *protocol == bpf_htons(ETH_P_8021AD))
			protocol = (void *)protocol + VLAN_TAG_SIZE;

	ipv4 = (void *)(protocol + 1);
	ipv6 = (void *)(protocol + 1);
	if ((void *)(ipv4 + 1) > data_end)
		return XDP_PASS;

	if (*protocol == bpf_htons(ETH_P_IP)) {
		__be32 source = ipv4->saddr;

		return eval_address(&source, sizeof(source));
	}
	if (*protocol == bpf_htons(ETH_P_IPV6) && (void *)(ipv6 + 1) <= data_end) {
		struct in6_addr source = ipv6->saddr;

		return eval_address(&source, sizeof(source));
	}
	return XDP_PASS;
}

char _license[] SEC("license") = "GPL";
