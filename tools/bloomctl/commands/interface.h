/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_INTERFACE_H
#define BLOOMCTL_INTERFACE_H

#include "kbloom.h"

/* These store the name of a device in @name, or return false if there is none. */
bool interface_find_by_route(const struct bloom_range *destination,
			     char name[BLOOM_INTERFACE_SIZE]);
bool interface_find_by_address(const struct bloom_range *host, char name[BLOOM_INTERFACE_SIZE]);

/* Warn if the device @name is absent. Fail if a block that is limited to it would match nothing. */
void interface_check(const char *name);

#endif /* BLOOMCTL_INTERFACE_H */
