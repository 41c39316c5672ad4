// SPDX-License-Identifier: MIT
/*
 * Classifies lines as comments, titles, header or data, detects the delimiter, and applies --where.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "common/report.h"
#include "readers/address.h"
#include "readers/format_hint.h"
#include "readers/hex.h"
#include "readers/lines.h"
#include "readers/table.h"
#include "readers/words.h"

constexpr unsigned int MAX_ROWS_ABOVE_HEADER = 100;
/* Title rows above a CSV header are also blank-separated, so allow this many before deciding. */
constexpr unsigned int MAX_BLANK_SEPARATED_TITLES = 10;

#define NO_SUCH_TITLE "no header row has every title that --column and --where give"

/* How well a delimiter splits a row. */
enum fit {
	FIT_TOO_FEW_FIELDS,
	FIT_ENOUGH_FIELDS,
	FIT_VALID_KEY, /* only for ip and hex, whose keys have a syntax */
};

void table_open(struct table *table, const struct selection *selection, enum bloom_type type,
		char delimiter)
{
	struct header header;

	table_close(table);
	*table = (struct table){ selection, type, .delimiter = delimiter,
				 .is_delimiter_fixed = delimiter };
	if (selection_has_names(selection))
		return;
	if (!header_resolve(&header, selection, &table->splitter, (struct text){},
			    type == BLOOM_TYPE_IP))
		fail("only a filter of --type ip takes two columns joined by - or /");
	table->layout = header.layout;
	table->has_layout = true;
}

void table_close(struct table *table)
{
	splitter_free(&table->splitter);
	free(table->buffer);
	table->buffer = nullptr;
}

char *table_get_buffer(struct table *table)
{
	if (!table->buffer)
		table->buffer = check_alloc(malloc(2 * LINE_MAX_SIZE + 2));
	return table->buffer;
}

static __always_inline struct text get_field(struct table *table, unsigned int number,
					     size_t buffer_offset)
{
	struct field field = table->splitter.fields[number - 1];

	if (!field.needs_unquoting)
		return (struct text){ table->row.data + field.start, field.size };
	return unquote_field(field, table->row, table_get_buffer(table) + buffer_offset);
}

struct field_value table_get_value(struct table *table, unsigned int column)
{
	struct layout_column numbers = table->layout.columns[column];
	struct text first = get_field(table, numbers.first, 0), second;
	char *pair;

	if (!numbers.second)
		return (struct field_value){ first, column };

	pair = memmove(table_get_buffer(table), first.data, first.size);
	pair[first.size] = (char)numbers.separator;
	second = get_field(table, numbers.second, first.size + 1);
	memmove(pair + first.size + 1, second.data, second.size);
	return (struct field_value){
		{ pair, first.size || second.size ? first.size + 1 + second.size : 0 },
		column,
		true
	};
}

static bool has_syntax(const struct table *table)
{
	return table->type == BLOOM_TYPE_IP || table->type == BLOOM_TYPE_HEX;
}

static bool resembles_key(const struct table *table, struct text row)
{
	return table->type == BLOOM_TYPE_IP ?
		       resembles_address(row) :
		       table->type == BLOOM_TYPE_HEX && resembles_digest(row);
}

/* Rate the most recently split row. */
static enum fit get_fit(struct table *table)
{
	struct bloom_range range;

	if (table->splitter.count < table->layout.max_number)
		return table->splitter.is_open ? FIT_ENOUGH_FIELDS : FIT_TOO_FEW_FIELDS;

	for (unsigned int i = 0; has_syntax(table) && i < table->selection->column_count; i++) {
		struct field_value value = table_get_value(table, i);

		if (table->type == BLOOM_TYPE_HEX ? is_hex_key(value.text) :
						    !address_parse_field(value, &range))
			return FIT_VALID_KEY;
	}
	return FIT_ENOUGH_FIELDS;
}

static enum split_status split_row(struct table *table, struct text row, char delimiter,
				   size_t max_count)
{
	table->row = row;
	table->splitter.is_open = false;
	return split_record(&table->splitter, row, delimiter, max_count);
}

static enum fit try_delimiter(struct table *table, struct text row, char delimiter)
{
	enum fit fit;

	split_row(table, row, delimiter, UINT16_MAX);
	table->splitter.is_open &= delimiter != DELIMITER_BLANKS;
	fit = get_fit(table);
	table->splitter.is_open = false;
	return fit;
}

/* The part of @row that may show its delimiter: without a comment, or the ; that ends a statement. */
static struct text get_delimited_part(const struct table *table, struct text row)
{
	bool starts_with_address = get_shape(peek_word((struct words){ row })) == SHAPE_ADDRESS;

