// SPDX-License-Identifier: MIT
/* block, unblock and allowlist. */
#include <errno.h>

#include "commands/block.h"
#include "commands/commands.h"
#include "commands/filter.h"
#include "commands/interface.h"
#include "commands/lockout.h"
#include "commands/persistent.h"
#include "common/report.h"
#include "common/scope.h"

static struct kbloom *open_ip_filter(const char *name, const char *rule, struct bloom_info *info)
{
	struct kbloom *filter;

	filter_require_kernel(name, rule);
	filter = filter_open(name, KBLOOM_READ_WRITE);
	*info = filter_get_info(filter, name, 0);
	if (info->out_config.type != BLOOM_TYPE_IP)
		fail("%s has type %s, and only a filter of --type ip can be used for %s", name,
		     type_names[info->out_config.type], rule);
	return filter;
}

static void check_rule_result(int err, const char *name, const char *rules)
{
	if (err == -ENOPKG)
		fail("the bloom_block module cannot be loaded; 'modprobe bloom_block' says why");
	if (err == -EPROTONOSUPPORT)
		fail("%s: this kernel has no connection tracking, or nf_conntrack cannot be loaded, and a block needs it to pass replies; give --stateless to drop them too",
		     name);
	if (err == -EUNATCH)
		fail("%s: --log needs the module nf_log_syslog, which cannot be loaded", name);
	if (err == -ENOSPC)
		fail("this network namespace has %d %s, which is the limit", BLOOM_MAX_BLOCKS,
		     rules);
	check_result(err, name);
}

static int send_block(struct kbloom *filter, const void *settings)
{
	const struct block_settings *block = settings;

	return kbloom_block_in(filter, block->action, block->flags, block->mark, &block->scope);
}

static void set_block(struct kbloom *filter, const char *name, const struct block_settings *block)
{
	check_rule_result(persistent_change_rule(filter, name, RULE_BLOCK, send_block, block), name,
			  "blocks");
}

static int send_allowlist(struct kbloom *filter, const void *flags)
{
	return kbloom_allowlist(filter, *(const uint32_t *)flags);
}

static void set_allowlist(struct kbloom *filter, const char *name, uint32_t flags)
{
	check_rule_result(persistent_change_rule(filter, name, RULE_ALLOWLIST, send_allowlist,
						 &flags),
			  name, "allowlists");
}

static bool is_scope_within(const struct bloom_block_scope *inner,
			    const struct bloom_block_scope *outer)
{
	if ((outer->interface_count && !inner->interface_count) ||
	    (outer->port_count && !inner->port_count))
		return false;

	for (uint32_t i = 0; outer->interface_count && i < inner->interface_count; i++)
		if (!scope_has_interface(outer, inner->interfaces[i]))
			return false;
	for (uint32_t i = 0; i < inner->port_count; i++)
		for (unsigned int port = inner->ports[i].first; port <= inner->ports[i].last;
		     port++)
			if (!scope_covers_port(outer, inner->ports[i].protocol, port))
				return false;
	return true;
}

/* The options replace those of @old, so an option that is omitted or added can narrow the block. */
static void warn_narrowed(const char *name, const struct block_settings *old,
			  const struct block_settings *new)
{
	uint32_t gained = new->flags & ~old->flags, lost = old->flags & ~new->flags;

	if (old->action == BLOOM_ACTION_DROP && new->action != BLOOM_ACTION_DROP)
		print_warning("%s no longer drops packets", name);
	if (old->mark & ~new->mark)
		print_warning("%s no longer sets the mark %#x", name, old->mark & ~new->mark);
	if (lost & BLOOM_BLOCK_DST)
		print_warning(
			"%s no longer matches destination addresses, since --dst was not given",
			name);
	if (gained & BLOOM_BLOCK_STATEFUL)
		print_warning("%s no longer matches replies, since --stateless was not given",
			      name);
	if ((gained | lost) & BLOOM_BLOCK_UNLISTED)
		print_warning("%s no longer matches %s addresses", name,
			      lost & BLOOM_BLOCK_UNLISTED ? "unlisted" : "listed");
	if (lost & BLOOM_BLOCK_LOG)
		print_warning("%s no longer logs packets, since --log was not given", name);
	if (!is_scope_within(&old->scope, &new->scope))
		print_warning("%s no longer matches on every interface and port that it did", name);
}

