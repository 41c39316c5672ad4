// SPDX-License-Identifier: GPL-2.0
/* Blocks and allowlists: validate each request, and pass it to the bloom_block module. */
#include <linux/in.h>
#include <linux/kmod.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/uaccess.h>

#include "device/ioctl_block.h"

static_assert(BLOOM_INTERFACE_SIZE == IFNAMSIZ);

static const struct bloom_netfilter_ops __rcu *netfilter_ops;

void bloom_set_netfilter_ops(const struct bloom_netfilter_ops *ops)
{
	rcu_assign_pointer(netfilter_ops, ops);
	if (!ops)
		synchronize_rcu();
}
EXPORT_SYMBOL_GPL(bloom_set_netfilter_ops);

/* Returns the operations with a reference to their module, or NULL. */
static const struct bloom_netfilter_ops *get_netfilter_ops(void)
{
	const struct bloom_netfilter_ops *ops;

	rcu_read_lock();
	ops = rcu_dereference(netfilter_ops);
	if (ops && !try_module_get(ops->owner))
		ops = NULL;
	rcu_read_unlock();
	return ops;
}

/*
 * Check that the file may change the rules of its filter. Returns the operations with a reference
 * to their module, an error, or NULL if @is_removal and no rule can exist.
 */
static const struct bloom_netfilter_ops *begin_change(struct bloom_file *bf, bool is_removal)
{
	struct bloom *bloom = bloom_file_get_filter(bf);
	int err = bloom_file_check_change(bf, bloom);
	const struct bloom_netfilter_ops *ops;

	if (err)
		return ERR_PTR(err);
	if (bloom->type != BLOOM_TYPE_IP)
		return ERR_PTR(-EPROTOTYPE);
	if (!bloom_get_user_ns(bloom))
		return ERR_PTR(-ENOENT);
	if (is_removal)
		return get_netfilter_ops();

	ops = try_then_request_module(get_netfilter_ops(), "bloom_block");
	return ops ? ops : ERR_PTR(-ENOPKG);
}

static int check_request(const struct bloom_block *request)
{
	bool is_mark = request->action == BLOOM_ACTION_MARK;
	u32 flags = request->flags;

	if (request->action > BLOOM_ACTION_MARK)
		return -EOPNOTSUPP;
	if (is_mark != !!request->mark || (request->action == BLOOM_ACTION_NONE && flags))
		return -EINVAL;
	if (flags & BLOOM_BLOCK_STATEFUL && (is_mark || flags & BLOOM_BLOCK_DST))
		return -EINVAL;
	if (!(flags & BLOOM_BLOCK_SCOPED) && (flags & BLOOM_BLOCK_UNLISTED || request->scope))
		return -EINVAL;
	return 0;
}

static int check_port_range(const struct bloom_port_range *range)
{
	if (range->reserved || (range->protocol != IPPROTO_TCP && range->protocol != IPPROTO_UDP &&
				range->protocol != IPPROTO_SCTP))
		return -EOPNOTSUPP;
	return range->first <= range->last ? 0 : -EINVAL;
}

static int read_scope(struct bloom_block_scope *scope, const void __user *from)
{
	int err = 0;
	u32 i;

	if (copy_from_user(scope, from, sizeof(*scope)))
		return -EFAULT;
	if (scope->interface_count > BLOOM_MAX_INTERFACES || scope->port_count > BLOOM_MAX_PORTS ||
	    (!scope->interface_count && !scope->port_count))
		return -EINVAL;

	for (i = 0; i < scope->interface_count; i++)
		if (!dev_valid_name(scope->interfaces[i]))
			return -EINVAL;
	for (i = 0; i < scope->port_count && !err; i++)
		err = check_port_range(&scope->ports[i]);
	return err;
}

int bloom_ioctl_block(struct bloom_file *bf, union bloom_request *argument)
{
	const struct bloom_block *request = &argument->block;
	const struct bloom_netfilter_ops *ops;
	struct bloom_block_scope scope = {};
	int err = check_request(request);

	if (!err && request->flags & BLOOM_BLOCK_SCOPED)
		err = read_scope(&scope, u64_to_user_ptr(request->scope));
	if (err)
		return err;

	ops = begin_change(bf, request->action == BLOOM_ACTION_NONE);
	if (IS_ERR_OR_NULL(ops))
		return PTR_ERR_OR_ZERO(ops);
	err = ops->set_block(bf->net, bloom_file_get_filter(bf), request, &scope);
	module_put(ops->owner);
	return err;
}

int bloom_ioctl_allowlist(struct bloom_file *bf, union bloom_request *request)
{
	bool is_removal = request->plain.flags & BLOOM_ALLOWLIST_REMOVE;
	const struct bloom_netfilter_ops *ops = begin_change(bf, is_removal);
	int err;

	if (IS_ERR_OR_NULL(ops))
		return PTR_ERR_OR_ZERO(ops);
	err = ops->set_allowlist(bf->net, bloom_file_get_filter(bf), !is_removal);
	module_put(ops->owner);
	return err;
}

int bloom_ioctl_get_block(struct bloom_file *bf, union bloom_request *argument)
{
	struct bloom *bloom = bloom_file_get_filter(bf);
	struct bloom_block *block = &argument->block;
	int err = bloom_file_check_query(bf, bloom);
	const struct bloom_netfilter_ops *ops;
	struct bloom_block_scope scope = {};

	if (err)
		return err;

	block->action = BLOOM_ACTION_NONE;
	block->mark = 0;
	rcu_read_lock();
	ops = rcu_dereference(netfilter_ops);
	if (ops)
		ops->get_block(bf->net, bloom, block, &scope);
	rcu_read_unlock();
	return copy_to_user(u64_to_user_ptr(block->scope), &scope, sizeof(scope)) ? -EFAULT : 0;
}

void bloom_fill_block_info(struct net *net, const struct bloom *bloom, struct bloom_info *info)
{
	const struct bloom_netfilter_ops *ops;

	rcu_read_lock();
	ops = rcu_dereference(netfilter_ops);
	if (ops)
		ops->fill_info(net, bloom, info);
	rcu_read_unlock();
}
