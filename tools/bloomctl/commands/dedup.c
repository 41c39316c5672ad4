// SPDX-License-Identifier: MIT
/* The dedup command: print each line once, using a temporary or a named filter. */
#include <errno.h>
#include <signal.h>

#include "commands/commands.h"
#include "commands/defaults.h"
#include "commands/filter.h"
#include "commands/lockout.h"
#include "commands/persistent.h"
#include "commands/results.h"
#include "common/interrupt.h"
#include "common/report.h"

/*
 * Each new line is looked up in every link, so the first link is as large as fits in the CPU cache.
 */
constexpr int FIRST_LINK_KEYS = 65536;

static struct kbloom *filter;
static const char *name;

static struct bloom_config build_config(const struct options *options)
{
	struct bloom_config config = get_default_config(options->config.type);

	/* Lines can be crafted to collide under jhash, and a match drops a line. */
	config.hash = BLOOM_HASH_SIPHASH;
	config.layout = BLOOM_LAYOUT_BLOCKED;
	options_apply(options, &config);

	if (options->given & OPTION(ELEMENTS) && !(options->given & CHAIN_OPTIONS)) {
		set_capacity(&config, options->config.elements, options);
	} else if (config.type == BLOOM_TYPE_IP && !(options->given & CHAIN_OPTIONS)) {
		config = to_exact_config(&config, BLOOM_LOCAL_KEEP);
	} else {
		configure_chain(&config, options);
		config.elements = config.elements ?: FIRST_LINK_KEYS;
	}
	return config;
}

/* A concurrent dedup may create the filter first. Both then use that filter. */
static void create_if_missing(const struct options *options)
{
	struct kbloom *new = is_file_name(name) ? nullptr : filter_find(name);
	struct bloom_config config;
	int err;

	if (new || (is_file_name(name) && file_exists(name))) {
		kbloom_close(new);
		return;
	}

	config = build_config(options);
	new = filter_create(&config, name, get_place(name));
	if (is_file_name(name)) {
		file_publish(new, name, false);
	} else {
		err = kbloom_publish(new, name, 0);
		if (err != -EEXIST && !check_result(err, name))
			persistent_handle_create(name, nullptr);
	}
	kbloom_close(new);
}

static void require_matching_option(const struct options *options, uint64_t option, bool matches,
				    const char *option_name)
{
	if (options->given & option && !matches)
		fail("%s exists, but was not created with this %s; omit the option, or use another name",
		     name, option_name);
}

static void check_settings(const struct options *options, const struct bloom_config *actual)
{
	const struct bloom_config *given = &options->config;

	require_matching_option(options, OPTION(TYPE), actual->type == given->type, "--type");
	require_matching_option(options, OPTION(GROW), is_chain(actual), "--grow");
	require_matching_option(options, OPTION(EXPIRE),
				is_chain(actual) &&
					actual->expire_seconds == options->expire_seconds,
				"--expire");
	require_matching_option(options, OPTION(ELEMENTS), actual->elements == given->elements,
				"--elements");
	if (is_exact_set(actual))
		return;
	require_matching_option(options, OPTION(FPR), actual->fpr == given->fpr, "--fpr");
	require_matching_option(options, OPTION(HASH), actual->hash == given->hash, "--hash");
	if (actual->hash == BLOOM_HASH_JHASH && !(options->given & OPTION(HASH)))
		print_warning(
			"%s uses jhash, so crafted collisions can drop new lines; for untrusted input, create it with --hash siphash",
			name);
}

/*
 * Do not save after an output error: unprinted lines would count as seen, and be lost. Skipping the
 * save only causes duplicates.
 */
static void save_filter(void)
{
	if (ferror(stdout) && is_file_name(name))
		print_warning("%s was not updated, so the next run prints these lines again", name);
	else
		filter_commit(filter, name);
}

/* Signals are deferred until the next read, when every line in the filter has been printed. */
static void open_named_filter(const struct options *options)
{
	name = options->name;
	create_if_missing(options);
	filter = filter_open(name, KBLOOM_READ_WRITE);
	interrupt_defer(save_filter);
	if (is_file_name(name))
		signal(SIGPIPE, SIG_IGN);
}

int command_dedup(const struct options *options)
{
	struct partial_record partial = {};
	uint8_t results[BATCH_KEYS];
	struct bloom_info info;
	struct input *input;

	if (options->name) {
		open_named_filter(options);
	} else {
		struct bloom_config config = build_config(options);

		name = "dedup";
		filter = filter_create(&config, name, KBLOOM_IN_PROCESS);
	}
	info = filter_get_info(filter, name, 0);
	if (options->name) {
		check_settings(options, &info.out_config);
		set_failure_handler(save_filter);
	}

	input = input_open(options, info.out_config.type, INPUT_DEDUP | INPUT_NO_NETWORKS);
	while (input_next(input)) {
		struct kbloom_keys keys = batch_get_keys(&input->batch);
		size_t added_count;
		int64_t result;

		if (options->name && info.out_config.type == BLOOM_TYPE_IP)
			lockout_check_entries(options, filter, CHANGE_ADD,
					      &(struct entries){ keys });
		result = kbloom_add_batch(filter, &keys, results, &added_count);
		print_selected(input, results,
			       fold_results(&input->batch, results, added_count, true, &partial),
			       true);
		if (result == -ENOSPC)
			fail("%s is full after %llu distinct lines; give a larger --elements, or none",
			     name, info.out_config.elements);
		check_result(result, name);
		if (options->name)
			filter_require_id(name, info.out_id);
	}
	set_failure_handler(nullptr);
	save_filter();
	return 0;
}
