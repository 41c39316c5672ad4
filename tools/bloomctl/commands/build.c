// SPDX-License-Identifier: MIT
/* Sizes a new filter for the input of load, and fills it. */
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/batch_writer.h"
#include "commands/build.h"
#include "commands/defaults.h"
#include "commands/filter.h"
#include "common/report.h"
#include "readers/url.h"

constexpr int MIN_EXTRA_CAPACITY = 1024;

static bool is_regular_file(const char *name)
{
	struct stat status;

	return !(strcmp(name, "-") != 0 ? stat(name, &status) : fstat(STDIN_FILENO, &status)) &&
	       S_ISREG(status.st_mode);
}

static bool can_be_read_twice(const struct options *options)
{
	for (char **name = options->operands; *name; name++)
		if (is_url(*name) || !is_regular_file(*name))
			return false;
	return options->operand_count || is_regular_file("-");
}

/* A Bloom filter needs at least log2(1 / rate) bits per key. */
static uint64_t get_min_filter_bytes(const struct bloom_config *config, uint64_t keys)
{
	return keys * (63 - __builtin_clzll(BLOOM_RATE_ONE / config->fpr)) / 8;
}

/*
 * Read all of the input, to count its keys. The entries are kept in build->spool, unless they exceed
 * its buffer and the input can be read again. A dry run keeps nothing.
 */
static void count_keys(struct build *build)
{
	struct input *input = input_open(build->options, build->config.type, build->input_flags);
	bool is_spooling = !(build->options->given & OPTION(DRY_RUN));
	bool is_rereadable = can_be_read_twice(build->options);
	off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	static struct spool spool;

	while (input_next(input)) {
		struct entries entries = batch_get_entries(&input->batch);

		build->key_count += entries.keys.count;
		if (is_spooling && is_rereadable && spool_would_spill(&spool, &entries)) {
			is_spooling = false;
			spool_free(&spool);
		}
		if (is_spooling)
			spool_put(&spool, &entries,
				  get_min_filter_bytes(&build->config, build->key_count));
		show_progress("read", build->key_count, input_get_progress(input));
	}
	input_close(input);

	build->input_flags |= INPUT_QUIET;
	if (is_spooling)
		build->spool = &spool;
	else if (start >= 0)
		lseek(STDIN_FILENO, start, SEEK_SET);
}

void build_set_capacity(struct build *build)
{
	uint64_t elements = build->options->config.elements;
	/* An expiring chain's first link sets its minimum link size, so it is not sized for the list. */
	bool needs_count = !elements && !build->config.expire_seconds;

	if (!build->spool && (needs_count || build->options->given & OPTION(DRY_RUN)))
		count_keys(build);
	if (needs_count)
		elements = build->key_count +
			   MAX(howmany(build->key_count, 10), MIN_EXTRA_CAPACITY);
	build->config.layout = BLOOM_LAYOUT_BLOCKED;
	set_capacity(&build->config, elements, build->options);
}

static void write_from_input(const struct build *build, struct batch_writer *writer)
{
	struct input *input = input_open(build->options, build->config.type, build->input_flags);

	while (input_next(input)) {
		struct entries entries = batch_get_entries(&input->batch);

		batch_writer_put(writer, &entries);
		show_progress("added", writer->added_key_count, input_get_progress(input));
	}
	input_close(input);
}

static void write_from_spool(struct spool *spool, struct batch_writer *writer)
{
	struct entries entries;

	for (spool_rewind(spool); spool_next(spool, &entries);) {
		batch_writer_put(writer, &entries);
		show_progress("added", writer->added_key_count,
			      (double)spool->replayed / (double)spool->bytes);
	}
}

struct kbloom *build_fill_filter(struct build *build, struct kbloom *filter)
{
	struct batch_writer writer = { filter, build->options->name,
				       is_exact_set(&build->config) ? TARGET_EXACT_EXTEND :
								      TARGET_PLAIN };

	if (build->spool)
		write_from_spool(build->spool, &writer);
	else
		write_from_input(build, &writer);
	batch_writer_flush(&writer);
	build->key_count = writer.added_key_count;
	return filter;
}
