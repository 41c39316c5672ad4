// SPDX-License-Identifier: MIT
/* The out-of-line functions of compat/userspace.h. */
#include "compat/userspace.h"

#ifdef __x86_64__
#include <sys/platform/x86.h>

bool bloom_has_avx2, bloom_has_avx512;

/* GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F or -AVX2 disables these features. */
[[gnu::constructor]] static void detect_cpu_features(void)
{
	bloom_has_avx2 = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) &&
			 CPU_FEATURE_ACTIVE(BMI2);
	bloom_has_avx512 = bloom_has_avx2 && CPU_FEATURE_ACTIVE(AVX512F) &&
			   CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
			   CPU_FEATURE_ACTIVE(AVX512VL);
}

/* Baseline x86-64 lacks POPCNT, so compilers emit it only on request. */
[[gnu::target_clones("popcnt", "default")]]
#endif
static unsigned int count_bits(const unsigned long *map, unsigned int word_count)
{
	unsigned int weight = 0;

	while (word_count--)
		weight += __builtin_popcountl(*map++);
	return weight;
}

unsigned int bitmap_weight(const unsigned long *map, unsigned int bits)
{
	return count_bits(map, BIT_WORD(bits));
}

void bitmap_or(unsigned long *dst, const unsigned long *a, const unsigned long *b,
	       unsigned int bits)
{
	for (unsigned int i = 0; i < BIT_WORD(bits); i++)
		dst[i] = a[i] | b[i];
}

void bitmap_andnot(unsigned long *dst, const unsigned long *a, const unsigned long *b,
		   unsigned int bits)
{
	for (unsigned int i = 0; i < BIT_WORD(bits); i++)
		dst[i] = a[i] & ~b[i];
}

void bitmap_to_arr64(u64 *words, const unsigned long *map, unsigned int bits)
{
	for (size_t i = 0; i < bits / 64; i++)
		words[i] = BITS_PER_LONG == 64 ? map[i] : map[2 * i] | (u64)map[2 * i + 1] << 32;
}

void bitmap_from_arr64(unsigned long *map, const u64 *words, unsigned int bits)
{
	for (size_t i = 0; i < BIT_WORD(bits); i++)
		map[i] = words[i * BITS_PER_LONG / 64] >> i * BITS_PER_LONG % 64;
}
