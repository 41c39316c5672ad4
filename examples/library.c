// SPDX-License-Identifier: MIT
/*
 * Look keys up in a named filter, through libkbloom.
 *
 *	cc library.c $(pkg-config --cflags --libs kbloom)
 *	./a.out NAME KEY...
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include <kbloom.h>

int main(int argc, char **argv)
{
	struct kbloom *filter;
	int result;

	if (argc < 2)
		errx(2, "usage: %s NAME KEY...", argv[0]);

	result = kbloom_open(&filter, argv[1], KBLOOM_READ_ONLY);
	if (result)
		errx(2, "%s: %s", argv[1], strerror(-result));

	for (int i = 2; i < argc; i++) {
		result = kbloom_query(filter, argv[i], strlen(argv[i]));
		if (result < 0)
			errx(2, "%s: %s", argv[i], strerror(-result));
		printf("%s: %s\n", argv[i], result ? "probably present" : "absent");
	}
	kbloom_close(filter);
	return 0;
}