	for (size_t i = 1; i < row.size; i++) {
		struct text rest = text_after(row, i);

		if (row.data[i - 1] == ' ' &&
		    (text_starts_with(rest, starts_with_address ? "#" : "# ") ||
		     (table->has_semicolon_comments && *rest.data == ';')))
			return text_trim(text_head(row, i), " ");
	}
	return text_head(row, row.size - (table->layout.max_number > 1 && text_has(row, ' ') &&
					  text_ends_with(row, ";")));
}

/* Sets table->delimiter for @row. Returns false if two delimiters fit equally well. */
static bool choose_delimiter(struct table *table, struct text row)
{
	unsigned int present = find_delimiters(get_delimited_part(table, row));
	char best = DELIMITER_BLANKS, runner_up = DELIMITER_BLANKS;
	enum fit best_fit = FIT_TOO_FEW_FIELDS;

	if (table->is_delimiter_fixed)
		return true;
	for (size_t i = 0; i < strlen(DELIMITERS); i++) {
		enum fit fit = present >> i & 1 ? try_delimiter(table, row, DELIMITERS[i]) :
						  FIT_TOO_FEW_FIELDS;

		if (present >> i & 1 && (best == DELIMITER_BLANKS || fit > best_fit)) {
			best = DELIMITERS[i];
			best_fit = fit;
			runner_up = DELIMITER_BLANKS;
		} else if (fit && fit == best_fit && best != '\t') {
			runner_up = DELIMITERS[i];
		}
	}
	/* A first field with a line break shows no delimiter yet, and only CSV allows one. */
	if (!present && *row.data == '"' && split_row(table, row, ',', 1) == SPLIT_OPEN_QUOTE)
		best = (char)(table->delimiter ?: ',');
	else if (best_fit != FIT_VALID_KEY &&
		 try_delimiter(table, row, DELIMITER_BLANKS) == FIT_VALID_KEY)
		best = runner_up = DELIMITER_BLANKS;

	table->splitter.is_open = false;
	table->delimiter = best;
	snprintf(table->error, sizeof(table->error),
		 "the columns could be split in two ways; give --delimiter '%c' or --delimiter '%c'",
		 best, runner_up);
	return runner_up == DELIMITER_BLANKS;
}

/* A text key may start with #, so in a delimited file a line that has the delimiter is a row. */
static bool is_comment(const struct table *table, struct text line)
{
	struct text marker = text_after(line, text_span(line, " "));
	bool is_word = *marker.data == '#' && text_until(text_after(marker, 1), "#! \t");

	if (!is_one_of(*marker.data, "#;") &&
	    !text_starts_with(marker, has_syntax(table) ? "//" : "// "))
		return false;
	if (*marker.data == ';' &&
	    (table->is_delimiter_fixed ? table->delimiter == ';' :
					 text_until(text_after(marker, 1), " ")))
		return false;
	if (has_syntax(table) || !table->has_layout)
		return true;
	if (table->is_delimiter_fixed)
		return table->delimiter == DELIMITER_BLANKS ||
		       !(text_has(line, table->delimiter) || (is_word && table->has_data));
	return !is_word || !find_delimiters(line) || text_find(line, ", ") || text_find(line, "; ");
}

/* Returns whether @row has every title, under some delimiter. */
static bool parse_header(struct table *table, struct text row, bool is_comment_row,
			 struct header *header)
{
	unsigned int present = find_delimiters(row) | 1U << strlen(DELIMITERS);

	for (size_t i = 0; i < sizeof(DELIMITERS); i++) {
		char delimiter = DELIMITERS[i];

		if (table->is_delimiter_fixed && !(is_comment_row && delimiter == DELIMITER_BLANKS))
			delimiter = table->delimiter;
		else if (!(present >> i & 1))
			continue;
		split_row(table, row, delimiter, UINT16_MAX);
		table->splitter.is_open = false;
		if (header_resolve(header, table->selection, &table->splitter, row,
				   table->type == BLOOM_TYPE_IP)) {
			header->delimiter = delimiter;
			return true;
		}
		/* A title of several words, alone in its row. */
		if (!table->is_delimiter_fixed && present == 1U << strlen(DELIMITERS) &&
		    split_row(table, row, ',', 1) == SPLIT_OK &&
		    header_resolve(header, table->selection, &table->splitter, row, false))
			return true;
	}
	table->splitter.is_open = false;
	return false;
}

