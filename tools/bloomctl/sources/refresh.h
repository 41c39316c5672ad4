/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_REFRESH_H
#define BLOOMCTL_REFRESH_H

#include "sources/cache.h"
#include "sources/source_list.h"
#include "sources/spool.h"

/* Collects the entries of a list of sources. One that fails is replaced by its cached copy. */
struct refresh {
	/* The caller sets these. */
	struct source_list sources;
	enum bloom_type type;
	unsigned int (*get_input_flags)(const struct options *options, const void *context);
	const void *context;

	/* The results. */
	struct spool spool;
	uint64_t key_count;
	bool has_timeouts;
	bool has_failure; /* a source failed, and its cached copy was used */

	struct cache cache;
	struct cache_record *records; /* one for each source */
	int64_t *current_at;	      /* for each source, when it was found to be current, or 0 */
	uint64_t cached_bytes;
	struct address_coverage coverage;
	int spool_fd;
};

/* Exits with a message if a source has neither current nor cached entries. */
void refresh_read_sources(struct refresh *refresh, const struct options *options);
/* Call once the filter has the entries. It records the time of each source's success. */
void refresh_record_success(struct refresh *refresh);

#endif /* BLOOMCTL_REFRESH_H */
