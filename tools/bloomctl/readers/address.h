/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_ADDRESS_H
#define BLOOMCTL_ADDRESS_H

#include <netinet/in.h>

#include "readers/entry.h"

#define ADDRESS_WHOLE_FAMILY "it covers every address of its family, which indicates a corrupt list"

/* Parse a complete dotted quad. Octets are decimal, even with leading zeros. */
bool address_parse_ipv4(struct text text, uint8_t address[4]);

/* These return NULL on success, or an error message. */
const char *address_parse(struct text text, struct bloom_range *range);
const char *address_parse_pair(struct text first, struct text last, struct bloom_range *range);
const char *address_parse_network(struct text host, struct text prefix, struct bloom_range *range);
/* A pair may also consist of two decimal integers. */
const char *address_parse_field(struct field_value value, struct bloom_range *range);
const char *address_parse_count(struct text first, uint64_t count, struct bloom_range *range);

/* The prefix length of a mask such as 255.255.255.0 or 0.0.0.255, from 8 up; otherwise 0. */
unsigned int address_parse_mask(struct text text);
/* Returns the number of trailing zero bits in range->first. */
unsigned int address_count_trailing_zeros(const struct bloom_range *range);

static inline bool address_is_host(const struct bloom_range *range)
{
	return !memcmp(range->first, range->last, sizeof(range->first));
}

/* Whether @range overlaps a private, loopback, link-local, multicast or reserved range. */
bool address_overlaps_local(const struct bloom_range *range);
/* The maximum number of ranges that address_next_public_range() returns for one input. */
constexpr int ADDRESS_MAX_PUBLIC_RANGES = 16;
/* Move the first non-local subrange of @rest to @public_range. Returns false if none remains. */
bool address_next_public_range(struct bloom_range *rest, struct bloom_range *public_range);

/* Whether @range covers more than a /3 of public IPv4, or more than a quarter of 2000::/4. */
bool address_is_too_wide(const struct bloom_range *range);

/* For each family, the /8 networks that overlap a range of at least /8 size. */
struct address_coverage {
	bool slash_eights[2][UINT8_MAX + 1];
};

/* Returns true if @range completes the coverage of all non-local addresses of its family. */
bool address_add_coverage(struct address_coverage *coverage, const struct bloom_range *range);

struct address_text {
	char text[2 * INET6_ADDRSTRLEN];
};

/* Format @range as a host, as a network, or as FIRST-LAST. */
struct address_text address_format(const struct bloom_range *range);

#endif /* BLOOMCTL_ADDRESS_H */
