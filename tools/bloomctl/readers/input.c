// SPDX-License-Identifier: MIT
/* Reads operands and files into batches of keys. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"
#include "common/report.h"
#include "readers/format_hint.h"
#include "readers/input.h"
#include "readers/path.h"
#include "readers/url.h"

constexpr int QUOTED_BYTES = 80;
#define OPEN_QUOTE "a quote is not closed"

static enum record_use get_record_use(unsigned int flags)
{
	if (flags & INPUT_DEDUP)
		return RECORD_DEDUP;
	return flags & INPUT_NO_NETWORKS ? RECORD_LOOKUP : RECORD_STORE;
}

static const char *const standard_input[] = { "-", nullptr };

/* Returns 0 unless all @operands are regular files. "-" stands for @fd. */
static uint64_t sum_file_sizes(const char *const *operands, int fd)
{
	uint64_t total = 0;

	for (struct stat status; *operands; operands++) {
		if ((strcmp(*operands, "-") != 0 ? stat(*operands, &status) : fstat(fd, &status)) ||
		    !S_ISREG(status.st_mode))
			return 0;
		total += status.st_size;
	}
	return total;
}

struct input *input_open(const struct options *options, enum bloom_type type, unsigned int flags)
{
	struct input *input = check_alloc(calloc(1, sizeof(*input)));

	input->options = options;
	input->flags = flags;
	input->terminator = options->given & OPTION(NULL) ? '\0' : '\n';
	input->operands = options->operand_count ? (const char *const *)options->operands :
						   standard_input;
	input->operands_are_keys = options->operand_count && !(flags & INPUT_FILES);
	parser_init(&input->parser, options, type, get_record_use(flags));
	if (input->operands_are_keys)
		parser_expect_entries(&input->parser);
	if (flags & INPUT_FILES)
		input->total_bytes = sum_file_sizes(input->operands, STDIN_FILENO);
	if (flags & INPUT_FILES && options->operand_count > 1)
		input->flags |= INPUT_ONE_OF_SEVERAL;
	return input;
}

struct input *input_open_file(const struct options *options, enum bloom_type type,
			      unsigned int flags, const struct input_file *file)
{
	struct input *input = input_open(options, type, flags);

	input->file = file;
	input->operands = standard_input;
	input->total_bytes = sum_file_sizes(input->operands, file->fd);
	return input;
}

double input_get_progress(const struct input *input)
{
	uint64_t bytes = input->finished_bytes;

	if (!input->total_bytes)
		return 0;
	if (input->lines.buffer)
		bytes += lseek(input->lines.fd, 0, SEEK_CUR);
	return (double)MIN(bytes, input->total_bytes) / (double)input->total_bytes;
}

void input_close(struct input *input)
{
	free(input->name);
	free(input->wide_range_failure);
	if (input->lines.buffer)
		lines_close(&input->lines);
	parser_close(&input->parser);
	free(input->failure);
	free(input);
}

/* Returns "FILE:NUMBER: 'LINE': PROBLEM", newly allocated. */
static char *format_failure(const struct input *input, struct text line, const char *error)
{
	char *quoted, *failure, location[4096] = "";

	if (!input->operands_are_keys)
		snprintf(location, sizeof(location), "%s:%" PRIu64 ": ", input->lines.name,
			 input->record_number);
	/* A server's error message may repeat an API key. */
	if (input->url && (input->options->header_file || url_is_echoed_in(input->url, line)))
		return format_string("%s%s", location, error);

	quoted = check_alloc(text_escape(text_head(line, MIN(line.size, QUOTED_BYTES))));
	failure = format_string("%s'%s%s': %s", location, quoted,
				line.size > QUOTED_BYTES ? "..." : "", error);
	free(quoted);
	return failure;
}

static void record_failure(struct input *input, struct text line, const char *error, bool skippable)
{
	char *failure;

	if (skippable && input->options->given & OPTION(SKIP_INVALID)) {
		input->skipped++;
		return;
	}
	failure = format_failure(input, line, error);
	skippable &= !input->operands_are_keys && !strstr(error, "give --");
	input->failure = format_string("%s%s", failure,
				       skippable ? " (--skip-invalid skips such lines)" : "");
	free(failure);
}

static bool is_guarded(const struct input *input)
{
	return input->flags & INPUT_FILES && !(input->options->given & OPTION(FORCE));
}

