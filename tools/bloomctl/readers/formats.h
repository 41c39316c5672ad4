/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_FORMATS_H
#define BLOOMCTL_FORMATS_H

#include "readers/address_state.h"

/* Returns ENTRY_OTHER_FORMAT if @line matches no known format. */
enum entry_kind read_named_format(struct address_list *list, struct text line, struct entry *entry);

#endif /* BLOOMCTL_FORMATS_H */
