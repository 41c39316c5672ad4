// SPDX-License-Identifier: MIT
/* Splits a line into the values of its record, and converts each to a key of the filter's type. */
#include <ctype.h>
#include <stddef.h>

#include "common/report.h"
#include "readers/address.h"
#include "readers/parse.h"
#include "readers/path.h"

void parser_init(struct parser *parser, const struct options *options, enum bloom_type type,
		 enum record_use use)
{
	parser->options = options;
	parser->selection = options->selection;
	parser->type = type;
	parser->use = use;

	/* A delimiter alone means the first column. */
	if (options->delimiter && selection_is_empty(&parser->selection))
		parser->selection.columns[parser->selection.column_count++] = to_text("1");
	parser->lines_are_keys = type == BLOOM_TYPE_TEXT && selection_is_empty(&parser->selection);
	if (use == RECORD_DEDUP && parser->selection.column_count > 1 && type != BLOOM_TYPE_TEXT)
		fail("dedup joins several columns into one key, which needs --type text");
	parser_start_file(parser);
}

void parser_start_file(struct parser *parser)
{
	parser_close(parser);
	memset(&parser->may_be_truncated, 0,
	       offsetof(struct parser, key) - offsetof(struct parser, may_be_truncated));
	parser->addresses.is_lookup = parser->use != RECORD_STORE;
	table_open(&parser->table, &parser->selection, parser->type, parser->options->delimiter);
}

void parser_expect_entries(struct parser *parser)
{
	parser->has_entry = true;
	parser->addresses.past_headers = true;
	parser->table.has_data = true;
}

void parser_close(struct parser *parser)
{
	table_close(&parser->table);
	splitter_free(&parser->splitter);
	json_close(parser->json);
	parser->json = nullptr;
}

/* Whether the prefix length could be missing a digit, as in a /24 truncated to /2. */
static bool may_have_truncated_prefix(struct text text, const struct bloom_range *range)
{
	const char *slash = memrchr(text.data, '/', text.size);

	return slash &&
	       to_number(text_between(slash + 1, text_end(text))) <= 8 * range->address_size / 10;
}

/* @kind is the address parser's result for @text. */
static __always_inline enum entry_kind make_address_key(const struct parser *parser,
							enum entry_kind kind, struct text text,
							struct entry *entry)
{
	if (kind != ENTRY_NETWORK)
		return kind;

	entry->key = (struct text){ (const char *)entry->range.first, entry->range.address_size };
	if (address_is_host(&entry->range))
		return ENTRY_KEY;
	if (parser->may_be_truncated && may_have_truncated_prefix(text, &entry->range))
		return reject_line(
			entry,
			"the file ends in a very short prefix, with no newline; it may be truncated");
	return ENTRY_NETWORK;
}

static __always_inline enum entry_kind parse_key(struct parser *parser, struct text text,
						 struct entry *entry)
{
	switch (parser->type) {
	case BLOOM_TYPE_HEX:
		return hex_list_read(&parser->hex, text, parser->may_be_truncated, parser->key,
				     entry);
	case BLOOM_TYPE_IP:
		return make_address_key(parser, address_list_read(&parser->addresses, text, entry),
					text, entry);
	case BLOOM_TYPE_PATH:
		entry->key.data = parser->key;
		entry->error = parse_path(text, parser->key, &entry->key.size);
		return entry->error ? ENTRY_INVALID : ENTRY_KEY;
	default:
		entry->key = text;
		return text.size > BLOOM_MAX_KEY_SIZE ? reject_line(entry, KEY_TOO_LONG) :
							ENTRY_KEY;
	}
}

/* The values of a record. */

static struct field_value next_value(struct parser *parser)
{
	struct field_value value;

	if (parser->json) {
		value = json_values_take(json_get_values(parser->json));
		parser->has_more_values = json_values_has_next(json_get_values(parser->json));
	} else {
		value = table_get_value(&parser->table, parser->next_column++);
		parser->has_more_values = parser->next_column < parser->selection.column_count;
	}
	return value;
}

static enum entry_kind report_wrong_column(struct parser *parser, struct entry *entry)
{
	struct words words = { parser->table.row };
	unsigned int column = 0;

	for (struct text word; !column && (word = next_word(&words)).size;)
		if (get_shape(word) == SHAPE_ADDRESS)
			column = find_column_number(parser->table.row, word);
	snprintf(parser->error, sizeof(parser->error),
		 "the address is not in the column that --column gives; give --column %u", column);
	return column ? reject_line(entry, parser->error) : ENTRY_INVALID;
}

