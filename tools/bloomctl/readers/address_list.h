/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_ADDRESS_LIST_H
#define BLOOMCTL_ADDRESS_LIST_H

#include "readers/address_state.h"

/* The fast path, for an entry alone or a host and its score. Returns false for any other line. */
bool address_list_read_plain(struct address_list *list, struct text line,
			     struct bloom_range *range);
/* Returns ENTRY_NETWORK for a host too. */
enum entry_kind address_list_read(struct address_list *list, struct text line, struct entry *entry);
/* Returns NULL, or an error message about the whole file. */
const char *address_list_end(struct address_list *list);

#endif /* BLOOMCTL_ADDRESS_LIST_H */
