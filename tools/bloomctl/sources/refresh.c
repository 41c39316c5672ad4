// SPDX-License-Identifier: MIT
/*
 * Every error in reading a list ends the process, so each source is read by a child process. It
 * appends the entries to a shared spool file, which is truncated again if the child fails.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/duration.h"
#include "common/report.h"
#include "readers/url.h"
#include "sources/download.h"
#include "sources/pipe.h"
#include "sources/refresh.h"
#include "sources/temporary.h"

/* One reading of a source. The child fills in the results, in shared memory. */
struct attempt {
	const struct source *source;
	int fd;		  /* the body of a URL, or -1 for a file */
	bool is_download; /* write the body to @fd first */
	const struct validators *validators;
	uint64_t old_entry_count;

	struct response response;
	bool is_response_complete;
	uint64_t key_count, entry_count;
	bool has_timeouts;
	struct address_coverage coverage;
};

static int open_source(const struct attempt *attempt)
{
	const struct source *source = attempt->source;
	int fd = attempt->fd;

	if (fd >= 0)
		lseek(fd, 0, SEEK_SET);
	else if (!strcmp(source->location, "-"))
		fd = STDIN_FILENO;
	else
		fd = open(source->location, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		fail("cannot open %s: %s", source->name, strerror(errno));
	return source->options.pipe_command ? run_pipe_command(source, fd) : fd;
}

static void spool_source(const struct refresh *refresh, struct attempt *attempt)
{
	const struct source *source = attempt->source;
	struct input_file file = { open_source(attempt), source->name,
				   is_url(source->location) ? source->location : nullptr };
	unsigned int flags = refresh->get_input_flags(&source->options, refresh->context);
	struct spool spool = {};
	struct input *input;

	if (refresh->sources.count > 1)
		flags |= INPUT_ONE_OF_SEVERAL;
	input = input_open_file(&source->options, refresh->type, flags, &file);
	input->coverage = refresh->coverage;
	spool_attach(&spool, refresh->spool_fd);
	while (input_next(input)) {
		struct entries entries = batch_get_entries(&input->batch);

		attempt->key_count += entries.keys.count;
		attempt->entry_count += entries.keys.count + entries.range_count;
		for (size_t i = 0; i < entries.range_count; i++)
			attempt->has_timeouts |= entries.ranges[i].timeout_ms != 0;
		spool_put(&spool, &entries, 0);
		show_progress("read", attempt->entry_count, input_get_progress(input));
	}
	spool_rewind(&spool);
	clear_progress();
	attempt->coverage = input->coverage;
}

static void read_source(const struct refresh *refresh, struct attempt *attempt)
{
	const struct source *source = attempt->source;

	if (attempt->is_download)
		download_source(source, attempt->validators, attempt->fd, &attempt->response);
	attempt->is_response_complete = true;
	if (attempt->response.status == HTTP_NOT_MODIFIED)
		return;

	spool_source(refresh, attempt);
	if (attempt->entry_count * 10 < attempt->old_entry_count &&
	    !(source->options.given & OPTION(FORCE)))
		fail("%s has shrunk from %" PRIu64 " entries to %" PRIu64
		     ", which is under a tenth; if that is intended, give --force",
		     source->name, attempt->old_entry_count, attempt->entry_count);
}

/* Returns whether the child succeeded. It has printed any error. */
static bool run_child(const struct refresh *refresh, struct attempt *attempt)
{
	struct attempt *shared = mmap(nullptr, sizeof(*shared), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;
	int status;

	if (shared == MAP_FAILED)
		fail("out of memory");
	*shared = *attempt;
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		read_source(refresh, shared);
		_exit(0);
	}
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		fail("%s: cannot run a child process: %s", attempt->source->name, strerror(errno));
	if (WIFSIGNALED(status))
		print_warning("%s: reading it ended with: %s", attempt->source->name,
			      strsignal(WTERMSIG(status)));

	*attempt = *shared;
	munmap(shared, sizeof(*shared));
	return !status;
}

/* Returns false, and leaves @refresh unchanged, if the source fails. */
static bool try_source(struct refresh *refresh, struct attempt *attempt)
{
	off_t spool_size = lseek(refresh->spool_fd, 0, SEEK_END);

	attempt->coverage = refresh->coverage;
	if (!run_child(refresh, attempt)) {
		if (ftruncate(refresh->spool_fd, spool_size))
			fail("cannot truncate a temporary file: %s", strerror(errno));
		return false;
	}
	refresh->key_count += attempt->key_count;
	refresh->has_timeouts |= attempt->has_timeouts;
	refresh->coverage = attempt->coverage;
	return true;
}

/* A start in the future means that the clock was wrong, and causes no wait. */
static int64_t get_seconds_left(int64_t start, int64_t duration, int64_t now)
{
	return now >= start && now - start < duration ? duration - (now - start) : 0;
}

/* The options that can make a body acceptable, and that are not part of the source's key. */
static struct digest get_settings_digest(const struct options *options)
{
	const uint64_t settings[] = {
		options->given &
			(OPTION(FORCE) | OPTION(SKIP_INVALID) | OPTION(NULL) | OPTION(LOCAL)),
		options->config.local,
		(unsigned char)options->delimiter,
	};

	return get_digest(settings, sizeof(settings));
}

/* Returns whether the source must not be requested yet, and says so. */
static bool report_wait(const struct source *source, const struct cache_record *record,
			bool has_copy, int64_t now)
{
	int64_t retry_left = get_seconds_left(record->requested_at, record->retry_after_seconds,
					      now);
	int64_t interval_left = get_seconds_left(record->downloaded_at,
						 (int64_t)source->options.interval_ms / 1000, now);

	/* Download again at once if the copy is lost, or if the options have changed since a failure. */
	if (record->has_failed ?
		    !digests_equal(record->settings, get_settings_digest(&source->options)) :
		    !has_copy)
		interval_left = 0;
	if (retry_left > interval_left)
		print_warning(
			"%s is not requested for another %s, as its server asked with Retry-After",
			source->name, format_duration(retry_left).text);
	else if (interval_left)
		print_warning("%s is not requested for another %s, because of --interval",
			      source->name, format_duration(interval_left).text);
	return retry_left || interval_left;
}

/* Account for the copy @fd. Returns false if it does not fit in the cache. */
static bool reserve_cache_space(struct refresh *refresh, const struct source *source, int fd)
{
	struct stat status;

	if (!fstat(fd, &status) && refresh->cached_bytes + status.st_size <= CACHE_SIZE_LIMIT) {
		refresh->cached_bytes += status.st_size;
		return true;
	}
	if (refresh->cache.is_writable)
		print_warning(
			"%s is not cached, since the copies of these sources would exceed %" PRIu64
			" MiB",
			source->name, CACHE_SIZE_LIMIT >> 20);
	return false;
}

/* Send the request, and update @record. Returns true if the spool got the source's new entries. */
static bool request_source(struct refresh *refresh, const struct source *source,
			   struct cache_record *record, bool has_copy, int64_t now)
{
	struct attempt attempt = {
		.source = source,
		.fd = cache_create_download(&refresh->cache),
		.is_download = true,
		.validators = has_copy ? &record->validators : nullptr,
		.old_entry_count = has_copy ? record->entry_count : 0,
	};
	const struct response *response = &attempt.response;
	bool is_new;

	record->has_failed = !try_source(refresh, &attempt);
	record->requested_at = time(nullptr);
	record->retry_after_seconds = record->has_failed ? response->retry_after_seconds : 0;
	record->settings = get_settings_digest(&source->options);
	if (attempt.is_response_complete)
		record->downloaded_at = now;

	is_new = !record->has_failed && response->status == HTTP_OK;
	if (is_new) {
		record->validators = response->validators;
		record->entry_count = attempt.entry_count;
		cache_set_copy(&refresh->cache, record,
			       reserve_cache_space(refresh, source, attempt.fd) ? attempt.fd : -1);
	} else {
		cache_write_record(&refresh->cache, record);
	}
	close(attempt.fd);
	return is_new;
}

static bool use_copy(struct refresh *refresh, const struct source *source,
		     struct cache_record *record, int fd)
{
	struct source accepted = *source;
	struct attempt attempt = { .source = &accepted, .fd = fd };

	/* The copy has passed the checks, or was accepted with --force. */
	accepted.options.given |= OPTION(FORCE);
	if (fd < 0 || !try_source(refresh, &attempt))
		return false;
	record->entry_count = attempt.entry_count;
	if (!reserve_cache_space(refresh, source, fd))
		cache_set_copy(&refresh->cache, record, -1);
	return true;
}

/* Returns whether the spool got entries for the URL at @index, either current or cached ones. */
static bool read_url(struct refresh *refresh, size_t index)
{
	const struct source *source = &refresh->sources.items[index];
	struct cache_record *record = &refresh->records[index];
	int64_t now = time(nullptr);
	bool is_waiting, has_entries;
	int copy;

	/* An earlier line may have had the same source. */
	if (refresh->cache.is_writable)
		*record = cache_read_record(&refresh->cache, record->key);
	copy = cache_open_copy(&refresh->cache, record);
	is_waiting = report_wait(source, record, copy >= 0, now);
	has_entries = (!is_waiting && request_source(refresh, source, record, copy >= 0, now)) ||
		      use_copy(refresh, source, record, copy);
	if (copy >= 0)
		close(copy);

	if (is_waiting && !has_entries)
		print_warning("%s has no usable cached copy to use until then", source->name);
	if (has_entries && !is_waiting && record->has_failed) {
		print_warning("%s failed, so its %" PRIu64 " cached entr%s active", source->name,
			      record->entry_count,
			      record->entry_count == 1 ? "y stays" : "ies stay");
		refresh->has_failure = true;
	} else if (!record->has_failed) {
		refresh->current_at[index] = record->downloaded_at;
	}
	return has_entries;
}

static bool read_file(struct refresh *refresh, size_t index)
{
	struct attempt attempt = { .source = &refresh->sources.items[index], .fd = -1 };

	if (!try_source(refresh, &attempt))
		return false;
	refresh->records[index].entry_count = attempt.entry_count;
	refresh->current_at[index] = time(nullptr);
	return true;
}

/* The key has the path of the header file and not its contents, so a new API key keeps the copy. */
static struct digest get_source_key(const struct source *source)
{
	const struct options *options = &source->options;
	char *text = nullptr;
	struct digest key;
	size_t size;
	FILE *out = check_alloc(open_memstream(&text, &size));

	fprintf(out, "%s\n%s\n%s\n", source->location, options->header_file ?: "",
		options->pipe_command ?: "");
	for (size_t i = 0; i < options->selection.column_count; i++)
		fprintf(out, "column %s\n", options->selection.columns[i].data);
	for (size_t i = 0; i < options->selection.condition_count; i++)
		fprintf(out, "where %s\n", options->selection.conditions[i].field.data);
	check_alloc(fclose(out) ? nullptr : text);
	key = get_digest(text, size);
	free(text);
	return key;
}

/* Give each source a record, so that the metrics also show one that has never succeeded. */
static void read_records(struct refresh *refresh)
{
	for (size_t i = 0; i < refresh->sources.count; i++) {
		const struct source *source = &refresh->sources.items[i];
		struct cache_record *record = &refresh->records[i];
		char *origin = strstr(source->location, "://") ? url_get_origin(source->location) :
								 nullptr;

		*record = cache_read_record(&refresh->cache, get_source_key(source));
		snprintf(record->label, sizeof(record->label), "%s", origin ?: source->location);
		record->line_number = source->line_number;
		free(origin);
	}
	cache_prune(&refresh->cache, refresh->records, refresh->sources.count);
	for (size_t i = 0; i < refresh->sources.count; i++)
		cache_write_record(&refresh->cache, &refresh->records[i]);
}

void refresh_read_sources(struct refresh *refresh, const struct options *options)
{
	size_t count = refresh->sources.count;
	const struct source *missing = nullptr;

	/* If the caller ignores SIGCHLD, waitpid() cannot return a status. */
	signal(SIGCHLD, SIG_DFL);
	refresh->cache = options->sources ?
				 cache_open(options->name, !(options->given & OPTION(DRY_RUN))) :
				 (struct cache){ .directory = -1 };
	refresh->records = check_alloc(calloc(count, sizeof(*refresh->records)));
	refresh->current_at = check_alloc(calloc(count, sizeof(*refresh->current_at)));
	refresh->spool_fd = create_temporary_file();
	read_records(refresh);

	/* Continue after a missing source, so that one run reports all and fills the cache. */
	for (size_t i = 0; i < count; i++) {
		const struct source *source = &refresh->sources.items[i];

		if (!(is_url(source->location) ? read_url : read_file)(refresh, i))
			missing = missing ?: source;
	}
	cache_prune(&refresh->cache, refresh->records, count);
	if (missing && options->given & OPTION(REPLACE))
		fail("%s is unchanged, since %s failed and has no usable cached copy",
		     options->name, missing->name);
	if (missing)
		exit(EXIT_ERROR);
	spool_attach(&refresh->spool, refresh->spool_fd);
}

void refresh_record_success(struct refresh *refresh)
{
	for (size_t i = 0; i < refresh->sources.count; i++) {
		if (refresh->current_at[i])
			refresh->records[i].succeeded_at = refresh->current_at[i];
		cache_write_record(&refresh->cache, &refresh->records[i]);
	}
}
