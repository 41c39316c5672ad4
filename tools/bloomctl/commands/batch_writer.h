/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_BATCH_WRITER_H
#define BLOOMCTL_BATCH_WRITER_H

#include "readers/input.h"

enum batch_target {
	TARGET_PLAIN,	     /* keys and networks, for a plain filter */
	TARGET_EXACT,	     /* an existing entry gets the new timeout */
	TARGET_EXACT_EXTEND, /* an existing entry keeps the longer timeout */
	TARGET_EXCEPTIONS,
	TARGET_EXCEPTIONS_REMOVE,
};

/* Items that are buffered to be sent in one request. */
struct send_buffer {
	char *items;
	size_t count, capacity;
	uint64_t sent_count;
};

/* Adds entries to a filter in large chunks, to amortize the cost of a request. */
struct batch_writer {
	struct kbloom *filter;
	const char *name;
	enum batch_target target;
	bool is_published; /* added keys remain if the command fails */

	uint64_t added_key_count;
	struct send_buffer ipv4_hosts, ipv6_hosts, ranges;
};

/* These exit with a message if the filter returns an error. */
void batch_writer_put(struct batch_writer *writer, const struct entries *entries);
void batch_writer_flush(struct batch_writer *writer);

static inline bool batch_writer_has_pending(const struct batch_writer *writer)
{
	return writer->ipv4_hosts.count || writer->ipv6_hosts.count || writer->ranges.count;
}

#endif /* BLOOMCTL_BATCH_WRITER_H */
