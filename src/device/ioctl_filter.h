/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_DEVICE_IOCTL_FILTER_H
#define _BLOOM_DEVICE_IOCTL_FILTER_H

#include "device/file.h"

bloom_command_fn bloom_ioctl_limits, bloom_ioctl_create, bloom_ioctl_open, bloom_ioctl_publish,
	bloom_ioctl_destroy, bloom_ioctl_next, bloom_ioctl_info, bloom_ioctl_snapshot,
	bloom_ioctl_snapshot_end, bloom_ioctl_clear;

#endif /* _BLOOM_DEVICE_IOCTL_FILTER_H */
