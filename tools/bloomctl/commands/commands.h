/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_COMMANDS_H
#define BLOOMCTL_COMMANDS_H

#include "common/options.h"

/* Each returns the exit status, or exits with a message. */
typedef int command_fn(const struct options *options);

command_fn command_create, command_clear, command_destroy;    /* create.c */
command_fn command_load;				      /* load.c */
command_fn command_add, command_except;			      /* add.c */
command_fn command_remove, command_show;		      /* entries.c */
command_fn command_block, command_unblock, command_allowlist; /* block.c */
command_fn command_query;				      /* query.c */
command_fn command_explain;				      /* explain.c */
command_fn command_dedup;				      /* dedup.c */
command_fn command_info, command_list;			      /* info.c */
command_fn command_save, command_restore, command_merge;      /* saved.c */
command_fn command_save_all, command_restore_all;	      /* boot.c */
command_fn command_watch;				      /* watch.c */

#endif /* BLOOMCTL_COMMANDS_H */
