// SPDX-License-Identifier: MIT
/* Filter operations that the commands share. */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands/defaults.h"
#include "commands/filter.h"
#include "common/interrupt.h"
#include "common/report.h"

constexpr int DESTROY_ATTEMPTS = 20;
constexpr int DESTROY_RETRY_US = 25000;

static void check_creation(int err, const struct bloom_config *config, const char *name)
{
	if (err == -EOVERFLOW)
		fail("%s: %llu elements at a rate of %g exceed the limit of 2^36 bits", name,
		     config->elements, fpr_to_double(config->fpr));
	if (err == -ERANGE && is_chain(config))
		fail("%s: a rate of %g is too low for a growing filter with a 64-bit hash; give a higher --fpr",
		     name, fpr_to_double(config->fpr));
	if (err == -ERANGE)
		fail("%s: with %llu elements a 64-bit hash cannot reach a rate of %g; give --fpr %.1e or more",
		     name, config->elements, fpr_to_double(config->fpr),
		     fpr_to_double(get_min_fpr(config->elements)));
	check_result(err, name);
}

struct kbloom *filter_create(const struct bloom_config *config, const char *name,
			     enum kbloom_place place)
{
	struct kbloom *filter = nullptr;

	check_creation(kbloom_create_in(&filter, config, place), config, name);
	return filter;
}

void filter_print_dry_run(const struct bloom_config *config, const char *name)
{
	struct bloom_limits limits = { .size = sizeof(limits) };
	uint32_t hashes;
	uint64_t bits;

	check_creation(kbloom_get_geometry(config, &bits, &hashes), config, name);
	if (!is_file_name(name) && !kbloom_limits(&limits) && bits / 8 > limits.out_max_bytes)
		print_warning("%s: the size exceeds the kernel's limit of %s", name,
			      format_size(limits.out_max_bytes).text);

	clear_progress();
	text_print(stdout, to_text(name), "");
	if (is_exact_set(config)) {
		puts(": would be an exact set, which grows with its entries and has no false positives");
		return;
	}
	printf(": would take %s%s (%" PRIu64 " bits), with %u hash%s",
	       format_size(howmany(bits, 8)).text, is_chain(config) ? " at first" : "", bits,
	       hashes, hashes == 1 ? "" : "es");
	if (config->elements)
		printf(", for %llu keys", config->elements);
	if (config->fpr)
		printf(", at a false-positive rate of %g", fpr_to_double(config->fpr));
	putchar('\n');
}

static int check_name(int err, const char *name)
{
	if (err == -EINVAL)
		fail("'%s' is not a valid name: use 1 to %d letters, digits, '_', '.' and '-', not starting with '.' or '-'",
		     name, BLOOM_NAME_SIZE - 1);
	return err;
}

struct kbloom *filter_open(const char *name, enum kbloom_mode mode)
{
	struct kbloom *filter = nullptr;

	if (is_file_name(name))
		return file_open(name, mode == KBLOOM_READ_WRITE);
	check_result(check_name(kbloom_open(&filter, name, mode), name), name);
	return filter;
}

struct kbloom *filter_open_for_input(const struct options *options)
{
	if (is_file_name(options->name) && !options->operand_count && file_exists(options->name))
		read_ahead_standard_input();
	return filter_open(options->name, KBLOOM_READ_WRITE);
}

struct kbloom *filter_open_to_copy(const char *name)
{
	return filter_open(name, is_file_name(name) ? KBLOOM_READ_ONLY : KBLOOM_READ_WRITE);
}

void filter_commit(struct kbloom *filter, const char *name)
{
	if (is_file_name(name))
		file_commit(filter, name);
}

void filter_publish(struct kbloom *filter, const char *name, bool replace, uint64_t loaded_at)
{
	uint32_t flags = replace ? BLOOM_PUBLISH_REPLACE : 0;

	if (is_file_name(name)) {
		check_result(file_publish(filter, name, replace) ? 0 : -EEXIST, name);
		return;
	}
	check_result(kbloom_publish_at(filter, name, flags, loaded_at), name);
}

struct kbloom *filter_find(const char *name)
{
	struct kbloom *filter = nullptr;
	int err;

	if (is_file_name(name))
		return file_exists(name) ? file_open(name, false) : nullptr;
	err = check_name(kbloom_open(&filter, name, KBLOOM_READ_ONLY), name);
	if (err != -ENOENT)
		check_result(err, name);
	return filter;
}

void filter_visit_all(void (*visit)(struct kbloom *filter, const char *name, void *context),
		      void *context)
{
	char name[BLOOM_NAME_SIZE] = "";

	while (check_result(kbloom_next(name), "list")) {
		/* The filter may have been destroyed after it was listed. */
		struct kbloom *filter = filter_find(name);

		if (filter)
			visit(filter, name, context);
		kbloom_close(filter);
	}
}

struct bloom_info filter_get_info(struct kbloom *filter, const char *name, uint32_t flags)
{
	struct bloom_info info = { .size = sizeof(info), .flags = flags };

	check_result(kbloom_info(filter, &info), name);
	return info;
}

void filter_require_kernel(const char *name, const char *operation)
{
	if (is_file_name(name))
		fail("%s is a file, and %s needs a filter in the kernel; first run: bloomctl restore NAME %s",
		     name, operation, name);
}

void filter_require_id(const char *name, uint64_t id)
{
	struct kbloom *filter;

	if (is_file_name(name))
		return;
	filter = filter_find(name);
	if (!filter || filter_get_info(filter, name, 0).out_id != id)
		fail("%s was destroyed while this command ran; run it again", name);
	kbloom_close(filter);
}

void filter_require_exact(const struct bloom_info *info, const char *name, const char *operation)
{
	if (info->out_config.type != BLOOM_TYPE_IP)
		fail("%s has type %s, and %s needs a set of --type ip", name,
		     type_names[info->out_config.type], operation);
	if (!is_exact_set(&info->out_config))
		fail("%s is a plain Bloom filter, and %s needs an exact set; load it without --fpr",
		     name, operation);
}

void filter_check_replace(const struct options *options, const struct bloom_info *old,
			  const struct bloom_info *new)
{
	if (get_entry_count(new) * 10 < get_entry_count(old) && !(options->given & OPTION(FORCE)))
		fail("%s: the new list has %" PRIu64
		     " entr%s, under a tenth of the old one's %" PRIu64
		     "; if that is intended, give --force",
		     options->name, get_entry_count(new), get_entry_count(new) == 1 ? "y" : "ies",
		     get_entry_count(old));
}

void filter_destroy(const char *name)
{
	int err, remaining_attempts = DESTROY_ATTEMPTS;

	if (is_file_name(name)) {
		file_destroy(name);
		return;
	}

	/* nftables releases a deleted rule asynchronously, after iptables has returned. */
	while ((err = kbloom_destroy(name)) == -EBUSY && --remaining_attempts)
		usleep(DESTROY_RETRY_US);
	check_result(check_name(err, name), name);
}
