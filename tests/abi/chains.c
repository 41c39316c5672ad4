// SPDX-License-Identifier: MIT
/* Chains, and the export and import of their links. */
#include <pthread.h>
#include <stdatomic.h>

#include "helpers.h"

#define RACE_KEY_COUNT 20000

TEST(invalid_chain_configs_fail)
{
	struct bloom_config ip = CHAIN(0, 0), bits = ip, overfill = ip, no_rate = ip,
			    tiny_rate = ip;
	int fd = open_device(O_RDWR);

	ip.type = BLOOM_TYPE_IP;
	bits.bits = 512;
	overfill.options |= BLOOM_OPT_OVERFILL;
	no_rate.fpr = 0;
	tiny_rate.fpr = 1;
	CHECK_EQ(try_create(fd, ip), -EINVAL);
	CHECK_EQ(try_create(fd, bits), -EINVAL);
	CHECK_EQ(try_create(fd, overfill), -EINVAL);
	CHECK_EQ(try_create(fd, no_rate), -EINVAL);
	CHECK_EQ(try_create(fd, tiny_rate), -ERANGE);
	CHECK_EQ(try_create(fd, CHAIN(0, BLOOM_MAX_TIMEOUT_MS / 1000 + 1)), -EINVAL);
	CHECK_EQ(try_create(fd, CHAIN(0, BLOOM_MAX_TIMEOUT_MS / 1000)), 0);
}

TEST(chain_links_export_and_import)
{
	int source = create_filter(CHAIN(100, 3600)), target = open_device(O_RDWR);
	struct bloom_info info = { sizeof(info) };
	static uint64_t words[4096];

	CHECK_EQ(send_numbers(source, BLOOM_ADD_BATCH, 0, 1000), 1000);
	CHECK_EQ(run_ioctl(source, BLOOM_EXPORT_LINK, REQUEST(bloom_link)), -ENOENT);
	CHECK_EQ(run_ioctl(source, BLOOM_SNAPSHOT, &info), 0);
	CHECK_EQ(run_ioctl(source, BLOOM_EXPORT, REQUEST(bloom_words)), -EPROTOTYPE);
	CHECK_EQ(run_ioctl(source, BLOOM_EXPORT_LINK, REQUEST(bloom_link, .index = info.out_links)),
		 -EINVAL);
	CHECK_EQ(clear_filter(source), 0);

	CHECK_EQ(run_ioctl(target, BLOOM_CREATE,
			   REQUEST(bloom_create, .flags = BLOOM_CREATE_SAVED,
				   .config = info.out_config)),
		 0);
	CHECK_EQ(run_ioctl(target, BLOOM_IMPORT, REQUEST(bloom_words)), -EPROTOTYPE);
	for (uint32_t index = 0; index < info.out_links; index++) {
		struct bloom_link link = { sizeof(link), .index = index };
		struct bloom_words bitmap = { sizeof(bitmap), .words = POINTER(words) };

		CHECK_EQ(run_ioctl(source, BLOOM_EXPORT_LINK, &link), 0);
		CHECK(link.time_left_ns > 3600e9 && link.time_left_ns < 5400e9);
		bitmap.length = link.bits / 64;
		link.index = 0;
		CHECK_EQ(run_ioctl(source, BLOOM_EXPORT, &bitmap), 0);
		CHECK_EQ(run_ioctl(target, BLOOM_IMPORT_LINK, &link), 0);
		CHECK_EQ(run_ioctl(target, BLOOM_IMPORT, &bitmap), 0);
	}
	CHECK_EQ(get_info(target).out_count, 1000);
	CHECK_EQ(send_numbers(target, BLOOM_ADD_BATCH, 0, 3000), 2000);
}

TEST(invalid_link_imports_fail)
{
	struct bloom_link link = { sizeof(link), .hashes = 8, .bits = 1024, .elements = 1,
				   .fpr = 1000 };
	int fd = create_filter(CHAIN(10, 0)), link_count = 0;

	CHECK_EQ(run_ioctl(create_filter(SEEDED(TEXT, 10)), BLOOM_IMPORT_LINK, &link), -EPROTOTYPE);
	CHECK_EQ(run_ioctl(create_filter(CHAIN(10, 60)), BLOOM_IMPORT_LINK, &link), -EINVAL);
	CHECK_EQ(run_ioctl(create_named("named", CHAIN(10, 0)), BLOOM_IMPORT_LINK, &link), -EBUSY);
	link.fpr = CHAIN(10, 0).fpr;
	CHECK_EQ(run_ioctl(fd, BLOOM_IMPORT_LINK, &link), -ERANGE);

	/* The preallocated link counts towards BLOOM_MAX_LINKS. */
	for (link.fpr = 1000; !run_ioctl(fd, BLOOM_IMPORT_LINK, &link);)
		link_count++;
	CHECK_EQ(link_count, BLOOM_MAX_LINKS - 1);
	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
}

static int root_chain_fd = -1;

static void grow_to_quota(void)
{
	uint32_t added_count = 0;
	int fd, result;

	switch_user(NOBODY_UID);
	fd = root_chain_fd >= 0 ? root_chain_fd : create_filter(CHAIN(0, 0));
	while ((result = send_numbers(fd, BLOOM_ADD_BATCH, added_count, 1000)) >= 0)
		added_count += 1000;
	CHECK_EQ(result, -EDQUOT);
	CHECK(added_count >= 20000);
	/* The background worker is subject to the same quota as the caller. */
	usleep(300000);
	CHECK_EQ(send_numbers(fd, BLOOM_ADD_BATCH, added_count, 1000), -EDQUOT);
	CHECK_EQ(send_numbers(fd, BLOOM_QUERY_BATCH, 0, added_count), added_count);
	CHECK_EQ(clear_filter(fd), 0);
	CHECK_EQ(add_number(fd, 0), 1);
}

TEST(chain_growth_stops_at_the_quota_and_keeps_its_keys)
{
	char quota[32];

	snprintf(quota, sizeof(quota), "%lld", read_number(PARAMETER_DIRECTORY "user_quota", ""));
	write_file(PARAMETER_DIRECTORY "user_quota", "500000");
	run_in_child(grow_to_quota);
	root_chain_fd = create_filter(CHAIN(0, 0));
	run_in_child(grow_to_quota);
	write_file(PARAMETER_DIRECTORY "user_quota", quota);
}

static atomic_uint new_key_count;

static void *add_all_keys(void *fd)
{
	for (uint32_t first = 0; first < RACE_KEY_COUNT; first += 50) {
		int single = add_number(*(int *)fd, first);
		int batch = send_numbers(*(int *)fd, BLOOM_ADD_BATCH, first, 50);

		CHECK(single >= 0 && batch >= 0);
		new_key_count += single + batch;
		CHECK_EQ(send_numbers(*(int *)fd, BLOOM_QUERY_BATCH, first / 2, 50), 50);
	}
	return nullptr;
}

CONCURRENT_TEST(race_adds_of_one_key_while_a_chain_grows)
{
	int fd = create_filter(CHAIN(1, 0));
	pthread_t threads[3];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK_EQ(pthread_create(&threads[i], nullptr, add_all_keys, &fd), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK_EQ(pthread_join(threads[i], nullptr), 0);
	CHECK_EQ(new_key_count, RACE_KEY_COUNT);
}
