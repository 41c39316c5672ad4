// SPDX-License-Identifier: MIT
/* The query command. */
#include <inttypes.h>

#include "commands/commands.h"
#include "commands/filter.h"
#include "commands/results.h"
#include "common/report.h"
#include "readers/input.h"

int command_query(const struct options *options)
{
	bool expected = !(options->given & OPTION(INVERT)), quiet = options->given & OPTION(QUIET);
	bool counting = options->given & OPTION(COUNT);
	struct partial_record partial = {};
	uint8_t results[BATCH_KEYS];
	uint64_t selected = 0;
	struct bloom_info info;
	struct kbloom *filter;
	struct input *input;

	if (options->selection.column_count > 1)
		fail("query takes one --column, since a record is present or absent by one field");
	filter = filter_open(options->name, KBLOOM_READ_ONLY);
	info = filter_get_info(filter, options->name, 0);
	input = input_open(options, info.out_config.type, INPUT_NO_NETWORKS);

	while (!(quiet && selected) && input_next(input)) {
		struct kbloom_keys keys = batch_get_keys(&input->batch);
		size_t line_count;

		check_result(kbloom_query_batch(filter, &keys, results, nullptr), options->name);
		filter_require_id(options->name, info.out_id);
		line_count = fold_results(&input->batch, results, keys.count, false, &partial);
		for (size_t i = 0; i < line_count; i++)
			selected += results[i] == expected;
		if (!quiet && !counting)
			print_selected(input, results, line_count, expected);
	}
	if (counting && !quiet)
		printf("%" PRIu64 "\n", selected);
	return selected ? EXIT_MATCH : EXIT_NO_MATCH;
}
