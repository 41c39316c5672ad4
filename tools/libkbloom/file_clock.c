// SPDX-License-Identifier: MIT
#include <sys/stat.h>
#include <time.h>

#include "file_clock.h"

constexpr uint64_t NANOSECONDS_PER_SECOND = 1'000'000'000;
/* 2020-01-01. An earlier time means that the wall clock has not been set since boot. */
constexpr uint64_t MIN_PLAUSIBLE_NS = 1'577'836'800 * NANOSECONDS_PER_SECOND;

static uint64_t to_nanoseconds(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

static uint64_t read_clock(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return to_nanoseconds(now);
}

static struct file_clock start_clock_at(uint64_t time_ns)
{
	return (struct file_clock){ time_ns - read_clock(CLOCK_BOOTTIME) };
}

struct file_clock file_clock_start(void)
{
	return start_clock_at(read_clock(CLOCK_REALTIME));
}

uint64_t file_clock_read(struct file_clock clock)
{
	return read_clock(CLOCK_BOOTTIME) + clock.offset_ns;
}

/* If either clock is evidently wrong, the elapsed time is unknown and counts as zero. */
struct file_clock file_clock_resume(uint64_t saved_at_ns)
{
	uint64_t now = read_clock(CLOCK_REALTIME);

	if (now < saved_at_ns || (saved_at_ns < MIN_PLAUSIBLE_NS && now >= MIN_PLAUSIBLE_NS))
		return start_clock_at(saved_at_ns);
	return start_clock_at(now);
}

/* Archives and build systems set the mtime to 1970, so one before MIN_PLAUSIBLE_NS is ignored. */
struct file_clock file_clock_resume_from_mtime(int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    to_nanoseconds(status.st_mtim) < MIN_PLAUSIBLE_NS)
		return file_clock_start();
	return file_clock_resume(to_nanoseconds(status.st_mtim));
}
