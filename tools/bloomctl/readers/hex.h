/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_HEX_H
#define BLOOMCTL_HEX_H

#include "readers/entry.h"

/* The parser state for one file of hexadecimal keys. Initialize to zero. */
struct hex_list {
	size_t key_size; /* of the first key */
	bool sizes_differ;
	bool has_digest, has_comment; /* a comment is a short number and words: "12 files" */
	char error[128];
};

/*
 * @key must hold BLOOM_MAX_KEY_SIZE bytes. @may_be_truncated means that @line is the last line and
 * has no newline.
 */
enum entry_kind hex_list_read(struct hex_list *list, struct text line, bool may_be_truncated,
			      char *key, struct entry *entry);
/* Whether @field is a key and nothing else. */
bool is_hex_key(struct text field);
/* Whether @line has a run of digits that could be a digest, even a damaged one. */
bool resembles_digest(struct text line);

#endif /* BLOOMCTL_HEX_H */
