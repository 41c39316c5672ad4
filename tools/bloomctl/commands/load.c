// SPDX-License-Identifier: MIT
/* The load command: build a private filter, and publish it only if all input is valid. */
#include <errno.h>
#include <inttypes.h>

#include "commands/build.h"
#include "commands/commands.h"
#include "commands/compare.h"
#include "commands/defaults.h"
#include "commands/filter.h"
#include "commands/lockout.h"
#include "commands/persistent.h"
#include "common/report.h"
#include "sources/refresh.h"

struct load {
	struct build build;
	struct bloom_info old; /* of the filter that is replaced */
	bool has_old;
	struct refresh refresh; /* if sources.count is not 0 */
};

static enum bloom_local get_local_policy(const struct options *options, const struct load *load)
{
	return options->given & OPTION(LOCAL) ? options->config.local : load->old.out_config.local;
}

/* @options are those of the load, or of one of its sources. */
static unsigned int get_input_flags(const struct options *options, const void *context)
{
	const struct load *load = context;
	const struct bloom_config *config = &load->build.config;
	enum bloom_local local = get_local_policy(options, load);
	unsigned int flags = INPUT_FILES |
			     (is_exact_set(config) ? INPUT_TIMEOUTS : INPUT_NO_TIMEOUTS);

	if (config->type == BLOOM_TYPE_IP && local != BLOOM_LOCAL_KEEP)
		flags |= local == BLOOM_LOCAL_SKIP ? INPUT_SKIP_LOCAL : INPUT_REFUSE_LOCAL;
	if (options->given & OPTION(REPLACE) && !(options->given & OPTION(FORCE)))
		flags |= INPUT_GUARD_EMPTY;
	return flags;
}

/* Fill @info for the filter that is to be replaced. Returns false if it does not exist. */
static bool get_old_info(struct options *options, struct bloom_info *info)
{
	/* A dry run of a new filter needs neither the module nor privilege. */
	bool is_new_dry_run = (options->given & (OPTION(DRY_RUN) | OPTION(REPLACE))) ==
			      OPTION(DRY_RUN);
	struct kbloom *old = is_new_dry_run ? nullptr : filter_find(options->name);

	/* A refresh may create the filter, and nearly all feeds list addresses. */
	if (!old && options->sources && !(options->given & OPTION(TYPE)))
		options_add(options, "--type ip");
	if (!old && options->given & OPTION(REPLACE) && !(options->given & OPTION(TYPE)))
		fail("no filter is named '%s'; for --replace to create it, give --type",
		     options->name);
	if (!old)
		return false;
	if (!(options->given & OPTION(REPLACE)))
		check_result(-EEXIST, options->name);

	*info = filter_get_info(old, options->name, 0);
	kbloom_close(old);
	if (options->given & OPTION(TYPE) && options->config.type != info->out_config.type)
		fail("%s has type %s, and a replace never changes the type; destroy it first",
		     options->name, type_names[info->out_config.type]);
	return true;
}

static struct bloom_config inherit_config(const struct bloom_config *old)
{
	struct bloom_config config = get_default_config(old->type);

	config.hash = old->hash;
	config.options = old->options;
	config.fpr = old->fpr ?: config.fpr;
	if (is_chain(old)) {
		config.kind = old->kind;
		config.expire_seconds = old->expire_seconds;
	}
	return config;
}

/* A plain filter with a rate above the default stays plain, as it is smaller than an exact set. */
static bool should_be_exact(const struct options *options, const struct bloom_config *config)
{
	return config->type == BLOOM_TYPE_IP && !(options->given & OPTION(FPR)) &&
	       config->fpr <= DEFAULT_FPR;
}

static void configure_load(struct load *load, struct options *options)
{
	struct bloom_config *config = &load->build.config;

	load->has_old = get_old_info(options, &load->old);
	*config = load->has_old ? inherit_config(&load->old.out_config) :
				  get_default_config(options->config.type);
	options_apply(options, config);
	if (is_chain(config) || options->given & CHAIN_OPTIONS)
		configure_chain(config, options);
	if (should_be_exact(options, config))
		*config = to_exact_config(config, get_local_policy(options, load));
	load->build.input_flags = get_input_flags(options, load);
}

static void read_sources(struct load *load)
{
	struct refresh *refresh = &load->refresh;

	refresh->type = load->build.config.type;
	refresh->get_input_flags = get_input_flags;
	refresh->context = load;
	refresh_read_sources(refresh, load->build.options);
	load->build.spool = &refresh->spool;
	load->build.key_count = refresh->key_count;
}

/*
 * A new key that is a false positive is stored, but the filter does not count it. Where that is
 * likely, print the number of keys in the input, since the count would suggest that some were lost.
 */
static void print_summary(const struct build *build, const struct bloom_info *info)
{
	const struct bloom_config *config = &info->out_config;
	bool is_count_exact = (double)build->key_count * fpr_to_double(config->fpr) < 0.01;
	uint64_t count = is_count_exact ? info->out_count : build->key_count;
	bool is_ip = config->type == BLOOM_TYPE_IP;

	clear_progress();
	text_print(stdout, to_text(build->options->name), "");
	printf(": %" PRIu64 " %s%s%s, ", count, is_ip ? "host" : "key", get_plural_suffix(count),
	       count == info->out_count ? "" : " with any repeats");
	if (is_ip)
		printf("%u network%s, ", info->out_networks, get_plural_suffix(info->out_networks));
	if (is_exact_set(config))
		printf("%s, exact", format_size(info->out_bytes).text);
	else
		printf("%s, false-positive rate %g", format_size(info->out_bytes).text,
		       fpr_to_double(config->fpr));
}

