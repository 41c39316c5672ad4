/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_FILE_H
#define BLOOMCTL_FILE_H

#include <string.h>

#include "kbloom.h"

/* A name that contains a slash is the path of a saved filter, which is loaded into this process. */
static inline bool is_file_name(const char *name)
{
	return strchr(name, '/');
}

static inline enum kbloom_place get_place(const char *name)
{
	return is_file_name(name) ? KBLOOM_IN_PROCESS : KBLOOM_IN_KERNEL;
}

/* All of these exit with a message if they fail. */

/* Like kbloom_restore_with(). @file is the name used in messages. */
struct kbloom *file_restore(int fd, const char *file, enum kbloom_place place, uint32_t mask,
			    uint32_t options);
/* With @for_update, the file stays locked until the process exits. */
struct kbloom *file_open(const char *file, bool for_update);
/* Exits if @file exists but is not a regular file. */
bool file_exists(const char *file);
/* Write back a filter that was opened for update. */
void file_commit(struct kbloom *filter, const char *file);
/* Like kbloom_publish(). Returns false if @file exists and @replace is false. */
bool file_publish(struct kbloom *filter, const char *file, bool replace);
void file_destroy(const char *file);

#endif /* BLOOMCTL_FILE_H */
