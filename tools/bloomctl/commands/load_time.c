// SPDX-License-Identifier: MIT
/* The value is "LOADED_AT MTIME". If the mtime differs, the file was overwritten since. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "commands/load_time.h"

#define ATTRIBUTE "user.bloom.loaded_at"

void load_time_write(int fd, uint64_t loaded_at)
{
	struct stat status;
	char value[48];

	if (fstat(fd, &status))
		return;
	snprintf(value, sizeof(value), "%" PRIu64 " %jd", loaded_at, (intmax_t)status.st_mtime);
	fsetxattr(fd, ATTRIBUTE, value, strlen(value), 0);
}

uint64_t load_time_read(int fd)
{
	char value[48] = "", *end;
	struct stat status;
	uint64_t loaded_at;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_mtime < 0)
		return 0;
	if (fgetxattr(fd, ATTRIBUTE, value, sizeof(value) - 1) <= 0)
		return status.st_mtime;
	loaded_at = strtoull(value, &end, 10);
	return strtoimax(end, nullptr, 10) == status.st_mtime ? loaded_at :
								(uint64_t)status.st_mtime;
}
