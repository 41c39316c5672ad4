// SPDX-License-Identifier: MIT
/* The sources file. A line is an option for all sources, or a file or URL with its own options. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/format.h"
#include "common/report.h"
#include "readers/entry.h"
#include "readers/lines.h"
#include "readers/url.h"
#include "sources/source_list.h"

#define URL_OPTIONS (OPTION(HEADER_FILE) | OPTION(INTERVAL))
#define SOURCE_OPTIONS                                                                     \
	(URL_OPTIONS | OPTION(PIPE) | OPTION(COLUMN) | OPTION(WHERE) | OPTION(DELIMITER) | \
	 OPTION(NULL) | OPTION(SKIP_INVALID) | OPTION(LOCAL) | OPTION(FETCH_TIMEOUT) |     \
	 OPTION(FORCE))

static struct source *append_source(struct source_list *list, struct text location,
				    uint64_t line_number)
{
	list->items = check_alloc(reallocarray(list->items, list->count + 1, sizeof(*list->items)));
	list->items[list->count] = (struct source){
		.location = check_alloc(strndup(location.data, location.size)),
		.line_number = line_number,
	};
	return &list->items[list->count++];
}

/*
 * A # starts a comment at the start of a line or after whitespace. Elsewhere it is part of a URL.
 */
static struct text strip_comment(struct text line)
{
	for (size_t i = 0; i < line.size; i++)
		if (line.data[i] == '#' && (!i || is_one_of(line.data[i - 1], BLANKS)))
			line.size = i;
	return text_trim(line, BLANKS);
}

/* Remove one word from the start of @rest. Quotes work as in a shell, but nothing is expanded. */
static char *take_word(struct text *rest, const struct lines *lines)
{
	char *word = check_alloc(calloc(rest->size + 1, 1)), *end = word, quote = 0;
	size_t i = 0;

	for (; i < rest->size && (quote || !is_one_of(rest->data[i], BLANKS)); i++) {
		char byte = rest->data[i];

		if (quote == '"' && byte == '\\' && i + 1 < rest->size &&
		    is_one_of(rest->data[i + 1], "\"\\$`"))
			*end++ = rest->data[++i];
		else if (quote ? byte != quote : !is_one_of(byte, "\"'"))
			*end++ = byte;
		else if (quote)
			quote = 0;
		else
			quote = byte;
	}
	if (quote)
		fail("%s:%" PRIu64 ": a quote is not closed", lines->name, lines->number);
	*rest = text_trim(text_after(*rest, i), BLANKS);
	return word;
}

static char **split_words(struct text text, const struct lines *lines)
{
	char **words = check_alloc(calloc(text.size / 2 + 2, sizeof(*words)));

	text = text_trim(text, BLANKS);
	for (size_t count = 0; text.size && *text.data != '#'; count++)
		words[count] = take_word(&text, lines);
	return words;
}

/* Returns the length of the file or URL that starts @line, which has no comment. */
static size_t get_location_size(struct text line)
{
	char *whole_line = check_alloc(strndup(line.data, line.size));
	bool is_file = !access(whole_line, F_OK);
	size_t size = 0;

	free(whole_line);
	/* A file's name may contain anything, even " --". */
	while (size < line.size && (is_file || !is_one_of(line.data[size], BLANKS) ||
				    !text_starts_with(text_after(line, size + 1), "--")))
		size++;
	return text_trim(text_head(line, size), BLANKS).size;
}

/* The value is the rest of the line. Only a command or a header file may be in quotes. */
static void parse_option_line(struct options *options, const struct lines *lines, struct text line)
{
	struct text option = strip_comment(line);
	struct text name = text_head(option, text_until(option, "= \t"));
	struct text value = text_trim(text_after(line, name.size + (name.size < line.size)),
				      BLANKS);
	char *text;

	if ((text_is(name, "--pipe") || text_is(name, "--header-file")) && value.size &&
	    is_one_of(*value.data, "\"'")) {
		char *word = take_word(&value, lines);

		if (strip_comment(value).size)
			fail("%s:%" PRIu64 ": text follows the quoted value of %.*s", lines->name,
			     lines->number, (int)name.size, name.data);
		text = format_string("%.*s=%s", (int)name.size, name.data, word);
		free(word);
	} else {
		text = check_alloc(strndup(option.data, option.size));
	}

	/* As with any option line, the last one counts. Only a source's own --column can be repeated. */
	if (text_is(name, "--column") && options->selection.column_count) {
		print_warning("%s in %s overrides --column %s", text, lines->name,
			      options->arguments[OPT_COLUMN]);
		options->selection.column_count = 0;
	}
	if (!options_add(options, text))
		fail("%s:%" PRIu64
		     ": '%.*s' is not a valid option of load, or has a missing or unexpected value",
		     lines->name, lines->number, (int)name.size, name.data);
	free(text);
}

