/* SPDX-License-Identifier: MIT */
/* For the benchmarks in user space. They print samples as tests/bench/lib.sh describes. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Abort the benchmark on an error or a wrong result. */
#define REQUIRE(condition)                                                         \
	do {                                                                       \
		if (!(condition))                                                  \
			err(1, "line %d: check failed: %s", __LINE__, #condition); \
	} while (0)

static inline double get_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Print the nanoseconds since @start, divided by @operation_count. */
static inline void print_sample(const char *name, const char *metric, double start,
				size_t operation_count)
{
	printf("%s %s %.2f\n", name, metric, (get_time_ns() - start) / (double)operation_count);
}

static inline unsigned int parse_number(const char *text)
{
	return strtoul(text, nullptr, 10);
}

/* Returns 10 to the power -@digits, in the units of bloom_config.fpr. */
static inline unsigned long long digits_to_rate(unsigned int digits)
{
	unsigned long long units = 1;

	while (digits++ < 18)
		units *= 10;
	return units;
}

#endif /* BENCH_TIMING_H */
