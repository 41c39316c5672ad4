// SPDX-License-Identifier: GPL-2.0
/* Exact sets, against a reference model and at sizes that select each table format. */
#include "address_windows.h"

/* Far longer than a test runs, so that entries expire only when the test advances the clock. */
#define TICK_MS	       (3600 * MSEC_PER_SEC)
#define MAX_ENTRIES    4000
#define MAX_BATCH_SIZE 600

static void advance_ticks(u32 ticks)
{
	advance_clock((s64)ticks * TICK_MS * NSEC_PER_MSEC);
}

/* The reference model: an unsorted array of entries. */
struct model {
	struct rnd_state random;
	u32 count;
	struct model_entry {
		u16 first, last;
		u16 remaining_ticks; /* U16_MAX if permanent */
	} entries[MAX_ENTRIES];
	struct bloom_entry batch[MAX_BATCH_SIZE];
};

static u32 get_random_below(struct model *model, u32 limit)
{
	return prandom_u32_state(&model->random) % limit;
}

static struct model_entry *find_entry(struct model *model, struct model_entry entry)
{
	u32 i;

	for (i = 0; i < model->count; i++)
		if (model->entries[i].first == entry.first && model->entries[i].last == entry.last)
			return &model->entries[i];
	return NULL;
}

static void put_entry(struct model *model, struct model_entry entry, bool only_extend)
{
	struct model_entry *old = find_entry(model, entry);

	if (!old)
		model->entries[model->count++] = entry;
	else if (!only_extend || entry.remaining_ticks > old->remaining_ticks)
		*old = entry;
}

/* Hosts, short overlapping ranges, and occasionally a long range that contains many others. */
static struct model_entry make_random_entry(struct model *model)
{
	u32 first = get_random_below(model, ADDRESS_COUNT),
	    length = get_random_below(model, 3) ? 0 : get_random_below(model, 4);

	if (!get_random_below(model, 60))
		length = get_random_below(model, 60);
	return (struct model_entry){ first, min(first + length, first | (WINDOW_SIZE - 1)),
				     get_random_below(model, 3) ? U16_MAX :
								  1 + get_random_below(model, 3) };
}

static struct bloom_entry to_bloom_entry(struct model_entry entry)
{
	return (struct bloom_entry){
		make_range(entry.first, entry.last),
		entry.remaining_ticks == U16_MAX ? 0 :
						   entry.remaining_ticks * TICK_MS - TICK_MS / 2,
	};
}

static struct bloom *create_exact(struct kunit *test)
{
	struct bloom *bloom = bloom_create_exact();

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, bloom);
	return bloom;
}

static void merge_into(struct kunit *test, struct bloom *bloom, struct bloom *source)
{
	KUNIT_EXPECT_EQ(test, try_merge(bloom, source), 0);
}

/* Add directly, or by a merge, which never shortens a timeout. */
static void add_batch(struct kunit *test, struct model *model, struct bloom *bloom, u32 count,
		      bool by_merge)
{
	struct bloom *target = by_merge ? create_exact(test) : bloom;
	struct rnd_state replay = model->random;
	u32 i;

	/* An add replaces the stored timeout. Among duplicates in a batch, the longest wins. */
	for (i = 0; i < count; i++) {
		struct model_entry entry = make_random_entry(model),
				   *old = find_entry(model, entry);

		if (old && !by_merge)
			old->remaining_ticks = 0;
		model->batch[i] = to_bloom_entry(entry);
	}
	for (i = 0, model->random = replay; i < count; i++)
		put_entry(model, make_random_entry(model), true);

	KUNIT_ASSERT_EQ(test, bloom_add_entries(target, model->batch, count), 0);
	if (by_merge) {
		merge_into(test, bloom, target);
		bloom_put(target);
	}
}

static void remove_random_entries(struct kunit *test, struct model *model, struct bloom *bloom,
				  u32 count)
{
	while (count--) {
		struct model_entry entry =
			model->count && get_random_below(model, 4) ?
				model->entries[get_random_below(model, model->count)] :
				make_random_entry(model);
		struct bloom_range range = make_range(entry.first, entry.last);
		struct model_entry *old = find_entry(model, entry);

		KUNIT_ASSERT_EQ(test, bloom_remove_entry(bloom, &range), !!old);
		if (old)
			*old = model->entries[--model->count];
	}
}

static void advance_model_clock(struct model *model)
{
	u32 i;

	advance_ticks(1);
	for (i = model->count; i--;)
		if (model->entries[i].remaining_ticks != U16_MAX &&
		    !--model->entries[i].remaining_ticks)
			model->entries[i] = model->entries[--model->count];
}

