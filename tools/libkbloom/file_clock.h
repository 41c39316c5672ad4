/* SPDX-License-Identifier: MIT */
#ifndef KBLOOM_FILE_CLOCK_H
#define KBLOOM_FILE_CLOCK_H

#include <stdint.h>

/*
 * The time scale of a saved file: nanoseconds since 1970. The wall clock is read once, and
 * CLOCK_BOOTTIME after that, so a step of the wall clock during a save or a restore has no effect.
 */
struct file_clock {
	uint64_t offset_ns; /* from CLOCK_BOOTTIME, modulo 2^64 */
};

struct file_clock file_clock_start(void);
uint64_t file_clock_read(struct file_clock clock);
/* The clock by which to restore a file that was saved at @saved_at_ns. */
struct file_clock file_clock_resume(uint64_t saved_at_ns);
/* The same for a file that does not record that time, from the mtime of @fd. */
struct file_clock file_clock_resume_from_mtime(int fd);

#endif /* KBLOOM_FILE_CLOCK_H */
