/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_DEVICE_IOCTL_H
#define _BLOOM_DEVICE_IOCTL_H

struct file;

long bloom_ioctl(struct file *file, unsigned int number, unsigned long argument);

#endif /* _BLOOM_DEVICE_IOCTL_H */
