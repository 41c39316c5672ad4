/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_SELECTION_H
#define BLOOMCTL_SELECTION_H

#include "common/text.h"

constexpr size_t MAX_COLUMNS = 16;
constexpr size_t MAX_CONDITIONS = 16;

/* One --where. */
struct condition {
	struct text field; /* followed in memory by the operator, the values and a NUL */
	bool is_negated;
	struct text *values;
	size_t value_count;
};

/*
 * The fields that --column selects, and the conditions of --where. A field is a number, a title, a
 * JSON name or a JSON path. Whether "a-b" is one field or a pair depends on the file's header.
 */
struct selection {
	struct text columns[MAX_COLUMNS];
	struct condition conditions[MAX_CONDITIONS];
	size_t column_count, condition_count;
};

/* These copy @argument, and exit with a message if it is malformed. */
void selection_add_column(struct selection *selection, const char *argument);
void selection_add_condition(struct selection *selection, const char *argument);

static inline bool selection_is_empty(const struct selection *selection)
{
	return !selection->column_count && !selection->condition_count;
}

/* Whether any field is given by a name, and not by its number. */
bool selection_has_names(const struct selection *selection);
/* Returns the 1-based number in @field, or 0 if @field is a name. */
unsigned int get_field_number(struct text field);
/* Whether @value is one of the condition's values, in any letter case. Ignores negation. */
bool condition_has_value(const struct condition *condition, struct text value);

#endif /* BLOOMCTL_SELECTION_H */
