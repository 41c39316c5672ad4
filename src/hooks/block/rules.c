// SPDX-License-Identifier: GPL-2.0
/*
 * The module bloom_block: the blocks and allowlists of each network namespace.
 *
 * Each rule is attached to its filter with BLOOM_USE_RULE. It also holds a module reference, so
 * rmmod fails while a rule exists. Hooks are registered only for the lists that have a rule.
 */
#include <linux/kmod.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/percpu.h>
#include <net/netfilter/nf_log.h>

#include "hooks/block/conntrack.h"
#include "hooks/block/hooks.h"

unsigned int bloom_block_net_id __read_mostly;

/* Returns the rule for @bloom in @list, or NULL. */
static struct block_rule *find_rule(struct block_net *block_net, enum rule_list list,
				    const struct bloom *bloom)
{
	struct block_rule *rule;

	for_each_rule(rule, block_net, list)
		if (rule->bloom == bloom)
			return rule;
	return NULL;
}

static bool is_list_full(struct block_net *block_net, enum rule_list list)
{
	struct block_rule *rule;
	unsigned int count = 0;

	for_each_rule(rule, block_net, list)
		count++;
	return count == BLOOM_MAX_BLOCKS;
}

static unsigned long select_lists(const struct block_rule *rule)
{
	unsigned long list_mask = BIT(LIST_BLOCKS);

	list_mask |= BIT(rule->flags & BLOOM_BLOCK_STATEFUL ? LIST_TRACKED : LIST_SOURCE);
	if (!(rule->flags & BLOOM_BLOCK_DST))
		return list_mask;

	/* A mark that depends on the output interface cannot also select that interface. */
	if (rule->action == BLOOM_ACTION_MARK && !rule->scope.interface_count)
		list_mask |= BIT(LIST_ROUTING);
	return list_mask | BIT(LIST_DESTINATION);
}

static int get_logger(void)
{
	if (!nf_logger_find_get(BLOOM_BLOCK_FAMILY, NF_LOG_TYPE_LOG))
		return 0;
	request_module("nf_log_syslog");
	return nf_logger_find_get(BLOOM_BLOCK_FAMILY, NF_LOG_TYPE_LOG) ? -EUNATCH : 0;
}

/* Take the references to other netfilter modules that @rule->flags need. May load them. */
static int get_dependencies(struct net *net, struct block_rule *rule)
{
	int err = rule->flags & BLOOM_BLOCK_LOG ? get_logger() : 0;

	if (err || !(rule->flags & BLOOM_BLOCK_STATEFUL))
		return err;

	err = bloom_block_get_conntrack(net, rule);
	if (err && rule->flags & BLOOM_BLOCK_LOG)
		nf_logger_put(BLOOM_BLOCK_FAMILY, NF_LOG_TYPE_LOG);
	return err;
}

static void put_dependencies(struct net *net, struct block_rule *rule)
{
	if (rule->flags & BLOOM_BLOCK_STATEFUL)
		bloom_block_put_conntrack(net, rule);
	if (rule->flags & BLOOM_BLOCK_LOG)
		nf_logger_put(BLOOM_BLOCK_FAMILY, NF_LOG_TYPE_LOG);
}

static void unlink_rule(struct block_rule *rule, unsigned long list_mask)
{
	unsigned int list;

	for_each_set_bit(list, &list_mask, LIST_COUNT)
		list_del_rcu(&rule->links[list]);
}

static void link_rule(struct net *net, struct block_rule *rule, unsigned long list_mask)
{
	unsigned int list;

	for_each_set_bit(list, &list_mask, LIST_COUNT)
		list_add_tail_rcu(&rule->links[list], &get_block_net(net)->lists[list]);
}

