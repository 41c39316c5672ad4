/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_RESULTS_H
#define BLOOMCTL_RESULTS_H

#include "readers/input.h"

/* The state of a record whose keys continue in the next batch. Initialize to zero. */
struct partial_record {
	bool has_key, result;
};

/*
 * Reduce the @results of the first @key_count keys, in place, to one result per line: 1 if any of
 * its keys has 1, or @keyless_result if it has no key. Returns the line count.
 */
size_t fold_results(const struct batch *batch, uint8_t *results, size_t key_count,
		    bool keyless_result, struct partial_record *partial);
/* Print those of the first @count lines whose result is @expected, and flush. */
void print_selected(const struct input *input, const uint8_t *results, size_t count, bool expected);

#endif /* BLOOMCTL_RESULTS_H */
