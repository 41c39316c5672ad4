// SPDX-License-Identifier: MIT
/*
 * Usage: send-packets NAMESPACE IPV4 IPV6 [--size BYTES] [--until FILE] SOURCE...
 *
 * From NAMESPACE, send a datagram with each source to this namespace's address
 * of that family, and print the sources of those that arrive. With --until,
 * repeat until FILE exists.
 */
#include <err.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PORT	    "9999"
#define MAX_SOURCES 64
/* veth delivers before send() returns, unless the softirq is deferred. */
#define LINGER_MS 200

static unsigned char datagram[8192];
static bool arrived[256];

static struct addrinfo *parse_address(const char *text, const char *port)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM }, *result;

	if (getaddrinfo(text, port, &hints, &result))
		errx(2, "%s: not an address", text);
	return result;
}

static int bind_socket(const struct addrinfo *address)
{
	int fd = socket(address->ai_family, SOCK_DGRAM, 0), enable = 1;

	if (fd < 0 || setsockopt(fd, SOL_IP, IP_TRANSPARENT, &enable, sizeof(enable)) ||
	    bind(fd, address->ai_addr, address->ai_addrlen))
		err(2, "bind");
	return fd;
}

static void receive_datagrams(int fd, int timeout_ms)
{
	struct pollfd ready = { fd, POLLIN };
	unsigned char index;

	while (poll(&ready, 1, timeout_ms) > 0 && recv(fd, &index, 1, 0) == 1)
		arrived[index] = true;
}

int main(int argc, char **argv)
{
	int receiver = bind_socket(parse_address("::", PORT)), senders[MAX_SOURCES], count = 0;
	const char *stop_file = nullptr, *separator = "";
	char **sources = argv + 4;
	size_t size = 1;

	if (argc < 5 || setns(open(argv[1], O_RDONLY), CLONE_NEWNET))
		errx(2, "usage: send-packets NAMESPACE IPV4 IPV6 [OPTION...] SOURCE...");
	for (; **sources == '-'; sources += 2) {
		if (!strcmp(*sources, "--size"))
			size = strtoul(sources[1], nullptr, 10) % sizeof(datagram);
		else
			stop_file = sources[1];
	}

	for (; sources[count] && count < MAX_SOURCES; count++) {
		struct addrinfo *source = parse_address(sources[count], "0");
		struct addrinfo *destination =
			parse_address(argv[source->ai_family == AF_INET ? 2 : 3], PORT);

		senders[count] = bind_socket(source);
		if (connect(senders[count], destination->ai_addr, destination->ai_addrlen))
			err(2, "connect from %s", sources[count]);
	}

	do {
		for (int i = 0; i < count; i++) {
			*datagram = i;
			if (send(senders[i], datagram, size, 0) < 0)
				err(2, "send from %s", sources[i]);
		}
		receive_datagrams(receiver, 0);
	} while (stop_file && access(stop_file, F_OK));
	receive_datagrams(receiver, LINGER_MS);

	for (int i = 0; i < count; i++) {
		if (arrived[i]) {
			printf("%s%s", separator, sources[i]);
			separator = " ";
		}
	}
	return puts("") < 0;
}
