// SPDX-License-Identifier: MIT
/* info and list. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "commands/block_settings.h"
#include "commands/commands.h"
#include "commands/filter.h"
#include "commands/metrics.h"
#include "commands/persistent.h"
#include "common/duration.h"
#include "common/json.h"
#include "common/report.h"
#include "common/scope.h"

static bool is_saturated(const struct bloom_info *info)
{
	return info->out_fpr >= BLOOM_RATE_ONE / 2;
}

static struct json_object *rate_to_json(uint64_t fpr)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6g", fpr_to_double(fpr));
	return json_object_new_double_s(fpr_to_double(fpr), text);
}

static struct json_object *flag_to_json(uint32_t flags, uint32_t flag)
{
	return json_object_new_boolean(!!(flags & flag));
}

static void json_set_count(struct json_object *object, const char *field, uint64_t count)
{
	if (count)
		json_set(object, field, json_object_new_uint64(count));
	else
		json_set_string(object, field, nullptr);
}

static uint64_t get_capacity(const struct bloom_config *config)
{
	return is_chain(config) ? 0 : config->elements;
}

static void json_append(struct json_object *array, struct json_object *value)
{
	if (json_object_array_add(array, check_alloc(value)))
		check_alloc(nullptr);
}

static struct json_object *interfaces_to_json(const struct bloom_block_scope *scope)
{
	struct json_object *array = check_alloc(json_object_new_array());

	for (uint32_t i = 0; i < scope->interface_count; i++) {
		char *name = check_alloc(text_escape(to_text(scope->interfaces[i])));

		json_append(array, json_object_new_string(name));
		free(name);
	}
	return array;
}

static struct json_object *ports_to_json(const struct bloom_block_scope *scope)
{
	struct json_object *array = check_alloc(json_object_new_array());

	for (uint32_t i = 0; i < scope->port_count; i++)
		json_append(array,
			    json_object_new_string(scope_format_ports(&scope->ports[i]).text));
	return array;
}

static void set_block_fields(struct json_object *object, const struct block_settings *block)
{
	json_set_string(object, "block", action_names[block->action]);
	json_set(object, "block_stateful", flag_to_json(block->flags, BLOOM_BLOCK_STATEFUL));
	json_set(object, "block_dst", flag_to_json(block->flags, BLOOM_BLOCK_DST));
	json_set(object, "block_unlisted", flag_to_json(block->flags, BLOOM_BLOCK_UNLISTED));
	json_set(object, "block_log", flag_to_json(block->flags, BLOOM_BLOCK_LOG));
	json_set(object, "block_mark", json_object_new_uint64(block->mark));
	json_set(object, "block_interfaces", interfaces_to_json(&block->scope));
	json_set(object, "block_ports", ports_to_json(&block->scope));
}

static struct json_object *info_to_json(struct kbloom *filter, const struct bloom_info *info,
					const char *name)
{
	struct block_settings block = block_settings_get(filter, info);
	int persistence = persistent_get_state(name);
	const struct bloom_config *config = &info->out_config;
	struct json_object *object = check_alloc(json_object_new_object());

	json_set_text(object, "name", to_text(name));
	json_set(object, "id", json_object_new_uint64(info->out_id));
	json_set(object, "type", json_object_new_string(type_names[config->type]));
	json_set(object, "exact", json_object_new_boolean(is_exact_set(config)));
	json_set(object, "layout", json_object_new_string(layout_names[config->layout]));
	json_set_string(object, "hash", is_exact_set(config) ? nullptr : hash_names[config->hash]);
	json_set(object, "bits", json_object_new_uint64(config->bits));
	json_set_count(object, "hashes", is_chain(config) ? 0 : config->hashes);
	json_set_count(object, "capacity", get_capacity(config));
	if (config->fpr)
		json_set(object, "target_fpr", rate_to_json(config->fpr));
	else
		json_set_string(object, "target_fpr", nullptr);
	json_set(object, "grow", json_object_new_boolean(is_chain(config)));
	json_set_count(object, "expire", is_chain(config) ? config->expire_seconds : 0);
	json_set(object, "links", json_object_new_uint64(info->out_links));
	json_set(object, "count", json_object_new_uint64(info->out_count));
	json_set(object, "networks", json_object_new_uint64(info->out_networks));
	json_set(object, "exceptions", json_object_new_uint64(info->out_exceptions));
	json_set(object, "bytes", json_object_new_uint64(info->out_bytes));
	json_set(object, "bits_set", json_object_new_uint64(info->out_bits_set));
	json_set(object, "fpr", rate_to_json(info->out_fpr));
	json_set(object, "saturated", json_object_new_boolean(is_saturated(info)));
	json_set(object, "readable", flag_to_json(config->options, BLOOM_OPT_READABLE));
	json_set(object, "overfill", flag_to_json(config->options, BLOOM_OPT_OVERFILL));
	json_set_string(object, "local",
			is_exact_set(config) ? local_names[config->local] : nullptr);
	json_set(object, "rules", json_object_new_uint64(info->out_rules));
	json_set(object, "watches", json_object_new_uint64(info->out_watches));
	json_set(object, "allowlist", json_object_new_boolean(!!info->out_is_allowlist));
	set_block_fields(object, &block);
	json_set(object, "matched_packets", json_object_new_uint64(info->out_matched_packets));
	json_set(object, "loaded_at", json_object_new_uint64(info->out_loaded_at));
	if (persistence < 0)
		json_set_string(object, "persistent", nullptr);
	else
		json_set(object, "persistent", json_object_new_boolean(persistence));
	return object;
}

static void print_time(time_t time)
{
	char text[32];

	if (strftime(text, sizeof(text), "%FT%TZ", gmtime(&time)))
		printf(" (%s)", text);
}

static void print_value(struct json_object *value)
{
	bool is_array = json_object_is_type(value, json_type_array);
	size_t count = is_array ? json_object_array_length(value) : !!value;

	if (!count)
		fputs(" none", stdout);
	for (size_t i = 0; i < count; i++) {
		struct json_object *item = is_array ? json_object_array_get_idx(value, i) : value;

		putchar(' ');
		text_print(stdout, to_text(json_object_get_string(item)), "");
	}
}

int command_info(const struct options *options)
{
	struct kbloom *filter = filter_open(options->name, KBLOOM_READ_ONLY);
	struct bloom_info info = filter_get_info(filter, options->name, BLOOM_INFO_MEASURE);
	struct json_object *fields = info_to_json(filter, &info, options->name);

	if (options->given & OPTION(JSON)) {
		json_print(stdout, fields);
		return 0;
	}

	/* The text output reports saturation in a sentence at the end instead. */
	json_object_object_del(fields, "saturated");
	json_object_object_foreach(fields, field, value) {
		printf("%-16s", field);
		print_value(value);
		if (!strcmp(field, "bytes"))
			printf(" (%s)", format_size(info.out_bytes).text);
		if (!strcmp(field, "loaded_at") && info.out_loaded_at)
			print_time((time_t)info.out_loaded_at);
		putchar('\n');
	}
	json_object_put(fields);
	if (is_saturated(&info))
		puts("The filter is saturated: most keys that were never added match it too.");
	return 0;
}

