// SPDX-License-Identifier: MIT
/* remove and show: the entries of an exact set. */
#include <inttypes.h>
#include <sys/param.h>

#include "commands/commands.h"
#include "commands/filter.h"
#include "commands/lockout.h"
#include "commands/persistent.h"
#include "common/report.h"
#include "readers/input.h"

struct removal {
	struct kbloom *filter;
	const char *name;
	uint64_t given, removed_count, remaining_match_count;
};

static void report_remaining_match(struct removal *removal, const uint8_t *address, uint32_t size)
{
	struct bloom_range host = { .address_size = size }, network;
	int64_t reason = check_result(kbloom_explain(removal->filter, address, size, &network),
				      removal->name);

	if (reason != BLOOM_REASON_NETWORK && reason != BLOOM_REASON_BITS)
		return;

	memcpy(host.first, address, size);
	memcpy(host.last, address, size);
	if (++removal->remaining_match_count <= MAX_ENTRY_WARNINGS)
		print_warning("%s: %s still matches: it is %s%s", removal->name,
			      address_format(&host).text,
			      reason == BLOOM_REASON_NETWORK ? "in the network " :
							       "listed as a host",
			      reason == BLOOM_REASON_NETWORK ? address_format(&network).text : "");
}

/*
 * Check the first and last address of each range. A batch query finds the few that need an explain
 * call.
 */
static void report_remaining_matches(struct removal *removal, const struct batch *batch)
{
	static uint8_t endpoints[2 * ARRAY_SIZE(batch->ranges) * 16],
		matches[2 * ARRAY_SIZE(batch->ranges)];
	static uint32_t sizes[ARRAY_SIZE(matches)];
	struct kbloom_keys keys = { .data = endpoints, .sizes = sizes };
	uint8_t *next = endpoints;

	for (size_t i = 0; i < batch->range_count; i++) {
		const struct bloom_range *range = &batch->ranges[i].range;

		next = mempcpy(mempcpy(next, range->first, range->address_size), range->last,
			       range->address_size);
		sizes[keys.count++] = range->address_size;
		sizes[keys.count++] = range->address_size;
	}
	check_result(kbloom_query_batch(removal->filter, &keys, matches, nullptr), removal->name);

	for (size_t i = 0; i < batch->range_count; i++) {
		const struct bloom_range *range = &batch->ranges[i].range;

		if (matches[2 * i] || matches[2 * i + 1])
			report_remaining_match(removal, matches[2 * i] ? range->first : range->last,
					       range->address_size);
	}
}

int command_remove(const struct options *options)
{
	struct removal removal = { filter_open_for_input(options), options->name };
	struct bloom_info info = filter_get_info(removal.filter, removal.name, 0);
	struct input *input;

	filter_require_exact(&info, removal.name, "remove");
	persistent_warn_refresh(removal.name, true);
	input = input_open(options, BLOOM_TYPE_IP, INPUT_HOSTS_AS_RANGES);
	while (input_next(input)) {
		const struct batch *batch = &input->batch;
		struct entries entries = batch_get_entries(batch);

		if (!batch->range_count)
			continue;
		lockout_check_entries(options, removal.filter, CHANGE_REMOVE, &entries);
		removal.given += batch->range_count;
		removal.removed_count += check_result(kbloom_remove_entries(removal.filter,
									    batch->ranges,
									    batch->range_count),
						      removal.name);
		filter_require_id(removal.name, info.out_id);
		report_remaining_matches(&removal, batch);
	}
	if (removal.removed_count)
		filter_commit(removal.filter, removal.name);

	if (removal.remaining_match_count > MAX_ENTRY_WARNINGS)
		print_warning("%s: %" PRIu64 " more still match", removal.name,
			      removal.remaining_match_count - MAX_ENTRY_WARNINGS);
	if (removal.given == 1 && !removal.removed_count)
		print_warning("%s has no such entry", removal.name);
	else if (removal.removed_count < removal.given)
		print_warning("%s had only %" PRIu64 " of these %" PRIu64 " entries", removal.name,
			      removal.removed_count, removal.given);
	return removal.removed_count ? EXIT_MATCH : EXIT_NO_MATCH;
}

static int print_entry(const struct bloom_entry *entry, void *unused)
{
	fputs_unlocked(address_format(&entry->range).text, stdout);
	if (entry->timeout_ms)
		printf(" timeout %llu", howmany(entry->timeout_ms, 1000));
	putchar_unlocked('\n');
	return ferror_unlocked(stdout) != 0;
}

int command_show(const struct options *options)
{
	struct kbloom *filter = filter_open_to_copy(options->name);
	struct bloom_info info = filter_get_info(filter, options->name, 0);

	filter_require_exact(&info, options->name, "show");
	check_result(kbloom_visit_entries(filter, print_entry, nullptr), options->name);
	return 0;
}