static enum entry_kind parse_value(struct parser *parser, struct field_value value,
				   struct entry *entry)
{
	enum entry_kind kind;

	parser->value = value.text;
	parser->addresses.past_headers = true;
	/* Only the text type allows an empty key, and RECORD_STORE skips it. */
	if (!value.text.size && (parser->type != BLOOM_TYPE_TEXT || parser->use == RECORD_STORE))
		return ENTRY_NO_KEY;
	if (parser->prints_values && parser->use != RECORD_STORE && text_has(value.text, '\n'))
		return reject_line(entry, "a value contains a newline");
	if (value.is_pair) {
		entry->error = address_parse_field(value, &entry->range);
		return entry->error ? ENTRY_INVALID :
				      make_address_key(parser, ENTRY_NETWORK, value.text, entry);
	}

	kind = parse_key(parser, value.text, entry);
	if (kind == ENTRY_INVALID && parser->type == BLOOM_TYPE_IP && !parser->json &&
	    !resembles_address(value.text))
		return report_wrong_column(parser, entry);
	return kind == ENTRY_NONE ? ENTRY_NO_KEY : kind;
}

/*
 * Build a composite key: a NUL, and then each value as "COLUMN:SIZE:BYTES", in column order. A
 * record that lacks one of the columns has no key.
 */
static enum entry_kind join_values(struct parser *parser, struct entry *entry)
{
	struct json_values first_value = parser->json ? *json_get_values(parser->json) :
							(struct json_values){};
	size_t size = 1;

	*parser->key = '\0';
	for (unsigned int column = 0; column < parser->selection.column_count; column++) {
		size_t previous_size = size;

		parser->next_column = 0;
		if (parser->json)
			*json_get_values(parser->json) = first_value;
		do {
			struct field_value value = next_value(parser);
			char prefix[32];

			if (value.column != column)
				continue;
			snprintf(prefix, sizeof(prefix), "%u:%zu:", column, value.text.size);
			if (size + strlen(prefix) + value.text.size > BLOOM_MAX_KEY_SIZE) {
				parser->has_more_values = false;
				return reject_line(entry, KEY_TOO_LONG);
			}
			memcpy(mempcpy(parser->key + size, prefix, strlen(prefix)), value.text.data,
			       value.text.size);
			size += strlen(prefix) + value.text.size;
		} while (parser->has_more_values);
		if (size == previous_size)
			return ENTRY_NO_KEY;
	}
	entry->key = (struct text){ parser->key, size };
	return ENTRY_KEY;
}

static bool has_several_values(const struct parser *parser)
{
	struct json_values values;

	if (parser->selection.column_count > 1 || !parser->json)
		return parser->selection.column_count > 1;
	values = *json_get_values(parser->json);
	json_values_take(&values);
	return json_values_has_next(&values);
}

static enum entry_kind parse_first_value(struct parser *parser, struct entry *entry)
{
	parser->next_column = 0;
	if (parser->use != RECORD_DEDUP || parser->type != BLOOM_TYPE_TEXT)
		return parse_value(parser, next_value(parser), entry);
	if (parser->prints_values && parser->selection.column_count > 1)
		return reject_file(
			entry,
			"dedup with several columns needs each JSON object on a line of its own");
	if (!parser->prints_values && has_several_values(parser))
		return join_values(parser, entry);
	return parse_value(parser, next_value(parser), entry);
}

/* JSON. */

static bool starts_json(const struct parser *parser, struct text line)
{
	line = skip_blanks(line);
	if (!line.size || !is_one_of(*line.data, "{["))
		return false;
	if (selection_has_names(&parser->selection))
		return !parser->table.has_layout &&
		       (*line.data == '{' || !parser->table.title_count);
	if (!selection_is_empty(&parser->selection) || parser->has_content || parser->has_entry ||
	    (parser->type != BLOOM_TYPE_IP && parser->type != BLOOM_TYPE_HEX))
		return false;
	/* But not [2001:db8::1], or [section]. */
	return *line.data == '{' || !text_until(skip_blanks(text_after(line, 1)), "\"{[]");
}

static bool skips_invalid(const struct parser *parser)
{
	return parser->options->given & OPTION(SKIP_INVALID);
}

bool parser_accepts_chunks(struct parser *parser, struct text start)
{
	if (parser->json || parser_is_in_quotes(parser) || !starts_json(parser, start) ||
	    (parser->table.title_count && !skips_invalid(parser)))
		return parser->json;
	parser->skipped_count += parser->table.title_count;
	parser->json = json_open(&parser->selection, parser->type);
	return true;
}

