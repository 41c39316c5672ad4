// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <syslog.h>
#include <time.h>

#include "commands/watch_journal.h"
#include "common/report.h"
#include "common/systemd.h"

constexpr int INTERVAL_MS = 10000;
constexpr int MAX_EVENTS_PER_INTERVAL = 100;

static int64_t get_monotonic_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Escaping leaves no newline, so a name cannot forge a field. */
static bool send_event(const struct journal *journal, const struct bloom_watch_event *event)
{
	bool denied = event->flags & BLOOM_EVENT_DENIED, sent = false;
	const char *verdict = denied ? "denied" : "allowed";
	const char *path_suffix = event->flags & BLOOM_EVENT_TOO_LONG ? "/... (too long to name)" :
									"";
	char *path = text_escape(to_text(event->path));
	char *command = text_escape(to_text(event->command)), *fields;

	if (path && command &&
	    asprintf(
		    &fields,
		    "MESSAGE=%s %s%s, for %s (pid %u, uid %u)\nPRIORITY=%d\nSYSLOG_IDENTIFIER=bloomctl\n"
		    "BLOOM_FILTER=%s\nBLOOM_VERDICT=%s\nBLOOM_PATH=%s%s\nBLOOM_COMMAND=%s\nBLOOM_PID=%u\nBLOOM_UID=%u\n",
		    verdict, path, path_suffix, command, event->pid, event->uid,
		    denied ? LOG_WARNING : LOG_NOTICE, journal->filter, verdict, path, path_suffix,
		    command, event->pid, event->uid) >= 0) {
		sent = journal_send(journal->socket, to_text(fields));
		free(fields);
	}
	free(path);
	free(command);
	return sent;
}

void journal_log_event(struct journal *journal, const struct bloom_watch_event *event)
{
	if (get_monotonic_ms() >= journal->interval_end_ms) {
		journal_report_suppressed(journal);
		journal->interval_end_ms = get_monotonic_ms() + INTERVAL_MS;
		journal->sent = 0;
	}
	if (journal->sent < MAX_EVENTS_PER_INTERVAL && send_event(journal, event))
		journal->sent++;
	else
		journal->suppressed_count++;
}

int journal_get_timeout(const struct journal *journal)
{
	int64_t remaining_ms = journal->interval_end_ms - get_monotonic_ms();

	return journal->suppressed_count ? (int)MAX(remaining_ms, 0) : -1;
}

void journal_report_suppressed(struct journal *journal)
{
	char fields[256];

	if (!journal->suppressed_count)
		return;
	snprintf(fields, sizeof(fields),
		 "MESSAGE=%" PRIu64 " more event%s not logged; their verdicts stood\nPRIORITY=%d\n"
		 "SYSLOG_IDENTIFIER=bloomctl\nBLOOM_FILTER=%s\nBLOOM_LEFT_OUT=%" PRIu64 "\n",
		 journal->suppressed_count, journal->suppressed_count == 1 ? " was" : "s were",
		 LOG_WARNING, journal->filter, journal->suppressed_count);
	if (journal_send(journal->socket, to_text(fields)))
		journal->suppressed_count = 0;
	else
		journal->interval_end_ms = get_monotonic_ms() + INTERVAL_MS;
}
