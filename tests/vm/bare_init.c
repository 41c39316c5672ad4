// SPDX-License-Identifier: GPL-2.0
/* The only user-space program of a guest that runs KUnit. Built with the kernel's nolibc. */
#include <nolibc.h>

int main(void)
{
	int module = open("/bloom.ko", O_RDONLY);

	if (!syscall(__NR_finit_module, module, "", 0) && !syscall(__NR_delete_module, "bloom", 0))
		printf("bloom was loaded and unloaded\n");
	sleep(1);
	return reboot(LINUX_REBOOT_CMD_RESTART);
}
