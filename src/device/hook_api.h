/* SPDX-License-Identifier: GPL-2.0 */
/* What bloom.ko exports only to the modules in src/hooks/. It may change in any release. */
#ifndef _BLOOM_DEVICE_HOOK_API_H
#define _BLOOM_DEVICE_HOOK_API_H

#include <linux/gfp.h>

#include "bloom.h"

struct module;

/**
 * bloom_attach_handle() - bloom_attach() with BLOOM_USE_RULE, for a handle that the caller holds
 * @net: the namespace in which @bloom was named
 * @bloom: the filter
 *
 * Context: Process context. May sleep.
 * Return: 0, or -ENOENT if the name has been destroyed.
 */
int bloom_attach_handle(struct net *net, struct bloom *bloom);

/**
 * bloom_get_name() - the name of a filter
 * @bloom: a filter that has been named
 *
 * Context: Any context.
 * Return: The name, which is valid as long as @bloom.
 */
const char *bloom_get_name(const struct bloom *bloom);

/**
 * struct bloom_netfilter_ops - the implementation of blocks and allowlists
 * @owner: its module
 * @set_block: applies a validated BLOOM_BLOCK to a named filter; @scope is zero if it has none
 * @set_allowlist: applies BLOOM_ALLOWLIST to a named filter
 * @get_block: fills in @block and @scope, if the filter has a block; called under RCU
 * @fill_info: fills in the fields of @info for the filter's block and allowlist; called under RCU
 */
struct bloom_netfilter_ops {
	struct module *owner;
	int (*set_block)(struct net *net, struct bloom *bloom, const struct bloom_block *request,
			 const struct bloom_block_scope *scope);
	int (*set_allowlist)(struct net *net, struct bloom *bloom, bool is_allowlist);
	void (*get_block)(struct net *net, const struct bloom *bloom, struct bloom_block *block,
			  struct bloom_block_scope *scope);
	void (*fill_info)(struct net *net, const struct bloom *bloom, struct bloom_info *info);
};

/**
 * bloom_set_netfilter_ops() - register or unregister the one implementation
 * @ops: NULL to unregister, which waits for the RCU readers that use the old one
 *
 * Context: Process context. May sleep.
 */
void bloom_set_netfilter_ops(const struct bloom_netfilter_ops *ops);

/* For kmalloc(): charge the cgroup, and fail rather than call the OOM killer. */
#define BLOOM_GFP (GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/**
 * bloom_buffer_alloc() - allocate as BLOOM_GFP does, at any size
 * @size: in bytes
 *
 * Context: Process context. May sleep.
 * Return: Memory that is not zeroed, or NULL.
 */
void *bloom_buffer_alloc(size_t size);

/**
 * bloom_buffer_free() - undo bloom_buffer_alloc()
 * @buffer: its return value, which may be NULL
 * @size: the size that was passed to it
 *
 * Context: Process context. May sleep.
 */
void bloom_buffer_free(void *buffer, size_t size);

/**
 * bloom_read_request() - copy in a request that starts with its size and flags
 * @request: gets the request, padded with zeros
 * @size: the current size of its struct
 * @min_size: the size of its struct when it was first released
 * @from: the ioctl's argument
 * @known_flags: the flags that it may have
 *
 * Context: Process context. May sleep.
 * Return: 0, or an error that uapi/linux/bloom.h gives for every command.
 */
int bloom_read_request(void *request, size_t size, size_t min_size, const void __user *from,
		       u32 known_flags);

/**
 * bloom_write_reply() - copy a request back, but no more of it than was read
 * @to: the ioctl's argument
 * @request: from bloom_read_request()
 * @size: the current size of its struct
 *
 * Context: Process context. May sleep.
 * Return: 0 or -EFAULT.
 */
int bloom_write_reply(void __user *to, const void *request, size_t size);

#endif /* _BLOOM_DEVICE_HOOK_API_H */
