// SPDX-License-Identifier: MIT
/* The create, clear and destroy commands. */
#include <errno.h>

#include "commands/commands.h"
#include "commands/defaults.h"
#include "commands/filter.h"
#include "commands/lockout.h"
#include "commands/persistent.h"
#include "common/report.h"

int command_create(const struct options *options)
{
	const uint64_t geometry_options = OPTION(BITS) | OPTION(HASHES);
	const uint64_t rate_options = OPTION(ELEMENTS) | OPTION(FPR);
	uint64_t sizing = options->given & (geometry_options | rate_options);
	struct bloom_config config = get_default_config(options->config.type);
	bool chain = options->given & CHAIN_OPTIONS ||
		     (config.type != BLOOM_TYPE_IP && !(sizing & ~OPTION(FPR)));
	bool exact = !chain && config.type == BLOOM_TYPE_IP && !(sizing & ~OPTION(ELEMENTS));

	if (!chain && !exact && sizing != geometry_options && sizing != rate_options &&
	    sizing != OPTION(ELEMENTS))
		fail("create needs either --bits and --hashes, or --elements");
	if (sizing == geometry_options && options->config.layout == BLOOM_LAYOUT_BLOCKED)
		fail("--layout blocked is sized from --elements and --fpr, not --bits");
	if (!(options->given & OPTION(DRY_RUN)) && filter_find(options->name))
		check_result(-EEXIST, options->name);

	options_apply(options, &config);
	config.layout = options->config.layout;
	if (chain) {
		configure_chain(&config, options);
	} else if (exact) {
		config = to_exact_config(&config, BLOOM_LOCAL_REFUSE);
	} else if (sizing == geometry_options) {
		config.bits = options->config.bits;
		config.hashes = options->config.hashes;
		config.fpr = 0;
	} else {
		set_capacity(&config, options->config.elements, options);
	}
	if (options->given & OPTION(DRY_RUN)) {
		filter_print_dry_run(&config, options->name);
		return 0;
	}
	filter_publish(filter_create(&config, options->name, get_place(options->name)),
		       options->name, false, 0);
	persistent_handle_create(options->name, nullptr);
	return 0;
}

int command_clear(const struct options *options)
{
	struct kbloom *filter = filter_open(options->name, KBLOOM_READ_WRITE);
	struct bloom_info info = filter_get_info(filter, options->name, 0);
	bool is_forced = options->given & OPTION(FORCE);

	if (info.out_config.type == BLOOM_TYPE_IP)
		lockout_check_clear(options);
	if (info.out_block_flags & BLOOM_BLOCK_UNLISTED && !is_forced)
		fail("%s has an --unlisted block, which would then act on every address; if that is intended, give --force",
		     options->name);
	if (info.out_allow_lists && !is_forced)
		fail("%s is the allow list of a watch, which would then deny every file; if that is intended, give --force",
		     options->name);
	check_result(kbloom_clear(filter), options->name);
	filter_commit(filter, options->name);
	persistent_save_change(filter, options->name);
	return 0;
}

int command_destroy(const struct options *options)
{
	filter_destroy(options->name);
	persistent_warn_destroyed(options->name);
	return 0;
}
