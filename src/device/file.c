// SPDX-License-Identifier: GPL-2.0
/* An open /dev/bloom: its lifetime and its permission checks. */
#include <linux/capability.h>
#include <linux/nsproxy.h>
#include <linux/slab.h>
#include <net/net_namespace.h>

#include "device/file.h"

/* Check the opener too, or a privileged program could be passed a file and made to act on it. */
static bool are_both_capable(const struct bloom_file *bf, struct user_namespace *ns, int capability)
{
	return file_ns_capable(bf->file, ns, capability) && ns_capable(ns, capability);
}

bool bloom_file_may_use_names(const struct bloom_file *bf)
{
	return are_both_capable(bf, bf->net->user_ns, CAP_NET_ADMIN);
}

int bloom_file_check_query(const struct bloom_file *bf, const struct bloom *bloom)
{
	if (!bloom)
		return -ENOENT;
	return READ_ONCE(bf->requires_readable) && !bloom_is_readable(bloom) ? -EPERM : 0;
}

/* The result stays valid only under RCU or bloom->lock: see bloom_attach(). */
int bloom_file_check_change(const struct bloom_file *bf, const struct bloom *bloom)
{
	struct user_namespace *user_ns;

	if (!bloom)
		return -ENOENT;
	if (!(bf->file->f_mode & FMODE_WRITE))
		return -EBADF;
	user_ns = bloom_get_user_ns(bloom);
	if (user_ns && !are_both_capable(bf, user_ns, CAP_NET_ADMIN))
		return -EPERM;
	if (bloom_count_watches(bloom) && !are_both_capable(bf, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	return 0;
}

/* The caller may have lost its permission since the snapshot was taken. */
int bloom_file_check_snapshot(const struct bloom_file *bf)
{
	if (!bf->snapshot.taken)
		return -ENOENT;
	return bloom_file_check_change(bf, bloom_file_get_filter(bf));
}

static int check_query_guard(const struct bloom_guard *guard, const struct bloom *bloom)
{
	return bloom_file_check_query(container_of(guard, struct bloom_file, query_guard), bloom);
}

static int check_change_guard(const struct bloom_guard *guard, const struct bloom *bloom)
{
	return bloom_file_check_change(container_of(guard, struct bloom_file, change_guard), bloom);
}

int bloom_file_open(struct inode *inode, struct file *file)
{
	struct bloom_file *bf = kzalloc(sizeof(*bf), BLOOM_GFP);

	if (!bf)
		return -ENOMEM;

	bf->query_guard.check = check_query_guard;
	bf->change_guard.check = check_change_guard;
	bf->file = file;
	bf->net = get_net(current->nsproxy->net_ns);
	mutex_init(&bf->lock);
	file->private_data = bf;
	return nonseekable_open(inode, file);
}

int bloom_file_release(struct inode *inode, struct file *file)
{
	struct bloom_file *bf = file->private_data;

	bloom_snapshot_release(&bf->snapshot);
	bloom_put(rcu_dereference_protected(bf->bloom, !file_count(file)));
	put_net(bf->net);
	kfree(bf);
	return 0;
}
