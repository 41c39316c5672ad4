/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_INTERRUPT_H
#define BLOOMCTL_INTERRUPT_H

#include <sys/types.h>

/*
 * Defer SIGINT, SIGTERM and SIGHUP until the next interruptible_read(), which calls @handler and
 * then raises the signal again. A second signal is not deferred.
 */
void interrupt_defer(void (*handler)(void));
/*
 * Buffer standard input up to EOF or 16 MiB, for interruptible_read(). The caller can then take a
 * lock without holding it while a slow writer blocks.
 */
void read_ahead_standard_input(void);
/* Like read(), but retries on EINTR, and terminates the process on a deferred signal. */
ssize_t interruptible_read(int fd, void *buffer, size_t size);

#endif /* BLOOMCTL_INTERRUPT_H */
