// SPDX-License-Identifier: GPL-2.0
/* The iptables and ip6tables side of -m bloom. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xtables.h>

#include <linux/netfilter/xt_bloom.h>

#include "kbloom.h"

static const struct option options[] = {
	{ .name = "match-bloom", .has_arg = required_argument, .val = 'b' },
	{},
};

static void bloom_help(void)
{
	printf("bloom match options:\n"
	       "[!] --match-bloom NAME src|dst\n"
	       "\t\t\t\tthe address is in the ip filter NAME; see bloomctl(8)\n");
}

/*
 * The kernel also rejects these cases, but iptables prints its error as "No chain/target/match by
 * that name". Without access to /dev/bloom, only that message is available.
 */
static void check_filter(const char *name)
{
	struct bloom_info info = { .size = sizeof(info) };
	struct kbloom *filter = nullptr;
	int err = kbloom_open(&filter, name, KBLOOM_READ_ONLY);

	if (!err)
		err = kbloom_info(filter, &info);
	kbloom_close(filter);
	if (err == -EINVAL)
		xtables_error(PARAMETER_PROBLEM, "bloom: not a valid filter name");
	/* The device is also absent from a container's or a service's own /dev. */
	if (err == -ENODEV && !access("/sys/module", F_OK) && access("/sys/module/bloom", F_OK))
		xtables_error(OTHER_PROBLEM, "bloom: the bloom module is not loaded");
	if (err == -ENOENT)
		xtables_error(OTHER_PROBLEM,
			      "bloom: no filter is named '%s'; create it with bloomctl load", name);
	if (!err && info.out_config.type != BLOOM_TYPE_IP)
		xtables_error(OTHER_PROBLEM,
			      "bloom: filter '%s' has the wrong type; a rule needs --type ip",
			      name);
}

/* getopt passes one argument per option, so the direction is read from argv[optind]. */
static int bloom_parse(int id, char **argv, int invert, unsigned int *flags, const void *entry,
		       struct xt_entry_match **match)
{
	struct xt_bloom_info *info = (void *)(*match)->data;
	const char *direction = argv[optind];

	if (*flags)
		xtables_error(PARAMETER_PROBLEM,
			      "bloom: give --match-bloom once for each -m bloom");
	if (!direction || (strcmp(direction, "src") != 0 && strcmp(direction, "dst") != 0))
		xtables_error(PARAMETER_PROBLEM,
			      "bloom: --match-bloom takes a name, then src or dst");
	if (strlen(optarg) >= sizeof(info->name))
		xtables_error(PARAMETER_PROBLEM, "bloom: a filter's name has at most %d characters",
			      BLOOM_NAME_SIZE - 1);
	check_filter(optarg);

	memcpy(info->name, optarg, strlen(optarg));
	info->flags = (direction[0] == 'd' ? XT_BLOOM_DST : 0) | (invert ? XT_BLOOM_INVERT : 0);
	optind++;
	*flags = 1;
	return 1;
}

static void bloom_final_check(unsigned int flags)
{
	if (!flags)
		xtables_error(PARAMETER_PROBLEM, "bloom: --match-bloom NAME src|dst is required");
}

static void print_match(const struct xt_entry_match *match, const char *option)
{
	const struct xt_bloom_info *info = (const void *)match->data;

	printf("%s %s %.*s %s", info->flags & XT_BLOOM_INVERT ? " !" : "", option, BLOOM_NAME_SIZE,
	       info->name, info->flags & XT_BLOOM_DST ? "dst" : "src");
}

static void bloom_print(const void *ip, const struct xt_entry_match *match, int numeric)
{
	print_match(match, "match-bloom");
}

static void bloom_save(const void *ip, const struct xt_entry_match *match)
{
	print_match(match, "--match-bloom");
}

static struct xtables_match bloom_match = {
	.version = XTABLES_VERSION,
	.name = "bloom",
	.family = NFPROTO_UNSPEC,
	.size = XT_ALIGN(sizeof(struct xt_bloom_info)),
	.userspacesize = offsetof(struct xt_bloom_info, bloom),
	.help = bloom_help,
	.parse = bloom_parse,
	.final_check = bloom_final_check,
	.print = bloom_print,
	.save = bloom_save,
	.extra_opts = options,
};

[[gnu::constructor]] static void register_match(void)
{
	xtables_register_match(&bloom_match);
}
