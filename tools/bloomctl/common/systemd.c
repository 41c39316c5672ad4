// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/report.h"
#include "common/systemd.h"

#define JOURNAL_SOCKET "/run/systemd/journal/socket"

/* A @path that starts with @ is in the abstract namespace. */
static bool send_datagram(int fd, const char *path, struct text message, int flags)
{
	struct sockaddr_un address = { AF_UNIX };
	size_t length = strnlen(path, sizeof(address.sun_path));

	memcpy(address.sun_path, path, length);
	if (*path == '@')
		*address.sun_path = '\0';
	return sendto(fd, message.data, message.size, flags, (struct sockaddr *)&address,
		      offsetof(struct sockaddr_un, sun_path) + length) >= 0;
}

int journal_open(void)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || access(JOURNAL_SOCKET, W_OK))
		fail("cannot reach the journal at " JOURNAL_SOCKET ": %s", strerror(errno));
	return fd;
}

/* The socket is unconnected, so it stays usable after journald restarts. */
bool journal_send(int journal, struct text fields)
{
	return send_datagram(journal, JOURNAL_SOCKET, fields, MSG_DONTWAIT);
}

void systemd_notify_ready(void)
{
	const char *path = getenv("NOTIFY_SOCKET");
	int fd;

	if (!path)
		return;
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || !send_datagram(fd, path, to_text("READY=1"), 0))
		print_warning("cannot notify the service manager: %s", strerror(errno));
	close(fd);
}
