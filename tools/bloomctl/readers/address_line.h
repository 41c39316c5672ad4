/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_ADDRESS_LINE_H
#define BLOOMCTL_ADDRESS_LINE_H

#include "readers/address_state.h"

/* @context is what the rest of the file says about this line, as enum keyword flags. */
enum entry_kind read_address_line(struct address_list *list, struct text line, unsigned int context,
				  struct entry *entry);

#endif /* BLOOMCTL_ADDRESS_LINE_H */
