/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_SCOPE_H
#define BLOOMCTL_SCOPE_H

#include "kbloom.h"

/* Add the value of an --interface or a --port option. These exit with a message if it is invalid. */
void scope_add_interface(struct bloom_block_scope *scope, const char *name);
void scope_add_ports(struct bloom_block_scope *scope, const char *list);

struct port_text {
	char text[sizeof("sctp/65535-65535")];
};

/* Format @range as --port takes it. */
struct port_text scope_format_ports(const struct bloom_port_range *range);

bool scope_has_interface(const struct bloom_block_scope *scope, const char *name);
/* Whether @scope includes this port. A scope with no ports includes every port. */
bool scope_covers_port(const struct bloom_block_scope *scope, int protocol, unsigned int port);

#endif /* BLOOMCTL_SCOPE_H */
