/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_PIPE_H
#define BLOOMCTL_PIPE_H

#include "sources/source_list.h"

/* Run the --pipe command of @source on @input. Returns a file with its output, or exits. */
int run_pipe_command(const struct source *source, int input);

#endif /* BLOOMCTL_PIPE_H */
