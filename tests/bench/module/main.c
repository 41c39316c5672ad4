// SPDX-License-Identifier: GPL-2.0
/*
 * Times in-kernel calls for tests/bench/kernel. Writing to the parameter "cell" or
 * "packets" runs one measurement, and reading it returns the results.
 */
#include <linux/module.h>

#include "bench.h"

static char results[PAGE_SIZE];
static size_t results_size;

void bench_add_result(const char *name, const char *metric, u64 nanoseconds, u64 operations)
{
	u64 picoseconds = nanoseconds * 1000 / operations;

	results_size += scnprintf(results + results_size, sizeof(results) - results_size,
				  "%s %s %llu.%03llu\n", name, metric, picoseconds / 1000,
				  picoseconds % 1000);
}

static int run_measurement(const char *arguments, const struct kernel_param *parameter)
{
	int (*measure)(const char *arguments) = parameter->arg;

	results_size = 0;
	return measure(arguments);
}

static int show_results(char *buffer, const struct kernel_param *parameter)
{
	memcpy(buffer, results, results_size);
	return results_size;
}

static const struct kernel_param_ops operations = { .set = run_measurement, .get = show_results };

module_param_cb(cell, &operations, bench_cell, 0600);
module_param_cb(packets, &operations, bench_packets, 0600);

MODULE_DESCRIPTION("Benchmarks of bloom against the BPF Bloom map and ipset");
MODULE_LICENSE("GPL");
MODULE_IMPORT_NS("BPF_INTERNAL");
