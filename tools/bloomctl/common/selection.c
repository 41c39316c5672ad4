// SPDX-License-Identifier: MIT
#include <stdint.h>
#include <stdlib.h>

#include "common/report.h"
#include "common/selection.h"

#define DECIMAL_DIGITS "0123456789"

unsigned int get_field_number(struct text field)
{
	unsigned int number = 0;

	if (field.size > 5 || !text_is_all(field, DECIMAL_DIGITS))
		return 0;
	for (size_t i = 0; i < field.size; i++)
		number = 10 * number + (field.data[i] - '0');
	return number <= UINT16_MAX ? number : 0;
}

static bool is_numeric_column(struct text column)
{
	return text_span(column, DECIMAL_DIGITS "-/") == column.size;
}

void selection_add_column(struct selection *selection, const char *argument)
{
	struct text column = to_text(argument);
	size_t separator = text_until(column, "-/");

	if (is_numeric_column(column) &&
	    (!get_field_number(text_head(column, separator)) ||
	     (separator < column.size && !get_field_number(text_after(column, separator + 1)))))
		fail("--column %s: must be an integer from 1 to %d, two of them joined by - or /, or a name",
		     argument, UINT16_MAX);
	for (size_t i = 0; i < selection->column_count; i++)
		if (text_equals(selection->columns[i], column))
			return;
	if (selection->column_count == MAX_COLUMNS)
		fail("--column may be given at most %zu times", MAX_COLUMNS);
	selection->columns[selection->column_count++] = to_text(check_alloc(strdup(argument)));
}

void selection_add_condition(struct selection *selection, const char *argument)
{
	struct text rest = to_text(check_alloc(strdup(argument)));
	struct text field = text_head(rest, text_until(rest, "="));
	struct condition condition = { .is_negated = text_ends_with(field, "!") };

	condition.field = text_trim(text_head(field, field.size - condition.is_negated), " ");
	if (field.size == rest.size || !condition.field.size ||
	    (text_is_all(condition.field, DECIMAL_DIGITS) && !get_field_number(condition.field)))
		fail("--where %s: must be FIELD=VALUE[,VALUE...] or FIELD!=VALUE[,VALUE...]",
		     argument);
	if (selection->condition_count == MAX_CONDITIONS)
		fail("--where may be given at most %zu times", MAX_CONDITIONS);

	condition.values = check_alloc(calloc(rest.size, sizeof(*condition.values)));
	for (rest = text_after(rest, field.size); rest.size;) {
		struct text value = text_after(rest, 1);

		value.size = text_until(value, ",");
		condition.values[condition.value_count++] = text_trim(value, " ");
		rest = text_after(rest, 1 + value.size);
	}
	selection->conditions[selection->condition_count++] = condition;
}

bool selection_has_names(const struct selection *selection)
{
	for (size_t i = 0; i < selection->column_count; i++)
		if (!is_numeric_column(selection->columns[i]))
			return true;
	for (size_t i = 0; i < selection->condition_count; i++)
		if (!get_field_number(selection->conditions[i].field))
			return true;
	return false;
}

bool condition_has_value(const struct condition *condition, struct text value)
{
	for (size_t i = 0; i < condition->value_count; i++)
		if (text_equals_ignoring_case(condition->values[i], value))
			return true;
	return false;
}
