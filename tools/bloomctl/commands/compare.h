/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_COMPARE_H
#define BLOOMCTL_COMPARE_H

#include "kbloom.h"

struct entry_changes {
	uint64_t added_count, removed_count;
	bool old_has_timeouts;
};

/* Compare two exact sets, entry by entry. This removes the common entries from @new. */
struct entry_changes count_entry_changes(struct kbloom *old, struct kbloom *new, const char *name);

/* Whether two filters were created alike, apart from their seeds. */
bool has_same_settings(const struct bloom_config *a, const struct bloom_config *b);
/* Returns a filter in the process with the size, seed and exceptions of @filter, and no keys. */
struct kbloom *create_empty_copy(struct kbloom *filter, const char *name);
bool has_same_saved_bytes(struct kbloom *a, struct kbloom *b, const char *name);

#endif /* BLOOMCTL_COMPARE_H */
