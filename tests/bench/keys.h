/* SPDX-License-Identifier: GPL-2.0 */
/* Pseudorandom keys, computed from their index. For kernel and user space. */
#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include <linux/types.h>

/* A bijection, so that even 4-byte keys with different indexes differ. */
static inline __u32 bench_mix(__u32 value)
{
	value = (value ^ value >> 16) * 0x45d9f3b5;
	value = (value ^ value >> 15) * 0x9b7a6c2d;
	return value ^ value >> 16;
}

/* Write @count keys of @size bytes, a multiple of four, starting at index @first. */
static inline void bench_generate_keys(__u32 *words, __u32 first, __u32 count, __u32 size)
{
	for (__u32 key = first; key != first + count; key++) {
		__u32 word = key;

		for (__u32 i = 0; i < size / 4; i++) {
			word = bench_mix(word + i);
			*words++ = word;
		}
	}
}

#endif /* BENCH_KEYS_H */
