// SPDX-License-Identifier: MIT
/* Export, import, merge and ranges. */
#include "helpers.h"

#define RANGE(...) (&(struct bloom_range){ __VA_ARGS__ })

static int create_saved(int fd, struct bloom_config config)
{
	return run_ioctl(fd, BLOOM_CREATE,
			 REQUEST(bloom_create, .flags = BLOOM_CREATE_SAVED, .config = config));
}

static int send_words(int fd, unsigned int command, uint64_t *words, uint64_t first,
		      uint64_t length, uint64_t count)
{
	return run_ioctl(fd, command,
			 REQUEST(bloom_words, .words = POINTER(words), .first = first,
				 .length = length, .count = count));
}

TEST(snapshot_stays_valid_after_replace)
{
	int fd = create_named("list", SEEDED(TEXT, 10000)), copy = open_device(O_RDWR);
	struct bloom_info *info = REQUEST(bloom_info);
	struct bloom_words *words = REQUEST(bloom_words);

	CHECK_EQ(run_ioctl(fd, BLOOM_EXPORT, words), -ENOENT);
	CHECK_EQ(send_numbers(fd, BLOOM_ADD_BATCH, 0, 9000), 9000);
	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, info), 0);
	CHECK_EQ(send_name(create_filter(SEEDED(TEXT, 1)), BLOOM_PUBLISH, "list",
			   BLOOM_PUBLISH_REPLACE),
		 0);

	words->length = info->out_config.bits / 64;
	words->words = POINTER(calloc(words->length, 8));
	CHECK_EQ(run_ioctl(fd, BLOOM_EXPORT, words), 0);
	CHECK_EQ(create_saved(copy, info->out_config), 0);
	CHECK_EQ(run_ioctl(copy, BLOOM_IMPORT, words), 0);
	CHECK_EQ(send_numbers(copy, BLOOM_QUERY_BATCH, 0, 20000), 9000);
	CHECK_EQ(get_info(copy).out_count, 9000);
}

TEST(saved_config_is_validated)
{
	struct bloom_info *info = REQUEST(bloom_info);
	int fd = open_device(O_RDWR);

	CHECK_EQ(run_ioctl(create_filter(SEEDED(TEXT, 1000)), BLOOM_SNAPSHOT, info), 0);
	for (int error_case = 0; error_case < 8; error_case++) {
		struct bloom_config config = info->out_config;

		config.bits += error_case == 0 ? 64 : error_case == 1 ? 1ULL << 60 : 0;
		config.hashes = error_case == 2 ? 12 : error_case == 3 ? 0 : config.hashes;
		config.elements = error_case == 4 ? 2000 : error_case == 5 ? 0 : config.elements;
		config.fpr = error_case == 6 ? BLOOM_RATE_ONE : config.fpr;
		config.options = error_case == 7 ? 0 : config.options;
		CHECK_EQ(create_saved(fd, config), error_case == 1 ? -EOVERFLOW : -EINVAL);
	}
	CHECK_EQ(create_saved(fd, info->out_config), 0);
}

TEST(imported_bits_are_validated)
{
	int fd = create_filter(CONFIG(.elements = 10, .fpr = BLOOM_RATE_ONE / 100));
	uint64_t words[2] = { 0, 1ULL << 32 };

	CHECK_EQ(get_info(fd).out_config.bits, 96);
	CHECK_EQ(send_words(fd, BLOOM_IMPORT, words, 0, 2, 0), -EINVAL);
	CHECK_EQ(send_words(fd, BLOOM_IMPORT, words, 2, 1, 0), -EINVAL);
	CHECK_EQ(send_words(fd, BLOOM_IMPORT, words, 1, UINT64_MAX, 0), -EINVAL);
	CHECK_EQ(send_words(fd, BLOOM_IMPORT, words, 0, 1, 11), -ENOSPC);
	CHECK_EQ(get_info(fd).out_bits_set, 0);

	/* Ten keys with seven hashes each can set at most 70 bits. */
	words[0] = UINT64_MAX;
	words[1] = 0x7f;
	CHECK_EQ(send_words(fd, BLOOM_IMPORT, words, 0, 1, 0), 0);
	CHECK_EQ(get_info(fd).out_count, 10);
	CHECK_EQ(send_words(fd, BLOOM_IMPORT, words + 1, 1, 1, 0), -ENOSPC);

	CHECK_EQ(send_name(fd, BLOOM_PUBLISH, "list", 0), 0);
	CHECK_EQ(send_words(fd, BLOOM_IMPORT, words, 0, 1, 0), -EBUSY);
}

static int create_filled(uint32_t capacity, uint32_t first, uint32_t count)
{
	int fd = create_filter(SEEDED(TEXT, capacity));

	CHECK_EQ(send_numbers(fd, BLOOM_ADD_BATCH, first, count), count);
	return fd;
}

TEST(merge_estimates_the_count_and_enforces_the_capacity)
{
	int fd = create_filled(10000, 0, 6000);

	CHECK_EQ(merge_filter(fd, create_filled(10000, 6000, 4200)), -ENOSPC);
	CHECK_EQ(send_numbers(fd, BLOOM_QUERY_BATCH, 0, 20000), 6000);
	CHECK_EQ(get_info(fd).out_count, 6000);

	CHECK_EQ(merge_filter(fd, fd), 0);
	CHECK_EQ(merge_filter(fd, create_filled(10000, 2000, 6000)), 0);
	CHECK(llabs((long long)get_info(fd).out_count - 8000) < 50);

	/* Overlapping filters whose union has exactly as many keys as the capacity. */
	for (uint32_t first = 0; first < 200000; first += 10000) {
		fd = create_filled(1000, first, 700);
		CHECK_EQ(merge_filter(fd, create_filled(1000, first + 300, 700)), 0);
		CHECK_EQ(send_numbers(fd, BLOOM_QUERY_BATCH, first, 2000), 1000);
	}
}