static void check_network(struct input *input, struct text line, const struct bloom_range *range)
{
	input->source.has_network = true;
	if (is_guarded(input) && !input->wide_range_failure && address_is_too_wide(range))
		input->wide_range_failure = format_failure(
			input, line,
			"it covers a large part of the public addresses; if that is intended, give --force");
}

static void append_range(struct input *input, const struct bloom_range *range, uint64_t timeout_ms)
{
	input->batch.ranges[input->batch.range_count++] = (struct bloom_entry){ *range,
										timeout_ms };
}

static __always_inline void append_key(struct batch *batch, struct text key)
{
	memcpy(batch->data + batch->bytes, key.data, key.size);
	batch->bytes += key.size;
	batch->sizes[batch->count++] = key.size;
}

static __always_inline void append_line(struct batch *batch, struct text line)
{
	batch->key_ends[batch->line_count] = batch->count;
	batch->lines[batch->line_count++] = line;
}

/* Call after each entry. @line is appended after its record's last key, maybe in a later batch. */
static __always_inline void end_entry(struct input *input, struct text line)
{
	struct batch *batch = &input->batch;

	if (parser_has_more(&input->parser) && !input->parser.prints_values) {
		batch->is_irregular = true;
		return;
	}
	if (input->record_has_key || (input->record_lacks_key && input->parser.use != RECORD_STORE))
		append_line(batch, line);
	batch->is_irregular |= batch->line_count != batch->count;
	input->record_has_key = false;
	input->record_lacks_key = false;
}

/* In 0/8 only 0.0.0.0 occurs as a source address, so its other hosts are accepted. */
static bool is_unroutable_host(const struct input *input, const struct bloom_range *range)
{
	return input->flags & INPUT_REFUSE_LOCAL && range->address_size == 4 && !range->first[0] &&
	       address_is_host(range) && address_count_trailing_zeros(range) < 32;
}

static void handle_local(struct input *input, struct text line, const struct entry *entry)
{
	struct bloom_range range = entry->range, chunk;

	if (input->flags & INPUT_REFUSE_LOCAL) {
		record_failure(
			input, line,
			"private, loopback, link-local or multicast, and a drop rule could lock you out; give --local skip or --local keep",
			false);
		return;
	}
	input->skipped_local++;
	while (address_next_public_range(&range, &chunk))
		append_range(input, &chunk, entry->timeout_ms);
}

static void handle_no_entry(struct input *input, enum entry_kind kind, struct text line,
			    struct text content, const struct entry *entry)
{
	if (kind == ENTRY_INVALID || kind == ENTRY_FATAL) {
		record_failure(input, content, entry->error, kind == ENTRY_INVALID);
	} else if (kind == ENTRY_NO_KEY) {
		input->record_lacks_key = !input->parser.prints_values;
	} else if (input->operands_are_keys && kind != ENTRY_EXCLUDED) {
		record_failure(input, content,
			       kind == ENTRY_OPEN_QUOTE ? OPEN_QUOTE : "it contains no key",
			       kind == ENTRY_NONE);
	} else if (kind == ENTRY_OPEN_QUOTE) {
		lines_join_next(&input->lines, line);
	} else if (kind == ENTRY_NONE) {
		/* dedup prints the header and the comments of a table. */
		input->record_lacks_key = input->flags & INPUT_DEDUP &&
					  !selection_is_empty(&input->parser.selection);
	}
}

/* @content is @line without a trailing CR. */
static __always_inline void handle_entry(struct input *input, enum entry_kind kind,
					 struct entry *entry, struct text line, struct text content)
{
	if (input->parser.prints_values) {
		line = input->parser.value;
		content = line;
	}
	if (input->flags & INPUT_TIMEOUTS)
		entry->timeout_ms = input->options->timeout_ms ?: entry->timeout_ms;
	else if (!(input->flags & INPUT_NO_TIMEOUTS))
		entry->timeout_ms = 0;