static void add_one_host(struct kunit *test, struct model *model, struct bloom *bloom)
{
	u32 host = get_random_below(model, ADDRESS_COUNT);
	struct model_entry entry = { host, host, U16_MAX };
	u8 address[16];

	run_resize(test, bloom, BLOOM_RESIZE_GROW);
	KUNIT_ASSERT_EQ(test, bloom_add(bloom, address, write_address(host, address)),
			!find_entry(model, entry));
	put_entry(model, entry, false);
}

static void apply_random_change(struct kunit *test, struct model *model, struct bloom *bloom)
{
	u32 batch_size = 1 + get_random_below(model, MAX_BATCH_SIZE);

	switch (model->count > MAX_ENTRIES - MAX_BATCH_SIZE ? 0 : get_random_below(model, 24)) {
	case 0 ... 1:
		return remove_random_entries(test, model, bloom, 2 * batch_size);
	case 2 ... 3:
		return add_batch(test, model, bloom, batch_size, get_random_below(model, 2));
	case 4 ... 9:
		return remove_random_entries(test, model, bloom, 1 + get_random_below(model, 5));
	case 10 ... 17:
		return add_batch(test, model, bloom, 1 + get_random_below(model, 12),
				 !get_random_below(model, 4));
	case 18 ... 19:
		return add_one_host(test, model, bloom);
	case 20 ... 21:
		return advance_model_clock(model);
	default:
		return run_resize(test, bloom, get_random_below(model, BLOOM_RESIZE_COMPACT + 1));
	}
}

static void exact_test_random_changes_match_the_model(struct kunit *test)
{
	struct model *model = kunit_kzalloc(test, sizeof(*model), GFP_KERNEL);
	struct bloom *bloom = create_exact(test);
	u32 round, hosts, i;

	KUNIT_ASSERT_NOT_NULL(test, model);
	prandom_seed_state(&model->random, 1);
	for (round = 0; round < 1500; round++) {
		DECLARE_BITMAP(covered, ADDRESS_COUNT) = {};

		apply_random_change(test, model, bloom);
		for (i = 0, hosts = 0; i < model->count; i++) {
			const struct model_entry *entry = &model->entries[i];

			bitmap_set(covered, entry->first, entry->last - entry->first + 1);
			hosts += entry->first == entry->last;
		}
		expect_model(test, bloom, covered);

		/* Most rounds must leave expired entries in the tables. */
		if (round % 16 == 0) {
			run_resize(test, bloom, BLOOM_RESIZE_SHRINK);
			KUNIT_ASSERT_EQ(test, get_info(bloom).out_count, hosts);
			KUNIT_ASSERT_EQ(test, get_info(bloom).out_networks, model->count - hosts);
		}
	}
	bloom_put(bloom);
}

/* Hosts 0, @step, 2 * @step and so on. With an odd @step they are distinct. */
static struct bloom *create_with_spaced_hosts(struct kunit *test, u32 count, u32 step)
{
	__be32 *hosts = kvmalloc_array(count, sizeof(*hosts), GFP_KERNEL);
	struct bloom_abi_array array = { hosts, BLOOM_FORMAT_IPV4, count };
	struct bloom *bloom = create_exact(test);
	u32 i;

	KUNIT_ASSERT_NOT_NULL(test, hosts);
	for (i = 0; i < count; i++)
		hosts[i] = cpu_to_be32(i * step);
	KUNIT_EXPECT_EQ(test, bloom_add_array(bloom, NULL, &array, false), 0);
	kvfree(hosts);
	return bloom;
}

static void expect_spaced_hosts(struct kunit *test, struct bloom *bloom, u32 count, u32 step)
{
	u32 mismatches = 0, i;

	for (i = 0; i < 2 * count; i++) {
		mismatches += query_number(bloom, i * step) != (i < count);
		bloom_resched_periodically(i);
	}
	KUNIT_EXPECT_EQ_MSG(test, mismatches, 0, "%u hosts, %u apart", count, step);
}

/* Long keys, and short keys with directory_bits of 16 and 17. A merge iterates over each. */
static void exact_test_each_packed_table_format(struct kunit *test)
{
	static const struct {
		u32 count, step;
	} cases[] = {
		{ 1000, 1 },
		{ 131071, 65537 },
		{ 131072, 1 },
		{ 1100000, 2654435761U },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bloom *bloom = create_with_spaced_hosts(test, cases[i].count, cases[i].step);
		struct bloom *copy = create_exact(test);

		merge_into(test, copy, bloom);
		bloom_put(bloom);
		expect_spaced_hosts(test, copy, cases[i].count, cases[i].step);
		KUNIT_EXPECT_EQ(test, get_info(copy).out_count, cases[i].count);
		bloom_put(copy);
	}
}

