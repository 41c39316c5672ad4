// SPDX-License-Identifier: GPL-2.0
/*
 * A module that uses bloom.h: it creates a private filter, and looks a word up
 * in one that bloomctl has loaded.
 *
 *	insmod bloom_example.ko filter=words word=apple
 */
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/sched.h>

#include "bloom.h"

static char *filter = "words";
module_param(filter, charp, 0);
static char *word = "apple";
module_param(word, charp, 0);

static const char *query_as_text(const struct bloom *bloom, const char *key)
{
	return bloom_query(bloom, key, strlen(key)) ? "probably present" : "absent";
}

static int use_private_filter(void)
{
	struct bloom *bloom = bloom_create_rate(1000, BLOOM_RATE_ONE / 1000000);
	int result;

	if (IS_ERR(bloom))
		return PTR_ERR(bloom);

	result = bloom_add(bloom, "apple", strlen("apple"));
	pr_info("own filter: apple %s, pear %s\n", query_as_text(bloom, "apple"),
		query_as_text(bloom, "pear"));
	bloom_put(bloom);
	return min(result, 0);
}

static int use_named_filter(void)
{
	struct bloom *bloom = bloom_lookup(current->nsproxy->net_ns, filter);

	if (IS_ERR(bloom))
		return PTR_ERR(bloom);

	pr_info("%s: %s %s\n", filter, word, query_as_text(bloom, word));
	bloom_put(bloom);
	return 0;
}

static int __init example_init(void)
{
	int err = use_private_filter();

	if (err)
		return err;
	return use_named_filter();
}

static void __exit example_exit(void)
{
}

module_init(example_init);
module_exit(example_exit);

MODULE_DESCRIPTION("Example user of bloom.h");
MODULE_LICENSE("GPL");
