// SPDX-License-Identifier: MIT
/* Each item is a 32-bit size and a value, or RUN_MARKER and a struct value_run. */
#include <stdlib.h>

#include "common/report.h"
#include "readers/json_values.h"

constexpr uint32_t RUN_MARKER = UINT32_MAX;

static void append_item(struct json_values *values, uint32_t tag, const void *data, size_t size)
{
	size_t end = values->size + sizeof(tag) + size;

	if (end > values->capacity) {
		values->capacity = end + end / 2;
		values->data = check_alloc(realloc(values->data, values->capacity));
	}
	memcpy(mempcpy(values->data + values->size, &tag, sizeof(tag)), data, size);
	values->size = end;
}

void json_values_add(struct json_values *values, struct value_run run, struct text value)
{
	if (values->size == values->complete_size ||
	    memcmp(&run, &values->last_run, sizeof(run)) != 0)
		append_item(values, RUN_MARKER, &run, sizeof(run));
	values->last_run = run;
	append_item(values, value.size, value.data, value.size);
}

/* Returns the item's tag, and moves *@offset past the item. */
static uint32_t read_item(const struct json_values *values, size_t *offset, struct value_run *run)
{
	uint32_t tag;

	memcpy(&tag, values->data + *offset, sizeof(tag));
	*offset += sizeof(tag);
	if (tag == RUN_MARKER)
		memcpy(run, values->data + *offset, sizeof(*run));
	*offset += tag == RUN_MARKER ? sizeof(*run) : tag;
	return tag;
}

void json_values_complete(struct json_values *values,
			  bool (*is_excluded)(void *context, struct value_run run), void *context)
{
	struct value_run run;

	while (values->complete_size < values->size) {
		if (read_item(values, &values->complete_size, &run) != RUN_MARKER)
			continue;
		run.is_excluded = is_excluded(context, run);
		memcpy(values->data + values->complete_size - sizeof(run), &run, sizeof(run));
	}
}

bool json_values_has_next(struct json_values *values)
{
	for (size_t offset = values->read_offset; offset < values->complete_size;
	     values->read_offset = offset)
		if (read_item(values, &offset, &values->read_run) != RUN_MARKER &&
		    !values->read_run.is_excluded)
			return true;
	return false;
}

struct field_value json_values_take(struct json_values *values)
{
	uint32_t size = read_item(values, &values->read_offset, &values->read_run);

	return (struct field_value){ { values->data + values->read_offset - size, size },
				     values->read_run.column,
				     values->read_run.is_pair };
}

void json_values_discard(struct json_values *values, bool all)
{
	size_t size = all ? values->size : values->complete_size;

	if (size)
		memmove(values->data, values->data + size, values->size - size);
	values->size -= size;
	values->complete_size = 0;
	values->read_offset = 0;
}
