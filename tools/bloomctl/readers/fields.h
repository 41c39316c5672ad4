/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_FIELDS_H
#define BLOOMCTL_FIELDS_H

#include "readers/entry.h"

/* In the order of preference. */
#define DELIMITERS "\t,;|"
/* As a delimiter: runs of spaces and tabs. */
constexpr char DELIMITER_BLANKS = '\0';

/* Offsets in the record, which may move in memory while a quote is open. */
struct field {
	uint32_t start, size;
	bool needs_unquoting; /* it has a doubled quote or a line break */
};

/* Splits CSV records without copying. Initialize to zero. */
struct splitter {
	struct field *fields;
	size_t count, capacity;
	bool is_open; /* the last field's quote is not yet closed */
	struct field open_field;
};

enum split_status {
	SPLIT_OK,
	SPLIT_OPEN_QUOTE, /* call again with the next line joined to the record, or reset is_open */
	SPLIT_TEXT_AFTER_QUOTE,
};

/* Stores at most @max_count fields. Spaces around a field are dropped. */
enum split_status split_record(struct splitter *splitter, struct text record, char delimiter,
			       size_t max_count);
/* @buffer must hold record.size bytes, and is used only if @field needs unquoting. */
struct text unquote_field(struct field field, struct text record, char *buffer);
void splitter_free(struct splitter *splitter);

/* Bit i is set if DELIMITERS[i] occurs in @line outside quotes. */
unsigned int find_delimiters(struct text line);
/* For messages: returns the --column number of the field that equals @word, or 0. */
unsigned int find_column_number(struct text line, struct text word);

#endif /* BLOOMCTL_FIELDS_H */
