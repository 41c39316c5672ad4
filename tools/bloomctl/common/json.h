/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_JSON_H
#define BLOOMCTL_JSON_H

#include <json-c/json.h>

#include "common/text.h"

/* Exits if @value is a failed allocation. */
void json_set(struct json_object *object, const char *field, struct json_object *value);
/* A NULL @string is stored as JSON null. */
void json_set_string(struct json_object *object, const char *field, const char *string);
/* If @text is not UTF-8, @field gets the escaped text and FIELD_hex the exact bytes. */
void json_set_text(struct json_object *object, const char *field, struct text text);
/* Print @value on one line, and free it. */
void json_print(FILE *out, struct json_object *value);

#endif /* BLOOMCTL_JSON_H */
