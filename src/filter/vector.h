/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_FILTER_VECTOR_H
#define _BLOOM_FILTER_VECTOR_H

#include "filter/block_layout.h"
#include "filter/keys.h"

/* The vector hash may read this far past the end of a key. */
#define BLOOM_VECTOR_OVERREAD 16

/* The operations of filter/vector.c, which is compiled once for each instruction set. */
struct bloom_vector_ops {
	/* Hash up to @count keys, and advance @keys past them. Returns the number hashed. */
	u32 (*hash)(const struct bloom_hasher *hasher, struct bloom_keys *keys, u32 count,
		    u64 *hashes);
	bloom_probe_group_fn *test, *set;
	/* As bloom_block_layout_test(), and bloom_block_layout_set() with @full false. */
	bool (*test_key)(const struct bloom_block_layout *layout, u64 hash);
	bool (*set_key)(const struct bloom_block_layout *layout, u64 hash);
};

extern const struct bloom_vector_ops bloom_avx2_ops, bloom_avx512_ops;

#ifdef BLOOM_KUNIT
/* Counts the vector sections, so that a test can verify that the vector code ran. */
extern unsigned long bloom_vector_sections;
/* Nothing runs concurrently with the test that reads it, so lost updates are harmless. */
#define bloom_count_vector_section() data_race(bloom_vector_sections++)
#else
#define bloom_count_vector_section() \
	do {                         \
	} while (0)
#endif

/* The operations for the widest vectors that this CPU supports, or NULL. */
static __always_inline const struct bloom_vector_ops *bloom_get_vector_ops(void)
{
#ifdef BLOOM_HAVE_AVX512
	if (bloom_cpu_has_avx512())
		return &bloom_avx512_ops;
#endif
#ifdef BLOOM_HAVE_AVX2
	if (bloom_cpu_has_avx2())
		return &bloom_avx2_ops;
#endif
	return NULL;
}

/*
 * Returns NULL where the scalar code is faster for one key: if the vector registers would have to
 * be saved, or if a single block would not amortize the indirect call.
 */
static __always_inline const struct bloom_vector_ops *bloom_get_single_key_ops(
	const struct bloom_block_layout *layout)
{
	return BLOOM_FPU_NEEDS_NO_SAVE && layout->segment_count > 1 ? bloom_get_vector_ops() : NULL;
}

/*
 * Returns operations that may be called until bloom_fpu_end(). Returns NULL if vectors are
 * unavailable, or if @key_count is too small to amortize their setup.
 */
static __always_inline const struct bloom_vector_ops *bloom_vectors_begin(u32 key_count)
{
	const struct bloom_vector_ops *ops = key_count < 16 ? NULL : bloom_get_vector_ops();

	if (!ops || !bloom_fpu_begin())
		return NULL;
	bloom_count_vector_section();
	return ops;
}

#endif /* _BLOOM_FILTER_VECTOR_H */
