// SPDX-License-Identifier: GPL-2.0
/* The reasons for which a block ignores a packet whose address its set has selected. */
#include <linux/udp.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/ndisc.h>

#include "hooks/block/conntrack.h"
#include "hooks/block/match.h"

#define DHCP_SERVER_PORT 67
#define DHCP_CLIENT_PORT 68

/* The first four bytes of a TCP, UDP, SCTP or ICMP header. */
union transport_header {
	struct {
		__be16 source_port, destination_port;
	};
	u8 icmp_type;
};

static bool is_ipv4(const struct block_packet *packet)
{
	return packet->address_size == sizeof(__be32);
}

/*
 * Copy the start of the transport header to @header. Returns the protocol, -ENOENT for a fragment
 * other than the first, or -EBADMSG if the packet ends before those bytes.
 */
static int read_transport_header(const struct block_packet *packet, union transport_header *header)
{
	const struct sk_buff *skb = packet->skb;
	unsigned short fragment_offset = 0;
	unsigned int offset = 0;
	int protocol;

	if (is_ipv4(packet)) {
		protocol = ip_hdr(skb)->protocol;
		fragment_offset = ntohs(ip_hdr(skb)->frag_off) & IP_OFFSET;
		offset = skb_network_offset(skb) + ip_hdrlen(skb);
	} else {
		protocol = ipv6_find_hdr(skb, &offset, -1, &fragment_offset, NULL);
	}
	if (fragment_offset)
		return -ENOENT;
	if (protocol < 0)
		return protocol;
	return skb_copy_bits(skb, offset, header, sizeof(*header)) ? -EBADMSG : protocol;
}

/*
 * A datagram cannot be reassembled without its first fragment, so only that one is matched. A
 * first fragment that is too short to show its port matches every port.
 */
static bool has_port_in_scope(const struct bloom_block_scope *scope,
			      const struct block_packet *packet)
{
	const struct bloom_port_range *range;
	union transport_header header;
	int protocol;

	if (!scope->port_count)
		return true;

	protocol = read_transport_header(packet, &header);
	if (protocol < 0)
		return protocol != -ENOENT;
	for (range = scope->ports; range < scope->ports + scope->port_count; range++)
		if (range->protocol == protocol && ntohs(header.destination_port) >= range->first &&
		    ntohs(header.destination_port) <= range->last)
			return true;
	return false;
}

static bool has_interface_in_scope(const struct bloom_block_scope *scope,
				   const struct net_device *device)
{
	u32 i;

	for (i = 0; device && i < scope->interface_count; i++)
		if (!strncmp(scope->interfaces[i], device->name, IFNAMSIZ))
			return true;
	return !scope->interface_count;
}

static bool is_allowlisted(const struct block_packet *packet, const void *address)
{
	const struct block_rule *allowlist;

	for_each_rule(allowlist, packet->block_net, LIST_ALLOWLISTS)
		if (bloom_query(allowlist->bloom, address, packet->address_size))
			return true;
	return false;
}

static bool is_local_address(const u8 *address, size_t size)
{
	static const struct bloom_range local_ranges[] = BLOOM_LOCAL_RANGES;
	const struct bloom_range *range;

	/* The tests of the first byte avoid nearly all calls of memcmp(). */
	for (range = local_ranges; range < local_ranges + ARRAY_SIZE(local_ranges); range++)
		if (range->address_size == size && *address >= *range->first &&
		    *address <= *range->last && memcmp(address, range->first, size) >= 0 &&
		    memcmp(address, range->last, size) <= 0)
			return true;
	return false;
}

static bool is_address_exempt(const struct block_rule *rule, const struct block_packet *packet,
			      const void *address)
{
	if (rule->flags & BLOOM_BLOCK_UNLISTED && is_local_address(address, packet->address_size))
		return true;
	return is_allowlisted(packet, address);
}

/*
 * Neighbour discovery can use global addresses, and is never tracked. Only a sender on the link
 * can deliver a hop limit of 255.
 */
static bool is_neighbour_discovery(const struct block_packet *packet)
{
	union transport_header header;

	return !is_ipv4(packet) && ipv6_hdr(packet->skb)->hop_limit == 255 &&
	       read_transport_header(packet, &header) == IPPROTO_ICMPV6 &&
	       (header.icmp_type == NDISC_NEIGHBOUR_SOLICITATION ||
		header.icmp_type == NDISC_NEIGHBOUR_ADVERTISEMENT);
}

/* A DHCP server can have a public address, and its reply to a broadcast is not tracked. */
static bool is_dhcp_server_traffic(const struct block_packet *packet)
{
	union transport_header header;

	if (!is_ipv4(packet) || read_transport_header(packet, &header) != IPPROTO_UDP)
		return false;
	if (packet->is_destination)
		swap(header.source_port, header.destination_port);
	return header.source_port == htons(DHCP_SERVER_PORT) &&
	       header.destination_port == htons(DHCP_CLIENT_PORT);
}

static bool is_connection_exempt(const struct block_rule *rule, const struct block_packet *packet)
{
	const void *peer;

	switch (bloom_block_get_origin(packet->skb, &peer)) {
	case ORIGIN_REPLY:
		return true;
	case ORIGIN_OTHER_PEER:
		return !rule_selects(rule, peer, packet->address_size) ||
		       is_address_exempt(rule, packet, peer);
	default:
		return false;
	}
}

bool bloom_block_is_exempt(const struct block_rule *rule, const struct block_packet *packet)
{
	if (rule->flags & BLOOM_BLOCK_SCOPED &&
	    (!has_interface_in_scope(&rule->scope, packet->device) ||
	     !has_port_in_scope(&rule->scope, packet)))
		return true;
	if (rule->flags & BLOOM_BLOCK_STATEFUL && is_connection_exempt(rule, packet))
		return true;
	if (rule->flags & (BLOOM_BLOCK_STATEFUL | BLOOM_BLOCK_UNLISTED) &&
	    is_neighbour_discovery(packet))
		return true;
	if (rule->flags & BLOOM_BLOCK_UNLISTED && is_dhcp_server_traffic(packet))
		return true;
	return is_address_exempt(rule, packet, packet->address);
}
