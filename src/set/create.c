// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Validate a struct bloom_config, and create the set of the kind that it selects. */
#include "set/chain/chain.h"
#include "set/chain/links.h"
#include "set/create.h"
#include "set/address/exact.h"
#include "set/plain.h"
#include "set/address/plain_ip.h"

#define KNOWN_OPTIONS (BLOOM_OPT_READABLE | BLOOM_OPT_OVERFILL | BLOOM_OPT_SEEDED)

static int check_modes(const struct bloom_config *config)
{
	if (config->type > BLOOM_TYPE_PATH || config->layout > BLOOM_LAYOUT_BLOCKED ||
	    config->hash > BLOOM_HASH_SIPHASH || config->options & ~KNOWN_OPTIONS ||
	    config->kind > BLOOM_KIND_CHAIN || config->local > BLOOM_LOCAL_SKIP ||
	    memchr_inv(config->reserved, 0, sizeof(config->reserved)))
		return -EOPNOTSUPP;
	if (!(config->options & BLOOM_OPT_SEEDED) && memchr_inv(config->seed, 0, BLOOM_SEED_SIZE))
		return -EINVAL;
	if (config->kind == BLOOM_KIND_EXACT ? config->type != BLOOM_TYPE_IP : config->local)
		return -EINVAL;
	return 0;
}

static int check_chain(const struct bloom_config *config)
{
	if (!config->fpr || config->fpr >= BLOOM_RATE_ONE || config->type == BLOOM_TYPE_IP ||
	    config->options & BLOOM_OPT_OVERFILL ||
	    config->expire_seconds > BLOOM_MAX_TIMEOUT_MS / MSEC_PER_SEC)
		return -EINVAL;
	return config->elements > BLOOM_MAX_ELEMENTS ? -EOVERFLOW : 0;
}

static const struct bloom_set_ops *select_plain_ops(const struct bloom_config *config)
{
	if (config->type == BLOOM_TYPE_IP)
		return &bloom_plain_ip_ops;
	return bloom_plain_get_ops(config->layout);
}

static int check_new_config(const struct bloom_config *config)
{
	int err = check_modes(config);

	if (err)
		return err;
	if (config->kind == BLOOM_KIND_EXACT)
		return config->bits || config->hashes || config->fpr ? -EINVAL : 0;
	if (config->kind == BLOOM_KIND_CHAIN)
		return config->bits ? -EINVAL : check_chain(config);
	if (config->elements || config->fpr)
		return config->bits || config->hashes ? -EINVAL :
							bloom_plain_check_capacity(config);
	return 0;
}

int bloom_set_get_geometry(const struct bloom_config *config, struct bloom_geometry *geometry)
{
	struct bloom_config plain = *config;
	int err = check_new_config(config);

	if (!err && config->kind == BLOOM_KIND_CHAIN)
		err = bloom_chain_get_first_link_config(config, &plain);
	if (err || config->kind == BLOOM_KIND_EXACT)
		return err;
	return bloom_plain_get_geometry(&plain, geometry);
}

struct bloom_set *bloom_set_create(const struct bloom_config *config,
				   struct bloom_allocator *allocator)
{
	struct bloom_config seeded = *config;
	int err = check_new_config(config);

	if (err)
		return ERR_PTR(err);
	if (config->kind == BLOOM_KIND_EXACT)
		return bloom_exact_create(config, allocator);

	if (!(config->options & BLOOM_OPT_SEEDED))
		get_random_bytes(seeded.seed, sizeof(seeded.seed));
	seeded.options |= BLOOM_OPT_SEEDED;
	if (config->kind == BLOOM_KIND_CHAIN)
		return bloom_chain_create(&seeded, allocator);
	return bloom_plain_create(&seeded, select_plain_ops(config), allocator);
}

struct bloom_set *bloom_set_create_saved(const struct bloom_config *config,
					 struct bloom_allocator *allocator)
{
	int err = check_modes(config);

	if (err)
		return ERR_PTR(err);
	if (config->kind == BLOOM_KIND_EXACT)
		return bloom_exact_create(config, allocator);

	if (config->kind == BLOOM_KIND_CHAIN) {
		err = config->options & BLOOM_OPT_SEEDED ? check_chain(config) : -EINVAL;
		if (err)
			return ERR_PTR(err);
		return bloom_chain_create_saved(config, allocator);
	}

	return bloom_plain_create_saved(config, select_plain_ops(config), allocator);
}
