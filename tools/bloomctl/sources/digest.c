// SPDX-License-Identifier: MIT
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "sources/digest.h"

struct digest get_digest(const void *data, size_t size)
{
	struct digest digest;

	crypto_generichash(digest.bytes, sizeof(digest.bytes), data, size, nullptr, 0);
	return digest;
}

struct digest get_file_digest(int fd)
{
	static uint8_t buffer[128 * 1024];
	crypto_generichash_state state;
	struct digest digest = {};
	ssize_t size;

	/* This selects the fastest implementation for the CPU. */
	if (sodium_init() < 0)
		return digest;
	crypto_generichash_init(&state, nullptr, 0, sizeof(digest.bytes));
	for (off_t offset = 0; (size = pread(fd, buffer, sizeof(buffer), offset)) > 0;
	     offset += size)
		crypto_generichash_update(&state, buffer, size);
	if (!size)
		crypto_generichash_final(&state, digest.bytes, sizeof(digest.bytes));
	return digest;
}

/* The result of a read error equals nothing. */
bool digests_equal(struct digest a, struct digest b)
{
	return !sodium_is_zero(a.bytes, sizeof(a.bytes)) && !memcmp(&a, &b, sizeof(a));
}

struct digest_text format_digest(struct digest digest)
{
	struct digest_text hex;

	sodium_bin2hex(hex.text, sizeof(hex.text), digest.bytes, sizeof(hex.text) / 2);
	return hex;
}
