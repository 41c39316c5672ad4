// SPDX-License-Identifier: MIT
/* The available memory. With overcommit, malloc() succeeds and the process is killed later. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "available_memory.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define UNKNOWN	    UINT64_MAX

/* Copy to @value the rest of the first line of @directory/@file that starts with @label. */
static bool read_field(const char *directory, const char *file, const char *label,
		       char value[PATH_MAX])
{
	char path[2 * PATH_MAX];
	bool found = false;
	FILE *in;

	snprintf(path, sizeof(path), "%s/%s", directory, file);
	/* "c": the caller holds a lock, so this must not be a cancellation point. */
	in = fopen(path, "rec");
	if (!in)
		return false;
	while (!found && fgets(value, PATH_MAX, in))
		found = !strncmp(value, label, strlen(label));
	fclose(in);

	if (found) {
		*strchrnul(value, '\n') = '\0';
		memmove(value, value + strlen(label), strlen(value) - strlen(label) + 1);
	}
	return found;
}

static uint64_t read_number(const char *directory, const char *file, const char *label,
			    uint64_t default_value)
{
	char value[PATH_MAX], *end;
	uint64_t number;

	if (!read_field(directory, file, label, value))
		return default_value;
	number = strtoull(value, &end, 10);
	return end == value ? default_value : number;
}

/* The page cache counts as available, since the kernel can reclaim it. Files on a tmpfs do not. */
static uint64_t get_cgroup_available_memory(const char *cgroup)
{
	uint64_t limit = read_number(cgroup, "memory.max", "", UNKNOWN), used, cached;

	if (limit == UNKNOWN)
		return UNKNOWN;
	used = read_number(cgroup, "memory.current", "", 0);
	cached = read_number(cgroup, "memory.stat", "active_file ", 0) +
		 read_number(cgroup, "memory.stat", "inactive_file ", 0);
	return limit + cached - MIN(used, limit + cached);
}

uint64_t get_available_memory(void)
{
	uint64_t min_available = read_number("/proc", "meminfo", "MemAvailable:", UNKNOWN / 1024) *
				 1024;
	char cgroup[sizeof(CGROUP_ROOT) + PATH_MAX] = CGROUP_ROOT;

	if (!read_field("/proc/self", "cgroup", "0::", cgroup + strlen(CGROUP_ROOT)))
		return min_available;

	/* Every ancestor's limit applies too. */
	for (; strlen(cgroup) >= strlen(CGROUP_ROOT); *strrchr(cgroup, '/') = '\0') {
		uint64_t available = get_cgroup_available_memory(cgroup);

		min_available = MIN(min_available, available);
	}
	return min_available;
}
