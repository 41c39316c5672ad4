// SPDX-License-Identifier: MIT
/*
 * yajl builds no tree, so memory use depends only on the selected values, and repeated members are
 * visible. Values are buffered until their document ends, because a --where field may follow them.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>
#include <yajl/yajl_parse.h>

#include "common/report.h"
#include "readers/address.h"
#include "readers/hex.h"
#include "readers/json_reader.h"

constexpr size_t MAX_DOCUMENT_BYTES = 16UL << 20;
constexpr size_t MAX_CONTAINERS = 250000;
constexpr unsigned int MAX_DEPTH = 32;
constexpr size_t MAX_PATH_SIZE = 1024;
/* Fits an IPv6 address, as text or as a decimal integer. */
constexpr size_t MAX_HALF_SIZE = 63;

#define TOO_LARGE \
	"the JSON document exceeds the limit of 16 MiB, or of 250,000 objects and arrays; give each record a line of its own"

/* The --where state of an object. Index 0 is a virtual parent of the document's root. */
struct object {
	uint32_t parent;
	uint16_t has_field, has_value; /* a bit for each condition */
	uint16_t is_on_path;	       /* the condition's path leads through this object */
};

/* An open object or array. */
struct frame {
	bool is_array;
	uint32_t object; /* this one, or the innermost around it */
	size_t path_size;
	size_t offsets[MAX_SELECTORS];	      /* for json_advance_path(), at this container */
	size_t member_offsets[MAX_SELECTORS]; /* the same at its current member */
	selector_mask selected;		      /* the selectors of that member */
	bool is_in_selected_object;
	selector_mask has_half;
	char halves[MAX_SELECTORS][MAX_HALF_SIZE + 1];
};

struct json_reader {
	const struct selection *selection;
	enum bloom_type type;
	yajl_handle parser;
	struct selector selectors[MAX_SELECTORS];
	size_t selector_count;
	struct json_values values;

	/* Per-file state: */
	selector_mask found;
	uint16_t found_conditions; /* around a value */
	bool has_values;

	/* Per-call state: */
	enum entry_kind status;
	char error[3 * MAX_PATH_SIZE];

	/* Per-document state: */
	size_t byte_count, container_count;
	struct object *objects;
	size_t object_count, object_capacity;
	selector_mask unpaired;
	bool has_selected_object;
	char advice[MAX_PATH_SIZE]; /* options that would select the keys inside such objects */
	char path[MAX_PATH_SIZE];
	size_t path_size;
	unsigned int depth;
	struct frame frames[MAX_DEPTH + 1];
};

/* Returns false, which stops yajl. */
[[gnu::format(printf, 3, 4)]] static bool set_error(struct json_reader *json, enum entry_kind kind,
						    const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(json->error, sizeof(json->error), format, arguments);
	va_end(arguments);
	json->status = kind;
	return false;
}

static void set_path(struct json_reader *json, size_t prefix_size, struct text name)
{
	json->path_size = prefix_size;
	if (prefix_size + 1 < MAX_PATH_SIZE) {
		json->path[json->path_size++] = '.';
		name.size = MIN(name.size, MAX_PATH_SIZE - 1 - json->path_size);
		memcpy(json->path + json->path_size, name.data, name.size);
		json->path_size += name.size;
	}
	json->path[json->path_size] = '\0';
}

/* A bare name of --column must always occur at one path. */
static bool record_occurrence(struct json_reader *json, size_t index)
{
	struct selector *selector = &json->selectors[index];
	struct text column = selector->name;

	json->found |= 1ULL << index;
	if (!selector->first_path)
		selector->first_path = check_alloc(strdup(json->path));
	if (selector->is_path || selector->role == SELECT_CONDITION ||
	    !strcmp(selector->first_path, json->path))
		return true;

	column = text_after(json->selection->columns[selector->index], column.size);
	return set_error(
		json, ENTRY_FATAL,
		"the name occurs at two paths, %s and %s; give --column %s%.*s, or the other path, or both",
		selector->first_path, json->path, selector->first_path, (int)column.size,
		column.data);
}

/* A path condition applies to all enclosing objects, and a bare name only to its own. */
static void record_condition(struct json_reader *json, const struct selector *selector,
			     uint32_t object, bool has_value)
{
	for (; object; object = selector->is_path ? json->objects[object].parent : 0) {
		json->objects[object].has_field |= 1U << selector->index;
		json->objects[object].has_value |= (unsigned int)has_value << selector->index;
	}
}

