// SPDX-License-Identifier: MIT
/*
 * Usage: bench-mounts DIRECTORY
 *
 * Under a watch that denies unlisted files in DIRECTORY, measure the delay from a new mount there
 * to the first denied open. Print the mean and the maximum, in milliseconds.
 */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "timing.h"

#define ROUND_COUNT 100

int main(int argc, char **argv)
{
	double total = 0, longest = 0;

	REQUIRE(argc == 2 && !chdir(argv[1]) && !mkdir("new", 0755));
	for (int round = 0; round < ROUND_COUNT; round++) {
		double start, delay_ms;

		REQUIRE(!mount("new", "new", "tmpfs", 0, nullptr));
		start = get_time_ns();
		REQUIRE(!mknod("new/unlisted", S_IFREG | 0644, 0));
		while (!close(open("new/unlisted", O_RDONLY)))
			;
		delay_ms = (get_time_ns() - start) / 1e6;
		total += delay_ms;
		longest = MAX(longest, delay_ms);
		REQUIRE(!umount2("new", MNT_DETACH));
		usleep(20000);
	}
	printf("bloom mean %.2f\nbloom longest %.2f\n", total / ROUND_COUNT, longest);
	return rmdir("new");
}
