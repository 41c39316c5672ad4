/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_ADDRESS_STATE_H
#define BLOOMCTL_ADDRESS_STATE_H

#include "readers/consistency.h"

/* The parser state for one file of addresses. Initialize to zero. */
struct address_list {
	bool is_lookup;	     /* addresses are only queried, so other text is ignored */
	bool past_headers;   /* every line must now hold an entry */
	bool has_set_header; /* of ipset or nft */
	struct consistency consistency;
	struct text rest; /* the unparsed part of a line with several entries */

	struct {
		char name[32];
		uint64_t timeout_ms;
	} ipset; /* the most recently created set */
	struct {
		bool has_started, in_elements;
		unsigned int keywords; /* in the set's name */
	} nft;

	char error[384];
	char normalized[4096];
};

#endif /* BLOOMCTL_ADDRESS_STATE_H */
