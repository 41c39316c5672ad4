// SPDX-License-Identifier: GPL-2.0
/* The iptables match: -m bloom [!] --match-bloom NAME src|dst */
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/module.h>
#include <linux/netfilter/x_tables.h>
#include <linux/netfilter/xt_bloom.h>

#include "bloom.h"

static bool match_address(const struct xt_bloom_info *info, const void *source,
			  const void *destination, size_t size)
{
	return bloom_query(info->bloom, info->flags & XT_BLOOM_DST ? destination : source, size) !=
	       !!(info->flags & XT_BLOOM_INVERT);
}

/* Every packet and fragment that reaches a table has its IP header in the linear part. */
static bool bloom_mt4(const struct sk_buff *skb, struct xt_action_param *par)
{
	const struct iphdr *ip = ip_hdr(skb);

	return match_address(par->matchinfo, &ip->saddr, &ip->daddr, sizeof(ip->saddr));
}

static bool bloom_mt6(const struct sk_buff *skb, struct xt_action_param *par)
{
	const struct ipv6hdr *ip = ipv6_hdr(skb);

	return match_address(par->matchinfo, &ip->saddr, &ip->daddr, sizeof(ip->saddr));
}

static int bloom_mt_check(const struct xt_mtchk_param *par)
{
	struct xt_bloom_info *info = par->matchinfo;
	struct bloom *bloom;

	if (info->flags & ~(XT_BLOOM_DST | XT_BLOOM_INVERT) || info->reserved)
		return -EOPNOTSUPP;

	bloom = bloom_attach(par->net, info->name, BLOOM_TYPE_IP, BLOOM_USE_RULE);
	if (IS_ERR(bloom))
		return PTR_ERR(bloom);
	info->bloom = bloom;
	return 0;
}

static void bloom_mt_destroy(const struct xt_mtdtor_param *par)
{
	const struct xt_bloom_info *info = par->matchinfo;

	bloom_detach(info->bloom, BLOOM_USE_RULE);
}

#define BLOOM_MATCH(protocol, function)                            \
	{                                                          \
		.name = "bloom",                                   \
		.family = protocol,                                \
		.match = function,                                 \
		.checkentry = bloom_mt_check,                      \
		.destroy = bloom_mt_destroy,                       \
		.matchsize = sizeof(struct xt_bloom_info),         \
		.usersize = offsetof(struct xt_bloom_info, bloom), \
		.me = THIS_MODULE,                                 \
	}

static struct xt_match bloom_matches[] __read_mostly = {
	BLOOM_MATCH(NFPROTO_IPV4, bloom_mt4),
	BLOOM_MATCH(NFPROTO_IPV6, bloom_mt6),
};

static int __init bloom_mt_init(void)
{
	return xt_register_matches(bloom_matches, ARRAY_SIZE(bloom_matches));
}

static void __exit bloom_mt_exit(void)
{
	xt_unregister_matches(bloom_matches, ARRAY_SIZE(bloom_matches));
}

/* If it is built in, x_tables must be initialized first. */
late_initcall(bloom_mt_init);
module_exit(bloom_mt_exit);

MODULE_DESCRIPTION("Xtables: match addresses against a Bloom filter");
MODULE_LICENSE("GPL");
MODULE_VERSION(BLOOM_VERSION);
MODULE_ALIAS("ipt_bloom");
MODULE_ALIAS("ip6t_bloom");
