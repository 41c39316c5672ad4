// SPDX-License-Identifier: GPL-2.0
/* The copy-in and copy-out rules for every request of /dev/bloom and /dev/bloom_path. */
#include <linux/export.h>
#include <linux/uaccess.h>

#include "device/hook_api.h"

int bloom_read_request(void *request, size_t size, size_t min_size, const void __user *from,
		       u32 known_flags)
{
	struct bloom_plain *header = request;
	u32 user_size;
	int err;

	if (get_user(user_size, (const u32 __user *)from))
		return -EFAULT;
	if (user_size < min_size)
		return -EINVAL;
	if (user_size > PAGE_SIZE)
		return -E2BIG;

	err = copy_struct_from_user(request, size, from, user_size);
	if (err)
		return err;
	header->size = user_size;
	return header->flags & ~known_flags ? -EOPNOTSUPP : 0;
}
EXPORT_SYMBOL_GPL(bloom_read_request);

int bloom_write_reply(void __user *to, const void *request, size_t size)
{
	const struct bloom_plain *header = request;

	return copy_to_user(to, request, min_t(size_t, size, header->size)) ? -EFAULT : 0;
}
EXPORT_SYMBOL_GPL(bloom_write_reply);
