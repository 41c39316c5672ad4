/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_CACHE_H
#define BLOOMCTL_CACHE_H

#include "readers/fetch.h"
#include "sources/digest.h"

/* For all copies of one filter's sources. */
constexpr uint64_t CACHE_SIZE_LIMIT = 256UL << 20;

/* What is known of one source from earlier refreshes. Times are in seconds since 1970. */
struct cache_record {
	struct digest key; /* of the source's location, and of the options that select its entries */
	char label[256];   /* the file, or the URL's scheme and host */
	uint64_t line_number;
	uint64_t entry_count;
	int64_t succeeded_at; /* when the filter last had the source's current contents */

	struct digest copy; /* of the last good body; zero if there is none */
	struct validators validators;
	int64_t downloaded_at; /* the last complete response, from which --interval counts */
	int64_t requested_at, retry_after_seconds;
	uint64_t has_failed;	/* at the last request */
	struct digest settings; /* of the options that decided whether it failed */

	struct digest checksum; /* of the fields above */
};

/* The directory of one filter. A cache that cannot be written only loses the writes. */
struct cache {
	int directory; /* -1 if there is none */
	bool is_writable;
	char *path;
};

/* Open the cache of the filter @name. If @is_writable, create it and lock it. */
struct cache cache_open(const char *name, bool is_writable);
void cache_close(struct cache *cache);

/* Returns a record with only @key if there is none, or if it is damaged. */
struct cache_record cache_read_record(const struct cache *cache, struct digest key);
void cache_write_record(const struct cache *cache, struct cache_record *record);
/* Returns how many records are at *@records, which the caller frees. */
size_t cache_read_all_records(const struct cache *cache, struct cache_record **records);
/* Remove every file but those of @records. */
void cache_prune(const struct cache *cache, const struct cache_record *records, size_t count);

/* Returns the verified copy of @record, or -1 if it is absent or damaged. */
int cache_open_copy(const struct cache *cache, const struct cache_record *record);
/* Returns an empty file for a download. */
int cache_create_download(const struct cache *cache);
/* Make that file, @fd, the copy of @record, or with -1 drop the copy. Then write @record. */
void cache_set_copy(const struct cache *cache, struct cache_record *record, int fd);

#endif /* BLOOMCTL_CACHE_H */
