// SPDX-License-Identifier: MIT
/* The add and except commands, which modify an existing filter. */
#include <stdlib.h>

#include "commands/batch_writer.h"
#include "commands/commands.h"
#include "commands/exception_overlap.h"
#include "commands/filter.h"
#include "commands/lockout.h"
#include "commands/persistent.h"
#include "common/report.h"
#include "readers/address.h"

/* Save after each chunk of exceptions, since an invalid line or a signal may end the command. */
static void save_exceptions(const struct batch_writer *writer, uint64_t *saved_count)
{
	if (writer->ranges.sent_count != *saved_count &&
	    (writer->target == TARGET_EXCEPTIONS || writer->target == TARGET_EXCEPTIONS_REMOVE))
		persistent_save_change(writer->filter, writer->name);
	*saved_count = writer->ranges.sent_count;
}

static enum entry_change get_change(enum batch_target target)
{
	if (target == TARGET_EXCEPTIONS)
		return CHANGE_ADD_EXCEPTION;
	return target == TARGET_EXCEPTIONS_REMOVE ? CHANGE_REMOVE_EXCEPTION : CHANGE_ADD;
}

static void write_input(struct kbloom *filter, const struct bloom_info *info, struct input *input,
			enum batch_target target, struct exception_overlap *overlap)
{
	struct batch_writer writer = { filter, input->options->name, target,
				       !is_file_name(input->options->name) };
	uint64_t saved_count = 0;

	while (input_next(input)) {
		struct entries entries = batch_get_entries(&input->batch);

		if (info->out_config.type == BLOOM_TYPE_IP)
			lockout_check_entries(input->options, filter, get_change(target), &entries);
		batch_writer_put(&writer, &entries);
		if (batch_writer_has_pending(&writer) && input_is_idle(input))
			batch_writer_flush(&writer);
		if (entries.keys.count || entries.range_count)
			filter_require_id(writer.name, info->out_id);
		save_exceptions(&writer, &saved_count);
		exception_overlap_check(overlap, &entries);
	}
	if (batch_writer_has_pending(&writer)) {
		batch_writer_flush(&writer);
		filter_require_id(writer.name, info->out_id);
	}
	save_exceptions(&writer, &saved_count);
	filter_commit(filter, writer.name);
	exception_overlap_finish(overlap);
}

int command_add(const struct options *options)
{
	struct kbloom *filter = filter_open_for_input(options);
	struct bloom_info info = filter_get_info(filter, options->name, 0);
	bool exact = is_exact_set(&info.out_config);
	struct exception_overlap overlap;

	if (options->given & OPTION(TIMEOUT))
		filter_require_exact(&info, options->name, "--timeout");

	persistent_warn_refresh(options->name, false);
	exception_overlap_init(&overlap, filter, options->name, &info);
	write_input(filter, &info,
		    input_open(options, info.out_config.type,
			       exact ? INPUT_TIMEOUTS | INPUT_ORDERED : INPUT_NO_TIMEOUTS),
		    exact ? TARGET_EXACT : TARGET_PLAIN, &overlap);
	return 0;
}

static void list_exceptions(struct kbloom *filter, const char *name)
{
	struct bloom_range *ranges;
	int64_t count = check_result(kbloom_read_ranges(filter, BLOOM_TABLE_EXCEPTIONS, &ranges),
				     name);

	for (int64_t i = 0; i < count; i++)
		puts(address_format(&ranges[i]).text);
	free(ranges);
}

int command_except(const struct options *options)
{
	struct kbloom *filter = options->given & OPTION(LIST) ? filter_open_to_copy(options->name) :
								filter_open_for_input(options);
	struct bloom_info info = filter_get_info(filter, options->name, 0);
	enum bloom_type type = info.out_config.type;

	if (type != BLOOM_TYPE_IP)
		fail("%s has type %s, and only ip filters have exceptions", options->name,
		     type_names[type]);
	if (options->given & OPTION(LIST) &&
	    (options->given != OPTION(LIST) || options->operand_count))
		fail("--list takes no address and no other option");

	if (options->given & OPTION(LIST))
		list_exceptions(filter, options->name);
	else
		write_input(filter, &info,
			    input_open(options, type, INPUT_HOSTS_AS_RANGES | INPUT_NO_TIMEOUTS),
			    options->given & OPTION(REMOVE) ? TARGET_EXCEPTIONS_REMOVE :
							      TARGET_EXCEPTIONS,
			    &(struct exception_overlap){});
	return 0;
}
