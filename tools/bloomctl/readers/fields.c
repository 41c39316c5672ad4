// SPDX-License-Identifier: MIT
/*
 * A CSV field splitter. libcsv copies every byte through a callback, which would dominate a load.
 */
#include <endian.h>
#include <stdlib.h>

#include "common/report.h"
#include "readers/fields.h"

static __always_inline void add_field(struct splitter *splitter, struct field field,
				      size_t max_count)
{
	if (splitter->count == max_count)
		return;
	if (splitter->count == splitter->capacity) {
		splitter->capacity = 2 * splitter->capacity + 16;
		splitter->fields = check_alloc(
			reallocarray(splitter->fields, splitter->capacity, sizeof(field)));
	}
	splitter->fields[splitter->count++] = field;
}

static __always_inline size_t skip_padding(struct text record, size_t offset, char delimiter)
{
	if (delimiter == DELIMITER_BLANKS)
		return offset + text_span(text_after(record, offset), " \t");
	return delimiter == ' ' ? offset : offset + text_span(text_after(record, offset), " ");
}

/* Extends @field up to its closing quote. Returns false if @record has none yet. */
static bool find_closing_quote(struct field *field, struct text record)
{
	for (;;) {
		struct text rest = text_after(record, field->start + field->size);
		const char *quote = memchr(rest.data, '"', rest.size);

		field->size += quote ? (size_t)(quote - rest.data) : rest.size;
		if (quote && (quote + 1 == text_end(record) || quote[1] != '"'))
			return true;
		field->needs_unquoting = true;
		if (!quote)
			return false;
		field->size += 2;
	}
}

/* Fields are short, so a call of memchr() would cost more than it saves. */
static __always_inline size_t find_byte(struct text text, char byte)
{
	constexpr uint64_t LOW_BITS = UINT64_MAX / 255;
	size_t offset = 0;

	for (uint64_t word; offset + sizeof(word) <= text.size; offset += sizeof(word)) {
		memcpy(&word, text.data + offset, sizeof(word));
		word = le64toh(word) ^ (LOW_BITS * (unsigned char)byte);
		word = (word - LOW_BITS) & ~word & LOW_BITS << 7;
		if (word)
			return offset + __builtin_ctzll(word) / 8;
	}
	while (offset < text.size && text.data[offset] != byte)
		offset++;
	return offset;
}

/* Returns the offset of the delimiter that ends @field, or the record's size. */
static __always_inline size_t read_plain_field(struct field *field, struct text record,
					       char delimiter)
{
	struct text rest = text_after(record, field->start);
	size_t size = delimiter == DELIMITER_BLANKS ? text_until(rest, " \t") :
						      find_byte(rest, delimiter);

	field->size = size;
	while (field->size && rest.data[field->size - 1] == ' ')
		field->size--;
	/* In configuration files, a final semicolon terminates the statement. */
	if (delimiter == DELIMITER_BLANKS && size == rest.size && size > 1 &&
	    text_ends_with(rest, ";"))
		field->size--;
	return field->start + size;
}

enum split_status split_record(struct splitter *splitter, struct text record, char delimiter,
			       size_t max_count)
{
	bool has_later_quote = false;

	if (!splitter->is_open)
		splitter->count = 0;

	for (size_t offset = 0; offset <= record.size; offset += delimiter != DELIMITER_BLANKS) {
		struct field field = splitter->open_field;
		size_t end;

		if (!splitter->is_open) {
			offset = skip_padding(record, offset, delimiter);
			if (offset == record.size && delimiter == DELIMITER_BLANKS)
				break;
			/* The other fields matter only if one of them continues on the next line. */
			if (splitter->count == max_count && !has_later_quote) {
				has_later_quote = text_has(text_after(record, offset), '"');
				if (!has_later_quote)
					break;
			}
			field = (struct field){ .start = offset };
			if (offset == record.size || record.data[offset] != '"') {
				offset = read_plain_field(&field, record, delimiter);
				add_field(splitter, field, max_count);
				continue;
			}
			field.start++;
		}

		splitter->is_open = !find_closing_quote(&field, record);
		splitter->open_field = field;
		if (splitter->is_open)
			return SPLIT_OPEN_QUOTE;
		end = field.start + field.size + 1;
		offset = skip_padding(record, end, delimiter);
		if (offset < record.size &&
		    (delimiter == DELIMITER_BLANKS ? offset == end && record.data[end] != ';' :
						     record.data[offset] != delimiter))
			return SPLIT_TEXT_AFTER_QUOTE;
		add_field(splitter, field, max_count);
	}
	return SPLIT_OK;
}

struct text unquote_field(struct field field, struct text record, char *buffer)
{
	struct text raw = { record.data + field.start, field.size };
	size_t size = 0;

	if (!field.needs_unquoting)
		return raw;
	for (size_t i = 0; i < raw.size; i++) {
		i += raw.data[i] == '"' || text_starts_with(text_after(raw, i), "\r\n");
		buffer[size++] = raw.data[i];
	}
	return (struct text){ buffer, size };
}

void splitter_free(struct splitter *splitter)
{
	free(splitter->fields);
	*splitter = (struct splitter){};
}

unsigned int find_delimiters(struct text line)
{
	unsigned int found = 0;
	bool in_quotes = false;
	char previous = ' ';

	for (size_t i = 0; i < line.size; previous = line.data[i++]) {
		/* Inside a field, a quote is the sign for inches. */
		if (line.data[i] == '"' && (in_quotes || is_one_of(previous, DELIMITERS " \"")))
			in_quotes = !in_quotes;
		for (size_t bit = 0; bit < strlen(DELIMITERS) && !in_quotes; bit++)
			found |= (unsigned int)(line.data[i] == DELIMITERS[bit]) << bit;
	}
	return found;
}

unsigned int find_column_number(struct text line, struct text word)
{
	struct splitter splitter = {};
	unsigned int number = 0;

	/* The terminator of DELIMITERS is DELIMITER_BLANKS. */
	for (size_t i = 0; i < sizeof(DELIMITERS) && !number; i++) {
		splitter.is_open = false;
		split_record(&splitter, line, DELIMITERS[i], UINT16_MAX);
		for (size_t field = 0; field < splitter.count; field++)
			if (line.data + splitter.fields[field].start == word.data &&
			    splitter.fields[field].size == word.size)
				number = field + 1;
	}
	splitter_free(&splitter);
	return number;
}
