/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_FORMAT_HINT_H
#define BLOOMCTL_FORMAT_HINT_H

#include "common/text.h"

/* Only this many lines at the start of a file are checked. */
constexpr unsigned int FORMAT_HINT_LINES = 200;

/* Whether @line maps a name to an address that blocks it. */
bool is_hosts_line(struct text line);
/* Returns advice if @line belongs to a format whose lines are not keys, or else NULL. */
const char *get_format_hint(struct text line, bool is_first_line);

#endif /* BLOOMCTL_FORMAT_HINT_H */