/* In JSON Lines, discard a truncated record, so that it does not consume @next_line. */
static void skip_unfinished_record(struct parser *parser, struct text next_line)
{
	if (parser->document_line_count != 1 || !text_starts_with(next_line, "{") ||
	    json_is_in_array(parser->json))
		return;
	json_discard_document(parser->json);
	parser->document_line_count = 0;
	parser->skipped_count++;
}

static enum entry_kind parse_json(struct parser *parser, struct text text, bool ends_line,
				  struct entry *entry)
{
	enum entry_kind kind;
	bool is_one_line;

	parser->prints_values = false;
	if (skips_invalid(parser))
		skip_unfinished_record(parser, text);
	if (!parser->document_line_count && text_span(text, BLANKS) == text.size)
		return ENTRY_NONE;

	is_one_line = !parser->document_line_count && ends_line;
	kind = json_read(parser->json, text, ends_line, entry);
	if (is_one_line && parser->is_json_lines && skips_invalid(parser) &&
	    json_is_in_document(parser->json)) {
		json_discard_document(parser->json);
		return reject_line(entry, "the JSON is not complete");
	}
	parser->document_line_count = json_is_in_document(parser->json) ?
					      parser->document_line_count + 1 + !ends_line :
					      0;

	/* A multi-line document cannot be resumed after an error. */
	if (kind == ENTRY_INVALID && !is_one_line)
		return ENTRY_FATAL;
	if (kind != ENTRY_KEY && kind != ENTRY_NO_KEY && kind != ENTRY_EXCLUDED)
		return kind;

	is_one_line &= !parser->document_line_count;
	parser->is_json_lines |= is_one_line;
	parser->may_be_truncated = false;
	if (kind != ENTRY_KEY)
		return is_one_line && *skip_blanks(text).data == '{' ? kind : ENTRY_UNFINISHED;
	parser->prints_values = !is_one_line || *skip_blanks(text).data != '{';
	json_values_has_next(json_get_values(parser->json));
	return parse_first_value(parser, entry);
}

enum entry_kind parse_chunk(struct parser *parser, struct text chunk, struct entry *entry)
{
	entry->timeout_ms = 0;
	return parse_json(parser, chunk, false, entry);
}

/* Lists of addresses or digests, where the key is found without --column. */

/* Overwrite each multi-line quoted field with spaces, since it is a comment. */
static struct text remove_multiline_fields(struct parser *parser, struct text record)
{
	char *copy = memcpy(table_get_buffer(&parser->table), record.data, record.size);

	for (size_t i = 0; i < parser->splitter.count; i++) {
		struct field field = parser->splitter.fields[i];

		if (text_has((struct text){ copy + field.start, field.size }, '\n'))
			memset(copy + field.start, ' ', field.size);
	}
	return (struct text){ copy, record.size };
}

/* Returns ENTRY_KEY once *@record is complete. */
static enum entry_kind join_quoted_lines(struct parser *parser, struct text *record,
					 struct entry *entry)
{
	bool is_continued = parser->splitter.is_open;
	enum split_status status;

	if (!is_continued) {
		struct text start = skip_blanks(*record);
		unsigned int present;

		if (!text_has(*record, '"') || is_one_of(*start.data, "#;/") ||
		    parser->addresses.nft.has_started)
			return ENTRY_KEY;
		present = find_delimiters(text_head(*record, text_until(*record, "#")));
		if (present)
			parser->delimiter = DELIMITERS[__builtin_ctz(present)];
		else if (*start.data != '"')
			return ENTRY_KEY;
	}

	status = split_record(&parser->splitter, *record, (char)(parser->delimiter ?: ','),
			      UINT16_MAX);
	if (status == SPLIT_OPEN_QUOTE)
		return ENTRY_OPEN_QUOTE;
	if (is_continued && status != SPLIT_OK)
		return reject_file(entry, "a quote is not closed, or text follows its end");
	if (is_continued)
		*record = remove_multiline_fields(parser, *record);
	return ENTRY_KEY;
}

/* As in an address list, a line before the first key is a title unless it resembles a key. */
static bool is_hex_title(const struct parser *parser, struct text line)
{
	line = text_trim(line, BLANKS DELIMITERS "\"");
	for (size_t i = 0; i < line.size; i++)
		if (iscntrl((unsigned char)line.data[i]) && !is_one_of(line.data[i], BLANKS))
			return false;
	return !parser->has_entry && isalpha((unsigned char)*line.data) &&
	       !resembles_digest(line) &&
	       !text_is_all(text_head(line, text_until(line, BLANKS DELIMITERS ":\"")), HEX_DIGITS);
}

