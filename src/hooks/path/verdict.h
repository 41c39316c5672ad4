/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_HOOKS_PATH_VERDICT_H
#define _BLOOM_HOOKS_PATH_VERDICT_H

#include "hooks/path/watch.h"

/* If @watch selects the open of @path, reports it and returns true. May sleep. */
bool bloom_select_open(struct bloom_watch *watch, const struct path *path);

int bloom_verdict_init(void);
void bloom_verdict_uninit(void);

#endif /* _BLOOM_HOOKS_PATH_VERDICT_H */