/*
 * A permutation of all addresses: the inverse of bloom_host_scramble(). A sweep in this order reads
 * the set's memory sequentially, which is several times as fast.
 */
static u32 get_address_for_key(const struct bloom_hosts *hosts, u32 key)
{
	u32 word = key * 0xa5cb9243U ^ hosts->secret.first[1];

	return (word ^ word >> 16) * 0x0e8b2f51U ^ hosts->secret.first[0];
}

static void exact_test_sweep_of_all_ipv4(struct kunit *test)
{
	const struct bloom_entry network = { { 4, 0, { 198, 18 }, { 198, 19, 255, 255 } } };
	const u32 count = 1000000, step = 2654435761U, inverse = 244002641;
	const struct bloom_hosts *hosts;
	u32 index = 0, mismatches = 0;
	struct bloom *bloom;

	if (!IS_ENABLED(CONFIG_UML) || IS_ENABLED(CONFIG_KASAN))
		kunit_skip(test, "only in UML without KASAN is it quick enough");

	bloom = create_with_spaced_hosts(test, count, step);
	KUNIT_EXPECT_LT(test, get_info(bloom).out_bytes, 4000000);
	KUNIT_ASSERT_EQ(test, bloom_add_entries(bloom, &network, 1), 0);
	hosts = &bloom_to_exact(get_set(bloom))->hosts[BLOOM_IPV4];
	/* In User-Mode Linux, a read-side section for each query would take most of the time. */
	do {
		struct bloom_read_section section;

		KUNIT_ASSERT_EQ(test, bloom_read_lock(&section, bloom), 0);
		do {
			u32 address = get_address_for_key(hosts, index);
			bool expected = address * inverse < count ||
					address >> 17 == 0xc6120000 >> 17;
			__be32 key = cpu_to_be32(address);

			mismatches += bloom_query_rcu(bloom, &key, sizeof(key)) != expected;
		} while (++index % 4096);
		bloom_read_unlock(&section);
		cond_resched();
	} while (index);
	KUNIT_EXPECT_EQ(test, mismatches, 0);
	bloom_put(bloom);
}

static void exact_test_adds_between_prepare_and_commit_are_kept(struct kunit *test)
{
	struct bloom *bloom = create_exact(test);
	struct bloom_hosts *hosts = &bloom_to_exact(get_set(bloom))->hosts[BLOOM_IPV4];
	struct bloom_allocator allocator = bloom_get_current_allocator();
	struct bloom_record_array permanent, empty = {};
	u32 host;

	KUNIT_ASSERT_EQ(test, bloom_records_init(&permanent, 1000, 1, &allocator), 0);
	for (host = 0; host < 1000; host++)
		*bloom_records_append(&permanent) = host;

	mutex_lock(&bloom->lock);
	KUNIT_EXPECT_EQ(test, bloom_hosts_prepare(hosts, &permanent, &empty, &allocator), 0);
	while (add_number(bloom, host) == 1)
		host++;
	KUNIT_EXPECT_EQ(test, add_number(bloom, host), -ENOBUFS);
	KUNIT_EXPECT_FALSE(test, query_number(bloom, 0));
	bloom_hosts_commit(hosts, &permanent, &empty, false);
	bloom_hosts_abort(hosts);
	mutex_unlock(&bloom->lock);

	KUNIT_EXPECT_GT(test, host, 1100);
	expect_spaced_hosts(test, bloom, host, 1);
	bloom_records_free(&permanent);
	bloom_put(bloom);
}

/* The limit applies to single adds too, so that any saved set can be restored in one batch. */
static void exact_test_overlap_is_limited(struct kunit *test)
{
	struct bloom_entry entry = { { 4, 0, { 1 }, { 2 } } };
	struct bloom *bloom = create_exact(test), *copy = create_exact(test);
	u32 i;

	for (i = 0; i <= BLOOM_MAX_OVERLAP; i++) {
		put_unaligned_be16(i, entry.range.first + 2);
		put_unaligned_be16(i * 37 % 1000, entry.range.last + 2);
		KUNIT_ASSERT_EQ(test, bloom_add_entries(bloom, &entry, 1),
				i < BLOOM_MAX_OVERLAP ? 0 : -EOVERFLOW);
	}
	entry.range = (struct bloom_range){ 4, 0, { 3 }, { 4 } };
	KUNIT_EXPECT_EQ(test, bloom_add_entries(bloom, &entry, 1), 0);
	merge_into(test, copy, bloom);
	KUNIT_EXPECT_EQ(test, get_info(copy).out_networks, BLOOM_MAX_OVERLAP + 1);
	bloom_put(bloom);
	bloom_put(copy);
}

