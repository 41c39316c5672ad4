// SPDX-License-Identifier: MIT
/* explain: why a key matches one filter, or what all sets and blocks do with an address. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "commands/commands.h"
#include "commands/filter.h"
#include "commands/listing.h"
#include "common/duration.h"
#include "common/report.h"
#include "common/scope.h"
#include "readers/input.h"

/* Returns a batch with the one key that is the operand. */
static const struct batch *read_key(const struct options *options, enum bloom_type type)
{
	struct input *input = input_open(options, type, INPUT_NO_NETWORKS);

	/* input_next() reports an invalid key on the following call. */
	while (input_next(input) && !input->batch.count)
		;
	return &input->batch;
}

static void print_reason(const struct bloom_info *info, enum bloom_reason reason,
			 const struct bloom_entry *entry)
{
	switch (reason) {
	case BLOOM_REASON_BITS:
		if (is_exact_set(&info->out_config))
			printf("matches: it is listed as a host");
		else
			printf("matches: it is in the Bloom filter, whose false-positive rate is now %.2g",
			       fpr_to_double(info->out_fpr));
		break;
	case BLOOM_REASON_NETWORK:
		printf("matches: it is in the network %s", address_format(&entry->range).text);
		break;
	case BLOOM_REASON_EXCEPTION:
		printf("does not match: it is in the exception %s",
		       address_format(&entry->range).text);
		break;
	default:
		printf("does not match: it is surely absent");
	}
	if (entry->timeout_ms)
		printf(", with %s left", format_duration(howmany(entry->timeout_ms, 1000)).text);
}

static int explain_key(const struct options *options)
{
	struct kbloom *filter = filter_open(options->name, KBLOOM_READ_ONLY);
	struct bloom_info info = filter_get_info(filter, options->name, BLOOM_INFO_MEASURE);
	const struct batch *batch = read_key(options, info.out_config.type);
	struct bloom_entry entry = {};
	enum bloom_reason reason;

	if (info.out_config.type == BLOOM_TYPE_IP)
		reason = check_result(kbloom_explain_entry(filter, batch->data, batch->bytes, 0,
							   &entry),
				      options->name);
	else if (check_result(kbloom_query(filter, batch->data, batch->bytes), options->name))
		reason = BLOOM_REASON_BITS;
	else
		reason = BLOOM_REASON_ABSENT;

	text_print(stdout,
		   info.out_config.type == BLOOM_TYPE_PATH ?
			   (struct text){ batch->data, batch->bytes } :
			   batch->lines[0],
		   "\\");
	putchar(' ');
	print_reason(&info, reason, &entry);
	putchar('\n');
	return is_match_reason(reason) ? EXIT_MATCH : EXIT_NO_MATCH;
}

static void print_block_effect(const struct block_settings *block)
{
	printf("  The block %ss packets from %sit", action_names[block->action],
	       block->flags & BLOOM_BLOCK_DST ? "and to " : "");
	if (block->action == BLOOM_ACTION_MARK)
		printf(" with %#x", block->mark);
	for (uint32_t i = 0; i < block->scope.port_count; i++)
		printf("%s%s", i ? "," : " for port ",
		       scope_format_ports(&block->scope.ports[i]).text);
	for (uint32_t i = 0; i < block->scope.interface_count; i++) {
		fputs(i ? " or " : " on ", stdout);
		text_print(stdout, to_text(block->scope.interfaces[i]), "");
	}
	puts(block->flags & BLOOM_BLOCK_STATEFUL ? ", except replies." : ".");
}

static void print_listing(const struct listings *listings, const struct listing *listing)
{
	const struct listing *allowlist = listings_find_allowlist(listings);
	bool has_block = listing->block.action != BLOOM_ACTION_NONE;
	bool is_match = is_match_reason(listing->reason);
	struct bloom_info info = listing->info;
	uint32_t rule_count = info.out_rules - has_block - info.out_is_allowlist;

	if (listing->reason == BLOOM_REASON_BITS && !is_exact_set(&info.out_config))
		info = filter_get_info(filter_open(info.out_name, KBLOOM_READ_ONLY), info.out_name,
				       BLOOM_INFO_MEASURE);
	printf("%s ", info.out_name);
	print_reason(&info, listing->reason, &listing->entry);
	puts(is_match && !listing->entry.timeout_ms ? ", with no timeout" : "");

	if (info.out_is_allowlist && is_match)
		puts("  This is an allowlist, so it passes every block.");
	else if (!has_block)
		puts("  This set has no block.");
	else if (!listing_is_selected(listings, listing))
		puts("  The block lets it pass.");
	else if (allowlist)
		printf("  The block lets it pass, since it is in the allowlist %s.\n",
		       allowlist->info.out_name);
	else
		print_block_effect(&listing->block);
	if (rule_count)
		printf("  Firewall rules or modules that use this set: %u.\n", rule_count);
}

/* Without the capability, the lookup of a name gives -EPERM unless it is readable. */
static bool can_see_all_filters(void)
{
	struct kbloom *filter = nullptr;
	int err = kbloom_open(&filter, "_", KBLOOM_READ_ONLY);

	kbloom_close(filter);
	return err != -EPERM;
}

static int explain_address(const struct options *given)
{
	char *operands[] = { (char *)given->name, nullptr };
	struct options options = { .name = "explain", .operands = operands, .operand_count = 1 };
	const struct batch *batch = read_key(&options, BLOOM_TYPE_IP);
	struct bloom_range host = { .address_size = batch->bytes };
	bool is_found = false, has_output = false;
	struct listings listings;

	memcpy(host.first, batch->data, batch->bytes);
	memcpy(host.last, batch->data, batch->bytes);
	listings = listings_read(&host);
	if (!can_see_all_filters())
		print_warning(
			"without CAP_NET_ADMIN only the sets created with --readable are shown");

	for (const struct listing *listing = listings.items;
	     listing < listings.items + listings.count; listing++) {
		is_found |= is_match_reason(listing->reason) ||
			    listing_is_selected(&listings, listing);
		if (listing->reason != BLOOM_REASON_ABSENT ||
		    listing->block.flags & BLOOM_BLOCK_UNLISTED) {
			print_listing(&listings, listing);
			has_output = true;
		}
	}
	if (!has_output)
		printf("%s is in no set, and no block acts on it\n", address_format(&host).text);
	free(listings.items);
	return is_found ? EXIT_MATCH : EXIT_NO_MATCH;
}

int command_explain(const struct options *options)
{
	bool is_for_all = options->given & OPTION(ALL_SETS);

	if (options->operand_count != !is_for_all)
		fail("usage: bloomctl explain NAME KEY, or bloomctl explain --all ADDRESS");
	return is_for_all ? explain_address(options) : explain_key(options);
}
