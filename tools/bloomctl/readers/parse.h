/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_PARSE_H
#define BLOOMCTL_PARSE_H

#include "readers/address_list.h"
#include "readers/hex.h"
#include "readers/json_reader.h"
#include "readers/table.h"

/* What a command does with a record. */
enum record_use {
	RECORD_STORE,  /* it stores the keys, so a record that is too short is an error */
	RECORD_LOOKUP, /* it prints the record if any of its keys is present */
	RECORD_DEDUP,  /* it prints the record if its fields, taken together, are new */
};

/* Converts the lines of one file to keys of one type. Its only I/O is resolving paths. */
struct parser {
	/* Set by parser_init(): */
	const struct options *options;
	struct selection selection;
	enum bloom_type type;
	enum record_use use;
	bool lines_are_keys; /* each whole line is a key, unparsed */

	uint32_t found_columns; /* bit i is set if any file had column i */
	uint64_t skipped_count; /* invalid lines that --skip-invalid allowed the parser to drop */

	/* Per-file state: */
	bool may_be_truncated; /* the next line is the last, and has no newline */
	bool has_content, has_entry;
	unsigned int title_count;
	struct table table;
	struct json_reader *json; /* NULL unless the file is JSON */
	uint64_t document_line_count;
	bool is_json_lines;
	struct splitter splitter; /* for a list that is read without --column */
	char delimiter;
	struct address_list addresses;
	struct hex_list hex;

	/* Per-record state: */
	unsigned int next_column;
	bool has_more_values;
	bool prints_values; /* print each JSON value instead of the line */
	struct text value;
	char error[128];
	char key[BLOOM_MAX_KEY_SIZE + 1];
};

/* @parser must be zeroed. */
void parser_init(struct parser *parser, const struct options *options, enum bloom_type type,
		 enum record_use use);
void parser_start_file(struct parser *parser);
/* For keys on the command line, which have no titles above them. */
void parser_expect_entries(struct parser *parser);
void parser_close(struct parser *parser);

/* Parse the first entry of @line. Call parse_more() for any others, before the next line. */
enum entry_kind parse_line(struct parser *parser, struct text line, struct entry *entry);
enum entry_kind parse_more(struct parser *parser, struct entry *entry);

static inline bool parser_has_more(const struct parser *parser)
{
	return parser->addresses.rest.size || parser->has_more_values;
}

/* True from ENTRY_OPEN_QUOTE until the record is complete. */
static inline bool parser_is_in_quotes(const struct parser *parser)
{
	return parser->splitter.is_open || parser->table.splitter.is_open;
}

/* Whether an overlong line that begins with @start can be parsed in chunks. Only JSON can. */
bool parser_accepts_chunks(struct parser *parser, struct text start);
enum entry_kind parse_chunk(struct parser *parser, struct text chunk, struct entry *entry);

/* Whether the file had a header that marks it as a list, even if it has no entry. */
bool parser_has_header(const struct parser *parser);
/* These return NULL, or an error message about the whole file or about all files. */
const char *parser_end_file(struct parser *parser);
const char *parser_end_input(struct parser *parser);

#endif /* BLOOMCTL_PARSE_H */
