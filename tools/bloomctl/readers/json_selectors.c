// SPDX-License-Identifier: MIT
#include "common/report.h"
#include "readers/json_selectors.h"

static struct selector *add_selector(struct selector *selectors, size_t *count,
				     enum selector_role role, unsigned int index, struct text name)
{
	if (*count == MAX_SELECTORS)
		fail("--column and --where exceed the limit of %zu JSON names", MAX_SELECTORS);
	selectors[*count] = (struct selector){ role, index, name, text_starts_with(name, ".") };
	/* The root has no component. */
	if (text_is(name, "."))
		selectors[*count].name.size = 0;
	return &selectors[(*count)++];
}

size_t json_make_selectors(struct selector selectors[MAX_SELECTORS],
			   const struct selection *selection, bool allows_pairs)
{
	size_t count = 0;

	if (!selection->column_count)
		add_selector(selectors, &count, SELECT_COLUMN, 0, to_text("."));
	for (size_t column = 0; column < selection->column_count; column++) {
		struct text name = selection->columns[column];

		add_selector(selectors, &count, SELECT_COLUMN, column, name);
		for (size_t i = 1; allows_pairs && i + 1 < name.size; i++) {
			if (!is_one_of(name.data[i], "-/"))
				continue;
			add_selector(selectors, &count, SELECT_PAIR_FIRST, column,
				     text_head(name, i))
				->separator = name.data[i];
			add_selector(selectors, &count, SELECT_PAIR_SECOND, column,
				     text_after(name, i + 1));
		}
	}
	for (size_t i = 0; i < selection->condition_count; i++)
		add_selector(selectors, &count, SELECT_CONDITION, i,
			     selection->conditions[i].field);
	return count;
}

/* The name is compared with the path, and not with one component, so that it may contain dots. */
size_t json_advance_path(const struct selector *selector, size_t offset, struct text name)
{
	struct text rest;

	if (offset >= selector->name.size)
		return PATH_NO_MATCH;
	rest = text_after(selector->name, offset + 1);
	if (text_is(rest, "*") || text_starts_with(rest, "*."))
		return offset + strlen(".*");
	if (rest.size < name.size || !text_equals(text_head(rest, name.size), name) ||
	    (rest.size > name.size && rest.data[name.size] != '.'))
		return PATH_NO_MATCH;
	return offset + 1 + name.size;
}
