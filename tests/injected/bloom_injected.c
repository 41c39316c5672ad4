// SPDX-License-Identifier: GPL-2.0
/* Deliberate faults, to show that the debug guest detects them: fault=free or fault=leak. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/rcupdate.h>

#include "bloom.h"

static char *fault = "";
module_param(fault, charp, 0);

static int __init injected_init(void)
{
	struct bloom *bloom;
	int i;

	/* Leak several filters, since a stale pointer on a stack can hide one from kmemleak. */
	for (i = 0; i < 16; i++) {
		bloom = bloom_create_bits(64, 1);
		if (IS_ERR(bloom))
			return PTR_ERR(bloom);
		if (strcmp(fault, "leak"))
			bloom_put(bloom);
	}

	if (!strcmp(fault, "free")) {
		/* The filter is freed by a work item, after an RCU grace period. */
		rcu_barrier();
		ssleep(2);
		bloom_query(bloom, "", 0);
	}
	return 0;
}

static void __exit injected_exit(void)
{
}

module_init(injected_init);
module_exit(injected_exit);

MODULE_DESCRIPTION("Injected faults for bloom's tests");
MODULE_LICENSE("GPL");