static void parse_line(struct source_list *list, struct options *options, const struct lines *lines,
		       struct text line)
{
	struct text content = strip_comment(line);
	size_t size;

	if (!content.size)
		return;
	if (text_has(content, '\0'))
		fail("%s:%" PRIu64 ": unexpected NUL byte in a sources file", lines->name,
		     lines->number);

	line = text_trim(line, BLANKS);
	if (text_starts_with(line, "--")) {
		parse_option_line(options, lines, line);
		return;
	}
	size = get_location_size(content);
	append_source(list, text_head(line, size), lines->number)->words =
		split_words(text_after(line, size), lines);
}

static void read_sources_file(struct source_list *list, struct options *options)
{
	int fd = open(options->sources, O_RDONLY | O_CLOEXEC);
	enum lines_status status;
	struct lines lines;
	struct text line;

	if (fd < 0)
		fail("cannot open %s: %s", options->sources, strerror(errno));
	if (options->operand_count)
		fail("give either --sources or files, not both");

	options->allowed &= ~(OPTION(SOURCES) | OPTION(HELP) | OPTION(DRY_RUN));
	lines_open(&lines, fd, options->sources, '\n');
	while ((status = lines_fill(&lines)) == LINES_READY)
		while (lines_take(&lines, &line))
			parse_line(list, options, &lines, line);
	if (status == LINES_TOO_LONG)
		fail("%s:%" PRIu64 ": the line is too long", lines.name, lines.number);
	lines_close(&lines);

	if (!list->count)
		fail("%s lists no file or URL", options->sources);
}

/* Add the option at @words, and return how many words it takes. */
static int add_source_option(struct source *source, char **words)
{
	struct options *options = &source->options;
	bool is_added = false;

	/* The word is not printed, since it may be part of a URL or of a key. */
	if (!text_starts_with(to_text(*words), "--"))
		fail("%s:%" PRIu64
		     ": a word is neither an option nor its value; put a value that has spaces in quotes",
		     options->sources, source->line_number);
	if (options_add(options, *words))
		return 1;
	if (words[1] && !strchr(*words, '=')) {
		char *text = format_string("%s=%s", words[0], words[1]);

		is_added = options_add(options, text);
		free(text);
	}
	if (!is_added)
		fail("%s:%" PRIu64
		     ": '%.*s' is not a valid option of one source, or has a missing or unexpected value",
		     options->sources, source->line_number, (int)strcspn(*words, "="), *words);
	return 2;
}

/* A source's own --column options replace those for all sources, and so do its --where options. */
static void apply_words(struct source *source, const struct options *shared)
{
	struct options *options = &source->options;
	struct selection *selection = &options->selection;

	*options = *shared;
	options->given = 0;
	options->allowed = SOURCE_OPTIONS;
	memset(options->arguments, 0, sizeof(options->arguments));
	*selection = (struct selection){};
	for (char **word = source->words; word && *word;)
		word += add_source_option(source, word);

	if (options->given & URL_OPTIONS && !is_url(source->location))
		fail("%s:%" PRIu64 ": --header-file and --interval apply only to a URL",
		     options->sources, source->line_number);
	options->given |= shared->given;
	if (!selection->column_count) {
		selection->column_count = shared->selection.column_count;
		memcpy(selection->columns, shared->selection.columns, sizeof(selection->columns));
	}
	if (!selection->condition_count) {
		selection->condition_count = shared->selection.condition_count;
		memcpy(selection->conditions, shared->selection.conditions,
		       sizeof(selection->conditions));
	}
}

/* A header file for all sources must not send one server's key to another. */
static void check_shared_header_file(const struct source_list *list, const char *header_file)
{
	const struct source *first = nullptr;

	for (const struct source *source = list->items; source < list->items + list->count;
	     source++) {
		if (source->options.header_file != header_file || !is_url(source->location))
			continue;
		first = first ?: source;
		if (!url_is_same_server(first->location, source->location) &&
		    !url_is_same_server(source->location, first->location))
			fail("--header-file would be sent to both %s and %s; give it on the line of each source that needs it",
			     first->name, source->name);
	}
}

struct source_list source_list_read(struct options *options)
{
	struct source_list list = {};

	if (options->sources)
		read_sources_file(&list, options);
	for (int i = 0; i < options->operand_count; i++)
		append_source(&list, to_text(options->operands[i]), i + 1);
	if (!list.count)
		append_source(&list, to_text("-"), 1);

	for (struct source *source = list.items; source < list.items + list.count; source++) {
		source->name = url_describe_source(source->location, options->sources,
						   source->line_number);
		apply_words(source, options);
	}
	if (options->header_file)
		check_shared_header_file(&list, options->header_file);
	return list;
}