static enum entry_kind use_header(struct table *table, const struct header *header,
				  struct entry *entry)
{
	table->layout = header->layout;
	table->has_layout = true;
	if (!header->duplicates[0])
		return ENTRY_NONE;
	snprintf(table->error, sizeof(table->error),
		 "two columns have that title; give its number, as in --column %u or --column %u",
		 header->duplicates[0], header->duplicates[1]);
	return reject_file(entry, table->error);
}

static void add_candidate(struct table *table, const struct header *header)
{
	table->candidate_count -= table->candidate_count == MAX_HEADER_CANDIDATES;
	table->candidates[table->candidate_count++] = *header;
}

/* A comment may give the titles, but never the delimiter. A log repeats them if they change. */
static enum entry_kind read_comment(struct table *table, struct text line, struct entry *entry)
{
	struct header header;

	table->has_semicolon_comments |= *line.data == ';';
	if (table->has_layout &&
	    (!selection_has_names(table->selection) || line.size < strlen("#fields") ||
	     strncasecmp(line.data, "#fields", strlen("#fields")) != 0))
		return ENTRY_NONE;
	header_strip_comment(&line);
	if (!parse_header(table, line, true, &header))
		return ENTRY_NONE;
	if (table->has_layout)
		return use_header(table, &header, entry);
	add_candidate(table, &header);
	return ENTRY_NONE;
}

/* Returns the last candidate with as many fields as @row, or else one that fits a ragged row. */
static const struct header *choose_candidate(struct table *table, struct text row)
{
	const struct header *fallback = nullptr;

	for (size_t i = table->candidate_count; i--;) {
		const struct header *header = &table->candidates[i];
		bool has_same_delimiter = header->delimiter != DELIMITER_BLANKS &&
					  text_has(row, header->delimiter);

		table->layout = header->layout;
		if (!has_same_delimiter)
			choose_delimiter(table, row);
		try_delimiter(table, row,
			      (char)(has_same_delimiter ? header->delimiter : table->delimiter));
		if (table->splitter.count == header->field_count)
			return header;
		if (!fallback &&
		    (has_same_delimiter || table->splitter.count > header->field_count))
			fallback = header;
	}
	return fallback;
}

static void set_fixed_delimiter(struct table *table, char delimiter)
{
	table->delimiter = delimiter;
	table->is_delimiter_fixed = true;
}

/* Returns ENTRY_KEY if @row is the first data row, below a header that was only a candidate. */
static enum entry_kind find_header(struct table *table, struct text row, struct entry *entry)
{
	const struct header *candidate = nullptr;
	struct header header;
	bool is_header = parse_header(table, row, false, &header);

	if (!has_syntax(table) || resembles_key(table, row))
		candidate = choose_candidate(table, row);
	/* A data row may hold a title as its value. */
	if (is_header && candidate &&
	    (header.delimiter == DELIMITER_BLANKS ||
	     !memcmp(&header.layout, &candidate->layout, sizeof(header.layout))))
		is_header = header.delimiter != candidate->delimiter;

	if (is_header && header.delimiter != DELIMITER_BLANKS) {
		set_fixed_delimiter(table, header.delimiter);
		return use_header(table, &header, entry);
	}
	if (is_header) {
		add_candidate(table, &header);
		return ENTRY_NONE;
	}
	if (candidate) {
		/* The values of a single column may have spaces. */
		if (candidate->field_count == 1 && !has_syntax(table) && !table->is_delimiter_fixed)
			set_fixed_delimiter(table, ',');
		else if (candidate->delimiter != DELIMITER_BLANKS &&
			 text_has(row, candidate->delimiter))
			set_fixed_delimiter(table, candidate->delimiter);
		return use_header(table, candidate, entry) ?: ENTRY_KEY;
	}
	if (++table->title_count > MAX_ROWS_ABOVE_HEADER ||
	    (table->type == BLOOM_TYPE_IP && resembles_address(row)))
		return reject_file(entry, NO_SUCH_TITLE);
	return ENTRY_NONE;
}

/* Excel writes "sep=;" above the header. */
static bool read_separator_line(struct table *table, struct text line)
{
	line = text_trim(line, "\"");
	if (table->has_data || line.size != strlen("sep=;") ||
	    strncasecmp(line.data, "sep=", 4) != 0)
		return false;
	if (!table->is_delimiter_fixed)
		set_fixed_delimiter(table, line.data[4]);
	return true;
}

/* Returns ENTRY_KEY if @line is a row, and table->delimiter is set for it. */
static enum entry_kind start_row(struct table *table, struct text line, struct entry *entry)
{
	enum entry_kind kind;

