// SPDX-License-Identifier: MIT
/* Temporary files, and the limit on their size. */
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/format.h"
#include "common/report.h"
#include "sources/temporary.h"

const char *get_temporary_directory(void)
{
	return secure_getenv("TMPDIR") ?: _PATH_VARTMP;
}

int create_temporary_file(void)
{
	char *path = format_string("%s/bloomctl-XXXXXX", get_temporary_directory());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0 || unlink(path))
		fail("cannot buffer the input in %s: %s; set TMPDIR to another directory",
		     get_temporary_directory(), strerror(errno));
	free(path);
	return fd;
}

uint64_t get_file_size_limit(int fd)
{
	struct statvfs disk;

	if (fstatvfs(fd, &disk) || !disk.f_blocks)
		return UINT64_MAX;
	return (uint64_t)disk.f_bavail * disk.f_frsize / 2;
}

void limit_file_size(int fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit))
		return;
	limit.rlim_cur = MIN(limit.rlim_cur, get_file_size_limit(fd));
	setrlimit(RLIMIT_FSIZE, &limit);
}
