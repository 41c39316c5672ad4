/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_BUILD_H
#define BLOOMCTL_BUILD_H

#include "sources/spool.h"

/* The entries and the configuration of a filter that load builds. */
struct build {
	const struct options *options;
	struct bloom_config config;
	unsigned int input_flags;
	/* If set, the entries come from here, and can be written any number of times. */
	struct spool *spool;
	uint64_t key_count; /* of the input, with repeats; 0 until it has been read */
};

/* Set the capacity of a filter that is not an exact set. That may read the input once. */
void build_set_capacity(struct build *build);
/* Write the entries to @filter, and return it. */
struct kbloom *build_fill_filter(struct build *build, struct kbloom *filter);

#endif /* BLOOMCTL_BUILD_H */
