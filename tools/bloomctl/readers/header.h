/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_HEADER_H
#define BLOOMCTL_HEADER_H

#include "common/selection.h"
#include "readers/fields.h"

/* The number, from 1, of each field of a selection in one file. */
struct layout {
	struct layout_column {
		uint16_t first, second; /* second is 0 unless the column is a pair */
		uint16_t separator;
	} columns[MAX_COLUMNS];
	uint16_t conditions[MAX_CONDITIONS];
	uint16_t max_number;
};

/* A row that has every title of a selection. */
struct header {
	struct layout layout;
	size_t field_count;
	char delimiter;
	uint16_t duplicates[2]; /* two fields that have the same selected title, or zeros */
};

/*
 * Resolves the selection by the titles in @row, which @splitter has split. For a selection of
 * numbers, @splitter may be empty. Returns false if a title is missing.
 */
bool header_resolve(struct header *header, const struct selection *selection,
		    const struct splitter *splitter, struct text row, bool allows_pairs);
/* Removes the comment marker and any label, as in "#Fields: a b". */
void header_strip_comment(struct text *comment);

#endif /* BLOOMCTL_HEADER_H */