/* Returns a private filter with the new contents, which has passed the checks for a replace. */
static struct kbloom *build_filter(struct load *load, enum kbloom_place place)
{
	const struct options *options = load->build.options;
	struct kbloom *filter = filter_create(&load->build.config, options->name, place);
	struct bloom_info info = filter_get_info(build_fill_filter(&load->build, filter),
						 options->name, 0);

	if (!get_entry_count(&info))
		fail("%s: the input is empty, or has no %s; nothing was loaded", options->name,
		     info.out_config.type == BLOOM_TYPE_IP ? "address" : "key");
	filter_check_replace(options, &load->old, &info);
	if (load->has_old)
		lockout_check_replace(options, filter);
	return filter;
}

static void print_exact_dry_run(struct load *load)
{
	const char *name = load->build.options->name;
	struct kbloom *filter = build_filter(load, KBLOOM_IN_PROCESS);
	struct bloom_info info = filter_get_info(filter, name, 0);
	struct entry_changes changes = { get_entry_count(&info) };

	if (load->has_old && is_exact_set(&load->old.out_config))
		changes = count_entry_changes(filter_open_to_copy(name), filter, name);
	else
		changes.removed_count = get_entry_count(&load->old);
	print_summary(&load->build, &info);
	printf("; would add %" PRIu64 " and remove %" PRIu64 " entries\n", changes.added_count,
	       changes.removed_count);
}

/* Timeouts and expiry times start again at each load, so a filter that has any always changes. */
static bool may_be_unchanged(const struct load *load, const struct bloom_info *new)
{
	const struct bloom_info *old = &load->old;

	if (!load->build.options->sources || !load->has_old || load->refresh.has_timeouts ||
	    load->build.config.expire_seconds ||
	    !has_same_settings(&old->out_config, &new->out_config))
		return false;
	return !is_exact_set(&new->out_config) ||
	       (old->out_count == new->out_count && old->out_networks == new->out_networks);
}

/* This may remove entries from @new. Bitmaps are comparable only if they have the same seed. */
static bool has_same_contents(struct load *load, struct kbloom *old, struct kbloom *new)
{
	const struct options *options = load->build.options;
	struct entry_changes changes;
	struct kbloom *copy;
	bool is_same;

	if (is_exact_set(&load->build.config)) {
		changes = count_entry_changes(old, new, options->name);
		return !changes.added_count && !changes.removed_count && !changes.old_has_timeouts;
	}
	if (options->given & OPTION(SEED))
		return has_same_saved_bytes(old, new, options->name);

	copy = build_fill_filter(&load->build, create_empty_copy(old, options->name));
	is_same = has_same_saved_bytes(old, copy, options->name);
	kbloom_close(copy);
	return is_same;
}

/* Returns false if the filter has these contents already. */
static bool publish_if_changed(struct load *load)
{
	const struct options *options = load->build.options;
	const char *name = options->name;
	struct kbloom *filter = build_filter(load, get_place(name));
	struct bloom_info info = filter_get_info(filter, name, 0);

	if (may_be_unchanged(load, &info)) {
		struct kbloom *old = filter_open_to_copy(name);
		bool is_same = has_same_contents(load, old, filter);

		kbloom_close(old);
		kbloom_close(filter);
		if (is_same)
			return false;
		filter = build_filter(load, get_place(name));
	}

	filter_publish(filter, name, options->given & OPTION(REPLACE), 0);
	/* Publishing compacts the set. */
	info.out_bytes = filter_get_info(filter, name, 0).out_bytes;
	print_summary(&load->build, &info);
	putchar('\n');
	if (load->old.out_id)
		persistent_save_change(filter, name);
	else
		persistent_handle_create(name, nullptr);
	return true;
}

static void load_filter(struct load *load)
{
	const char *name = load->build.options->name;

	if (!publish_if_changed(load)) {
		print_summary(&load->build, &load->old);
		puts("; unchanged");
		persistent_save_if_outdated(name, load->old.out_loaded_at);
	}
	refresh_record_success(&load->refresh);
	persistent_require_rules(name);
}

int command_load(const struct options *given)
{
	struct options options = *given;
	struct load load = { .build.options = &options };

	if (options.given & OPTION(INTERVAL) && !options.sources)
		fail("--interval needs --sources, since only those are cached");
	if (options.sources || options.given & (OPTION(PIPE) | OPTION(HEADER_FILE)))
		load.refresh.sources = source_list_read(&options);
	configure_load(&load, &options);
	if (load.refresh.sources.count)
		read_sources(&load);
	if (!is_exact_set(&load.build.config))
		build_set_capacity(&load.build);

	if (!(options.given & OPTION(DRY_RUN)))
		load_filter(&load);
	else if (is_exact_set(&load.build.config))
		print_exact_dry_run(&load);
	else
		filter_print_dry_run(&load.build.config, options.name);
	return load.refresh.has_failure ? EXIT_ERROR : 0;
}