	input->source.entry_count += kind == ENTRY_KEY || kind == ENTRY_NETWORK;
	if (kind == ENTRY_NETWORK)
		check_network(input, content, &entry->range);
	if (kind != ENTRY_KEY && kind != ENTRY_NETWORK) {
		handle_no_entry(input, kind, line, content, entry);
	} else if (kind == ENTRY_NETWORK && input->flags & INPUT_FILES &&
		   address_add_coverage(&input->coverage, &entry->range)) {
		record_failure(input, content, "with the lines before, " ADDRESS_WHOLE_FAMILY,
			       false);
	} else if (entry->timeout_ms && input->flags & INPUT_NO_TIMEOUTS) {
		record_failure(input, content,
			       "it has a timeout, which only an entry of an exact set can have",
			       true);
	} else if (input->flags & (INPUT_REFUSE_LOCAL | INPUT_SKIP_LOCAL) &&
		   address_overlaps_local(&entry->range) &&
		   !is_unroutable_host(input, &entry->range)) {
		handle_local(input, content, entry);
	} else if (kind == ENTRY_KEY && !entry->timeout_ms &&
		   !(input->flags & INPUT_HOSTS_AS_RANGES)) {
		append_key(&input->batch, entry->key);
		input->record_has_key = true;
	} else if (input->flags & INPUT_NO_NETWORKS) {
		record_failure(input, content,
			       "a network or range; only single addresses can be looked up", true);
	} else {
		if (entry->timeout_ms && input->flags & INPUT_ORDERED)
			input->flags |= INPUT_HOSTS_AS_RANGES;
		append_range(input, &entry->range, entry->timeout_ms);
	}
	end_entry(input, line);
}

static bool has_free_slots(const struct input *input)
{
	return input->batch.count + input->batch.range_count < BATCH_KEYS &&
	       input->batch.line_count < BATCH_KEYS && !input->failure &&
	       input->batch.bytes + BLOOM_MAX_KEY_SIZE <= sizeof(input->batch.data);
}

/* The batch may point to JSON values that the next line overwrites. load never prints them. */
static bool must_end_batch(const struct input *input)
{
	return !has_free_slots(input) ||
	       (input->parser.prints_values && !(input->flags & INPUT_FILES));
}

static void process_rest_of_line(struct input *input)
{
	struct entry entry;

	while (parser_has_more(&input->parser) && has_free_slots(input))
		handle_entry(input, parse_more(&input->parser, &entry), &entry, input->line,
			     input->line);
}

/* Fast path: most lines of a text list are keys as they are, and need no parsing. */
static bool is_verbatim_key(const struct input *input, struct text content)
{
	return input->parser.lines_are_keys && content.size && content.size <= BLOOM_MAX_KEY_SIZE &&
	       input->lines.number > FORMAT_HINT_LINES &&
	       input->source.entry_count > MAX_ERROR_PAGE_ENTRIES;
}

static void inspect_line(struct input *input, struct text content)
{
	const char *hint;

	if (input->source.entry_count <= MAX_ERROR_PAGE_ENTRIES)
		source_check_line(&input->source, content);
	if (!input->parser.lines_are_keys || input->parser.use != RECORD_STORE || input->has_hint ||
	    input->flags & INPUT_QUIET)
		return;
	hint = get_format_hint(content, !input->source.entry_count);
	if (hint)
		print_warning("each whole line of %s is a key, but it looks like %s",
			      input->lines.name, hint);
	input->has_hint = hint;
}

static __always_inline void process_line(struct input *input, struct text line, struct text content)
{
	struct entry entry;

	/* A quoted record is passed again with each further line, so inspect it only once. */
	if (!parser_is_in_quotes(&input->parser)) {
		input->record_number = input->lines.number;
		if (input->source.entry_count <= MAX_ERROR_PAGE_ENTRIES ||
		    input->lines.number <= FORMAT_HINT_LINES)
			inspect_line(input, content);
	}
	if (content.size ||
	    (input->flags & INPUT_DEDUP &&
	     (input->parser.lines_are_keys || !selection_is_empty(&input->parser.selection))))
		handle_entry(input, parse_line(&input->parser, content, &entry), &entry, line,
			     content);
	if (parser_has_more(&input->parser)) {
		input->line = line;
		process_rest_of_line(input);
	}
}

/* Returns whether any line was processed. */
static bool process_buffered_lines(struct input *input)
{
	uint64_t first_line_number = input->lines.number;

	if (parser_has_more(&input->parser)) {
		input->batch.is_irregular = true;
		process_rest_of_line(input);
		return true;
	}

	for (struct text line; lines_take(&input->lines, &line);) {
		struct text content = line;

		if (input->terminator == '\n' && text_ends_with(line, "\r"))
			content.size--;
		if (is_verbatim_key(input, content)) {
			append_key(&input->batch, content);
			append_line(&input->batch, line);
		} else {
			process_line(input, line, content);
		}
		if (must_end_batch(input))
			break;
	}
	return input->lines.number != first_line_number;
}

