// SPDX-License-Identifier: MIT
/* The smallest client of /dev/bloom: a private filter, and no library. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/bloom.h>

static int with_key(int fd, unsigned int command, const char *text)
{
	struct bloom_key key = { sizeof(key), .key = (uintptr_t)text, .key_size = strlen(text) };
	int result = ioctl(fd, command, &key);

	if (result < 0)
		err(1, "%s", text);
	return result;
}

int main(void)
{
	struct bloom_create create = {
		.size = sizeof(create),
		.config = { .elements = 1000, .fpr = BLOOM_RATE_ONE / 1000000 },
	};
	int fd = open("/dev/bloom", O_RDWR);

	if (fd < 0 || ioctl(fd, BLOOM_CREATE, &create))
		err(1, "/dev/bloom");

	with_key(fd, BLOOM_ADD, "apple");
	printf("apple: %s\n", with_key(fd, BLOOM_QUERY, "apple") ? "probably present" : "absent");
	printf("pear: %s\n", with_key(fd, BLOOM_QUERY, "pear") ? "probably present" : "absent");
	return close(fd);
}