/* With an allowlist or --unlisted, a false positive is an address that passes. */
static void warn_false_positives(const char *name, const struct bloom_info *info)
{
	if (!is_exact_set(&info->out_config))
		print_warning(
			"%s is a plain Bloom filter, so its false positives pass too; load it without --fpr to get an exact set",
			name);
}

static bool has_listed_block(enum bloom_action action, uint32_t flags)
{
	return action != BLOOM_ACTION_NONE && !(flags & BLOOM_BLOCK_UNLISTED);
}

static void check_block(const struct options *options, const struct bloom_info *info,
			const struct block_settings *block)
{
	const char *name = options->name;

	if (block->flags & BLOOM_BLOCK_UNLISTED && !get_entry_count(info))
		fail("%s is empty, so --unlisted would act on every address; load it first", name);
	if (info->out_is_allowlist && has_listed_block(block->action, block->flags))
		fail("%s is an allowlist, so this block would match nothing; first run 'bloomctl allowlist %s --remove'",
		     name, name);
	for (uint32_t i = 0; i < block->scope.interface_count; i++)
		interface_check(block->scope.interfaces[i]);
	lockout_check_block(options, block);
}

int command_block(const struct options *options)
{
	struct block_settings block = block_settings_from_options(options), old;
	const char *name = options->name;
	struct bloom_info info;
	struct kbloom *filter = open_ip_filter(name, "a block", &info);

	old = block_settings_get(filter, &info);
	check_block(options, &info, &block);
	set_block(filter, name, &block);

	if (old.action == BLOOM_ACTION_NONE)
		persistent_warn_new_rule(name, RULE_BLOCK);
	else
		warn_narrowed(name, &old, &block);
	if (block.flags & BLOOM_BLOCK_UNLISTED)
		warn_false_positives(name, &info);
	if (block.flags & BLOOM_BLOCK_LOG && !is_host_namespace())
		print_warning(
			"outside the host's network namespace, --log needs the host's sysctl net.netfilter.nf_log_all_netns=1");
	return 0;
}

int command_unblock(const struct options *options)
{
	struct bloom_info info;
	struct kbloom *filter = open_ip_filter(options->name, "a block", &info);

	set_block(filter, options->name, &(struct block_settings){});
	if (info.out_block_action == BLOOM_ACTION_NONE)
		print_warning("%s had no block", options->name);
	return 0;
}

int command_allowlist(const struct options *options)
{
	const char *name = options->name;
	struct bloom_info info;
	struct kbloom *filter = open_ip_filter(name, "an allowlist", &info);

	if (options->given & OPTION(REMOVE_ALLOWLIST)) {
		lockout_check_allowlist_removal(options);
		set_allowlist(filter, name, BLOOM_ALLOWLIST_REMOVE);
		if (!info.out_is_allowlist)
			print_warning("%s was not an allowlist", name);
		return 0;
	}

	if (has_listed_block(info.out_block_action, info.out_block_flags))
		fail("%s has a block, which would then match nothing; first run 'bloomctl unblock %s'",
		     name, name);
	set_allowlist(filter, name, 0);
	warn_false_positives(name, &info);
	if (!info.out_is_allowlist)
		persistent_warn_new_rule(name, RULE_ALLOWLIST);
	return 0;
}

void restore_allowlist(const char *name)
{
	struct bloom_info info;

	set_allowlist(open_ip_filter(name, "an allowlist", &info), name, 0);
}

/* At boot an interface is usually still absent, and every entry may have expired. */
void restore_block(const struct options *options, const struct block_settings *block)
{
	struct bloom_info info;
	struct kbloom *filter = open_ip_filter(options->name, "a block", &info);

	lockout_check_block(options, block);
	set_block(filter, options->name, block);
}
