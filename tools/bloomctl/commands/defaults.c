// SPDX-License-Identifier: MIT
#include <sys/param.h>

#include "commands/defaults.h"
#include "common/report.h"

/* An attacker can test a million names a second against an allow list. */
constexpr uint64_t PATH_FPR = BLOOM_RATE_ONE / 1000000000000;

struct bloom_config get_default_config(enum bloom_type type)
{
	/* Paths can be crafted to collide under jhash, whatever the seed. */
	if (type == BLOOM_TYPE_PATH)
		return (struct bloom_config){ .type = type,
					      .fpr = PATH_FPR,
					      .hash = BLOOM_HASH_SIPHASH };
	return (struct bloom_config){ .type = type, .fpr = DEFAULT_FPR };
}

struct bloom_config to_exact_config(const struct bloom_config *config, enum bloom_local local)
{
	return (struct bloom_config){
		.options = config->options & BLOOM_OPT_READABLE,
		.type = BLOOM_TYPE_IP,
		.kind = BLOOM_KIND_EXACT,
		.local = local,
	};
}

void configure_chain(struct bloom_config *config, const struct options *options)
{
	if (config->type == BLOOM_TYPE_IP)
		fail("--type ip takes neither --grow nor --expire: an exact set grows by itself, and add has --timeout");
	if (options->given & (OPTION(BITS) | OPTION(HASHES) | OPTION(OVERFILL)) ||
	    (options->given & OPTION(LAYOUT) && options->config.layout != BLOOM_LAYOUT_BLOCKED))
		fail("a filter that grows takes no --bits, --hashes, --overfill or --layout classic; for a fixed size give --elements, without --grow or --expire");

	/* A chain usually records a stream, whose keys may be crafted to collide under jhash. */
	if (config->kind != BLOOM_KIND_CHAIN && !(options->given & OPTION(HASH)))
		config->hash = BLOOM_HASH_SIPHASH;
	config->kind = BLOOM_KIND_CHAIN;
	config->options &= ~BLOOM_OPT_OVERFILL;
	if (options->given & OPTION(EXPIRE))
		config->expire_seconds = options->expire_seconds;
	set_capacity(config, options->config.elements, options);
}

uint64_t get_min_fpr(uint64_t elements)
{
	uint64_t digits = (uint64_t)((long double)(elements + 2) / 0x1p63L * BLOOM_RATE_ONE);
	uint64_t unit = 1;

	for (; digits >= 100; digits /= 10)
		unit *= 10;
	return (digits + 1) * unit;
}

void set_capacity(struct bloom_config *config, uint64_t elements, const struct options *options)
{
	uint64_t growth_factor = config->kind == BLOOM_KIND_CHAIN ? 16 : 1;

	config->elements = elements;
	if (config->type == BLOOM_TYPE_PATH && !(options->given & OPTION(FPR)))
		config->fpr = MAX(config->fpr, get_min_fpr(elements * growth_factor));
}
