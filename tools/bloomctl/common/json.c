// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "common/json.h"
#include "common/report.h"

void json_set(struct json_object *object, const char *field, struct json_object *value)
{
	if (json_object_object_add(object, field, check_alloc(value)))
		check_alloc(nullptr);
}

void json_set_string(struct json_object *object, const char *field, const char *string)
{
	if (json_object_object_add(object, field,
				   string ? check_alloc(json_object_new_string(string)) : nullptr))
		check_alloc(nullptr);
}

void json_set_text(struct json_object *object, const char *field, struct text text)
{
	char hex_field[32], *escaped, *hex;

	if (text_is_utf8(text)) {
		json_set(object, field, json_object_new_string_len(text.data, (int)text.size));
		return;
	}

	escaped = check_alloc(text_escape(text));
	hex = check_alloc(calloc(text.size + 1, 2));
	for (size_t i = 0; i < text.size; i++)
		snprintf(hex + 2 * i, 3, "%02x", (unsigned char)text.data[i]);
	snprintf(hex_field, sizeof(hex_field), "%s_hex", field);

	json_set(object, field, json_object_new_string(escaped));
	json_set(object, hex_field, json_object_new_string(hex));
	free(escaped);
	free(hex);
}

void json_print(FILE *out, struct json_object *value)
{
	fputs(check_alloc((void *)json_object_to_json_string_ext(value,
								 JSON_C_TO_STRING_NOSLASHESCAPE)),
	      out);
	fputc('\n', out);
	json_object_put(value);
}