/* Returns true if the batch must end here. */
static bool handle_long_line(struct input *input)
{
	struct text start = { input->lines.buffer, LINE_MAX_SIZE };
	struct entry entry;

	if (parser_is_in_quotes(&input->parser)) {
		record_failure(input, start, OPEN_QUOTE " within the limit of 1 MiB", false);
		return true;
	}

	input->record_number = input->lines.number;
	if (!parser_accepts_chunks(&input->parser, start)) {
		record_failure(input, start, "the line is too long: it exceeds the limit of 1 MiB",
			       true);
		return false;
	}
	start = lines_take_chunk(&input->lines);
	input->source.has_text = true;
	handle_entry(input, parse_chunk(&input->parser, start, &entry), &entry, start, start);
	return true;
}

static int start_download(struct input *input, const char *url)
{
	int body[2];

	if (pipe2(body, O_CLOEXEC))
		fail("cannot fetch %s: %s", input->name, strerror(errno));
	fetch_start(&input->fetch, &(struct request){ url, input->name }, input->options, body[1]);
	close(body[1]);
	return body[0];
}

static void finish_download(struct input *input)
{
	struct response response;

	fetch_wait(&input->fetch, &response);
	fetch_check(&input->fetch, &response, input->lines.gzip);
}

static struct input_file open_operand(struct input *input, const char *const *operand)
{
	char **operands = input->options->operands;
	struct input_file file = { STDIN_FILENO };

	free(input->name);
	input->name = url_describe_source(*operand, nullptr,
					  operand == standard_input ?
						  1 :
						  operand - (const char *const *)operands + 1);
	file.name = input->name;
	if (is_url(*operand)) {
		file.url = *operand;
		file.fd = start_download(input, *operand);
	} else if (strcmp(*operand, "-") != 0) {
		file.fd = open(*operand, O_RDONLY | O_CLOEXEC);
	}
	if (file.fd < 0)
		fail("cannot open %s: %s", file.name, strerror(errno));
	return file;
}

static void open_next_file(struct input *input)
{
	struct input_file file = input->file ? *input->file : open_operand(input, input->operands);
	enum bloom_type type = input->parser.type;

	input->operands++;
	input->url = file.url;
	lines_open(&input->lines, file.fd, file.name, input->terminator);
	input->lines.cr_ends_lines = input->terminator &&
				     (type == BLOOM_TYPE_IP || type == BLOOM_TYPE_HEX);
	parser_start_file(&input->parser);
	input->source = (struct source_check){};
	input->has_hint = false;
}

/* Detect a failed download, which could otherwise load as a short list. */
static void validate_source(const struct input *input)
{
	const struct source_check *source = &input->source;
	bool is_one_of_several = input->flags & INPUT_ONE_OF_SEVERAL;
	/* With --column, the words of a local file are data. */
	bool may_be_error_page = input->url || (input->flags & INPUT_GUARD_EMPTY &&
						!(input->options->given & OPTION(COLUMN)));
	const char *name = input->lines.name;

	if (input->url && !source->has_text)
		fail("cannot fetch %s: its body is empty", name);
	if (input->url && source->is_html)
		fail("%s is HTML, not a list; did the download fail? To load it, give --force",
		     name);
	if (is_one_of_several && input->flags & INPUT_GUARD_EMPTY && !source->has_text)
		fail("%s is empty; did its download fail? To replace the list without it, give --force",
		     name);
	if (is_one_of_several && source->has_content && !source->entry_count &&
	    !parser_has_header(&input->parser))
		fail("%s has text but no entry; did its download fail? To load the list without it, give --force",
		     name);
	if (may_be_error_page && input->parser.type == BLOOM_TYPE_IP && source->has_error_text &&
	    !source->has_network && source->entry_count &&
	    source->entry_count <= MAX_ERROR_PAGE_ENTRIES)
		fail("%s looks like an error message with an address in it; did its download fail? To load it as a list, give --force",
		     name);
}

