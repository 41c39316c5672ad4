// SPDX-License-Identifier: MIT
/* Changes to an exact set, one ioctl each. Ten times as many should take ten times as long. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "kbloom.h"
#include "timing.h"

#define HOST_COUNT 1000000

static int add_network(struct kbloom *set, struct bloom_entry *entry)
{
	return kbloom_add_entries(set, entry, 1, 0);
}

static int remove_network(struct kbloom *set, struct bloom_entry *entry)
{
	return kbloom_remove_entries(set, entry, 1) != 1;
}

static int add_exception(struct kbloom *set, struct bloom_entry *entry)
{
	return kbloom_add_ranges(set, BLOOM_TABLE_EXCEPTIONS, &entry->range, 1);
}

static int remove_exception(struct kbloom *set, struct bloom_entry *entry)
{
	return kbloom_remove_exceptions(set, &entry->range, 1);
}

static int add_host(struct kbloom *set, struct bloom_entry *entry)
{
	return kbloom_add(set, entry->range.first, 4) < 0;
}

static void time_changes(struct kbloom *set, uint32_t count, const char *metric,
			 int (*change)(struct kbloom *set, struct bloom_entry *entry))
{
	double start = get_time_ns();

	for (uint32_t i = 0; i < count; i++) {
		/* Distinct /24 networks, in pseudorandom order. */
		uint32_t block = i * 2654435761U;
		struct bloom_entry entry = { { 4,
					       0,
					       { block >> 16, block >> 8, block },
					       { block >> 16, block >> 8, block, 255 } } };

		if (change(set, &entry))
			errx(1, "%s failed", metric);
	}
	printf("%u %s %.1f\n", count, metric, (get_time_ns() - start) / 1e6);
}

int main(void)
{
	struct bloom_config config = { .type = BLOOM_TYPE_IP, .kind = BLOOM_KIND_EXACT };
	static uint32_t hosts[HOST_COUNT];
	struct kbloom *set;

	for (size_t i = 0; i < HOST_COUNT; i++)
		hosts[i] = random();

	for (uint32_t count = 8000; count <= 80000; count *= 10) {
		if (kbloom_create(&set, &config) || kbloom_add_hosts(set, hosts, 4, HOST_COUNT))
			errx(1, "cannot create the set");
		time_changes(set, count, "add-networks", add_network);
		time_changes(set, count, "remove-networks", remove_network);
		time_changes(set, count, "add-exceptions", add_exception);
		time_changes(set, count, "remove-exceptions", remove_exception);
		time_changes(set, count, "add-to-1M-hosts", add_host);
		kbloom_close(set);
	}
	return 0;
}
