// SPDX-License-Identifier: MIT
/* Resolves the titles in --column and --where to field numbers. */
#include <sys/param.h>

#include "readers/header.h"

struct title_search {
	struct header *header;
	const struct splitter *splitter;
	struct text row;
};

/* Returns the number of the field, or 0. */
static uint16_t find_field(const struct title_search *search, struct text name)
{
	char buffer[256];
	uint16_t number = get_field_number(name);

	if (number || !name.size)
		return number;
	for (size_t i = 0; i < search->splitter->count; i++) {
		struct field field = search->splitter->fields[i];

		if ((field.needs_unquoting && field.size > sizeof(buffer)) ||
		    !text_equals_ignoring_case(unquote_field(field, search->row, buffer), name))
			continue;
		if (number) {
			search->header->duplicates[0] = number;
			search->header->duplicates[1] = i + 1;
			break;
		}
		number = i + 1;
	}
	return number;
}

/* A title such as SHA-1 is one field if the header has it. */
static struct layout_column find_column(const struct title_search *search, struct text name,
					bool allows_pairs)
{
	struct layout_column column = { .first = find_field(search, name) };

	for (size_t i = 0; allows_pairs && !column.first && i < name.size; i++) {
		if (!is_one_of(name.data[i], "-/"))
			continue;
		column.separator = (unsigned char)name.data[i];
		column.second = find_field(search, text_after(name, i + 1));
		column.first = column.second ? find_field(search, text_head(name, i)) : 0;
	}
	return column;
}

bool header_resolve(struct header *header, const struct selection *selection,
		    const struct splitter *splitter, struct text row, bool allows_pairs)
{
	const struct title_search search = { header, splitter, row };
	struct layout *layout = &header->layout;

	*header = (struct header){ .field_count = splitter->count };
	for (size_t i = 0; i < selection->column_count; i++) {
		struct layout_column column = find_column(&search, selection->columns[i],
							  allows_pairs);

		if (!column.first)
			return false;
		layout->columns[i] = column;
		layout->max_number = MAX(layout->max_number, MAX(column.first, column.second));
	}
	for (size_t i = 0; i < selection->condition_count; i++) {
		layout->conditions[i] = find_field(&search, selection->conditions[i].field);
		if (!layout->conditions[i])
			return false;
		layout->max_number = MAX(layout->max_number, layout->conditions[i]);
	}
	return true;
}

void header_strip_comment(struct text *comment)
{
	struct text rest = text_after(*comment, text_span(*comment, BLANKS)), label;

	rest = text_after(rest, text_span(rest, *rest.data == ';' ? ";" : "#/"));
	*comment = rest;
	rest = text_after(rest, text_span(rest, " "));

	/* "Fields:" and "Field names:" end in a colon. Zeek's "fields" does not. */
	label = text_head(rest, text_until(rest, DELIMITERS ":\""));
	if (label.size < rest.size && rest.data[label.size] == ':')
		label.size++;
	else if (!text_equals_ignoring_case(label, to_text("fields")))
		return;

	rest = text_after(rest, label.size);
	if (text_span(rest, BLANKS))
		*comment = text_after(rest, text_span(rest, BLANKS));
}
