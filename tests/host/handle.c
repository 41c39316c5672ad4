// SPDX-License-Identifier: GPL-2.0
#include "handle.h"

struct bloom *bloom_create_with_flags(const struct bloom_config *config, u32 flags)
{
	struct kbloom *filter;
	int err = process_create(&filter, config, flags);

	return err ? ERR_PTR(err) : &to_process_filter(filter)->bloom;
}

struct bloom *bloom_create(const struct bloom_config *config)
{
	return bloom_create_with_flags(config, 0);
}

void bloom_put(struct bloom *bloom)
{
	kbloom_close(&container_of(bloom, struct process_filter, bloom)->filter);
}
