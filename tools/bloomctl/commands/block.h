/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_BLOCK_H
#define BLOOMCTL_BLOCK_H

#include "commands/block_settings.h"

/* Start a rule that was saved. These exit with a message on error. */
void restore_allowlist(const char *name);
void restore_block(const struct options *options, const struct block_settings *block);

#endif /* BLOOMCTL_BLOCK_H */
