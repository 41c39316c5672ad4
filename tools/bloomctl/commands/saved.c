// SPDX-License-Identifier: MIT
/* save, restore and merge. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/filter.h"
#include "commands/load_time.h"
#include "commands/lockout.h"
#include "commands/output.h"
#include "commands/persistent.h"
#include "common/report.h"
#include "common/text.h"

int command_save(const struct options *options)
{
	struct kbloom *filter = filter_open_to_copy(options->name);
	int err;

	/* An empty add checks the permissions, so a later EPERM must come from the file. */
	check_result(kbloom_add_batch(filter, &(struct kbloom_keys){}, nullptr, nullptr),
		     options->name);

	if (!options->operand_count)
		filter_require_kernel(options->name, "a save without FILE");
	if (!options->operand_count || is_persistent_file(options->name, options->operands[0])) {
		persistent_save(filter, options->name);
		return 0;
	}

	err = output_save(options->operands[0], filter, options->given & OPTION(FORCE));
	if (err == -EILSEQ)
		fail("%s exists and is not a saved filter; to overwrite it, give --force",
		     options->operands[0]);
	if (err == -ENOMEM)
		check_result(err, options->name);
	if (err)
		fail("cannot save to %s: %s", options->operands[0], strerror(-err));
	return 0;
}

static const char *get_display_name(const char *file)
{
	return strcmp(file, "-") != 0 ? file : "standard input";
}