static int on_name(void *context, const unsigned char *bytes, size_t size)
{
	struct json_reader *json = context;
	struct frame *frame = &json->frames[json->depth];
	struct text name = { (const char *)bytes, size };

	set_path(json, frame->path_size, name);
	frame->selected = 0;
	for (size_t i = 0; i < json->selector_count; i++) {
		const struct selector *selector = &json->selectors[i];

		if (selector->is_path)
			frame->member_offsets[i] = json_advance_path(selector, frame->offsets[i],
								     name);
		if (selector->is_path ? frame->member_offsets[i] != selector->name.size :
					!text_equals(selector->name, name))
			continue;
		frame->selected |= 1ULL << i;
		if (selector->role == SELECT_CONDITION)
			record_condition(json, selector, frame->object, false);
		if ((selector->role == SELECT_COLUMN || selector->role == SELECT_CONDITION) &&
		    !record_occurrence(json, i))
			return false;
	}
	return true;
}

/* For ip and hex, advise the path of each kind of key. For text, only the first can be guessed. */
static void add_advice(struct json_reader *json, struct text value)
{
	size_t size = strlen(json->advice);
	char option[MAX_PATH_SIZE + 16];
	struct bloom_range range;
	bool is_key = !size;

	if (json->type == BLOOM_TYPE_IP)
		is_key = !address_parse(value, &range);
	else if (json->type == BLOOM_TYPE_HEX)
		is_key = is_hex_key(value) && resembles_digest(value);
	if (!is_key)
		return;

	snprintf(option, sizeof(option),
		 strpbrk(json->path, " $*") ? "--column '%s' " : "--column %s ", json->path);
	if (size + strlen(option) < 256 && !strstr(json->advice, option))
		memcpy(json->advice + size, option, strlen(option) + 1);
}

/* @value has no data for null. */
static int on_scalar(struct json_reader *json, struct text value)
{
	struct frame *frame = &json->frames[json->depth];

	if (!json->depth)
		return set_error(json, ENTRY_INVALID, "not a JSON object or array");
	if (frame->is_in_selected_object && value.data)
		add_advice(json, value);

	for (selector_mask mask = frame->selected; mask; mask &= mask - 1) {
		size_t i = __builtin_ctzll(mask);
		const struct selector *selector = &json->selectors[i];

		if (selector->role == SELECT_CONDITION) {
			record_condition(
				json, selector, frame->object,
				condition_has_value(&json->selection->conditions[selector->index],
						    value.data ? text_trim(value, " ") : value));
		} else if (selector->role == SELECT_COLUMN && value.data) {
			json_values_add(&json->values,
					(struct value_run){ frame->object, selector->index },
					value);
		} else if (value.size && (frame->is_array || frame->has_half >> i & 1)) {
			json->unpaired |= 1ULL << i;
		} else if (value.size) {
			frame->has_half |= 1ULL << i;
			snprintf(frame->halves[i], sizeof(frame->halves[i]), "%.*s",
				 (int)value.size, value.data);
		}
	}
	return true;
}

static int on_null(void *json)
{
	return on_scalar(json, (struct text){});
}

static int on_boolean(void *json, int value)
{
	return on_scalar(json, to_text(value ? "true" : "false"));
}

static int on_number(void *json, const char *digits, size_t size)
{
	return on_scalar(json, (struct text){ digits, size });
}

static int on_string(void *json, const unsigned char *bytes, size_t size)
{
	return on_scalar(json, (struct text){ (const char *)bytes, size });
}

static uint32_t add_object(struct json_reader *json, uint32_t parent)
{
	if (json->object_count == json->object_capacity) {
		json->object_capacity = 2 * json->object_capacity + 16;
		json->objects = check_alloc(
			reallocarray(json->objects, json->object_capacity, sizeof(*json->objects)));
	}
	json->objects[json->object_count] = (struct object){ parent };
	return json->object_count++;
}

static void enter_object(struct json_reader *json, struct frame *frame)
{
	frame->object = add_object(json, frame->object);
	for (size_t i = 0; i < json->selector_count; i++) {
		const struct selector *selector = &json->selectors[i];

		if (selector->role == SELECT_COLUMN && frame->selected >> i & 1)
			json->has_selected_object = frame->is_in_selected_object = true;
		if (selector->role == SELECT_CONDITION && selector->is_path &&
		    frame->offsets[i] < selector->name.size)
			json->objects[frame->object].is_on_path |= 1U << selector->index;
	}
	frame->selected = 0;
}

