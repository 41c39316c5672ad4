/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The keys of an ip set: 4 or 16 bytes, in network order and at any alignment. */
#ifndef _BLOOM_SET_ADDRESS_H
#define _BLOOM_SET_ADDRESS_H

#include "compat/kernel.h"

#define BLOOM_IPV4_SIZE	    4
#define BLOOM_IPV6_SIZE	    16
#define BLOOM_MAPPED_PREFIX (BLOOM_IPV6_SIZE - BLOOM_IPV4_SIZE)

static inline bool bloom_is_address_size(size_t size)
{
	return size == BLOOM_IPV4_SIZE || size == BLOOM_IPV6_SIZE;
}

/* Whether it is ::ffff:a.b.c.d. Unlike ipv6_addr_v4mapped(), this needs no alignment. */
static inline bool bloom_is_v4_mapped(const void *address, size_t size)
{
	return size == BLOOM_IPV6_SIZE && !get_unaligned_be64(address) &&
	       get_unaligned_be32(address + 8) == 0xffff;
}

/* Convert a v4-mapped address to its IPv4 address. */
static __always_inline void bloom_unmap_address(const void **address, size_t *size)
{
	if (bloom_is_v4_mapped(*address, *size)) {
		*address += BLOOM_MAPPED_PREFIX;
		*size = BLOOM_IPV4_SIZE;
	}
}

enum bloom_family {
	BLOOM_IPV4,
	BLOOM_IPV6,
	BLOOM_FAMILIES
};

#define for_each_family(family) for (family = BLOOM_IPV4; family < BLOOM_FAMILIES; family++)

/*
 * Tables store an address as 32-bit words in CPU byte order, most significant word first. Code
 * that serves both families takes a word_count argument.
 */
#define BLOOM_MAX_WORDS 4

static __always_inline u32 bloom_get_word_count(enum bloom_family family)
{
	return family == BLOOM_IPV4 ? 1 : BLOOM_MAX_WORDS;
}

static __always_inline enum bloom_family bloom_get_family(size_t address_size)
{
	return address_size == BLOOM_IPV4_SIZE ? BLOOM_IPV4 : BLOOM_IPV6;
}

static __always_inline void bloom_read_words(u32 *dst, const u8 *address, u32 word_count)
{
	u32 i;

#pragma GCC unroll 4
	for (i = 0; i < word_count; i++)
		dst[i] = get_unaligned_be32(address + 4 * i);
}

static inline void bloom_write_words(u8 *address, const u32 *src, u32 word_count)
{
	u32 i;

	for (i = 0; i < word_count; i++)
		put_unaligned_be32(src[i], address + 4 * i);
}

static __always_inline void bloom_copy_words(u32 *dst, const u32 *src, u32 word_count)
{
	while (word_count--)
		*dst++ = *src++;
}

/* Whether @a < @b, as integers of @word_count words. */
static __always_inline bool bloom_words_less(const u32 *a, const u32 *b, u32 word_count)
{
	for (; word_count > 1 && *a == *b; word_count--, a++, b++)
		;
	return *a < *b;
}

static __always_inline bool bloom_words_equal(const u32 *a, const u32 *b, u32 word_count)
{
	for (; word_count > 1 && *a == *b; word_count--, a++, b++)
		;
	return *a == *b;
}

/* The result of a lookup, which may race with changes. */
enum bloom_match {
	BLOOM_MATCH_NONE,
	BLOOM_MATCH_FOUND,
	BLOOM_MATCH_STALE, /* a miss that a concurrent renewal or removal may have caused */
};

/* Limits the retries of a lookup that races with changes, so that writers cannot livelock it. */
#define BLOOM_MAX_LOOKUPS 16

/* An expiry time is a bloom_now() value, or BLOOM_NEVER for a permanent entry. */
#define BLOOM_NEVER S64_MAX

/* Reads the clock only for an entry that has a timeout. */
static __always_inline bool bloom_is_expired(s64 expires)
{
	return expires != BLOOM_NEVER && expires <= bloom_now();
}

/* The value for bloom_entry.timeout_ms. An entry that has just expired gets the minimum, 1 ms. */
static inline u64 bloom_get_timeout_ms(s64 expires)
{
	if (expires == BLOOM_NEVER)
		return 0;
	return DIV_ROUND_UP_ULL(max(expires - bloom_now(), 1LL), NSEC_PER_MSEC);
}

#endif /* _BLOOM_SET_ADDRESS_H */
