/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_TABLE_H
#define BLOOMCTL_TABLE_H

#include "common/options.h"
#include "readers/header.h"

constexpr size_t MAX_HEADER_CANDIDATES = 8;

/* Reads the rows of one CSV, TSV or blank-separated file, for any key type. */
struct table {
	const struct selection *selection;
	enum bloom_type type;
	struct splitter splitter;
	struct text row;
	char *buffer; /* for unquoted fields and for pairs */

	struct layout layout;
	bool has_layout;
	/*
	 * Comments and blank-separated rows that have the titles. The first data row selects one.
	 */
	struct header candidates[MAX_HEADER_CANDIDATES];
	size_t candidate_count;

	char delimiter; /* of the current row */
	bool is_delimiter_fixed;
	bool has_semicolon_comments, has_data, has_complete_row;
	unsigned int title_count, blank_separated_count; /* of rows */
	char error[160];
};

/* @table must be zeroed or previously opened. @delimiter is 0 to detect it. */
void table_open(struct table *table, const struct selection *selection, enum bloom_type type,
		char delimiter);
void table_close(struct table *table);

/* Returns ENTRY_KEY for a row that is selected and has every field, and ENTRY_NO_KEY for a short one. */
enum entry_kind table_read(struct table *table, struct text row, struct entry *entry);
/* Get a value of the last row read. It is valid until the next call. */
struct field_value table_get_value(struct table *table, unsigned int column);
/* Scratch memory for two rows, since a pair may name one field twice. */
char *table_get_buffer(struct table *table);
/* Returns NULL, or an error message about the whole file. */
const char *table_end(const struct table *table);

#endif /* BLOOMCTL_TABLE_H */