/* The options in @mask are taken from @options, and not from the file. @loaded_at may be NULL. */
static struct kbloom *read_saved_filter(const char *file, enum kbloom_place place, uint32_t mask,
					uint32_t options, uint64_t *loaded_at)
{
	int fd = strcmp(file, "-") != 0 ? open(file, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	struct kbloom *filter;

	if (fd < 0)
		fail("cannot open %s: %s", file, strerror(errno));
	filter = file_restore(fd, get_display_name(file), place, mask, options);
	if (loaded_at)
		*loaded_at = load_time_read(fd);
	if (fd != STDIN_FILENO)
		close(fd);
	return filter;
}

/* A replace keeps the exceptions of the name. */
static bool has_other_exceptions(struct kbloom *restored, const char *name)
{
	struct bloom_range *new_ranges, *old_ranges;
	int64_t new_count =
		check_result(kbloom_read_ranges(restored, BLOOM_TABLE_EXCEPTIONS, &new_ranges),
			     name);
	struct kbloom *old = filter_open_to_copy(name);
	int64_t old_count =
		check_result(kbloom_read_ranges(old, BLOOM_TABLE_EXCEPTIONS, &old_ranges), name);
	bool differ = new_count != old_count ||
		      memcmp(new_ranges, old_ranges, new_count * sizeof(*new_ranges)) != 0;

	kbloom_close(old);
	free(new_ranges);
	free(old_ranges);
	return differ;
}

static void warn_ignored_exceptions(const char *name, const char *file)
{
	const char *path = strcmp(file, "-") != 0 ? file : "FILE";

	print_warning(
		"%s keeps its own exceptions, which differ from those in %s; to use the file's, run 'bloomctl except %s --list | bloomctl except %s --remove' and then 'bloomctl except %s%s --list | bloomctl except %s'",
		name, get_display_name(file), name, name, is_file_name(path) ? "" : "./", path,
		name);
}

int command_restore(const struct options *options)
{
	bool replace = options->given & OPTION(REPLACE);
	struct kbloom *old = filter_find(options->name), *restored;
	bool overrides_readable = old || options->given & (OPTION(READABLE) | OPTION(NO_READABLE));
	struct bloom_info old_info = {}, info;
	bool exceptions_differ;
	uint64_t loaded_at;

	if (old && !replace)
		check_result(-EEXIST, options->name);
	if (old)
		old_info = filter_get_info(old, options->name, 0);
	kbloom_close(old);

	options_apply(options, &old_info.out_config);
	restored = read_saved_filter(options->operands[0], get_place(options->name),
				     overrides_readable ? BLOOM_OPT_READABLE : 0,
				     old_info.out_config.options, &loaded_at);
	info = filter_get_info(restored, options->name, 0);
	if (old && info.out_config.type != old_info.out_config.type)
		check_result(-EPROTOTYPE, options->name);
	filter_check_replace(options, &old_info, &info);
	lockout_check_replace(options, restored);

	exceptions_differ = old && info.out_exceptions &&
			    has_other_exceptions(restored, options->name);
	filter_publish(restored, options->name, replace, loaded_at);
	if (exceptions_differ)
		warn_ignored_exceptions(options->name, options->operands[0]);
	if (old_info.out_id)
		persistent_save_change(restored, options->name);
	else
		persistent_handle_create(options->name, options->operands[0]);
	return 0;
}

/* Report why two plain filters cannot be merged. */
[[noreturn]] static void fail_plain_merge(const struct bloom_config *target,
					  const struct bloom_config *source, const char *name,
					  const char *source_name)
{
	const char *cause = "seed";

	if (target->layout != source->layout)
		fail("cannot merge %s: its layout differs from %s's, %s against %s; load uses the blocked layout, and so does create with --layout blocked",
		     source_name, name, layout_names[source->layout], layout_names[target->layout]);
	if (target->bits != source->bits || target->hashes != source->hashes)
		cause = "geometry";
	else if (target->hash != source->hash)
		cause = "hash";
	fail("cannot merge %s: its %s differs from %s's; filters of another geometry, hash or seed cannot be merged, so create both with the same --elements, --fpr, --hash and --seed",
	     source_name, cause, name);
}

static void merge_filters(struct kbloom *target, struct kbloom *source, const char *name,
			  const char *source_name)
{
	static const char *const kind_names[] = { "a plain Bloom filter", "an exact set",
						  "a filter that grows" };
	struct bloom_config target_config = filter_get_info(target, name, 0).out_config;
	struct bloom_config source_config = filter_get_info(source, source_name, 0).out_config;
	enum bloom_kind target_kind = target_config.kind, source_kind = source_config.kind;
	int err = kbloom_merge(target, source);

	if (err == -EXDEV && target_kind != source_kind)
		fail("cannot merge %s with %s: one is %s, and the other %s", source_name, name,
		     kind_names[MAX(target_kind, source_kind)],
		     kind_names[MIN(target_kind, source_kind)]);
	if (err == -EXDEV && target_kind == BLOOM_KIND_CHAIN)
		fail("cannot merge %s: its hash, seed or expiry differs from %s's; create both with the same --hash, --seed and --expire",
		     source_name, name);
	if (err == -ERANGE)
		fail("cannot merge %s: the union would not keep the false-positive rate of %s; to merge many parts, give each the same --elements and --seed, and no --grow",
		     source_name, name);
	if (err == -EXDEV)
		fail_plain_merge(&target_config, &source_config, name, source_name);
	if (err == -EPROTOTYPE)
		fail("cannot merge %s: its key type differs from %s's", source_name, name);
	if (err == -ENOSPC)
		fail("cannot merge %s: the union would exceed the capacity of %llu keys; create the parts with a larger --elements",
		     source_name, filter_get_info(target, name, 0).out_config.elements);
	check_result(err, name);
	kbloom_close(source);
}

/*
 * Merge the files into a private filter first, so that a bad file changes nothing and no lock is
 * held while reading a pipe.
 */
int command_merge(const struct options *options)
{
	const char *first = get_display_name(options->operands[0]);
	enum kbloom_place place = get_place(options->name);
	struct kbloom *merged = read_saved_filter(options->operands[0], place, 0, 0, nullptr),
		      *target;

	for (char **file = options->operands + 1; *file; file++)
		merge_filters(merged, read_saved_filter(*file, place, 0, 0, nullptr), first,
			      get_display_name(*file));
	target = filter_open(options->name, KBLOOM_READ_WRITE);
	lockout_check_merge(options, merged);
	merge_filters(target, merged, options->name,
		      options->operand_count == 1 ? first : "these files");
	filter_require_id(options->name, filter_get_info(target, options->name, 0).out_id);
	filter_commit(target, options->name);
	return 0;
}