static enum entry_kind parse_list_line(struct parser *parser, struct text line, struct entry *entry)
{
	struct text record = line;
	enum entry_kind kind = join_quoted_lines(parser, &record, entry);

	if (kind != ENTRY_KEY)
		return kind;
	kind = parse_key(parser, record, entry);
	parser->has_content |= kind != ENTRY_NONE || text_until(skip_blanks(line), "#;/");

	if (parser->type == BLOOM_TYPE_HEX && kind == ENTRY_INVALID &&
	    is_hex_title(parser, record) && (!skips_invalid(parser) || find_delimiters(record))) {
		parser->title_count++;
		return ENTRY_NONE;
	}
	if (kind == ENTRY_NONE && record.data != line.data &&
	    (resembles_address(line) || resembles_digest(line)))
		return reject_line(entry, "the only key is inside a quoted field of several lines");
	parser->has_entry |= kind == ENTRY_KEY || kind == ENTRY_NETWORK;
	return kind;
}

static enum entry_kind parse_row(struct parser *parser, struct text row, struct entry *entry)
{
	enum entry_kind kind = table_read(&parser->table, row, entry);

	if (kind == ENTRY_NO_KEY && parser->use == RECORD_STORE &&
	    !text_is_all(row, BLANKS DELIMITERS))
		return reject_line(entry, "the line has fewer columns than --column");
	if (kind == ENTRY_TITLE)
		return parser->use == RECORD_STORE ? ENTRY_NONE : ENTRY_NO_KEY;
	if (kind != ENTRY_KEY)
		return kind;
	/* With only --where, the key is found in the whole row. */
	if (!parser->selection.column_count)
		return parse_key(parser, row, entry);
	return parse_first_value(parser, entry);
}

enum entry_kind parse_line(struct parser *parser, struct text line, struct entry *entry)
{
	bool has_fields = !selection_is_empty(&parser->selection);

	entry->timeout_ms = 0;
	if (!has_fields && parser->type == BLOOM_TYPE_IP && !parser->json &&
	    !parser->splitter.is_open &&
	    address_list_read_plain(&parser->addresses, line, &entry->range))
		return make_address_key(parser, ENTRY_NETWORK, line, entry);
	if (!has_fields && (parser->type == BLOOM_TYPE_TEXT || parser->type == BLOOM_TYPE_PATH))
		return parse_key(parser, line, entry);
	/* Fast path: the line is one digest of the same size as the first. */
	if (!has_fields && line.size == 2 * parser->hex.key_size && parser->has_entry &&
	    !parser->json && !parser->splitter.is_open &&
	    parse_key(parser, line, entry) == ENTRY_KEY && 2 * entry->key.size == line.size)
		return ENTRY_KEY;
	if (parser->json || (!(has_fields ? parser->table.has_layout : parser->has_entry) &&
			     parser_accepts_chunks(parser, line)))
		return parse_json(parser, line, true, entry);
	return has_fields ? parse_row(parser, line, entry) : parse_list_line(parser, line, entry);
}

enum entry_kind parse_more(struct parser *parser, struct entry *entry)
{
	entry->timeout_ms = 0;
	if (parser->addresses.rest.size)
		return parse_key(parser, parser->addresses.rest, entry);
	return parse_value(parser, next_value(parser), entry);
}

bool parser_has_header(const struct parser *parser)
{
	return parser->addresses.has_set_header || parser->json ||
	       (parser->table.has_complete_row && parser->selection.condition_count) ||
	       (selection_has_names(&parser->selection) && parser->table.has_layout);
}

const char *parser_end_file(struct parser *parser)
{
	const char *error = nullptr;

	parser->found_columns |= parser->json ? json_get_found_columns(parser->json) : UINT32_MAX;
	if (parser->json)
		error = json_end(parser->json);
	else if (!selection_is_empty(&parser->selection))
		error = table_end(&parser->table);
	else if (parser->title_count && !parser->has_entry && !parser->options->operand_count)
		error = "no line starts with an even number of hexadecimal digits";
	return error ?: address_list_end(&parser->addresses);
}

const char *parser_end_input(struct parser *parser)
{
	for (size_t i = 0; i < parser->selection.column_count; i++) {
		struct text column = parser->selection.columns[i];

		if (parser->found_columns >> i & 1)
			continue;
		snprintf(parser->error, sizeof(parser->error),
			 "no member of the JSON has the name '%.*s' that --column gives",
			 (int)column.size, column.data);
		return parser->error;
	}
	return nullptr;
}
