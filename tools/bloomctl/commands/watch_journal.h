/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_WATCH_JOURNAL_H
#define BLOOMCTL_WATCH_JOURNAL_H

#include <linux/bloom_path.h>
#include <stdint.h>

/* Logs events to the journal. Events over the rate limit are only counted. */
struct journal {
	int socket;
	const char *filter;
	int64_t interval_end_ms;
	unsigned int sent; /* in this interval */
	uint64_t suppressed_count;
};

void journal_log_event(struct journal *journal, const struct bloom_watch_event *event);
/* Returns the poll() timeout until journal_report_suppressed() is due, in ms, or -1. */
int journal_get_timeout(const struct journal *journal);
/* Log the number of suppressed events, unless it is 0. */
void journal_report_suppressed(struct journal *journal);

#endif /* BLOOMCTL_WATCH_JOURNAL_H */
