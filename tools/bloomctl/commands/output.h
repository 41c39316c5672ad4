/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_OUTPUT_H
#define BLOOMCTL_OUTPUT_H

#include "kbloom.h"

/* Write the file's contents to @fd. Returns 0 or -errno. */
typedef int (*writer_fn)(void *context, int fd);

/*
 * These replace a file atomically, with mode 0600, or write to a device or descriptor. They return
 * 0 or -errno.
 */
[[nodiscard]] int output_write(const char *file, writer_fn writer, void *context);
/* Without @overwrite_any, returns -EILSEQ if @file is neither empty nor a saved filter. */
[[nodiscard]] int output_save(const char *file, struct kbloom *filter, bool overwrite_any);
/* Copies the access rights of @old_fd. If @old_fd is -1, returns -EEXIST if @file exists. */
[[nodiscard]] int output_update(const char *file, struct kbloom *filter, int old_fd);
/* Whether output_update() could replace @file, which is open as @old_fd. Changes nothing. */
[[nodiscard]] int output_check_update(const char *file, int old_fd);

#endif /* BLOOMCTL_OUTPUT_H */