static const char *get_rule_label(const struct bloom_info *info)
{
	if (info->out_block_action)
		return action_names[info->out_block_action];
	return info->out_is_allowlist ? "allow" : "-";
}

static void print_row(struct kbloom *filter, const char *name, void *has_header)
{
	static const char *const persistence_labels[] = { "?", "no", "yes" };
	struct bloom_info info = filter_get_info(filter, name, BLOOM_INFO_MEASURE);
	const struct bloom_config *config = &info.out_config;
	uint64_t now = time(nullptr);

	if (!*(bool *)has_header)
		printf("%-20s %-4s %-7s %11s %11s %9s %8s %-5s %10s %7s %s\n", "NAME", "TYPE",
		       "LAYOUT", "ENTRIES", "CAPACITY", "MEMORY", "FPR", "BLOCK", "MATCHED", "AGE",
		       "PERSISTENT");
	*(bool *)has_header = true;

	printf("%-20s %-4s %-7s %11" PRIu64 " ", name, type_names[config->type],
	       is_exact_set(config) ? "exact" : layout_names[config->layout],
	       get_entry_count(&info));
	if (get_capacity(config))
		printf("%11llu", config->elements);
	else
		printf("%11s", is_chain(config) ? "grows" : "none");
	printf(" %9s %8.2g %-5s", format_size(info.out_bytes).text, fpr_to_double(info.out_fpr),
	       get_rule_label(&info));
	if (info.out_block_action)
		printf(" %10llu", info.out_matched_packets);
	else
		printf(" %10s", "-");
	printf(" %7s %s%s%s\n", format_duration(now - MIN(now, info.out_loaded_at)).text,
	       persistence_labels[persistent_get_state(name) + 1],
	       info.out_block_action && info.out_is_allowlist ? " (allowlist)" : "",
	       is_saturated(&info) ? " (saturated)" : "");
}

static void append_json(struct kbloom *filter, const char *name, void *array)
{
	struct bloom_info info = filter_get_info(filter, name, BLOOM_INFO_MEASURE);

	json_append(array, info_to_json(filter, &info, name));
}

int command_list(const struct options *options)
{
	if (options->given == (OPTION(JSON) | OPTION(PROMETHEUS)))
		fail("give either --json or --prometheus");

	if (options->given & OPTION(JSON)) {
		struct json_object *array = check_alloc(json_object_new_array());

		filter_visit_all(append_json, array);
		json_print(stdout, array);
	} else if (options->given & OPTION(PROMETHEUS)) {
		metrics_print();
	} else {
		filter_visit_all(print_row, &(bool){ false });
	}
	return 0;
}
