// SPDX-License-Identifier: MIT
/* The events of a watch, as lines or JSON on standard output, or in the journal. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include <linux/bloom_path.h>

#include "commands/watch_journal.h"
#include "commands/watch_log.h"
#include "common/json.h"
#include "common/report.h"

struct log {
	bool is_denying; /* output errors must not end the watch */
	bool as_json;
	struct journal journal;
	bool failing, mid_line;
	uint64_t unwritten, dropped;
};

static void print_event(FILE *out, const struct bloom_watch_event *event, bool as_json)
{
	const char *verdict = event->flags & BLOOM_EVENT_DENIED ? "denied" : "allowed";
	bool too_long = event->flags & BLOOM_EVENT_TOO_LONG;
	time_t seconds = (time_t)(event->time / 1000000000);
	struct json_object *object;
	char timestamp[40];
	size_t size = strftime(timestamp, sizeof(timestamp), "%FT%T", gmtime(&seconds));

	snprintf(timestamp + size, sizeof(timestamp) - size, ".%03lluZ",
		 event->time / 1000000 % 1000);

	if (!as_json) {
		fprintf(out, "%s %u %u ", timestamp, event->pid, event->uid);
		text_print(out, to_text(*event->command ? event->command : "-"), "\\\t ");
		fprintf(out, " %s ", verdict);
		text_print(out, to_text(event->path), "\\\t");
		fputs(too_long ? "/... (too long to name)\n" : "\n", out);
		return;
	}

	object = check_alloc(json_object_new_object());
	json_set(object, "time", json_object_new_string(timestamp));
	json_set(object, "pid", json_object_new_uint64(event->pid));
	json_set(object, "uid", json_object_new_uint64(event->uid));
	json_set_text(object, "command", to_text(event->command));
	json_set(object, "verdict", json_object_new_string(verdict));
	json_set_text(object, "path", to_text(event->path));
	if (too_long)
		json_set(object, "too_long", json_object_new_boolean(true));
	json_print(out, object);
}

static void warn_directory_change(const struct bloom_watch_event *event)
{
	bool excluded = event->flags & BLOOM_EVENT_EXCLUDED;

	if (event->flags & BLOOM_EVENT_GONE)
		print_warning("%s was deleted or unmounted; a new directory at that path %s",
			      event->path, excluded ? "is not excluded" : "needs a new watch");
	else if (excluded)
		print_warning(
			"%s was renamed; it is still excluded, but a new directory at that path is not",
			event->path);
	else
		print_warning(
			"%s was renamed; it is still watched under that path, but later mounts in it and a new directory at that path are not",
			event->path);
}

static void print_events(FILE *out, struct log *log, const char *events, size_t size)
{
	const struct bloom_watch_event *event;

	for (size_t offset = 0; offset < size; offset += event->size) {
		event = (const void *)(events + offset);
		if (event->flags & (BLOOM_EVENT_MOVED | BLOOM_EVENT_GONE))
			warn_directory_change(event);
		else if (log->journal.socket >= 0)
			journal_log_event(&log->journal, event);
		else
			print_event(out, event, log->as_json);
	}
}

/* Returns the unwritten part of @text. If that is not empty, errno is set. */
static struct text write_stdout(struct log *log, struct text text)
{
	while (text.size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(STDOUT_FILENO, text.data, text.size));

		if (written <= 0)
			break;
		log->mid_line = text.data[written - 1] != '\n';
		text = text_after(text, written);
	}
	return text;
}

static void report_unwritten(const struct log *log)
{
	print_warning("%" PRIu64
		      " event%s could not be written so far; their verdicts were still enforced",
		      log->unwritten, get_plural_suffix(log->unwritten));
}

static void write_lines(struct log *log, struct text lines)
{
	/* Terminate a partially written line before writing the next. */
	if (!log->mid_line || !write_stdout(log, to_text("\n")).size)
		lines = write_stdout(log, lines);

	if (lines.size && !log->is_denying)
		fail("cannot write the output: %s", strerror(errno));
	if (lines.size && !log->failing)
		print_warning("cannot write the output: %s; the watch continues to deny opens",
			      strerror(errno));
	if (!lines.size && log->failing)
		report_unwritten(log);

	log->failing = lines.size;
	for (size_t i = 0; i < lines.size; i++)
		log->unwritten += lines.data[i] == '\n';
}

static void report_drops(struct log *log, int watch_fd)
{
	struct bloom_watch_status status = { .size = sizeof(status) };

	if (ioctl(watch_fd, BLOOM_WATCH_STATUS, &status) || status.out_dropped == log->dropped)
		return;
	if (log->journal.socket >= 0)
		log->journal.suppressed_count += status.out_dropped - log->dropped;
	else
		print_warning(
			"%llu events dropped so far, as the output was too slow; their verdicts were still enforced",
			status.out_dropped);
	log->dropped = status.out_dropped;
}

static ssize_t read_events(struct log *log, int watch_fd, void *events, size_t capacity)
{
	struct pollfd watch = { watch_fd, POLLIN };

	while (!TEMP_FAILURE_RETRY(poll(&watch, 1, journal_get_timeout(&log->journal))))
		journal_report_suppressed(&log->journal);
	return TEMP_FAILURE_RETRY(read(watch_fd, events, capacity));
}

int watch_log(int watch_fd, int journal, const struct options *options)
{
	static _Alignas(struct bloom_watch_event) char events[64 * 1024];
	struct log log = { options->given & OPTION(DENY),
			   options->given & OPTION(JSON),
			   { journal, options->name } };
	ssize_t size;

	while ((size = read_events(&log, watch_fd, events, sizeof(events))) > 0) {
		char *lines;
		size_t length;
		FILE *out = check_alloc(open_memstream(&lines, &length));

		print_events(out, &log, events, size);
		check_alloc(fclose(out) ? nullptr : lines);
		if (length)
			write_lines(&log, (struct text){ lines, length });
		free(lines);
		report_drops(&log, watch_fd);
	}
	if (size < 0)
		fail("cannot read events, so the watch ends: %s", strerror(errno));

	journal_report_suppressed(&log.journal);
	if (log.failing)
		report_unwritten(&log);
	return log.unwritten ? EXIT_ERROR : 0;
}
