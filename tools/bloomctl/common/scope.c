// SPDX-License-Identifier: MIT
/* The interfaces and ports to which a block is limited. */
#include <netinet/in.h>
#include <stdlib.h>

#include "common/report.h"
#include "common/scope.h"
#include "common/text.h"

static const char *const protocol_names[] = {
	[IPPROTO_TCP] = "tcp",
	[IPPROTO_UDP] = "udp",
	[IPPROTO_SCTP] = "sctp",
};

bool scope_has_interface(const struct bloom_block_scope *scope, const char *name)
{
	for (uint32_t i = 0; i < scope->interface_count; i++)
		if (!strcmp(scope->interfaces[i], name))
			return true;
	return false;
}

void scope_add_interface(struct bloom_block_scope *scope, const char *name)
{
	size_t length = strlen(name);

	if (!length || length >= BLOOM_INTERFACE_SIZE || strpbrk(name, "/: \t\n\v\f\r\xa0") ||
	    !strcmp(name, ".") || !strcmp(name, ".."))
		fail("--interface '%s': must be a device name of 1 to %d bytes, with no slash, colon or space",
		     name, BLOOM_INTERFACE_SIZE - 1);
	if (scope_has_interface(scope, name))
		return;
	if (scope->interface_count == BLOOM_MAX_INTERFACES)
		fail("--interface: a block takes at most %d interfaces", BLOOM_MAX_INTERFACES);
	memcpy(scope->interfaces[scope->interface_count++], name, length + 1);
}

/* Returns 0 for an unknown @name. */
static uint16_t parse_protocol(struct text name)
{
	for (size_t protocol = 0; protocol < ARRAY_SIZE(protocol_names); protocol++)
		if (protocol_names[protocol] &&
		    text_equals_ignoring_case(name, to_text(protocol_names[protocol])))
			return protocol;
	return 0;
}

/* @text is followed by a byte that is not a digit. */
static bool parse_port(struct text text, uint16_t *port)
{
	unsigned long number = strtoul(text.data, nullptr, 10);

	*port = number;
	return text_is_all(text, "0123456789") && number <= UINT16_MAX;
}

/* @item is [PROTO/]PORT[-PORT]. Without PROTO, @range keeps its protocol. */
static bool parse_port_range(struct text item, struct bloom_port_range *range)
{
	size_t slash = text_until(item, "/"), dash;

	if (slash < item.size) {
		range->protocol = parse_protocol(text_head(item, slash));
		item = text_after(item, slash + 1);
	}
	dash = text_until(item, "-");
	return range->protocol && parse_port(text_head(item, dash), &range->first) &&
	       parse_port(dash < item.size ? text_after(item, dash + 1) : item, &range->last) &&
	       range->first <= range->last;
}

void scope_add_ports(struct bloom_block_scope *scope, const char *list)
{
	struct bloom_port_range range = {};

	for (const char *next = list;; next++) {
		struct text item = { next, strcspn(next, ",") };

		if (!parse_port_range(text_trim(item, " "), &range))
			fail("--port %s: '%.*s' must be tcp, udp or sctp, a slash, and a port or an ascending range up to 65535, as in tcp/22 or tcp/80,443,udp/5000-5100",
			     list, (int)item.size, item.data);
		if (scope->port_count == BLOOM_MAX_PORTS)
			fail("--port: a block takes at most %d ports and ranges", BLOOM_MAX_PORTS);
		scope->ports[scope->port_count++] = range;

		next += item.size;
		if (!*next)
			return;
	}
}

struct port_text scope_format_ports(const struct bloom_port_range *range)
{
	const char *protocol = protocol_names[range->protocol];
	struct port_text ports;

	if (range->first == range->last)
		snprintf(ports.text, sizeof(ports.text), "%s/%u", protocol, range->first);
	else
		snprintf(ports.text, sizeof(ports.text), "%s/%u-%u", protocol, range->first,
			 range->last);
	return ports;
}

bool scope_covers_port(const struct bloom_block_scope *scope, int protocol, unsigned int port)
{
	for (uint32_t i = 0; i < scope->port_count; i++)
		if (scope->ports[i].protocol == protocol && port >= scope->ports[i].first &&
		    port <= scope->ports[i].last)
			return true;
	return !scope->port_count;
}
