/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_EXCEPTION_OVERLAP_H
#define BLOOMCTL_EXCEPTION_OVERLAP_H

#include "readers/input.h"

/* Warns about added entries that overlap an exception. */
struct exception_overlap {
	const char *name;
	struct bloom_range *exceptions;
	size_t exception_count;
	uint64_t count;
};

void exception_overlap_init(struct exception_overlap *overlap, struct kbloom *filter,
			    const char *name, const struct bloom_info *info);
void exception_overlap_check(struct exception_overlap *overlap, const struct entries *entries);
void exception_overlap_finish(struct exception_overlap *overlap);

#endif /* BLOOMCTL_EXCEPTION_OVERLAP_H */
