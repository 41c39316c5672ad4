// SPDX-License-Identifier: GPL-2.0
/*
 * The module and /dev/bloom. The filter is in bloom_core.c; see docs/architecture.md for the rest.
 */
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "device/entropy.h"
#include "device/file.h"
#include "device/ioctl.h"
#include "device/quota.h"
#include "device/gc.h"

static const struct file_operations bloom_file_operations = {
	.owner = THIS_MODULE,
	.open = bloom_file_open,
	.release = bloom_file_release,
	.unlocked_ioctl = bloom_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice bloom_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "bloom",
	.fops = &bloom_file_operations,
	.mode = 0660,
};

static int __init bloom_module_init(void)
{
	int err = bloom_entropy_init();

	if (err)
		return err;
	err = bloom_quota_init();
	if (err)
		goto uninit_entropy;
	err = bloom_gc_queues_init();
	if (err)
		goto uninit_quota;
	err = bloom_names_init();
	if (err)
		goto uninit_gc;
	err = misc_register(&bloom_device);
	if (err)
		goto uninit_names;
	return 0;

uninit_names:
	bloom_names_uninit();
uninit_gc:
	bloom_gc_queues_uninit();
uninit_quota:
	bloom_quota_uninit();
uninit_entropy:
	bloom_entropy_uninit();
	return err;
}

static void __exit bloom_module_exit(void)
{
	misc_deregister(&bloom_device);
	bloom_names_uninit();
	bloom_gc_queues_uninit();
	bloom_quota_uninit();
	bloom_entropy_uninit();
}

module_init(bloom_module_init);
module_exit(bloom_module_exit);

MODULE_DESCRIPTION("Bloom filters, for the kernel and through /dev/bloom");
MODULE_LICENSE("GPL");
MODULE_VERSION(BLOOM_VERSION);
