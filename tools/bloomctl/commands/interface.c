// SPDX-License-Identifier: MIT
/* Network devices of the caller's namespace. rtnetlink is used since /sys may show another one. */
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <linux/rtnetlink.h>
#include <unistd.h>

#include "commands/interface.h"
#include "common/report.h"
#include "common/text.h"

union netlink_reply {
	struct nlmsghdr header;
	char bytes[16384];
};

/* Send @request, and return the reply's attributes, which follow @payload_size bytes. */
static struct text request_attributes(const struct nlmsghdr *request, size_t payload_size,
				      union netlink_reply *reply)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	ssize_t size = -1;

	if (fd < 0)
		return (struct text){};
	if (send(fd, request, request->nlmsg_len, 0) > 0)
		size = recv(fd, reply, sizeof(*reply), 0);
	close(fd);
	if (size < (ssize_t)NLMSG_SPACE(payload_size) || reply->header.nlmsg_type == NLMSG_ERROR)
		return (struct text){};
	return text_after((struct text){ reply->bytes, size }, NLMSG_SPACE(payload_size));
}

/* Returns the payload of the attribute @type, which is empty if it is absent. */
static struct text find_attribute(struct text attributes, unsigned short type)
{
	const struct rtattr *attribute = (const struct rtattr *)attributes.data;

	for (ssize_t size = (ssize_t)attributes.size; RTA_OK(attribute, size);
	     attribute = RTA_NEXT(attribute, size))
		if ((attribute->rta_type & NLA_TYPE_MASK) == type)
			return (struct text){ RTA_DATA(attribute), RTA_PAYLOAD(attribute) };
	return (struct text){};
}

/* @attribute holds an interface index. */
static bool get_interface_name(struct text attribute, char name[BLOOM_INTERFACE_SIZE])
{
	return attribute.size == sizeof(uint32_t) &&
	       if_indextoname(*(const uint32_t *)attribute.data, name);
}

bool interface_find_by_route(const struct bloom_range *destination, char name[BLOOM_INTERFACE_SIZE])
{
	uint32_t size = destination->address_size;
	struct {
		struct nlmsghdr header;
		struct rtmsg route;
		struct rtattr attribute;
		uint8_t address[sizeof(destination->first)];
	} request = {
		.header = { NLMSG_SPACE(sizeof(request.route)) + RTA_LENGTH(size), RTM_GETROUTE,
			    NLM_F_REQUEST },
		.route = { size == 4 ? AF_INET : AF_INET6, 8 * size },
		.attribute = { RTA_LENGTH(size), RTA_DST },
	};
	union netlink_reply reply;
	struct text attributes;

	memcpy(request.address, destination->first, size);
	attributes = request_attributes(&request.header, sizeof(request.route), &reply);
	return get_interface_name(find_attribute(attributes, RTA_OIF), name);
}

static bool is_same_address(const struct sockaddr *address, const struct bloom_range *host)
{
	if (address && address->sa_family == AF_INET && host->address_size == 4)
		return !memcmp(&((const struct sockaddr_in *)address)->sin_addr, host->first, 4);
	return address && address->sa_family == AF_INET6 && host->address_size == 16 &&
	       !memcmp(&((const struct sockaddr_in6 *)address)->sin6_addr, host->first, 16);
}

bool interface_find_by_address(const struct bloom_range *host, char name[BLOOM_INTERFACE_SIZE])
{
	struct ifaddrs *addresses;
	bool found = false;

	if (getifaddrs(&addresses))
		return false;
	/* ifa_name may be a label such as eth0:1, which if_nametoindex() resolves. */
	for (const struct ifaddrs *next = addresses; next && !found; next = next->ifa_next)
		found = is_same_address(next->ifa_addr, host) &&
			if_indextoname(if_nametoindex(next->ifa_name), name);
	freeifaddrs(addresses);
	return found;
}

/* The IP hooks see the packets of a port as those of its bridge, bond or team; not so for a VRF. */
static void check_master(const char *name, unsigned int index)
{
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
	} request = { { sizeof(request), RTM_GETLINK, NLM_F_REQUEST },
		      { .ifi_index = (int)index } };
	union netlink_reply reply;
	struct text attributes = request_attributes(&request.header, sizeof(request.link), &reply);
	struct text kind = find_attribute(find_attribute(attributes, IFLA_LINKINFO),
					  IFLA_INFO_SLAVE_KIND);
	char master[BLOOM_INTERFACE_SIZE];

	if (!text_starts_with(kind, "vrf") &&
	    get_interface_name(find_attribute(attributes, IFLA_MASTER), master))
		fail("--interface %s: it is a port of %s, where its packets arrive; give --interface %s",
		     name, master, master);
}

void interface_check(const char *name)
{
	unsigned int index = if_nametoindex(name);
	char primary_name[BLOOM_INTERFACE_SIZE];

	if (!index && strpbrk(name, ",*+"))
		fail("--interface %s: no such device, and the option takes no list or pattern; repeat it for each device",
		     name);
	if (!index || !if_indextoname(index, primary_name)) {
		print_warning("the interface %s is absent; the block applies to it once it appears",
			      name);
		return;
	}
	if (strcmp(name, primary_name) != 0)
		fail("--interface %s: that is an alternative name; give --interface %s", name,
		     primary_name);
	if (!strcmp(name, "lo"))
		fail("--interface lo: loopback is never blocked");
	check_master(name, index);
}