static int insert_rule(struct net *net, struct bloom *bloom, struct block_rule *rule)
{
	int err = bloom_attach_handle(net, bloom);

	if (err)
		return err;
	rule->bloom = bloom;
	rule->packet_count = alloc_percpu_gfp(local64_t, BLOOM_GFP);
	if (!rule->packet_count) {
		bloom_detach(rule->bloom, BLOOM_USE_RULE);
		return -ENOMEM;
	}
	__module_get(THIS_MODULE);
	link_rule(net, rule, rule->list_mask);
	return 0;
}

static void replace_rule(struct net *net, struct block_rule *old_rule, struct block_rule *rule)
{
	unsigned long common_lists = old_rule->list_mask & rule->list_mask;
	unsigned int list;

	rule->bloom = old_rule->bloom;
	rule->packet_count = old_rule->packet_count;
	link_rule(net, rule, rule->list_mask & ~common_lists);
	for_each_set_bit(list, &common_lists, LIST_COUNT)
		list_replace_rcu(&old_rule->links[list], &rule->links[list]);

	/* A packet that passed the new rule's hook too early must still meet the old rule. */
	if (old_rule->list_mask != common_lists)
		synchronize_net();
	unlink_rule(old_rule, old_rule->list_mask & ~common_lists);
	put_dependencies(net, old_rule);
	kfree_rcu(old_rule, rcu);
}

static void free_rule(struct rcu_head *rcu)
{
	struct block_rule *rule = container_of(rcu, struct block_rule, rcu);

	free_percpu(rule->packet_count);
	kfree(rule);
}

static void remove_rule(struct net *net, struct block_rule *rule)
{
	unlink_rule(rule, rule->list_mask);
	put_dependencies(net, rule);
	/* The handle is also freed after a grace period, so RCU readers can still use it. */
	bloom_detach(rule->bloom, BLOOM_USE_RULE);
	call_rcu(&rule->rcu, free_rule);
	module_put(THIS_MODULE);
}

static int update_list_locked(struct net *net, enum rule_list list, struct bloom *bloom,
			      struct block_rule *rule)
{
	struct block_rule *old_rule = find_rule(get_block_net(net), list, bloom);
	int err;

	if (!rule) {
		if (old_rule)
			remove_rule(net, old_rule);
		return 0;
	}
	if (!old_rule && is_list_full(get_block_net(net), list))
		return -ENOSPC;

	err = bloom_block_register_hooks(net, rule->list_mask);
	if (err)
		return err;
	if (!old_rule)
		return insert_rule(net, bloom, rule);
	replace_rule(net, old_rule, rule);
	return 0;
}

/* Make @rule, which may be NULL, the rule for @bloom in @list. On success the list owns it. */
static int update_list(struct net *net, enum rule_list list, struct bloom *bloom,
		       struct block_rule *rule)
{
	struct block_net *block_net = get_block_net(net);
	int err;

	if (mutex_lock_killable(&block_net->lock))
		return -EINTR;
	err = update_list_locked(net, list, bloom, rule);
	bloom_block_unregister_unused_hooks(net);
	mutex_unlock(&block_net->lock);
	return err;
}

static int set_block(struct net *net, struct bloom *bloom, const struct bloom_block *request,
		     const struct bloom_block_scope *scope)
{
	struct block_rule *rule;
	int err;

	if (request->action == BLOOM_ACTION_NONE)
		return update_list(net, LIST_BLOCKS, bloom, NULL);

	rule = kzalloc(sizeof(*rule), BLOOM_GFP);
	if (!rule)
		return -ENOMEM;
	rule->action = request->action;
	rule->flags = request->flags;
	rule->mark = request->mark;
	rule->scope = *scope;
	rule->list_mask = select_lists(rule);
	ratelimit_default_init(&rule->log_limit);
	/* Without this flag, each interval with suppressed lines would log a warning. */
	ratelimit_set_flags(&rule->log_limit, RATELIMIT_MSG_ON_RELEASE);

	err = get_dependencies(net, rule);
	if (err)
		goto err_free;
	err = update_list(net, LIST_BLOCKS, bloom, rule);
	if (err)
		goto err_put;
	return 0;

err_put:
	put_dependencies(net, rule);
err_free:
	kfree(rule);
	return err;
}

