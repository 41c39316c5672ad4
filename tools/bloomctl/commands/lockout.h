/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_LOCKOUT_H
#define BLOOMCTL_LOCKOUT_H

#include "commands/block_settings.h"
#include "readers/input.h"

/*
 * Call one of these before each change to the filter options->name. It exits with a message if the
 * change would make a block drop the SSH session that runs this process, unless --force was given.
 */
void lockout_check_block(const struct options *options, const struct block_settings *block);
void lockout_check_allowlist_removal(const struct options *options);
void lockout_check_clear(const struct options *options);
/* @source has the contents that replace, or are merged into, those of the name. */
void lockout_check_replace(const struct options *options, struct kbloom *source);
void lockout_check_merge(const struct options *options, struct kbloom *source);

enum entry_change {
	CHANGE_ADD,
	CHANGE_REMOVE,
	CHANGE_ADD_EXCEPTION,
	CHANGE_REMOVE_EXCEPTION,
};

/* @filter is the named filter, and has BLOOM_TYPE_IP. */
void lockout_check_entries(const struct options *options, struct kbloom *filter,
			   enum entry_change change, const struct entries *entries);

#endif /* BLOOMCTL_LOCKOUT_H */
