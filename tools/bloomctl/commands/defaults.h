/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_DEFAULTS_H
#define BLOOMCTL_DEFAULTS_H

#include "common/options.h"

/* At this rate a plain filter matches about four unlisted IPv4 addresses. */
constexpr uint64_t DEFAULT_FPR = BLOOM_RATE_ONE / 1000000000;

#define CHAIN_OPTIONS (OPTION(GROW) | OPTION(EXPIRE))

/* The default hash and false-positive rate for a filter of @type. */
struct bloom_config get_default_config(enum bloom_type type);
/* Returns the config of an exact set, with the settings of @config that apply to one. */
struct bloom_config to_exact_config(const struct bloom_config *config, enum bloom_local local);
/* Configure a chain with the size and expiry in @options. Exits if the options conflict. */
void configure_chain(struct bloom_config *config, const struct options *options);
/* Set the capacity to @elements. The default rate of a path filter is raised if necessary. */
void set_capacity(struct bloom_config *config, uint64_t elements, const struct options *options);
/* The lowest rate that a 64-bit hash allows for @elements keys, rounded up to two digits. */
uint64_t get_min_fpr(uint64_t elements);

#endif /* BLOOMCTL_DEFAULTS_H */
