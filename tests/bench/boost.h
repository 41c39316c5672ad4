/* SPDX-License-Identifier: MIT */
/* C wrappers for the fastest filter of Boost.Bloom, with its default hash. */
#ifndef BENCH_BOOST_H
#define BENCH_BOOST_H

#include <stdbool.h>

#include "kbloom.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Weak, since Boost is optional: they are NULL if it was not found. */
void boost_create(size_t elements, double rate) __attribute__((weak));
/* Returns how many of the keys a query finds. */
size_t boost_run(bool add, bool bulk, const struct kbloom_keys *keys, uint8_t *results)
	__attribute__((weak));

#ifdef __cplusplus
}
#endif

#endif /* BENCH_BOOST_H */
