// SPDX-License-Identifier: MIT
/* What every set, block and allowlist of the namespace does with one address. */
#include <stdlib.h>

#include "commands/filter.h"
#include "commands/listing.h"
#include "common/report.h"
#include "readers/address.h"

static void append_listing(struct kbloom *filter, const char *name, void *context)
{
	struct listings *listings = context;
	struct listing listing = { .info = filter_get_info(filter, name, 0) };

	if (listing.info.out_config.type != BLOOM_TYPE_IP)
		return;
	listing.block = block_settings_get(filter, &listing.info);
	listing.reason = check_result(kbloom_explain_entry(filter, listings->host.first,
							   listings->host.address_size, 0,
							   &listing.entry),
				      name);
	listings->items =
		check_alloc(reallocarray(listings->items, listings->count + 1, sizeof(listing)));
	listings->items[listings->count++] = listing;
}

struct listings listings_read(const struct bloom_range *host)
{
	struct listings listings = { .host = *host };

	filter_visit_all(append_listing, &listings);
	return listings;
}

const struct listing *listings_find_allowlist(const struct listings *listings)
{
	for (size_t i = 0; i < listings->count; i++)
		if (listings->items[i].info.out_is_allowlist &&
		    is_match_reason(listings->items[i].reason))
			return &listings->items[i];
	return nullptr;
}

bool listing_is_selected(const struct listings *listings, const struct listing *listing)
{
	if (listing->block.flags & BLOOM_BLOCK_UNLISTED)
		return !is_match_reason(listing->reason) &&
		       !address_overlaps_local(&listings->host);
	return listing->block.action != BLOOM_ACTION_NONE && is_match_reason(listing->reason);
}
