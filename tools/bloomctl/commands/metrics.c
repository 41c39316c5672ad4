// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "commands/filter.h"
#include "commands/metrics.h"
#include "common/report.h"
#include "common/text.h"
#include "sources/cache.h"

enum metric {
	ENTRIES,
	BYTES,
	RATE,
	DROPPING,
	MATCHED,
	LOADED_AT,
	METRIC_COUNT
};

static const struct {
	const char *name, *type, *help;
} metrics[METRIC_COUNT] = {
	[ENTRIES] = { "entries", "gauge", "Keys, hosts and networks in the filter." },
	[BYTES] = { "memory_bytes", "gauge", "Kernel memory that the filter holds." },
	[RATE] = { "false_positive_ratio", "gauge", "The filter's present false-positive rate." },
	[DROPPING] = { "dropping", "gauge", "1 if the filter has a block that drops packets." },
	[MATCHED] = { "matched_packets_total", "counter",
		      "Packets that the filter's block matched." },
	[LOADED_AT] = { "last_load_timestamp_seconds", "gauge",
			"When the filter was last loaded or restored." },
};

static double get_metric_value(const struct bloom_info *info, enum metric metric)
{
	const double values[METRIC_COUNT] = {
		[ENTRIES] = (double)get_entry_count(info),
		[BYTES] = (double)info->out_bytes,
		[RATE] = fpr_to_double(info->out_fpr),
		[DROPPING] = info->out_block_action == BLOOM_ACTION_DROP,
		[MATCHED] = (double)info->out_matched_packets,
		[LOADED_AT] = (double)info->out_loaded_at,
	};

	return values[metric];
}

struct measured_filter {
	struct bloom_info info;
	struct cache_record *sources;
	size_t source_count;
};

struct filter_array {
	struct measured_filter *items;
	size_t count;
};

static void append_filter(struct kbloom *filter, const char *name, void *context)
{
	struct measured_filter item = { filter_get_info(filter, name, BLOOM_INFO_MEASURE) };
	struct cache cache = cache_open(name, false);
	struct filter_array *array = context;

	item.source_count = cache_read_all_records(&cache, &item.sources);
	cache_close(&cache);
	array->items = check_alloc(reallocarray(array->items, array->count + 1, sizeof(item)));
	array->items[array->count++] = item;
}

static void print_metric_header(const char *name, const char *type, const char *help)
{
	printf("# HELP bloom_%s %s\n# TYPE bloom_%s %s\n", name, help, name, type);
}

/* Filter names never need escaping in a label. */
static void print_filter_metric(const struct filter_array *filters, enum metric metric)
{
	print_metric_header(metrics[metric].name, metrics[metric].type, metrics[metric].help);
	for (size_t i = 0; i < filters->count; i++) {
		const struct bloom_info *info = &filters->items[i].info;

		printf("bloom_%s{name=\"%s\",type=\"%s\"} %.15g\n", metrics[metric].name,
		       info->out_name, type_names[info->out_config.type],
		       get_metric_value(info, metric));
	}
}

/* A label is UTF-8, in which only quotes and backslashes need a further escape. */
static void print_label_value(const char *value)
{
	char *printable = check_alloc(text_escape(to_text(value)));

	for (const char *next = printable; *next; next++)
		printf("%s%c", is_one_of(*next, "\"\\") ? "\\" : "", *next);
	free(printable);
}

static void print_source_metric(const struct filter_array *filters, const char *name,
				const char *help, bool is_time)
{
	print_metric_header(name, "gauge", help);
	for (const struct measured_filter *filter = filters->items;
	     filter < filters->items + filters->count; filter++) {
		for (size_t i = 0; i < filter->source_count; i++) {
			const struct cache_record *source = &filter->sources[i];

			printf("bloom_%s{name=\"%s\",source=\"", name, filter->info.out_name);
			print_label_value(source->label);
			printf("\",line=\"%" PRIu64 "\"} %" PRIu64 "\n", source->line_number,
			       is_time ? (uint64_t)source->succeeded_at : source->entry_count);
		}
	}
}

/* The samples of a metric must be contiguous. */
void metrics_print(void)
{
	struct filter_array filters = {};

	filter_visit_all(append_filter, &filters);
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		print_filter_metric(&filters, metric);
	print_source_metric(&filters, "source_entries",
			    "Entries in the last good copy of the source.", false);
	print_source_metric(&filters, "source_last_success_timestamp_seconds",
			    "When the filter last had the source's current contents, or 0.", true);

	for (size_t i = 0; i < filters.count; i++)
		free(filters.items[i].sources);
	free(filters.items);
}
