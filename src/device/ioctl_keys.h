/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_DEVICE_IOCTL_KEYS_H
#define _BLOOM_DEVICE_IOCTL_KEYS_H

#include "device/file.h"

bloom_command_fn bloom_ioctl_add, bloom_ioctl_query, bloom_ioctl_add_batch, bloom_ioctl_query_batch,
	bloom_ioctl_explain;

#endif /* _BLOOM_DEVICE_IOCTL_KEYS_H */
