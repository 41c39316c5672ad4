/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_CONSISTENCY_H
#define BLOOMCTL_CONSISTENCY_H

#include "readers/keywords.h"

/* The tracked numbers of a line: the one before the address, and the first ones after it. */
constexpr unsigned int NUMBER_POSITIONS = 8;
/* A column of verbs or states has at most this many different values. */
constexpr unsigned int MAX_VERBS = 8;

/* Checks across the lines of one file, for errors that a single line does not reveal. */
struct consistency {
	bool has_line; /* a line has set @allows and @verb */
	bool allows;
	bool has_unknown_verb; /* in a column that has known ones too */
	char verb[32];	       /* a first word that is not in the vocabulary, if any */

	struct column_values {
		uint32_t hashes[MAX_VERBS];
		unsigned int count;
		bool has_rule, has_other;
	} columns[32];

	/* Scores for the number at each position being a prefix length or a count. */
	struct number_evidence {
		int64_t as_length, as_count;
		unsigned int address_column, column;
	} numbers[NUMBER_POSITIONS];
	char error[256];
};

static inline bool consistency_allows_bare_line(const struct consistency *consistency)
{
	return consistency->has_line && !consistency->allows && !*consistency->verb;
}

/*
 * Record @value as field @index. Returns @flags, or 0 if the column has too many distinct values to
 * hold verbs.
 */
unsigned int consistency_add_field(struct consistency *consistency, unsigned int index,
				   struct text value, unsigned int flags);
/* @address and @number are slices of @line. @host is @address, parsed. */
void consistency_add_number(struct consistency *consistency, unsigned int position,
			    struct text line, struct text address, const struct bloom_range *host,
			    struct text number);
/* These return NULL on success, or an error message. */
const char *consistency_check_line(struct consistency *consistency, bool allows, struct text verb);
const char *consistency_end(struct consistency *consistency);

#endif /* BLOOMCTL_CONSISTENCY_H */
