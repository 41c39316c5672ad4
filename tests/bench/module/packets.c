// SPDX-License-Identifier: GPL-2.0
/* Times the xt_bloom match, ipset and netfilter hooks on the same packets. */
#include <linux/etherdevice.h>
#include <linux/inet.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/kernel_read_file.h>
#include <linux/netfilter.h>
#include <linux/netfilter/ipset/ip_set.h>
#include <linux/netfilter/x_tables.h>
#include <linux/netfilter/xt_bloom.h>
#include <linux/udp.h>
#include <linux/vmalloc.h>

#include "bench.h"

struct packet_bench {
	struct sk_buff *skb;
	struct xt_action_param action;
	u8 family;
	void *sources;
	u32 count;
	bool listed;
	const char *metric;
};

static bool match_bloom(struct packet_bench *bench)
{
	return bench->action.match->match(bench->skb, &bench->action);
}

static struct ip_set_adt_opt get_ipset_options(const struct packet_bench *bench)
{
	return (struct ip_set_adt_opt){
		.family = bench->family,
		.dim = 1,
		.flags = IPSET_DIM_ONE_SRC,
		.ext.timeout = UINT_MAX,
	};
}

static bool match_ipset(struct packet_bench *bench)
{
	struct ip_set_adt_opt options = get_ipset_options(bench);

	return ip_set_test(0, bench->skb, &bench->action, &options);
}

static bool is_accepted(struct packet_bench *bench, unsigned int hook)
{
	return nf_hook(bench->family, hook, &init_net, NULL, bench->skb, bench->skb->dev, NULL,
		       NULL) == 1;
}

/*
 * A drop frees the packet, so it needs a second reference. A connection enters the table of
 * connection tracking only if its packet also passes NF_INET_LOCAL_IN.
 */
static __always_inline bool is_dropped(struct packet_bench *bench, bool is_delivered)
{
	struct sk_buff *skb = skb_get(bench->skb);
	bool accepted = is_accepted(bench, NF_INET_PRE_ROUTING) &&
			(!is_delivered || is_accepted(bench, NF_INET_LOCAL_IN));

	if (accepted)
		consume_skb(skb);
	nf_reset_ct(skb);
	return !accepted;
}

static bool run_hooks(struct packet_bench *bench)
{
	return is_dropped(bench, false);
}

static bool run_hooks_and_deliver(struct packet_bench *bench)
{
	return is_dropped(bench, true);
}

static void set_source(struct packet_bench *bench, u32 index)
{
	if (bench->family == NFPROTO_IPV4)
		ip_hdr(bench->skb)->saddr = ((__be32 *)bench->sources)[index];
	else
		ipv6_hdr(bench->skb)->saddr = ((struct in6_addr *)bench->sources)[index];
}

/* "ipset restore" makes system calls for each line, which take minutes in UML. */
static int fill_ipset(struct packet_bench *bench)
{
	struct nf_hook_state state = { .pf = bench->family, .net = &init_net };
	struct ip_set_adt_opt options = get_ipset_options(bench);
	int err = 0;

	bench->action.state = &state;
	for (u32 i = 0; i < bench->count && !err; i++) {
		set_source(bench, i);
		err = ip_set_add(0, bench->skb, &bench->action, &options);
		cond_resched();
	}
	return err;
}

static __always_inline int time_packets(struct packet_bench *bench, const char *name,
					bool (*lookup)(struct packet_bench *bench))
{
	u32 warmup_count = bench->count / 2, error_count = 0;
	u64 start = 0;

	/* The first half fills the caches, as earlier traffic would have. */
	rcu_read_lock_bh();
	for (u32 i = 0; i < bench->count; i++) {
		if (i == warmup_count)
			start = ktime_get_ns();
		set_source(bench, i);
		error_count += lookup(bench) != bench->listed;
	}
	rcu_read_unlock_bh();
	bench_add_result(name, bench->metric, ktime_get_ns() - start, bench->count - warmup_count);

	return error_count ? -EDOM : 0;
}

