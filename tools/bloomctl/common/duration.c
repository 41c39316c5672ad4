// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "common/duration.h"

static const struct {
	const char *name;
	uint64_t milliseconds;
} units[] = {
	{ "ms", 1 }, { "s", 1000 }, { "m", 60'000 }, { "h", 3'600'000 }, { "d", 86'400'000 },
};

/* Returns 0 for an unknown @unit. */
static uint64_t get_unit_ms(struct text unit)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (text_is(unit, units[i].name))
			return units[i].milliseconds;
	return 0;
}

bool parse_duration(struct text text, uint64_t *milliseconds)
{
	bool is_bare_number = text_is_all(text, "0123456789.");
	long double total = 0;

	do {
		size_t digits = text_span(text, "0123456789.");
		struct text rest = text_after(text, digits);
		struct text unit = text_head(rest, text_until(rest, "0123456789."));
		long double unit_ms = is_bare_number ? 1000 : get_unit_ms(unit);
		char number[24] = "", *end;

		if (!digits || digits >= sizeof(number) || !unit_ms)
			return false;
		memcpy(number, text.data, digits);
		total += strtold(number, &end) * unit_ms;
		if (*end)
			return false;
		text = text_after(rest, unit.size);
	} while (text.size);

	/* A duration below 1 ms would round to 0, which means no timeout. */
	if (total > BLOOM_MAX_TIMEOUT_MS || (total > 0 && total < 1))
		return false;
	*milliseconds = (uint64_t)(total + 0.5L);
	return true;
}

struct duration_text format_duration(uint64_t seconds)
{
	uint64_t milliseconds = seconds * 1000, remainder;
	size_t unit = ARRAY_SIZE(units) - 1;
	struct duration_text duration;
	int length;

	while (unit > 1 && milliseconds < units[unit].milliseconds)
		unit--;
	length = snprintf(duration.text, sizeof(duration.text), "%" PRIu64 "%s",
			  milliseconds / units[unit].milliseconds, units[unit].name);
	remainder = milliseconds % units[unit].milliseconds / units[unit - 1].milliseconds;
	if (remainder)
		snprintf(duration.text + length, sizeof(duration.text) - length, "%" PRIu64 "%s",
			 remainder, units[unit - 1].name);
	return duration;
}

int64_t get_monotonic_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}