/* Arrays are transparent: their items belong to the member that holds the array. */
static int enter_container(struct json_reader *json, bool is_array)
{
	const struct frame *outer = &json->frames[json->depth];
	size_t offsets_size = json->selector_count * sizeof(*outer->offsets);
	struct frame *frame;

	if (json->depth == MAX_DEPTH)
		return set_error(json, ENTRY_FATAL,
				 "the JSON is nested deeper than the limit of %u", MAX_DEPTH);
	if (++json->container_count > MAX_CONTAINERS)
		return set_error(json, ENTRY_FATAL, TOO_LARGE);

	frame = &json->frames[++json->depth];
	frame->is_array = is_array;
	frame->object = outer->object;
	frame->path_size = json->path_size;
	frame->selected = outer->selected;
	frame->is_in_selected_object = outer->is_in_selected_object;
	frame->has_half = 0;
	memcpy(frame->offsets, outer->member_offsets, offsets_size);
	memcpy(frame->member_offsets, outer->member_offsets, offsets_size);
	if (json->depth == 1 && is_array)
		json->found |= outer->selected;
	if (!is_array)
		enter_object(json, frame);
	return true;
}

static int on_object_start(void *json)
{
	return enter_container(json, false);
}

static int on_array_start(void *json)
{
	return enter_container(json, true);
}

/* Join the halves of each pair that @frame has. */
static bool add_pairs(struct json_reader *json, const struct frame *frame)
{
	for (size_t i = 0; frame->has_half && i < json->selector_count; i++) {
		const struct selector *first = &json->selectors[i];
		unsigned int halves = frame->has_half >> i & 3;
		char pair[2 * MAX_HALF_SIZE + 2];

		if (first->role != SELECT_PAIR_FIRST || !halves)
			continue;
		if (halves != 3) {
			json->unpaired |= 1ULL << i;
			continue;
		}
		set_path(json, frame->path_size, first->name);
		if (!record_occurrence(json, i))
			return false;
		json->found |= 2ULL << i;
		snprintf(pair, sizeof(pair), "%s%c%s", frame->halves[i], first->separator,
			 frame->halves[i + 1]);
		json_values_add(&json->values,
				(struct value_run){ frame->object, first->index, true },
				to_text(pair));
	}
	return true;
}

static bool evaluate_conditions(struct json_reader *json, uint32_t innermost)
{
	bool is_match = true;

	for (size_t i = 0; i < json->selection->condition_count; i++) {
		const struct object *object = &json->objects[innermost];

		while (object != json->objects &&
		       !((object->has_field | object->is_on_path) >> i & 1))
			object = &json->objects[object->parent];
		json->found_conditions |= object->has_field & 1U << i;
		is_match &= (object->has_value >> i & 1) !=
			    json->selection->conditions[i].is_negated;
	}
	return is_match;
}

static bool is_run_excluded(void *context, struct value_run run)
{
	struct json_reader *json = context;
	bool is_excluded = !evaluate_conditions(json, run.object);

	/* A member whose name contains the separator takes precedence over a pair. */
	for (size_t i = 0; run.is_pair && i < json->selector_count; i++)
		if (json->selectors[i].role == SELECT_COLUMN &&
		    json->selectors[i].index == run.column)
			is_excluded |= json->found >> i & 1;

	json->has_values = true;
	if (!is_excluded || json->status != ENTRY_KEY)
		json->status = is_excluded ? ENTRY_EXCLUDED : ENTRY_KEY;
	return is_excluded;
}

static void start_document(struct json_reader *json)
{
	json->depth = 0;
	json->byte_count = json->container_count = json->object_count = json->path_size = 0;
	json->unpaired = 0;
	json->has_selected_object = false;
	*json->advice = *json->path = '\0';
	add_object(json, 0);
}

static bool end_document(struct json_reader *json, bool is_array)
{
	const char *cause = json->selection->column_count ? "the member holds an object" :
							    "this is JSON with objects";

	if (json->has_selected_object)
		return set_error(json, json->selection->column_count ? ENTRY_INVALID : ENTRY_FATAL,
				 "%s; give %sor select the values with jq", cause,
				 *json->advice ? json->advice :
						 "--column with the name of a member ");
	if (json->unpaired & json->found)
		return set_error(
			json, ENTRY_INVALID,
			"an object does not have exactly one value for each field of the --column pair");

	json_values_complete(&json->values, is_run_excluded, json);
	if (json->status == ENTRY_UNFINISHED)
		json->status = evaluate_conditions(json, !is_array) ? ENTRY_NO_KEY : ENTRY_EXCLUDED;
	start_document(json);
	return true;
}