TEST(merge_errors)
{
	struct bloom_config other_seed = SEEDED(TEXT, 10), other_hash = SEEDED(TEXT, 10);
	int fd = create_named("list", SEEDED(TEXT, 10));

	other_seed.seed[15] = 1;
	other_hash.hash = BLOOM_HASH_SIPHASH;
	CHECK_EQ(merge_filter(fd, create_filter(other_seed)), -EXDEV);
	CHECK_EQ(merge_filter(fd, create_filter(other_hash)), -EXDEV);
	CHECK_EQ(merge_filter(fd, create_filter(SEEDED(TEXT, 100))), -EXDEV);
	CHECK_EQ(merge_filter(fd, create_filter(SEEDED(HEX, 10))), -EPROTOTYPE);
	CHECK_EQ(merge_filter(fd, open_device(O_RDWR)), -ENOENT);
	CHECK_EQ(merge_filter(fd, open_named("list", O_RDONLY)), -EBADF);
	CHECK_EQ(merge_filter(fd, STDOUT_FILENO), -EBADF);
	CHECK_EQ(merge_filter(fd, -1), -EBADF);
}

static int add_networks(int fd, struct bloom_range *ranges, uint32_t count)
{
	return send_ranges(fd, BLOOM_ADD_RANGES, BLOOM_TABLE_NETWORKS, ranges, count);
}

TEST(range_errors)
{
	struct bloom_range unsorted[] = { { 4, 0, { 2 }, { 2 } }, { 4, 0, { 1 }, { 1 } } };
	int fd = create_filter(SEEDED(IP, 10)), text = create_filter(SEEDED(TEXT, 10));

	CHECK_EQ(add_networks(fd, unsorted, 2), -EINVAL);
	CHECK_EQ(add_networks(fd, RANGE(4, 0, { 2 }, { 1 }), 1), -EINVAL);
	CHECK_EQ(add_networks(fd, RANGE(5, 0, { 1 }, { 2 }), 1), -EINVAL);
	CHECK_EQ(add_networks(fd, RANGE(4, 0, { 1 }, { 2, [4] = 1 }), 1), -EINVAL);
	CHECK_EQ(add_networks(fd, RANGE(16, 0, { [10] = 0xff, 0xff }, { 1 }), 1), -EINVAL);
	CHECK_EQ(add_networks(fd, RANGE(4, 1, { 1 }, { 2 }), 1), -EOPNOTSUPP);
	CHECK_EQ(add_networks(fd, unsorted, BLOOM_MAX_RANGES + 1), -EOVERFLOW);
	CHECK_EQ(add_networks(text, unsorted, 1), -EPROTOTYPE);
	CHECK_EQ(send_ranges(fd, BLOOM_REMOVE_RANGES, BLOOM_TABLE_NETWORKS, unsorted, 1), -EINVAL);
	CHECK_EQ(get_info(fd).out_networks, 0);

	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
	CHECK_EQ(send_ranges(fd, BLOOM_EXPORT_RANGES, BLOOM_TABLE_NETWORKS, unsorted, 1), -EINVAL);
	CHECK_EQ(run_ioctl(text, BLOOM_EXPLAIN, REQUEST(bloom_explain, .address_size = 4)),
		 -EPROTOTYPE);
	CHECK_EQ(run_ioctl(fd, BLOOM_EXPLAIN, REQUEST(bloom_explain, .address_size = 17)),
		 -EMSGSIZE);
}

/* Such a range would be saved, and then rejected by restore. */
TEST(no_removal_leaves_a_range_that_ends_in_mapped_addresses)
{
	struct bloom_range removed_ranges[] = {
		{ 16, 0, { [10] = 0xff, 0xfe }, { [10] = 0xff, 0xfe, 0xff, 0xff, 0xff, 0xff } },
		{ 16, 0, { [9] = 1 }, { [9] = 1 } },
	}, remaining[2];

	for (size_t i = 0; i < ARRAY_SIZE(removed_ranges); i++) {
		int fd = create_filter(SEEDED(IP, 10));

		CHECK_EQ(send_ranges(fd, BLOOM_ADD_RANGES, BLOOM_TABLE_EXCEPTIONS,
				     RANGE(16, 0, { 0 }, { 1 }), 1),
			 0);
		CHECK_EQ(send_ranges(fd, BLOOM_REMOVE_RANGES, BLOOM_TABLE_EXCEPTIONS,
				     &removed_ranges[i], 1),
			 0);
		CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
		CHECK_EQ(send_ranges(fd, BLOOM_EXPORT_RANGES, BLOOM_TABLE_EXCEPTIONS, remaining, 2),
			 0);
		CHECK_EQ(add_networks(fd, remaining, 2), 0);
	}
}

TEST(ipv6_network_never_matches_ipv4)
{
	const uint8_t mapped[16] = { [10] = 0xff, 0xff, 192, 0, 2, 1 }, low[16] = { [15] = 9 };
	int fd = create_filter(SEEDED(IP, 10));

	CHECK_EQ(add_networks(fd, RANGE(16, 0, { 0 }, { 1 }), 1), 0);
	CHECK_EQ(send_key(fd, BLOOM_QUERY, low, 16), 1);
	CHECK_EQ(send_key(fd, BLOOM_QUERY, mapped, 16), 0);
	CHECK_EQ(send_key(fd, BLOOM_QUERY, mapped + 12, 4), 0);
}
