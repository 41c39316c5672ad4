// SPDX-License-Identifier: GPL-2.0
/* Exceptions and a plain filter's networks, against a reference model. */
#include "set/address/disjoint.h"
#include "address_windows.h"

/* Add or remove random ranges, from one up to hundreds, both in a table and in @model. */
static void apply_random_change(struct kunit *test, struct rnd_state *random, struct bloom *bloom,
				enum bloom_table table, bool remove, unsigned long *model,
				bool value)
{
	struct bloom_range *ranges = kunit_kcalloc(test, ADDRESS_COUNT + 1, sizeof(*ranges),
						   GFP_KERNEL);
	u32 stride = 2 + prandom_u32_state(random) % (prandom_u32_state(random) % 2 ? 8 : 300);
	u32 max_count = prandom_u32_state(random) % 8 ? 1 : ADDRESS_COUNT, first;
	struct bloom_abi_array array = { ranges, BLOOM_FORMAT_RANGE };

	KUNIT_ASSERT_NOT_NULL(test, ranges);
	for (first = prandom_u32_state(random) % (max_count == 1 ? ADDRESS_COUNT : 3);
	     first < ADDRESS_COUNT && array.count < max_count;
	     first += prandom_u32_state(random) % stride) {
		u32 last = min(first + prandom_u32_state(random) % stride / 2,
			       first | (WINDOW_SIZE - 1));

		ranges[array.count++] = make_range(first, last);
		if (value)
			bitmap_set(model, first, last - first + 1);
		else
			bitmap_clear(model, first, last - first + 1);
	}

	KUNIT_EXPECT_EQ(test, bloom_change_ranges(bloom, NULL, table, &array, remove), 0);
	kunit_kfree(test, ranges);
}

/* @table covers exactly the addresses in @model, and exports sorted, disjoint ranges. */
static void check_table(struct kunit *test, struct bloom *bloom,
			const struct bloom_range_set *table, const unsigned long *model)
{
	struct bloom_allocator allocator = bloom_get_current_allocator();
	struct bloom_range range, previous = {};
	struct bloom_entry_arrays entries = {};
	u8 address[16];
	u32 i;

	for (i = 0; i < ADDRESS_COUNT; i++) {
		u32 size = write_address(i, address);
		struct bloom_entry entry;
		bool found;
		struct bloom_read_section section;

		KUNIT_ASSERT_EQ(test, bloom_read_lock(&section, bloom), 0);
		found = bloom_ranges_cover(table, address, size, &entry);
		bloom_read_unlock(&section);
		KUNIT_ASSERT_EQ_MSG(test, found, test_bit(i, model), "address %u", i);
		KUNIT_ASSERT_TRUE(test, !found || (entry.range.address_size == size &&
						   memcmp(entry.range.first, address, size) <= 0 &&
						   memcmp(address, entry.range.last, size) <= 0));
	}

	mutex_lock(&bloom->lock);
	KUNIT_EXPECT_EQ(test, bloom_ranges_copy_records(table, entries.ranges, &allocator), 0);
	KUNIT_EXPECT_EQ(test, bloom_abi_array_count(&entries, BLOOM_FORMAT_RANGE),
			bloom_ranges_get_count(table));
	for (i = 0; i < bloom_ranges_get_count(table); i++, previous = range) {
		bloom_abi_array_export(&entries, BLOOM_FORMAT_RANGE, i, 1, &range);
		KUNIT_EXPECT_TRUE(test, previous.address_size < range.address_size ||
						memcmp(previous.last, range.first,
						       sizeof(range.first)) < 0);
	}
	mutex_unlock(&bloom->lock);
	bloom_entry_arrays_free(&entries);
}

static struct bloom *create_plain_ip_filter(struct kunit *test)
{
	return create_seeded(test,
			     (struct bloom_config){ .elements = ADDRESS_COUNT,
						    .fpr = RATE(9),
						    .type = BLOOM_TYPE_IP },
			     1);
}

static void ranges_test_random_changes_match_the_model(struct kunit *test)
{
	struct bloom *bloom = create_plain_ip_filter(test);
	DECLARE_BITMAP(model, ADDRESS_COUNT) = {};
	struct rnd_state random;
	int round;

	prandom_seed_state(&random, 1);
	for (round = 0; round < 1000; round++) {
		bool remove = prandom_u32_state(&random) % 2;

		apply_random_change(test, &random, bloom, BLOOM_TABLE_EXCEPTIONS, remove, model,
				    !remove);
		check_table(test, bloom, &bloom->exceptions, model);
	}
	bloom_put(bloom);
}

static void ranges_test_query_matches_hosts_and_networks_minus_exceptions(struct kunit *test)
{
	struct bloom *bloom = create_plain_ip_filter(test);
	DECLARE_BITMAP(model, ADDRESS_COUNT) = {};
	struct rnd_state random;
	u8 address[16];
	u32 i;

	prandom_seed_state(&random, 2);
	for (i = 0; i < ADDRESS_COUNT; i += 3) {
		KUNIT_EXPECT_EQ(test, bloom_add(bloom, address, write_address(i, address)), 1);
		__set_bit(i, model);
	}
	for (i = 0; i < 20; i++)
		apply_random_change(test, &random, bloom, BLOOM_TABLE_NETWORKS, false, model, true);
	for (i = 0; i < 20; i++)
		apply_random_change(test, &random, bloom, BLOOM_TABLE_EXCEPTIONS, false, model,
				    false);

	KUNIT_EXPECT_FALSE(test, bitmap_empty(model, ADDRESS_COUNT));
	expect_model(test, bloom, model);
	bloom_put(bloom);
}

static struct kunit_case ranges_cases[] = {
	KUNIT_CASE(ranges_test_random_changes_match_the_model),
	KUNIT_CASE(ranges_test_query_matches_hosts_and_networks_minus_exceptions),
	{}
};

static struct kunit_suite ranges_suite = { .name = "bloom_ranges", .test_cases = ranges_cases };

kunit_test_suite(ranges_suite);
