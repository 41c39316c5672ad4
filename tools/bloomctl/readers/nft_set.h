/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_NFT_SET_H
#define BLOOMCTL_NFT_SET_H

#include "readers/address_state.h"

/* Returns ENTRY_OTHER_FORMAT if @line is not part of a set. */
enum entry_kind read_nft_set(struct address_list *list, struct text line, struct entry *entry);
/* Parses every line between a set's braces. */
enum entry_kind read_nft_elements(struct address_list *list, struct text line, struct entry *entry);

#endif /* BLOOMCTL_NFT_SET_H */
