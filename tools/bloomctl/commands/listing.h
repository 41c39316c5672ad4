/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_LISTING_H
#define BLOOMCTL_LISTING_H

#include "commands/block_settings.h"

/* How one ip filter treats one address. */
struct listing {
	struct bloom_info info;
	struct block_settings block;
	enum bloom_reason reason;
	struct bloom_entry entry;
};

/* A listing for each ip filter of the namespace that the caller may open, in name order. */
struct listings {
	struct bloom_range host;
	struct listing *items; /* the caller frees this */
	size_t count;
};

struct listings listings_read(const struct bloom_range *host);
/* Returns an allowlist that has the address, or NULL. */
const struct listing *listings_find_allowlist(const struct listings *listings);
/* Whether the block of @listing selects the address, before its scope and the allowlists apply. */
bool listing_is_selected(const struct listings *listings, const struct listing *listing);

static inline bool is_match_reason(enum bloom_reason reason)
{
	return reason == BLOOM_REASON_BITS || reason == BLOOM_REASON_NETWORK;
}

#endif /* BLOOMCTL_LISTING_H */
