// SPDX-License-Identifier: MIT
/*
 * Usage: replace-repeatedly NAME TIMES FILE FILE
 * Restore and replace NAME from the two files alternately, without a new process for each.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kbloom.h"

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: replace-repeatedly NAME TIMES FILE FILE");

	for (long round = 0; round < strtol(argv[2], nullptr, 10); round++) {
		int fd = open(argv[3 + round % 2], O_RDONLY), result;
		struct kbloom *filter = nullptr;

		result = kbloom_restore(&filter, fd);
		if (!result)
			result = kbloom_publish(filter, argv[1], BLOOM_PUBLISH_REPLACE);
		if (result)
			errx(2, "%s", strerror(-result));
		kbloom_close(filter);
		close(fd);
	}
	return 0;
}