static int set_allowlist(struct net *net, struct bloom *bloom, bool is_allowlist)
{
	struct block_rule *rule;
	int err;

	if (!is_allowlist)
		return update_list(net, LIST_ALLOWLISTS, bloom, NULL);

	rule = kzalloc(sizeof(*rule), BLOOM_GFP);
	if (!rule)
		return -ENOMEM;
	rule->list_mask = BIT(LIST_ALLOWLISTS);
	err = update_list(net, LIST_ALLOWLISTS, bloom, rule);
	if (err)
		kfree(rule);
	return err;
}

static void get_block(struct net *net, const struct bloom *bloom, struct bloom_block *block,
		      struct bloom_block_scope *scope)
{
	const struct block_rule *rule = find_rule(get_block_net(net), LIST_BLOCKS, bloom);

	if (!rule)
		return;
	block->action = rule->action;
	block->flags = rule->flags;
	block->mark = rule->mark;
	*scope = rule->scope;
}

static void fill_info(struct net *net, const struct bloom *bloom, struct bloom_info *info)
{
	const struct block_rule *rule = find_rule(get_block_net(net), LIST_BLOCKS, bloom);
	int cpu;

	info->out_is_allowlist = !!find_rule(get_block_net(net), LIST_ALLOWLISTS, bloom);
	if (!rule)
		return;
	info->out_block_action = rule->action;
	info->out_block_flags = rule->flags;
	info->out_block_mark = rule->mark;
	for_each_possible_cpu(cpu)
		info->out_matched_packets += local64_read(per_cpu_ptr(rule->packet_count, cpu));
}

static const struct bloom_netfilter_ops netfilter_ops = {
	.owner = THIS_MODULE,
	.set_block = set_block,
	.set_allowlist = set_allowlist,
	.get_block = get_block,
	.fill_info = fill_info,
};

static int __net_init init_block_net(struct net *net)
{
	enum rule_list list;

	mutex_init(&get_block_net(net)->lock);
	for (list = 0; list < LIST_COUNT; list++)
		INIT_LIST_HEAD(&get_block_net(net)->lists[list]);
	return 0;
}

static void __net_exit remove_rules(struct net *net, enum rule_list list)
{
	struct block_rule *rule, *next;

	list_for_each_entry_safe(rule, next, &get_block_net(net)->lists[list], links[list])
		remove_rule(net, rule);
}

/* As a pre_exit callback, this is followed by a grace period before struct block_net is freed. */
static void __net_exit remove_all_rules(struct net *net)
{
	struct block_net *block_net = get_block_net(net);

	mutex_lock(&block_net->lock);
	remove_rules(net, LIST_BLOCKS);
	remove_rules(net, LIST_ALLOWLISTS);
	bloom_block_unregister_unused_hooks(net);
	mutex_unlock(&block_net->lock);
}

static struct pernet_operations block_net_operations = {
	.init = init_block_net,
	.pre_exit = remove_all_rules,
	.id = &bloom_block_net_id,
	.size = sizeof(struct block_net),
};

static int __init bloom_block_init(void)
{
	int err = register_pernet_subsys(&block_net_operations);

	if (!err)
		bloom_set_netfilter_ops(&netfilter_ops);
	return err;
}

static void __exit bloom_block_exit(void)
{
	bloom_set_netfilter_ops(NULL);
	unregister_pernet_subsys(&block_net_operations);
	rcu_barrier();
}

module_init(bloom_block_init);
module_exit(bloom_block_exit);

MODULE_DESCRIPTION("Drop, count or mark the packets of addresses in a Bloom filter");
MODULE_LICENSE("GPL");
MODULE_VERSION(BLOOM_VERSION);
