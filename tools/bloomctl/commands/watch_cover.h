/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_WATCH_COVER_H
#define BLOOMCTL_WATCH_COVER_H

#include <stdio.h>

#include "common/options.h"

/*
 * Cover the operands except the excluded directories. All paths must be resolved. A thread then
 * monitors @mountinfo until the process exits.
 */
void watch_cover(int watch_fd, const struct options *options, FILE *mountinfo);

#endif /* BLOOMCTL_WATCH_COVER_H */
