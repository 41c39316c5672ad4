/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_TEMPORARY_H
#define BLOOMCTL_TEMPORARY_H

#include <stdint.h>

const char *get_temporary_directory(void);
/* Returns an unnamed file in that directory, or exits with a message. */
int create_temporary_file(void);
/* Returns half of the free space of the filesystem of @fd, which is what one file may take. */
uint64_t get_file_size_limit(int fd);
/* Apply that limit to the files that this process and its children write. */
void limit_file_size(int fd);

#endif /* BLOOMCTL_TEMPORARY_H */
