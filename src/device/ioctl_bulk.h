/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_DEVICE_IOCTL_BULK_H
#define _BLOOM_DEVICE_IOCTL_BULK_H

#include "device/file.h"

bloom_command_fn bloom_ioctl_export, bloom_ioctl_import, bloom_ioctl_export_link,
	bloom_ioctl_import_link, bloom_ioctl_merge;

#endif /* _BLOOM_DEVICE_IOCTL_BULK_H */
