// SPDX-License-Identifier: MIT
/*
 * Usage: echo-peer serve ADDRESS...
 *        echo-peer connect MILLISECONDS PORT SOURCE DESTINATION [SOURCE DESTINATION]...
 *
 * "serve" returns once a background process echoes TCP and UDP on ports 7 and 8 of each ADDRESS.
 * "connect" exchanges a message over TCP and over UDP for each pair of addresses, and prints the
 * protocol of each exchange that succeeds within the timeout.
 */
#include <err.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Larger than the minimum MTU of IPv6, so that a test can make it depend on path MTU discovery. */
static char message[1400];

constexpr int RETRY_MS = 100;

static struct addrinfo *parse_address(const char *text, const char *port, int type)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = type }, *result;

	if (getaddrinfo(text, port, &hints, &result))
		errx(2, "%s: not an address", text);
	return result;
}

static int bind_socket(const char *text, const char *port, int type, int flags)
{
	const struct addrinfo *address = parse_address(text, port, type);
	int fd = socket(address->ai_family, type | flags, 0);

	if (fd < 0 || bind(fd, address->ai_addr, address->ai_addrlen))
		err(2, "bind to %s", text);
	return fd;
}

[[noreturn]] static void echo_datagrams(int fd)
{
	for (;;) {
		struct sockaddr_storage peer;
		socklen_t peer_size = sizeof(peer);
		ssize_t size = recvfrom(fd, message, sizeof(message), 0, (struct sockaddr *)&peer,
					&peer_size);

		if (size > 0)
			sendto(fd, message, size, 0, (struct sockaddr *)&peer, peer_size);
	}
}

[[noreturn]] static void echo_connections(int listener)
{
	for (;;) {
		int fd = accept(listener, nullptr, nullptr);
		ssize_t size;

		if (fd < 0)
			err(2, "accept");
		if (!fork()) {
			while ((size = recv(fd, message, sizeof(message), 0)) > 0)
				send(fd, message, size, 0);
			_exit(0);
		}
		close(fd);
	}
}

static void serve_port(const char *address, const char *port)
{
	int datagram_fd = bind_socket(address, port, SOCK_DGRAM, 0);
	int listener = bind_socket(address, port, SOCK_STREAM, 0);

	if (listen(listener, 16))
		err(2, "listen");
	if (!fork())
		echo_datagrams(datagram_fd);
	if (!fork())
		echo_connections(listener);
	close(datagram_fd);
	close(listener);
}

/* Send the message repeatedly: that fails until TCP has connected, and a datagram may be lost. */
static bool exchange_message(int type, long timeout_ms, const char *port, char **addresses)
{
	const struct addrinfo *destination = parse_address(addresses[1], port, type);
	int fd = bind_socket(addresses[0], "0", type, SOCK_NONBLOCK);
	struct linger reset_on_close = { .l_onoff = 1 };
	bool has_reply = false;

	/* A closed socket must not keep retransmitting into a later step of the test. */
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset_on_close, sizeof(reset_on_close));
	(void)!connect(fd, destination->ai_addr, destination->ai_addrlen);
	for (; timeout_ms > 0 && !has_reply; timeout_ms -= RETRY_MS) {
		send(fd, message, sizeof(message), MSG_NOSIGNAL);
		poll(&(struct pollfd){ fd, POLLIN }, 1, RETRY_MS);
		has_reply = recv(fd, message, sizeof(message), 0) > 0;
	}
	close(fd);
	return has_reply;
}

int main(int argc, char **argv)
{
	const char *separator = "";

	if (argc >= 3 && !strcmp(argv[1], "serve")) {
		signal(SIGCHLD, SIG_IGN);
		for (char **address = argv + 2; *address; address++) {
			serve_port(*address, "7");
			serve_port(*address, "8");
		}
		return 0;
	}
	if (argc < 6 || argc % 2 || strcmp(argv[1], "connect") != 0)
		errx(2, "invalid arguments; the top of echo-peer.c has the usage");

	for (char **pair = argv + 4; *pair; pair += 2) {
		for (int is_udp = 0; is_udp <= 1; is_udp++) {
			if (!exchange_message(is_udp ? SOCK_DGRAM : SOCK_STREAM,
					      strtol(argv[2], nullptr, 10), argv[3], pair))
				continue;
			printf("%s%s", separator, is_udp ? "udp" : "tcp");
			separator = " ";
		}
	}
	return puts("") < 0;
}
