// SPDX-License-Identifier: MIT
/*
 * The SSH lockout check. It reads how every filter treats the client's address, applies the change
 * to a copy of that, and fails if a block drops the session in the copy but not in the original.
 */
#include <stdlib.h>

#include "commands/filter.h"
#include "commands/interface.h"
#include "commands/listing.h"
#include "commands/lockout.h"
#include "commands/ssh.h"
#include "common/report.h"
#include "common/scope.h"

/* Returns NULL if there is no session to protect. */
static const struct ssh_session *get_session(const struct options *options)
{
	if (options->given & OPTION(FORCE) || is_file_name(options->name))
		return nullptr;
	return ssh_get_session();
}

/* The packets may arrive by the route to the client, or on the device with the server's address. */
static bool covers_interface(const struct bloom_block_scope *scope,
			     const struct ssh_session *session)
{
	char name[BLOOM_INTERFACE_SIZE];

	if (!scope->interface_count || !interface_find_by_route(&session->client, name) ||
	    scope_has_interface(scope, name))
		return true;
	return interface_find_by_address(&session->server, name) &&
	       scope_has_interface(scope, name);
}

/* A port is 0 if sshd did not export it. */
static bool covers_port(const struct bloom_block_scope *scope, unsigned int port)
{
	return !port || scope_covers_port(scope, IPPROTO_TCP, port);
}

static bool drops_session(const struct listings *listings, const struct listing *listing)
{
	const struct ssh_session *session = ssh_get_session();
	const struct block_settings *block = &listing->block;

	if (block->action != BLOOM_ACTION_DROP || !listing_is_selected(listings, listing) ||
	    listings_find_allowlist(listings))
		return false;
	return (covers_port(&block->scope, session->server_port) ||
		(block->flags & BLOOM_BLOCK_DST &&
		 covers_port(&block->scope, session->client_port))) &&
	       covers_interface(&block->scope, session);
}

struct comparison {
	struct listings before, after;
	struct listing *changed; /* the item of @after for options->name */
};

/* Returns false if there is nothing to check. Otherwise modify @changed, and call compare_listings(). */
static bool read_listings(const struct options *options, struct comparison *comparison)
{
	const struct ssh_session *session = get_session(options);
	struct listings *before = &comparison->before, *after = &comparison->after;

	if (!session)
		return false;

	*before = listings_read(&session->client);
	for (size_t i = 0; i < before->count; i++) {
		if (strcmp(before->items[i].info.out_name, options->name) != 0)
			continue;
		*after = *before;
		after->items = check_alloc(calloc(before->count, sizeof(*after->items)));
		memcpy(after->items, before->items, before->count * sizeof(*after->items));
		comparison->changed = &after->items[i];
		return true;
	}
	free(before->items);
	return false;
}

[[noreturn]] static void fail_lockout(const struct comparison *comparison,
				      const struct listing *blocker)
{
	struct address_text client = address_format(&comparison->after.host);
	const char *name = blocker->info.out_name;

	fail("the block of %s would drop %s, the address of your SSH client, so this would lock you out; first put it in an allowlist or run 'bloomctl %s %s %s', or give --force",
	     name, client.text, blocker->block.flags & BLOOM_BLOCK_UNLISTED ? "add" : "except",
	     name, client.text);
}

static bool has_same_scope(const struct block_settings *a, const struct block_settings *b)
{
	return a->flags == b->flags && !memcmp(&a->scope, &b->scope, sizeof(a->scope));
}

static void compare_listings(struct comparison *comparison)
{
	const struct listings *before = &comparison->before, *after = &comparison->after;

	for (size_t i = 0; i < after->count; i++) {
		const struct listing *old = &before->items[i], *new = &after->items[i];

		/* drops_session() errs towards true, so its old result counts only for the same block. */
		if (drops_session(after, new) &&
		    !(has_same_scope(&old->block, &new->block) && drops_session(before, old)))
			fail_lockout(comparison, new);
	}
	free(before->items);
	free(after->items);
}

void lockout_check_block(const struct options *options, const struct block_settings *block)
{
	struct comparison comparison;

	if (!read_listings(options, &comparison))
		return;
	comparison.changed->block = *block;
	compare_listings(&comparison);
}

void lockout_check_allowlist_removal(const struct options *options)
{
	struct comparison comparison;

	if (!read_listings(options, &comparison))
		return;
	comparison.changed->info.out_is_allowlist = false;
	compare_listings(&comparison);
}

/* Check a change after which the filter has the client's address, or lacks it. */
static void check_listed(const struct options *options, bool is_listed, bool keeps_exception)
{
	struct comparison comparison;

	if (!read_listings(options, &comparison))
		return;
	if (!keeps_exception || comparison.changed->reason != BLOOM_REASON_EXCEPTION)
		comparison.changed->reason = is_listed ? BLOOM_REASON_BITS : BLOOM_REASON_ABSENT;
	compare_listings(&comparison);
}

