/* SPDX-License-Identifier: MIT */
/* The bodies of a chain's sections in version 2 of the file format. */
#ifndef KBLOOM_FORMAT2_CHAIN_H
#define KBLOOM_FORMAT2_CHAIN_H

#include "stream.h"

/* In the file's byte order. */
struct chain_settings {
	uint64_t elements, fpr;
	uint8_t seed[BLOOM_SEED_SIZE];
	uint32_t expire_seconds, hash;
};

struct chain_settings encode_chain_settings(const struct bloom_config *config);
int decode_chain_settings(const struct chain_settings *settings, struct bloom_config *config);

/* @link is the result of the latest BLOOM_EXPORT_LINK. */
uint64_t get_link_section_length(const struct bloom_link *link);
int save_link(struct stream *out, struct kbloom *filter, const struct bloom_link *link);
/* If @filter is nullptr, the data is read and discarded. */
int restore_link(struct stream *in, struct kbloom *filter, uint64_t length);

#endif /* KBLOOM_FORMAT2_CHAIN_H */
