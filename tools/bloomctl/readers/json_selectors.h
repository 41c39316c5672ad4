/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_JSON_SELECTORS_H
#define BLOOMCTL_JSON_SELECTORS_H

#include <stdint.h>

#include "common/selection.h"

constexpr size_t MAX_SELECTORS = 64;
constexpr size_t PATH_NO_MATCH = SIZE_MAX;

/* One bit for each selector. */
typedef uint64_t selector_mask;

enum selector_role {
	SELECT_COLUMN,
	SELECT_PAIR_FIRST, /* the next selector is its SELECT_PAIR_SECOND */
	SELECT_PAIR_SECOND,
	SELECT_CONDITION,
};

/* A JSON name or path that --column or --where gives. */
struct selector {
	enum selector_role role;
	unsigned int index; /* in the columns or the conditions */
	struct text name;
	bool is_path;
	char separator;
	char *first_path; /* where it first occurred in the file, or NULL */
};

/* With @allows_pairs, "a-b" gives a selector for that name, and two for a pair. Returns their count. */
size_t json_make_selectors(struct selector selectors[MAX_SELECTORS],
			   const struct selection *selection, bool allows_pairs);
/* @offset bytes of the path have matched. Returns the offset after member @name, or PATH_NO_MATCH. */
size_t json_advance_path(const struct selector *selector, size_t offset, struct text name);

#endif /* BLOOMCTL_JSON_SELECTORS_H */
