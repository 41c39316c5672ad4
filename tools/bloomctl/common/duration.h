/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_DURATION_H
#define BLOOMCTL_DURATION_H

#include "common/text.h"
#include "kbloom.h"

/*
 * Parse seconds, or a sequence of numbers with the units ms, s, m, h or d, such as 3h59m49s.
 * Returns false if @text is invalid or exceeds BLOOM_MAX_TIMEOUT_MS.
 */
[[nodiscard]] bool parse_duration(struct text text, uint64_t *milliseconds);

/* A cheap clock, with a resolution of a few milliseconds. */
int64_t get_monotonic_ms(void);

struct duration_text {
	char text[32];
};

/* Format @seconds in its two largest units, such as 45s, 9m58s or 3d4h. */
struct duration_text format_duration(uint64_t seconds);

#endif /* BLOOMCTL_DURATION_H */
