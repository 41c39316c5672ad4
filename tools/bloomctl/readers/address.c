// SPDX-License-Identifier: MIT
/* Parsing and formatting of hosts, networks and ranges. Host names are never resolved. */
#include <arpa/inet.h>
#include <sys/param.h>

#include "readers/address.h"

constexpr int MAPPED_PREFIX = 12;
#define NOT_AN_ADDRESS "not a valid address"

static const struct bloom_range local_ranges[] = BLOOM_LOCAL_RANGES;

static_assert(ARRAY_SIZE(local_ranges) < ADDRESS_MAX_PUBLIC_RANGES, "each cuts a range once");

/* inet_pton() rejects leading zeros and inet_aton() reads them as octal, so neither is used. */
bool address_parse_ipv4(struct text text, uint8_t address[4])
{
	const char *next = text.data, *end = text.data + text.size;

	for (int part = 0; part < 4; part++) {
		unsigned int value = 0, digits = 0;

		if (part && (next == end || *next++ != '.'))
			return false;
		for (; next < end && digits < 3 && (unsigned int)(*next - '0') < 10; digits++)
			value = value * 10 + (*next++ - '0');
		if (!digits || value > 255)
			return false;
		address[part] = value;
	}
	return next == end;
}

/* Returns the address's size, or 0. */
static unsigned int parse_host(struct text text, uint8_t address[16])
{
	char string[INET6_ADDRSTRLEN] = "";

	memset(address, 0, 16);
	if (address_parse_ipv4(text, address))
		return 4;
	if (text.size >= sizeof(string) || text_has(text, '\0'))
		return 0;
	memcpy(string, text.data, text.size);
	return inet_pton(AF_INET6, string, address) == 1 ? 16 : 0;
}

static bool parse_number(struct text text, unsigned int max_value, unsigned int *value)
{
	if (text.size > 5 || !text_is_all(text, DIGITS))
		return false;

	*value = 0;
	for (size_t i = 0; i < text.size; i++)
		*value = *value * 10 + (text.data[i] - '0');
	return *value <= max_value;
}

/* Returns the address part of 192.0.2.1:443, [2001:db8::1] or [2001:db8::1]:443. */
static struct text strip_port(struct text text)
{
	bool bracketed = text_starts_with(text, "[");
	size_t end = text_until(text, bracketed ? "]" : ":");
	struct text host = text_after(text_head(text, end), bracketed), rest;
	unsigned int port;

	if (end == text.size || (!bracketed && !text_has(host, '.')))
		return text;
	rest = text_after(text, end + bracketed);
	if (!rest.size || (*rest.data == ':' && parse_number(text_after(rest, 1), 65535, &port)))
		return host;
	return text;
}

static bool is_mapped(const uint8_t address[16])
{
	return !memcmp(address, "\0\0\0\0\0\0\0\0\0\0\xff\xff", MAPPED_PREFIX);
}

static void unmap_ipv4(uint8_t address[16])
{
	memcpy(address, address + MAPPED_PREFIX, 4);
	memset(address + 4, 0, MAPPED_PREFIX);
}

static void widen_to_prefix(struct bloom_range *range, unsigned int length)
{
	for (unsigned int i = length / 8; i < range->address_size; i++) {
		uint8_t host_bits = i == length / 8 ? 0xff >> length % 8 : 0xff;

		range->first[i] &= ~host_bits;
		range->last[i] = range->first[i] | host_bits;
	}
}

static const char *normalize_range(struct bloom_range *range)
{
	struct bloom_range family = {};

	if (range->address_size == 16 && is_mapped(range->first) && is_mapped(range->last)) {
		unmap_ipv4(range->first);
		unmap_ipv4(range->last);
		range->address_size = 4;
	}
	if (memcmp(range->first, range->last, sizeof(range->first)) > 0)
		return "the range's first address is greater than its last";

	family.address_size = range->address_size;
	widen_to_prefix(&family, 0);
	if (!memcmp(range, &family, sizeof(family)))
		return ADDRESS_WHOLE_FAMILY;

	/* IPv4-mapped addresses count as IPv4, so end an IPv6 range before them. */
	if (range->address_size == 16 && is_mapped(range->last))
		memcpy(range->last, "\0\0\0\0\0\0\0\0\0\0\xff\xfe\xff\xff\xff\xff", 16);
	if (range->address_size == 16 && is_mapped(range->first))
		return "the range mixes IPv4 and IPv6";
	return nullptr;
}