void lockout_check_clear(const struct options *options)
{
	check_listed(options, false, true);
}

/* Whether @filter has the client's address, if its exceptions are ignored. @entry gets the match. */
static bool has_client(const struct options *options, struct kbloom *filter,
		       struct bloom_entry *entry)
{
	const struct bloom_range *client = &ssh_get_session()->client;
	int reason = kbloom_explain_entry(filter, client->first, client->address_size, 0, entry);

	if (reason == BLOOM_REASON_EXCEPTION)
		reason = kbloom_explain_entry(filter, client->first, client->address_size,
					      BLOOM_EXPLAIN_NO_EXCEPTIONS, entry);
	return is_match_reason(check_result(reason, options->name));
}

static bool is_guarded_source(const struct options *options, struct kbloom *source)
{
	return filter_get_info(source, options->name, 0).out_config.type == BLOOM_TYPE_IP &&
	       get_session(options);
}

void lockout_check_replace(const struct options *options, struct kbloom *source)
{
	struct bloom_entry entry;

	if (!is_guarded_source(options, source))
		return;
	check_listed(options, has_client(options, source, &entry), true);
	/* The state after the entry has expired must be safe too. */
	if (entry.timeout_ms)
		check_listed(options, false, true);
}

void lockout_check_merge(const struct options *options, struct kbloom *source)
{
	if (is_guarded_source(options, source) &&
	    has_client(options, source, &(struct bloom_entry){}))
		check_listed(options, true, true);
}

static bool covers_client(const struct bloom_range *range)
{
	const struct bloom_range *client = &ssh_get_session()->client;

	return range->address_size == client->address_size &&
	       memcmp(range->first, client->first, client->address_size) <= 0 &&
	       memcmp(range->last, client->first, client->address_size) >= 0;
}

static bool entries_cover_client(const struct entries *entries)
{
	const struct bloom_range *client = &ssh_get_session()->client;
	const char *key = entries->keys.data;

	for (size_t i = 0; i < entries->keys.count; i++) {
		size_t size = entries->keys.sizes ? entries->keys.sizes[i] : entries->keys.size;

		if (size == client->address_size && !memcmp(key, client->first, size))
			return true;
		key += size;
	}
	for (size_t i = 0; i < entries->range_count; i++)
		if (covers_client(&entries->ranges[i].range))
			return true;
	return false;
}

/* The stored entries that cover the client, and how many of them a change ends. */
struct entry_count {
	const struct entries *changed;
	bool is_add; /* an add ends a permanent entry by giving it a timeout */
	size_t covering_counts[2], ended_counts[2]; /* of permanent entries, and of the others */
};

static int count_entry(const struct bloom_entry *stored, void *context)
{
	struct entry_count *count = context;
	bool has_timeout = stored->timeout_ms;

	if (!covers_client(&stored->range) || (count->is_add && has_timeout))
		return 0;

	count->covering_counts[has_timeout]++;
	for (size_t i = 0; i < count->changed->range_count; i++) {
		const struct bloom_entry *entry = &count->changed->ranges[i];

		if ((!count->is_add || entry->timeout_ms) &&
		    !memcmp(&entry->range, &stored->range, sizeof(entry->range))) {
			count->ended_counts[has_timeout]++;
			break;
		}
	}
	return 0;
}

/* Visiting the entries is slow, so first test whether the loss of an entry can cause a drop. */
static bool ends_last_entry(const struct options *options, struct kbloom *filter, bool is_add,
			    const struct entries *entries)
{
	struct bloom_info info = filter_get_info(filter, options->name, 0);
	struct entry_count count = { entries, is_add };

	if (!is_exact_set(&info.out_config) ||
	    (!info.out_is_allowlist && !(info.out_block_flags & BLOOM_BLOCK_UNLISTED)))
		return false;
	check_result(kbloom_visit_entries(filter, count_entry, &count), options->name);

	/* An entry with a timeout does not make up for the loss of the last permanent one. */
	for (size_t i = 0; i < ARRAY_SIZE(count.covering_counts); i++)
		if (count.covering_counts[i])
			return count.ended_counts[i] == count.covering_counts[i];
	return false;
}

void lockout_check_entries(const struct options *options, struct kbloom *filter,
			   enum entry_change change, const struct entries *entries)
{
	if (!get_session(options) || !entries_cover_client(entries))
		return;

	switch (change) {
	case CHANGE_ADD:
		check_listed(options, !ends_last_entry(options, filter, true, entries), true);
		break;
	case CHANGE_REMOVE:
		if (ends_last_entry(options, filter, false, entries))
			check_listed(options, false, true);
		break;
	case CHANGE_ADD_EXCEPTION:
		check_listed(options, false, false);
		break;
	case CHANGE_REMOVE_EXCEPTION:
		check_listed(options, has_client(options, filter, &(struct bloom_entry){}), false);
		break;
	}
}