static bool read_source(struct packet_bench *bench, const char **text, size_t size)
{
	if (bench->family == NFPROTO_IPV4)
		return in4_pton(*text, size, bench->sources + 4UL * bench->count, '\n', text);
	return in6_pton(*text, size, bench->sources + 16UL * bench->count, '\n', text);
}

static int read_sources(struct packet_bench *bench, const char *path)
{
	void *text = NULL;
	ssize_t size = kernel_read_file_from_path(path, 0, &text, INT_MAX, NULL, READING_UNKNOWN);
	const char *next = text, *end = text + size;

	if (size < 0)
		return size;

	/* The benchmark's addresses are all longer as text than as bytes. */
	bench->family = memchr(text, ':', size) ? NFPROTO_IPV6 : NFPROTO_IPV4;
	bench->sources = vmalloc(size);
	while (bench->sources && next < end && read_source(bench, &next, end - next)) {
		bench->count++;
		next++;
	}
	vfree(text);
	return bench->count ? 0 : -EINVAL;
}

static int time_matches(struct packet_bench *bench, const char *name)
{
	struct nf_hook_state state = { .pf = bench->family, .net = &init_net };
	struct xt_match *match = xt_request_find_match(bench->family, "bloom", 0);
	struct xt_bloom_info info = {};
	int err;

	if (IS_ERR(match))
		return PTR_ERR(match);

	strscpy(info.name, name, sizeof(info.name));
	bench->action =
		(struct xt_action_param){ .match = match, .matchinfo = &info, .state = &state };
	err = match->checkentry(&(struct xt_mtchk_param){ .net = &init_net, .matchinfo = &info });
	if (!err) {
		err = time_packets(bench, "bloom", match_bloom);
		match->destroy(&(struct xt_mtdtor_param){ .matchinfo = &info });
	}
	module_put(match->me);
	return err ?: time_packets(bench, "ipset", match_ipset);
}

/* Time the hooks that are registered for a UDP packet, and report them as @name. */
static int time_hooks(struct packet_bench *bench, const char *name)
{
	struct net_device *device = alloc_etherdev(0);
	int err;

	if (!device)
		return -ENOMEM;
	bench->skb->dev = device;
	*ip_hdr(bench->skb) = (struct iphdr){
		.version = 4,
		.ihl = 5,
		.tot_len = htons(bench->skb->len),
		.protocol = IPPROTO_UDP,
	};
	skb_set_transport_header(bench->skb, sizeof(struct iphdr));
	udp_hdr(bench->skb)->len = htons(bench->skb->len - sizeof(struct iphdr));
	if (!strcmp(bench->metric, "flow"))
		err = time_packets(bench, name, run_hooks_and_deliver);
	else
		err = time_packets(bench, name, run_hooks);
	free_netdev(device);
	return err;
}

/*
 * "match|hooks|fill NAME hit|miss|flow FILE": FILE lists the source addresses. NAME is the filter
 * or, for "hooks", the name to report. "flow" is a miss that is delivered. The ipset has index 0.
 */
int bench_packets(const char *arguments)
{
	char command[8], name[BLOOM_NAME_SIZE], metric[8], path[256];
	struct packet_bench bench = { .metric = metric };
	int err;

	if (sscanf(arguments, "%7s %31s %7s %255s", command, name, metric, path) != 4)
		return -EINVAL;
	bench.listed = !strcmp(metric, "hit");

	bench.skb = alloc_skb(sizeof(struct ipv6hdr), GFP_KERNEL);
	if (!bench.skb)
		return -ENOMEM;
	skb_put_zero(bench.skb, sizeof(struct ipv6hdr));
	skb_reset_network_header(bench.skb);

	err = read_sources(&bench, path);
	if (!err && !strcmp(command, "match"))
		err = time_matches(&bench, name);
	else if (!err && !strcmp(command, "hooks"))
		err = time_hooks(&bench, name);
	else if (!err)
		err = fill_ipset(&bench);
	vfree(bench.sources);
	kfree_skb(bench.skb);
	return err;
}
