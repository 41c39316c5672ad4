/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_DEVICE_IOCTL_BLOCK_H
#define _BLOOM_DEVICE_IOCTL_BLOCK_H

#include "device/file.h"

bloom_command_fn bloom_ioctl_block, bloom_ioctl_get_block, bloom_ioctl_allowlist;
void bloom_fill_block_info(struct net *net, const struct bloom *bloom, struct bloom_info *info);

#endif /* _BLOOM_DEVICE_IOCTL_BLOCK_H */
