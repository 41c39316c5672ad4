/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_SOURCE_LIST_H
#define BLOOMCTL_SOURCE_LIST_H

#include "common/options.h"

/* One file or URL of a load. */
struct source {
	char *location;
	char *name;		/* for messages; without the secret parts of a URL */
	uint64_t line_number;	/* in the sources file, or else its position among the operands */
	char **words;		/* the options on its line; NULL-terminated, or NULL */
	struct options options; /* those of the load, overridden by @words */
};

struct source_list {
	struct source *items;
	size_t count;
};

/*
 * Returns the sources of the --sources file, or else the operands. The options that the file gives
 * for all sources are added to @options.
 */
struct source_list source_list_read(struct options *options);

#endif /* BLOOMCTL_SOURCE_LIST_H */
