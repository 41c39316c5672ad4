/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_LOAD_TIME_H
#define BLOOMCTL_LOAD_TIME_H

#include <stdint.h>

/*
 * The load time of a saved filter, in seconds since the epoch. It is stored in an extended
 * attribute, so that the file's bytes depend only on the filter's contents.
 */

/* Call after the last write to @fd. Errors, such as missing xattr support, are ignored. */
void load_time_write(int fd, uint64_t loaded_at);
/* Without a valid attribute, returns the file's mtime, or 0 for a pipe. */
uint64_t load_time_read(int fd);

#endif /* BLOOMCTL_LOAD_TIME_H */
