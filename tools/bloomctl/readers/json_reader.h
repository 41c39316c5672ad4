/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_JSON_READER_H
#define BLOOMCTL_JSON_READER_H

#include "readers/json_selectors.h"
#include "readers/json_values.h"

/* Selects values from the JSON documents of one file. */
struct json_reader;

/* With no --column, it takes the strings of a top-level array. */
struct json_reader *json_open(const struct selection *selection, enum bloom_type type);
void json_close(struct json_reader *json);

/*
 * Parse a line, or a chunk of a long one. Returns ENTRY_UNFINISHED if no document ended in it;
 * otherwise ENTRY_KEY, ENTRY_NO_KEY or ENTRY_EXCLUDED. ENTRY_INVALID discards the current document.
 */
enum entry_kind json_read(struct json_reader *json, struct text text, bool ends_line,
			  struct entry *entry);
struct json_values *json_get_values(struct json_reader *json);
void json_discard_document(struct json_reader *json);
bool json_is_in_document(const struct json_reader *json);
bool json_is_in_array(const struct json_reader *json);

/* Bit i is set if the file has had a member for column i. */
uint32_t json_get_found_columns(const struct json_reader *json);
/* Returns NULL, or an error message about the whole file. */
const char *json_end(struct json_reader *json);

#endif /* BLOOMCTL_JSON_READER_H */