static int on_container_end(void *context)
{
	struct json_reader *json = context;
	const struct frame *frame = &json->frames[json->depth--];

	if (!add_pairs(json, frame))
		return false;
	json->path_size = frame->path_size;
	json->path[json->path_size] = '\0';
	return json->depth || end_document(json, frame->is_array);
}

void json_discard_document(struct json_reader *json)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_boolean,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object_start,
		.yajl_map_key = on_name,
		.yajl_end_map = on_container_end,
		.yajl_start_array = on_array_start,
		.yajl_end_array = on_container_end,
	};

	if (json->parser)
		yajl_free(json->parser);
	json->parser = check_alloc(yajl_alloc(&callbacks, nullptr, json));
	yajl_config(json->parser, yajl_allow_multiple_values, true);
	yajl_config(json->parser, yajl_dont_validate_strings, true);
	json_values_discard(&json->values, true);
	start_document(json);
}

struct json_reader *json_open(const struct selection *selection, enum bloom_type type)
{
	struct json_reader *json = check_alloc(calloc(1, sizeof(*json)));

	json->selection = selection;
	json->type = type;
	json->selector_count = json_make_selectors(json->selectors, selection,
						   type == BLOOM_TYPE_IP);
	for (size_t i = 0; i < json->selector_count; i++)
		if (!json->selectors[i].name.size && json->selectors[i].role == SELECT_COLUMN)
			json->frames->selected |= 1ULL << i;
	json_discard_document(json);
	return json;
}

void json_close(struct json_reader *json)
{
	if (!json)
		return;
	for (size_t i = 0; i < json->selector_count; i++)
		free(json->selectors[i].first_path);
	yajl_free(json->parser);
	free(json->values.data);
	free(json->objects);
	free(json);
}

static bool parse_text(struct json_reader *json, struct text text)
{
	yajl_status status = yajl_parse(json->parser, (const unsigned char *)text.data, text.size);
	unsigned char *message;

	if (status != yajl_status_error)
		return status == yajl_status_ok;
	message = check_alloc(yajl_get_error(json->parser, false, nullptr, 0));
	set_error(json, ENTRY_INVALID, "not valid JSON: %.*s", (int)strcspn((char *)message, "\n"),
		  message);
	yajl_free_error(json->parser, message);
	return false;
}

enum entry_kind json_read(struct json_reader *json, struct text text, bool ends_line,
			  struct entry *entry)
{
	json_values_discard(&json->values, false);
	json->status = ENTRY_UNFINISHED;
	json->byte_count += text.size;
	entry->error = json->error;

	if (json->byte_count > MAX_DOCUMENT_BYTES)
		return reject_file(entry, TOO_LARGE);
	if (!parse_text(json, text) || (ends_line && !parse_text(json, to_text("\n"))))
		json_discard_document(json);
	return json->status;
}

struct json_values *json_get_values(struct json_reader *json)
{
	return &json->values;
}

bool json_is_in_document(const struct json_reader *json)
{
	return json->depth;
}

bool json_is_in_array(const struct json_reader *json)
{
	return json->frames[json->depth].is_array;
}

uint32_t json_get_found_columns(const struct json_reader *json)
{
	uint32_t columns = 0;

	for (size_t i = 0; i < json->selector_count; i++)
		if (json->selectors[i].role != SELECT_CONDITION && json->found >> i & 1)
			columns |= 1U << json->selectors[i].index;
	return columns;
}

const char *json_end(struct json_reader *json)
{
	if (json->depth)
		return "the JSON is not complete; the file may be truncated";
	if (!json_get_found_columns(json))
		return "no member of the JSON has the name that --column gives";

	for (size_t i = 0; i < json->selector_count; i++) {
		const struct selector *selector = &json->selectors[i];

		if (selector->role != SELECT_CONDITION ||
		    json->found_conditions >> selector->index & 1 || !json->has_values)
			continue;
		if (selector->first_path)
			set_error(
				json, ENTRY_FATAL,
				"no object around a key has the field '%.*s'; give its path, as in --where %s%s",
				(int)selector->name.size, selector->name.data, selector->first_path,
				text_end(selector->name));
		else
			set_error(json, ENTRY_FATAL,
				  "no record has the field '%.*s' that --where gives",
				  (int)selector->name.size, selector->name.data);
		return json->error;
	}
	return nullptr;
}
