/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_SOURCE_CHECK_H
#define BLOOMCTL_SOURCE_CHECK_H

#include "readers/entry.h"

/* An error message has the client's address, and perhaps the server's. */
constexpr uint64_t MAX_ERROR_PAGE_ENTRIES = 2;

/* Evidence that one source of a load is a server's error message, and not a list. */
struct source_check {
	uint64_t entry_count;
	bool has_text;	  /* anything but blanks */
	bool has_content; /* anything but blanks and comments */
	bool has_network, is_html, has_error_text;
};

/* For each line, until the source has more than MAX_ERROR_PAGE_ENTRIES entries. */
void source_check_line(struct source_check *check, struct text line);

#endif /* BLOOMCTL_SOURCE_CHECK_H */