	if (text_span(line, " \r") == line.size ||
	    (!table->has_data && text_is_all(line, BLANKS DELIMITERS "\"")) ||
	    read_separator_line(table, line))
		return ENTRY_NONE;
	if (is_comment(table, line))
		return read_comment(table, line, entry);
	if (!table->has_layout) {
		kind = find_header(table, line, entry);
		if (kind != ENTRY_KEY)
			return kind;
	}
	/* Hosts files mix tabs and spaces. */
	if (!table->is_delimiter_fixed && is_hosts_line(line) &&
	    !text_has(skip_blanks(text_after(line, text_until(line, BLANKS))), '\t'))
		set_fixed_delimiter(table, DELIMITER_BLANKS);
	if (table->is_delimiter_fixed || choose_delimiter(table, line))
		return ENTRY_KEY;
	if (!has_syntax(table) || table->has_data || resembles_key(table, line))
		return reject_line(entry, table->error);
	table->title_count++;
	return ENTRY_NONE;
}

/* Above the data, a row that cannot hold a key is a title. */
static bool is_title(struct table *table, struct text row)
{
	enum fit fit = get_fit(table);

	if (is_one_of(*row.data, "<{") || text_has(row, '\0'))
		return false;
	if (!has_syntax(table))
		return fit == FIT_TOO_FEW_FIELDS && !selection_has_names(table->selection);
	return fit != FIT_VALID_KEY && !resembles_key(table, row);
}

static void record_data_row(struct table *table, struct text row)
{
	table->has_data = true;
	if (table->is_delimiter_fixed || *row.data == '#' || get_fit(table) == FIT_TOO_FEW_FIELDS)
		return;
	table->is_delimiter_fixed = table->delimiter != DELIMITER_BLANKS ||
				    (text_has(text_trim(row, " "), ' ') &&
				     (get_fit(table) == FIT_VALID_KEY ||
				      ++table->blank_separated_count > MAX_BLANK_SEPARATED_TITLES));
}

static bool is_selected(struct table *table)
{
	for (size_t i = 0; i < table->selection->condition_count; i++) {
		const struct condition *condition = &table->selection->conditions[i];
		unsigned int number = table->layout.conditions[i];
		bool matches = number <= table->splitter.count &&
			       condition_has_value(condition, get_field(table, number, 0));

		if (matches == condition->is_negated)
			return false;
	}
	return true;
}

static bool has_every_column(const struct table *table)
{
	for (size_t i = 0; i < table->selection->column_count; i++)
		if (MAX(table->layout.columns[i].first, table->layout.columns[i].second) >
		    table->splitter.count)
			return false;
	return true;
}

enum entry_kind table_read(struct table *table, struct text row, struct entry *entry)
{
	bool is_continued = table->splitter.is_open, is_complete;
	enum entry_kind kind = is_continued ? ENTRY_KEY : start_row(table, row, entry);
	enum split_status status;

	if (kind != ENTRY_KEY)
		return kind;
	table->row = row;
	status = split_record(&table->splitter, row, table->delimiter, table->layout.max_number);
	if (status == SPLIT_OPEN_QUOTE && table->delimiter != DELIMITER_BLANKS)
		return ENTRY_OPEN_QUOTE;
	table->splitter.is_open = false;

	is_complete = table->splitter.count == table->layout.max_number;
	if (status != SPLIT_OK && is_continued)
		return reject_file(entry, "a quote is not closed, or text follows its end");
	if (!table->has_data && (status == SPLIT_OK || has_syntax(table)) && is_title(table, row)) {
		table->title_count++;
		return has_syntax(table) ? ENTRY_NONE : ENTRY_TITLE;
	}
	if (status != SPLIT_OK && !is_complete)
		return reject_line(entry, status == SPLIT_OPEN_QUOTE ?
						  "a quote is not closed on its line" :
						  "text follows a closing quote");

	record_data_row(table, row);
	table->has_complete_row |= is_complete;
	if (!is_selected(table))
		return ENTRY_EXCLUDED;
	return is_complete || has_every_column(table) ? ENTRY_KEY : ENTRY_NO_KEY;
}

const char *table_end(const struct table *table)
{
	if (!table->has_layout)
		return table->title_count && !table->candidate_count ? NO_SUCH_TITLE : nullptr;
	if (!table->has_complete_row &&
	    (table->has_data || (table->title_count && !has_syntax(table))))
		return "every line has fewer columns than --column or --where gives";
	return nullptr;
}