const char *address_parse_pair(struct text first, struct text last, struct bloom_range *range)
{
	unsigned int last_size = parse_host(last, range->last);

	range->address_size = parse_host(first, range->first);
	range->reserved = 0;
	if (!range->address_size || !last_size)
		return NOT_AN_ADDRESS;
	return range->address_size == last_size ? normalize_range(range) :
						  "the range mixes IPv4 and IPv6";
}

/* Returns the first four bytes of @address, in host byte order. */
static uint32_t get_high_bits(const uint8_t *address)
{
	uint32_t top;

	memcpy(&top, address, sizeof(top));
	return ntohl(top);
}

unsigned int address_parse_mask(struct text text)
{
	uint32_t host_bits;
	uint8_t mask[4];

	if (!address_parse_ipv4(text, mask) || !get_high_bits(mask) || (mask[0] && mask[0] != 0xff))
		return 0;
	host_bits = mask[0] ? ~get_high_bits(mask) : get_high_bits(mask);
	return host_bits & (host_bits + 1) ? 0 : 32 - __builtin_popcount(host_bits);
}

const char *address_parse_network(struct text host, struct text prefix, struct bloom_range *range)
{
	unsigned int length, min_length;
	uint8_t address[16];

	*range = (struct bloom_range){ .address_size = parse_host(host, address) };
	if (!range->address_size)
		return NOT_AN_ADDRESS;
	length = range->address_size == 4 ? address_parse_mask(prefix) : 0;
	if (!length && !parse_number(prefix, 8 * range->address_size, &length))
		return "not a valid prefix length or mask";

	memcpy(range->first, address, sizeof(address));
	memcpy(range->last, address, sizeof(address));
	widen_to_prefix(range, length);

	min_length = range->address_size == 4 ? 8 : is_mapped(address) ? 8 * MAPPED_PREFIX + 8 : 16;
	if (length && length < min_length && memcmp(range->first, address, sizeof(address)) != 0)
		return "host bits are set under a very short prefix; the line may be truncated";
	return normalize_range(range);
}

const char *address_parse(struct text text, struct bloom_range *range)
{
	size_t split = text_until(text, "/-");
	struct text head = text_head(text, split);

	if (split == text.size) {
		*range = (struct bloom_range){};
		range->address_size = parse_host(strip_port(text), range->first);
		memcpy(range->last, range->first, sizeof(range->last));
		return range->address_size ? normalize_range(range) : NOT_AN_ADDRESS;
	}
	if (text.data[split] == '/')
		return address_parse_network(head, text_after(text, split + 1), range);
	return address_parse_pair(head, text_after(text, split + 1), range);
}

/* Returns false if @digits need more than 16 bytes. */
static bool parse_uint128(struct text digits, uint8_t number[16])
{
	unsigned int carry = 0;

	memset(number, 0, 16);
	for (size_t i = 0; i < digits.size && !carry; i++) {
		carry = digits.data[i] - '0';
		for (int byte = 15; byte >= 0; byte--) {
			carry += number[byte] * 10;
			number[byte] = carry;
			carry >>= 8;
		}
	}
	return !carry;
}

static const char *parse_numbers(struct text first, struct text last, struct bloom_range *range)
{
	static const uint8_t zeros[MAPPED_PREFIX];

	*range = (struct bloom_range){ .address_size = 16 };
	if (!parse_uint128(first, range->first) || !parse_uint128(last, range->last))
		return NOT_AN_ADDRESS;
	if (!memcmp(range->first, zeros, sizeof(zeros)) &&
	    !memcmp(range->last, zeros, sizeof(zeros))) {
		unmap_ipv4(range->first);
		unmap_ipv4(range->last);
		range->address_size = 4;
	}
	return normalize_range(range);
}

const char *address_parse_field(struct field_value value, struct bloom_range *range)
{
	struct text first = text_head(value.text, text_span(value.text, DIGITS));
	struct text rest = text_after(value.text, first.size);

	if (value.is_pair && first.size && text_starts_with(rest, "-") &&
	    text_is_all(text_after(rest, 1), DIGITS))
		return parse_numbers(first, text_after(rest, 1), range);
	return address_parse(value.text, range);
}

