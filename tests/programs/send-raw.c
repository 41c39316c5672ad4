// SPDX-License-Identifier: MIT
/*
 * Usage: send-raw PACKET...
 *
 * Send each IPv4 or IPv6 PACKET, which is given in hexadecimal, to the destination in its header.
 * The kernel fills in the length and checksum of an IPv4 header.
 */
#include <err.h>
#include <netinet/in.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

static void send_packet(const char *digits)
{
	struct sockaddr_in ipv4 = { AF_INET };
	struct sockaddr_in6 ipv6 = { AF_INET6 };
	unsigned char packet[1500] = {};
	bool is_ipv4 = *digits == '4';
	int fd = socket(is_ipv4 ? AF_INET : AF_INET6, SOCK_RAW, IPPROTO_RAW);
	size_t size;

	if (sodium_hex2bin(packet, sizeof(packet), digits, strlen(digits), " ", &size, nullptr))
		errx(2, "%s: not hexadecimal", digits);
	memcpy(&ipv4.sin_addr, packet + 16, sizeof(ipv4.sin_addr));
	memcpy(&ipv6.sin6_addr, packet + 24, sizeof(ipv6.sin6_addr));
	if (fd < 0 || sendto(fd, packet, size, 0, is_ipv4 ? (void *)&ipv4 : (void *)&ipv6,
			     is_ipv4 ? sizeof(ipv4) : sizeof(ipv6)) < 0)
		err(2, "send %s", digits);
	close(fd);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		send_packet(argv[i]);
	return 0;
}
