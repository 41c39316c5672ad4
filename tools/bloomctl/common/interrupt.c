// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/interrupt.h"
#include "common/report.h"
#include "common/text.h"

constexpr size_t READ_AHEAD_BYTES = 16UL << 20;

static void (*exit_handler)(void);
static volatile sig_atomic_t caught_signal;
static int wakeup_fd;
static struct text read_ahead;
static bool read_ahead_reached_end;

static void catch_signal(int number)
{
	int old_errno = errno;

	caught_signal = number;
	eventfd_write(wakeup_fd, 1);
	errno = old_errno;
}

void interrupt_defer(void (*handler)(void))
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, 0 };
	struct sigaction action = { .sa_handler = catch_signal,
				    .sa_flags = SA_RESTART | SA_RESETHAND };
	struct sigaction old_action;

	wakeup_fd = eventfd(0, EFD_CLOEXEC);
	if (wakeup_fd < 0)
		fail("cannot create an eventfd for signals: %s", strerror(errno));
	exit_handler = handler;

	/* Keep SIG_IGN, which nohup and background jobs set deliberately. */
	for (const int *number = signals; *number; number++)
		if (!sigaction(*number, nullptr, &old_action) && old_action.sa_handler != SIG_IGN)
			sigaction(*number, &action, nullptr);
}

void read_ahead_standard_input(void)
{
	struct stat status;
	char *buffer;

	if (fstat(STDIN_FILENO, &status) || S_ISREG(status.st_mode))
		return;
	buffer = check_alloc(malloc(READ_AHEAD_BYTES));
	read_ahead.data = buffer;
	while (read_ahead.size < READ_AHEAD_BYTES && !read_ahead_reached_end) {
		ssize_t size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, buffer + read_ahead.size,
						       READ_AHEAD_BYTES - read_ahead.size));

		if (size < 0)
			fail("cannot read standard input: %s", strerror(errno));
		read_ahead.size += size;
		read_ahead_reached_end = !size;
	}
}

ssize_t interruptible_read(int fd, void *buffer, size_t size)
{
	struct pollfd events[] = { { fd, POLLIN }, { wakeup_fd, POLLIN } };

	if (fd == STDIN_FILENO && (read_ahead.size || read_ahead_reached_end)) {
		size = MIN(size, read_ahead.size);
		memcpy(buffer, read_ahead.data, size);
		read_ahead = text_after(read_ahead, size);
		return (ssize_t)size;
	}
	if (exit_handler) {
		TEMP_FAILURE_RETRY(poll(events, 2, -1));
		if (caught_signal) {
			exit_handler();
			raise(caught_signal);
			/* PID 1 of a container ignores signals that have the default action. */
			_exit(128 + caught_signal);
		}
	}
	return TEMP_FAILURE_RETRY(read(fd, buffer, size));
}