const char *address_parse_count(struct text first, uint64_t count, struct bloom_range *range)
{
	uint32_t last;

	*range = (struct bloom_range){ .address_size = 4 };
	if (!address_parse_ipv4(first, range->first))
		return NOT_AN_ADDRESS;
	if (!count || count - 1 > UINT32_MAX - get_high_bits(range->first))
		return "not a valid count of addresses";
	last = htonl(get_high_bits(range->first) + (count - 1));
	memcpy(range->last, &last, sizeof(last));
	return normalize_range(range);
}

unsigned int address_count_trailing_zeros(const struct bloom_range *range)
{
	unsigned int size = range->address_size;

	while (size && !range->first[size - 1])
		size--;
	return 8 * (range->address_size - size) +
	       (size ? __builtin_ctz(range->first[size - 1]) : 0);
}

static int compare_addresses(const uint8_t *a, const uint8_t *b)
{
	/* Hot path: the first byte nearly always differs, which avoids the memcmp(). */
	return *a - *b ?: memcmp(a, b, 16);
}

static const struct bloom_range *find_local_overlap(const struct bloom_range *range)
{
	for (size_t i = 0; i < ARRAY_SIZE(local_ranges); i++) {
		const struct bloom_range *local = &local_ranges[i];

		if (local->address_size == range->address_size &&
		    compare_addresses(range->first, local->last) <= 0)
			return compare_addresses(local->first, range->last) <= 0 ? local : nullptr;
	}
	return nullptr;
}

bool address_overlaps_local(const struct bloom_range *range)
{
	return find_local_overlap(range);
}

/* @to = @from + @step, which is 1 or -1. */
static void step_address(uint8_t *to, const uint8_t *from, unsigned int size, int step)
{
	memcpy(to, from, size);
	do {
		to[--size] += step;
	} while (size && to[size] == (step > 0 ? 0 : 0xff));
}

bool address_next_public_range(struct bloom_range *rest, struct bloom_range *public_range)
{
	while (rest->address_size) {
		const struct bloom_range *local = find_local_overlap(rest);

		*public_range = *rest;
		if (local && compare_addresses(local->last, rest->last) < 0)
			step_address(rest->first, local->last, rest->address_size, 1);
		else
			rest->address_size = 0;

		if (!local)
			return true;
		if (compare_addresses(public_range->first, local->first) < 0) {
			step_address(public_range->last, local->first, public_range->address_size,
				     -1);
			return true;
		}
	}
	return false;
}

/* Bogon lists have wider networks, but only outside these bounds. */
bool address_is_too_wide(const struct bloom_range *range)
{
	bool is_ipv4 = range->address_size == 4;
	uint32_t first = MAX(get_high_bits(range->first), is_ipv4 ? 0 : 0x20000000U);
	uint32_t last = MIN(get_high_bits(range->last), is_ipv4 ? 0xdfffffffU : 0x2fffffffU);

	return first < last && last - first >= (is_ipv4 ? 1U << 29 : 1U << 26);
}

bool address_add_coverage(struct address_coverage *coverage, const struct bloom_range *range)
{
	bool *covered = coverage->slash_eights[range->address_size == 16], grew = false;

	if (get_high_bits(range->last) - get_high_bits(range->first) < UINT32_MAX >> 8)
		return false;
	for (unsigned int top = range->first[0]; top <= range->last[0]; top++) {
		grew |= !covered[top];
		covered[top] = true;
	}

	for (unsigned int top = 0; grew && top <= UINT8_MAX; top++) {
		struct bloom_range network = { range->address_size, 0, { top }, { top } },
				   public_range;

		widen_to_prefix(&network, 8);
		if (!covered[top] && address_next_public_range(&network, &public_range))
			return false;
	}
	return grew;
}

struct address_text address_format(const struct bloom_range *range)
{
	int family = range->address_size == 4 ? AF_INET : AF_INET6;
	struct address_text out;
	char *end;

	inet_ntop(family, range->first, out.text, INET6_ADDRSTRLEN);
	if (address_is_host(range))
		return out;

	end = strchr(out.text, '\0');
	for (unsigned int length = 0; length < 8 * range->address_size; length++) {
		struct bloom_range network = *range;

		memcpy(network.last, range->first, sizeof(network.last));
		widen_to_prefix(&network, length);
		if (!memcmp(&network, range, sizeof(network))) {
			snprintf(end, INET6_ADDRSTRLEN, "/%u", length);
			return out;
		}
	}
	*end = '-';
	inet_ntop(family, range->last, end + 1, INET6_ADDRSTRLEN);
	return out;
}
