// SPDX-License-Identifier: MIT
/* The commands of exact sets. tests/stress/model.c compares them with a model. */
#include "helpers.h"

#define ENTRY(...) (&(struct bloom_entry){ __VA_ARGS__ })
#define HOST	   { 4, 0, { 192, 0, 2, 1 }, { 192, 0, 2, 1 } }
#define NETWORK	   { 4, 0, { 198, 51, 100 }, { 198, 51, 100, 255 } }

static int send_entry(int fd, unsigned int command, struct bloom_entry *entry)
{
	return send_entries(fd, command, entry, sizeof(*entry), 1);
}

TEST(entry_errors)
{
	struct bloom_entry valid_then_invalid[] = { { HOST }, { { 4, 0, { 2 }, { 1 } } } };
	int fd = create_filter(EXACT), plain = create_filter(SEEDED(IP, 10)),
	    unbound_fd = open_device(O_RDWR);
	uint8_t mapped[16] = { [10] = 0xff, 0xff, 1 };

	CHECK_EQ(try_create(unbound_fd, CONFIG(.kind = BLOOM_KIND_EXACT)), -EINVAL);
	CHECK_EQ(try_create(unbound_fd,
			    CONFIG(.type = BLOOM_TYPE_IP, .kind = BLOOM_KIND_EXACT, .fpr = 1)),
		 -EINVAL);
	CHECK_EQ(try_create(unbound_fd, CONFIG(.bits = 1, .hashes = 1, .local = BLOOM_LOCAL_SKIP)),
		 -EINVAL);

	CHECK_EQ(send_entries(fd, BLOOM_ADD_ENTRIES, valid_then_invalid,
			      sizeof(*valid_then_invalid), 2),
		 -EINVAL);
	CHECK_EQ(send_entry(fd, BLOOM_ADD_ENTRIES, ENTRY(HOST, BLOOM_MAX_TIMEOUT_MS + 1)), -EINVAL);
	CHECK_EQ(send_entry(fd, BLOOM_ADD_ENTRIES, ENTRY({ 4, 1, { 1 }, { 2 } })), -EOPNOTSUPP);
	CHECK_EQ(send_entries(fd, BLOOM_ADD_ENTRIES, mapped, 16, 1), -EINVAL);
	CHECK_EQ(send_entries(fd, BLOOM_ADD_ENTRIES, mapped, 8, 1), -EINVAL);
	CHECK_EQ(send_entries(fd, BLOOM_ADD_ENTRIES, mapped, 4, BLOOM_MAX_BATCH + 1), -EINVAL);
	CHECK_EQ(get_info(fd).out_count, 0);

	CHECK_EQ(send_entries(fd, BLOOM_EXPORT_ENTRIES, mapped, 4, 0), -ENOENT);
	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
	CHECK_EQ(send_entries(fd, BLOOM_EXPORT_ENTRIES, mapped, 4, 1), -EINVAL);

	/* A 1.0.0 program that saves an exact set must fail, and not write an empty filter. */
	CHECK(get_info(fd).out_config.bits > 0);
	CHECK_EQ(run_ioctl(fd, BLOOM_EXPORT, REQUEST(bloom_words)), -EPROTOTYPE);
	CHECK_EQ(run_ioctl(fd, BLOOM_IMPORT, REQUEST(bloom_words)), -EPROTOTYPE);

	CHECK_EQ(run_ioctl(plain, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
	for (unsigned int command = BLOOM_ADD_ENTRIES; command <= BLOOM_EXPORT_ENTRIES; command++)
		CHECK_EQ(send_entry(plain, command, ENTRY(HOST)), -EPROTOTYPE);
	CHECK_EQ(merge_filter(fd, plain), -EXDEV);
	CHECK_EQ(merge_filter(plain, fd), -EXDEV);
}

static uint64_t get_single_entry_timeout(int fd)
{
	struct bloom_entry entry;

	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
	CHECK_EQ(send_entry(fd, BLOOM_EXPORT_ENTRIES, &entry), 1);
	return entry.timeout_ms;
}

TEST(repeated_add_resets_the_timeout_unless_extending)
{
	struct bloom_entry entries[] = { { HOST }, { NETWORK } };

	for (struct bloom_entry *entry = entries; entry < entries + 2; entry++) {
		struct bloom_entries *extend = REQUEST(bloom_entries, .flags = BLOOM_ENTRIES_EXTEND,
						       .entries = POINTER(entry), .count = 1,
						       .entry_size = sizeof(*entry));
		int fd = create_filter(EXACT);

		CHECK_EQ(send_entry(fd, BLOOM_ADD_ENTRIES, entry), 0);
		entry->timeout_ms = 2000000;
		CHECK_EQ(send_entry(fd, BLOOM_ADD_ENTRIES, entry), 0);
		CHECK_EQ((get_single_entry_timeout(fd) - 1) / 100000, 19);
		entry->timeout_ms = 1000000;
		CHECK_EQ(run_ioctl(fd, BLOOM_ADD_ENTRIES, extend), 0);
		CHECK_EQ((get_single_entry_timeout(fd) - 1) / 100000, 19);
		CHECK_EQ(send_entry(fd, BLOOM_ADD_ENTRIES, entry), 0);
		CHECK_EQ((get_single_entry_timeout(fd) - 1) / 100000, 9);
	}
}

TEST(explain_gives_the_timeout_and_can_ignore_exceptions)
{
	struct bloom_range ranges[] = { HOST, NETWORK };

	for (struct bloom_range *range = ranges; range < ranges + ARRAY_SIZE(ranges); range++) {
		struct bloom_explain *explain = REQUEST(bloom_explain,
							.address_size = range->address_size);
		int fd = create_filter(EXACT);

		memcpy(explain->address, range->last, sizeof(explain->address));
		CHECK_EQ(send_entry(fd, BLOOM_ADD_ENTRIES,
				    &(struct bloom_entry){ *range, 1000000 }),
			 0);
		CHECK_EQ(send_ranges(fd, BLOOM_ADD_RANGES, BLOOM_TABLE_EXCEPTIONS, range, 1), 0);
		CHECK_EQ(run_ioctl(fd, BLOOM_EXPLAIN, explain), 0);
		CHECK_EQ(explain->out_reason, BLOOM_REASON_EXCEPTION);
		CHECK_EQ(explain->out_timeout_ms, 0);

		explain->flags = BLOOM_EXPLAIN_NO_EXCEPTIONS;
		CHECK_EQ(run_ioctl(fd, BLOOM_EXPLAIN, explain), 0);
		CHECK_EQ(explain->out_reason,
			 range == ranges ? BLOOM_REASON_BITS : BLOOM_REASON_NETWORK);
		CHECK_EQ((explain->out_timeout_ms - 1) / 100000, 9);

		CHECK_EQ(send_entry(fd, BLOOM_ADD_ENTRIES, &(struct bloom_entry){ *range }), 0);
		CHECK_EQ(run_ioctl(fd, BLOOM_EXPLAIN, explain), 0);
		CHECK_EQ(explain->out_timeout_ms, 0);
	}
}

TEST(version_1_commands_work_on_an_exact_set)
{
	struct bloom_range ranges[] = { HOST, NETWORK };
	struct bloom_explain *explain = REQUEST(bloom_explain, .address = { 192, 0, 2, 1 },
						.address_size = 4);
	int fd = create_filter(EXACT);

	CHECK_EQ(send_numbers(fd, BLOOM_ADD_BATCH, 0, 100000), 100000);
	CHECK_EQ(send_numbers(fd, BLOOM_ADD_BATCH, 50000, 100000), 50000);
	for (uint32_t host = 150000; host < 152000; host++)
		CHECK_EQ(add_number(fd, host), 1);
	CHECK_EQ(send_numbers(fd, BLOOM_QUERY_BATCH, 0, 400000), 152000);
	CHECK_EQ(send_key(fd, BLOOM_QUERY, "abc", 3), -EMSGSIZE);

	CHECK_EQ(send_ranges(fd, BLOOM_ADD_RANGES, BLOOM_TABLE_NETWORKS, ranges, 2), 0);
	CHECK_EQ(run_ioctl(fd, BLOOM_EXPLAIN, explain), 0);
	CHECK_EQ(explain->out_reason, BLOOM_REASON_BITS);
	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
	CHECK_EQ(send_ranges(fd, BLOOM_EXPORT_RANGES, BLOOM_TABLE_NETWORKS, ranges, 1), 0);
	CHECK_EQ(memcmp(ranges, ranges + 1, sizeof(*ranges)), 0);
}

/* The test reads /proc/vmallocinfo, so that no ioctl can trigger the shrink. */
TEST(idle_set_shrinks_when_its_entries_expire)
{
	const uint32_t count = 30000;
	struct bloom_entry *entries = calloc(count, sizeof(*entries));
	long long empty_page_count;
	int fd;

	CHECK_EQ(wait_for_bloom_pages(0), 0);
	fd = create_filter(EXACT);
	empty_page_count = count_bloom_pages();
	for (uint32_t i = 0; i < count; i++)
		entries[i] =
			(struct bloom_entry){ { 4, 0, { 11, i >> 8, i }, { 11, i >> 8, i, i % 2 } },
					      3000 };
	CHECK_EQ(send_entries(fd, BLOOM_ADD_ENTRIES, entries, sizeof(*entries), count), 0);
	CHECK(count_bloom_pages() > empty_page_count + 50);
	free(entries);

	for (int attempt = 0;
	     attempt < 6 && wait_for_bloom_pages(empty_page_count) != empty_page_count; attempt++)
		;
	CHECK_EQ(count_bloom_pages(), empty_page_count);
	CHECK_EQ(send_key(fd, BLOOM_QUERY, (uint8_t[]){ 11, 0, 0, 0 }, 4), 0);
}
