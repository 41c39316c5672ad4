/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_DEVICE_IOCTL_ENTRIES_H
#define _BLOOM_DEVICE_IOCTL_ENTRIES_H

#include "device/file.h"

bloom_command_fn bloom_ioctl_add_ranges, bloom_ioctl_remove_ranges, bloom_ioctl_export_ranges,
	bloom_ioctl_add_entries, bloom_ioctl_remove_entries, bloom_ioctl_export_entries;

#endif /* _BLOOM_DEVICE_IOCTL_ENTRIES_H */