static void exact_test_fill_info_does_not_sweep_a_large_set(struct kunit *test)
{
	const u32 count = 10000;
	struct bloom_entry *entries = kunit_kcalloc(test, count, sizeof(*entries), GFP_KERNEL);
	struct bloom *bloom = create_exact(test);
	struct bloom_info info = {};
	u32 i;

	KUNIT_ASSERT_NOT_NULL(test, entries);
	for (i = 0; i < count; i++) {
		entries[i] = (struct bloom_entry){ { .address_size = 4 }, TICK_MS / 2 };
		put_unaligned_be32(i, entries[i].range.first);
		put_unaligned_be32(i, entries[i].range.last);
	}
	KUNIT_ASSERT_EQ(test, bloom_add_entries(bloom, entries, count), 0);

	/* Holding bloom->lock blocks the garbage collector's sweep. */
	mutex_lock(&bloom->lock);
	advance_ticks(1);
	get_set(bloom)->ops->fill_info(get_set(bloom), &info);
	mutex_unlock(&bloom->lock);
	KUNIT_EXPECT_EQ(test, info.out_count, count);
	KUNIT_EXPECT_FALSE(test, query_number(bloom, 0));

	run_resize(test, bloom, BLOOM_RESIZE_SHRINK);
	KUNIT_EXPECT_EQ(test, get_info(bloom).out_count, 0);
	bloom_put(bloom);
}

static void exact_test_every_add_enforces_the_host_limit(struct kunit *test)
{
	struct bloom_entry entry = { { 4, 0, { 1 }, { 1 } } };
	struct bloom *bloom = create_with_spaced_hosts(test, 9, 1);

	bloom_to_exact(get_set(bloom))->hosts[BLOOM_IPV4].max_count = 10;
	KUNIT_EXPECT_EQ(test, add_number(bloom, 9), 1);
	KUNIT_EXPECT_EQ(test, add_number(bloom, 10), -EOVERFLOW);
	KUNIT_EXPECT_EQ(test, add_number(bloom, 9), 0);
	KUNIT_EXPECT_EQ(test, bloom_add_entries(bloom, &entry, 1), -EOVERFLOW);

	entry.range = (struct bloom_range){ .address_size = 4 };
	KUNIT_EXPECT_EQ(test, bloom_add_entries(bloom, &entry, 1), 0);
	KUNIT_EXPECT_EQ(test, bloom_remove_entry(bloom, &entry.range), 1);
	KUNIT_EXPECT_EQ(test, add_number(bloom, 10), 1);
	KUNIT_EXPECT_EQ(test, get_info(bloom).out_count, 10);
	bloom_put(bloom);
}

static struct bloom_entry make_ipv4_entry(u32 first, u32 last)
{
	struct bloom_entry entry = { { .address_size = 4 } };

	put_unaligned_be32(first, entry.range.first);
	put_unaligned_be32(last, entry.range.last);
	return entry;
}

/* A lookup that visits a removed range returns BLOOM_MATCH_STALE, and not BLOOM_MATCH_NONE. */
static void exact_test_lookups_skip_removed_ranges(struct kunit *test)
{
	const u32 outer_count = 100, group_size = 21, end = outer_count * 1000;
	struct bloom_entry *entries = kunit_kcalloc(test, outer_count,
						    group_size * sizeof(*entries), GFP_KERNEL);
	struct bloom *bloom = create_exact(test);
	__be32 address = cpu_to_be32(end - 1);
	struct bloom_read_section section;
	enum bloom_match match;
	u32 i;

	/* Each group is one range that covers the address, and nested ranges that do not. */
	KUNIT_ASSERT_NOT_NULL(test, entries);
	for (i = 0; i < outer_count * group_size; i++) {
		u32 base = i / group_size * 1000, depth = i % group_size;

		entries[i] = make_ipv4_entry(base + depth, depth ? base + 100 - depth : end);
	}
	KUNIT_ASSERT_EQ(test, bloom_add_entries(bloom, entries, outer_count * group_size), 0);

	for (i = 0; i < outer_count; i++) {
		KUNIT_EXPECT_TRUE(test, query_number(bloom, end - 1));
		KUNIT_EXPECT_EQ(test,
				bloom_remove_entry(
					bloom,
					&entries[(size_t)i * 37 % outer_count * group_size].range),
				1);
	}
	KUNIT_ASSERT_EQ(test, bloom_read_lock(&section, bloom), 0);
	match = bloom_ranges_match(&bloom_to_exact(get_set(bloom))->ranges, &address, 4, NULL);
	bloom_read_unlock(&section);
	KUNIT_EXPECT_EQ(test, match, BLOOM_MATCH_NONE);
	KUNIT_EXPECT_TRUE(test, query_number(bloom, 5099));
	bloom_put(bloom);
}

