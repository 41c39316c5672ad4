/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_PATH_H
#define BLOOMCTL_PATH_H

#include "common/text.h"
#include "kbloom.h"

const char *parse_path(struct text path, char resolved[BLOOM_MAX_KEY_SIZE + 1], size_t *size);
void clear_path_cache(void);

#endif /* BLOOMCTL_PATH_H */
