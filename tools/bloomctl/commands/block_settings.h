/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_BLOCK_SETTINGS_H
#define BLOOMCTL_BLOCK_SETTINGS_H

#include "common/options.h"

#define BLOCK_OPTIONS                                                                  \
	(OPTION(INTERFACE) | OPTION(PORT) | OPTION(UNLISTED_ADDRESSES) | OPTION(LOG) | \
	 OPTION(DST) | OPTION(STATELESS) | OPTION(STATEFUL) | OPTION(COUNT_PACKETS) |  \
	 OPTION(MARK) | OPTION(FORCE))

/* The arguments of kbloom_block_in(). All zero if there is no block. */
struct block_settings {
	enum bloom_action action;
	uint32_t flags, mark;
	struct bloom_block_scope scope;
};

/* Exits with a message if the options conflict. */
struct block_settings block_settings_from_options(const struct options *options);
/* The current block of @filter, which @info describes. */
struct block_settings block_settings_get(struct kbloom *filter, const struct bloom_info *info);
/*
 * Returns the allocated contents of a block file: options, on one line. A stateless block has
 * neither --stateless nor --stateful, as in the files of 2.0.0. With no block it is empty.
 */
char *block_settings_format(const struct block_settings *block);
/* The inverse, which modifies @text. @path is for messages. */
struct block_settings block_settings_parse(char *text, const char *path);

#endif /* BLOOMCTL_BLOCK_SETTINGS_H */