/* The bytes that a series of changes allocates, as a measure of its cost. */
static u64 allocated_bytes;

static void *alloc_and_count(struct bloom_allocator *allocator, u64 size)
{
	allocated_bytes += size;
	return bloom_get_current_allocator().alloc(allocator, size);
}

static struct bloom_allocator get_counting_allocator(void)
{
	struct bloom_allocator allocator = bloom_get_current_allocator();

	allocator.alloc = alloc_and_count;
	return allocator;
}

static void run_gc_now(struct bloom *bloom)
{
	struct bloom_allocator allocator = get_counting_allocator();

	bloom_resize_locked(bloom, BLOOM_RESIZE_SHRINK, &allocator);
}

/* Add @count entries or exceptions of @length addresses one by one, then remove them one by one. */
static u64 measure_allocated_bytes(struct kunit *test, u32 count, u32 length,
				   enum bloom_table table)
{
	static const struct bloom_platform platform = { get_counting_allocator, run_gc_now };
	struct bloom *bloom = create_exact(test);
	struct bloom_range range = { .address_size = 4 };
	struct bloom_abi_array array = { &range, BLOOM_FORMAT_RANGE, 1 };
	u32 i, failures = 0;

	bloom->platform = &platform;
	allocated_bytes = 0;
	for (i = 0; i < 2 * count; i++) {
		u32 first = (i % count * 2654435761U) << 8;

		put_unaligned_be32(first, range.first);
		put_unaligned_be32(first + length - 1, range.last);
		if (i < count || table == BLOOM_TABLE_EXCEPTIONS)
			failures += !!bloom_change_ranges(bloom, NULL, table, &array, i >= count);
		else
			failures += bloom_remove_entry(bloom, &range) != 1;
	}

	KUNIT_EXPECT_EQ(test, failures, 0);
	KUNIT_EXPECT_LT(test, get_info(bloom).out_bytes, 32000);
	bloom_put(bloom);
	return allocated_bytes;
}

/* Four times the changes would cost sixteen times as much if each rebuilt the table. */
static void exact_test_single_changes_have_linear_cost(struct kunit *test)
{
	KUNIT_EXPECT_LT(test, measure_allocated_bytes(test, 8000, 256, BLOOM_TABLE_NETWORKS),
			5 * measure_allocated_bytes(test, 2000, 256, BLOOM_TABLE_NETWORKS));
	KUNIT_EXPECT_LT(test, measure_allocated_bytes(test, 8000, 256, BLOOM_TABLE_EXCEPTIONS),
			5 * measure_allocated_bytes(test, 2000, 256, BLOOM_TABLE_EXCEPTIONS));
	KUNIT_EXPECT_LT(test, measure_allocated_bytes(test, 16000, 1, BLOOM_TABLE_NETWORKS),
			6 * measure_allocated_bytes(test, 4000, 1, BLOOM_TABLE_NETWORKS));
}

static struct kunit_case exact_cases[] = {
	KUNIT_CASE(exact_test_random_changes_match_the_model),
	KUNIT_CASE(exact_test_each_packed_table_format),
	KUNIT_CASE(exact_test_sweep_of_all_ipv4),
	KUNIT_CASE(exact_test_adds_between_prepare_and_commit_are_kept),
	KUNIT_CASE(exact_test_overlap_is_limited),
	KUNIT_CASE(exact_test_fill_info_does_not_sweep_a_large_set),
	KUNIT_CASE(exact_test_every_add_enforces_the_host_limit),
	KUNIT_CASE(exact_test_lookups_skip_removed_ranges),
	KUNIT_CASE(exact_test_single_changes_have_linear_cost),
	{}
};

static struct kunit_suite exact_suite = { .name = "bloom_exact", .test_cases = exact_cases };

kunit_test_suite(exact_suite);