static void close_file(struct input *input)
{
	const char *error = parser_end_file(&input->parser);

	if (parser_is_in_quotes(&input->parser))
		fail("%s:%" PRIu64 ": " OPEN_QUOTE, input->lines.name, input->record_number);
	if (error)
		fail("%s: %s", input->lines.name, error);
	if (is_guarded(input))
		validate_source(input);
	if (input->flags & INPUT_ONE_OF_SEVERAL && !input->source.entry_count &&
	    !(input->flags & INPUT_QUIET))
		print_warning("%s has no entry", input->lines.name);
	if (input->total_bytes)
		input->finished_bytes += lseek(input->lines.fd, 0, SEEK_CUR);
	lines_close(&input->lines);
}

static bool next_from_files(struct input *input)
{
	while (!input->failure) {
		if (!input->lines.buffer && !*input->operands)
			return false;
		if (!input->lines.buffer)
			open_next_file(input);
		if (process_buffered_lines(input))
			break;

		clear_path_cache();
		switch (lines_fill(&input->lines)) {
		case LINES_TOO_LONG:
			if (handle_long_line(input))
				return true;
			break;
		case LINES_END:
			close_file(input);
			break;
		default:
			/*
			 * Check the download before parsing its last line, which may be truncated.
			 */
			if (input->lines.is_at_eof && input->fetch.curl)
				finish_download(input);
			input->parser.may_be_truncated = input->lines.unterminated;
			break;
		}
	}
	return true;
}

/* Each operand counts as a file, so whole-file errors are reported before its key is used. */
static void handle_operand(struct input *input, struct text operand)
{
	enum entry_kind kind;
	struct entry entry;
	const char *error;

	kind = parse_line(&input->parser, operand, &entry);
	if (parser_has_more(&input->parser) && !input->parser.selection.column_count)
		error = "it contains more than one key";
	else
		error = kind == ENTRY_INVALID ? nullptr : parser_end_file(&input->parser);
	input->line = operand;
	handle_entry(input, error ? reject_file(&entry, error) : kind, &entry, operand, operand);
	process_rest_of_line(input);
}

static bool next_from_operands(struct input *input)
{
	if (parser_has_more(&input->parser)) {
		input->batch.is_irregular = true;
		process_rest_of_line(input);
		return true;
	}
	if (!*input->operands)
		return false;
	do {
		handle_operand(input, to_text(*input->operands++));
	} while (*input->operands && !must_end_batch(input));
	return true;
}

bool input_next(struct input *input)
{
	const char *error;

	if (input->failure)
		fail("%s", input->failure);

	input->batch.count = 0;
	input->batch.line_count = 0;
	input->batch.is_irregular = false;
	input->batch.bytes = 0;
	input->batch.range_count = 0;
	if (input->operands_are_keys ? next_from_operands(input) : next_from_files(input))
		return true;

	if (input->wide_range_failure)
		fail("%s", input->wide_range_failure);
	error = parser_end_input(&input->parser);
	if (error && input->file)
		fail("%s: %s", input->file->name, error);
	if (error)
		fail("%s", error);
	input->skipped += input->parser.skipped_count;
	if (input->flags & INPUT_QUIET)
		return false;
	if (input->skipped)
		print_warning("skipped %" PRIu64 " invalid line%s", input->skipped,
			      get_plural_suffix(input->skipped));
	if (input->skipped_local)
		print_warning(
			"skipped private, loopback, link-local or multicast addresses on %" PRIu64
			" line%s",
			input->skipped_local, get_plural_suffix(input->skipped_local));
	return false;
}

bool input_is_idle(const struct input *input)
{
	struct pollfd file = { .fd = input->lines.fd, .events = POLLIN };

	return input->failure || !input->lines.buffer || !poll(&file, 1, 0);
}

/* Keys of equal size use the kernel's fastest path. */
struct kbloom_keys batch_get_keys(const struct batch *batch)
{
	struct kbloom_keys keys = { batch->data, nullptr, batch->sizes[0], batch->count };

	if (batch->count &&
	    memcmp(batch->sizes, batch->sizes + 1, (batch->count - 1) * sizeof(*batch->sizes)) != 0)
		keys.sizes = batch->sizes;
	return keys;
}

struct entries batch_get_entries(const struct batch *batch)
{
	return (struct entries){ batch_get_keys(batch), batch->bytes, batch->ranges,
				 batch->range_count };
}
