/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_JSON_VALUES_H
#define BLOOMCTL_JSON_VALUES_H

#include "readers/entry.h"

/* The attributes that consecutive values share. */
struct value_run {
	uint32_t object; /* the index of the innermost object around them */
	uint16_t column;
	bool is_pair, is_excluded;
};

/* The selected values of JSON documents, with four bytes of overhead each. Initialize to zero. */
struct json_values {
	char *data;
	size_t size, capacity;
	size_t complete_size; /* up to the end of the last complete document */
	size_t read_offset;
	struct value_run last_run, read_run;
};

void json_values_add(struct json_values *values, struct value_run run, struct text value);
/* End a document. @is_excluded is called for each of its runs. */
void json_values_complete(struct json_values *values,
			  bool (*is_excluded)(void *context, struct value_run run), void *context);
/* Iterate over complete documents. A value is valid until json_values_discard(). */
bool json_values_has_next(struct json_values *values);
struct field_value json_values_take(struct json_values *values);
/* Drop the values of complete documents; with @all, also those of the incomplete one. */
void json_values_discard(struct json_values *values, bool all);

#endif /* BLOOMCTL_JSON_VALUES_H */
