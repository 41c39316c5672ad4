// SPDX-License-Identifier: MIT
/* An address list, in every format. What is accepted must print and parse back the same. */
#include "fuzz.h"
#include "readers/address.h"
#include "readers/address_list.h"

static void check_range(const struct bloom_range *range)
{
	struct address_text printed = address_format(range);
	struct bloom_range again;

	assert(range->address_size == 4 || range->address_size == 16);
	assert(memcmp(range->first, range->last, sizeof(range->first)) <= 0);
	assert(!address_parse(to_text(printed.text), &again));
	assert(!memcmp(range, &again, sizeof(again)));
}

static void check_entry(struct entry *entry)
{
	struct bloom_range public_range;

	assert(entry->timeout_ms <= BLOOM_MAX_TIMEOUT_MS);
	check_range(&entry->range);
	while (address_next_public_range(&entry->range, &public_range)) {
		check_range(&public_range);
		assert(!address_overlaps_local(&public_range));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct text file = { (const char *)data, size };
	struct address_list list = {};
	struct entry entry;

	while (file.size) {
		struct text line = text_head(file, text_until(file, "\n"));

		file = text_after(file, line.size + (line.size < file.size));
		for (; line.size; line = list.rest)
			if (address_list_read(&list, line, &entry) == ENTRY_NETWORK)
				check_entry(&entry);
	}
	address_list_end(&list);
	return 0;
}
