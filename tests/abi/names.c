// SPDX-License-Identifier: MIT
/* Names, ids and namespaces. */
#include <time.h>

#include "helpers.h"

TEST(name_errors)
{
	static const char *const invalid[] = {
		"",   "a b", "a/b",	    ".a",
		"-a", "a\n", "caf\xc3\xa9", "thirty-two-bytes-are-too-many-00"
	};
	int fd = create_filter(SEEDED(TEXT, 10)), unbound_fd = open_device(O_RDWR);

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++) {
		CHECK_EQ(send_name(fd, BLOOM_PUBLISH, invalid[i], 0), -EINVAL);
		CHECK_EQ(send_name(unbound_fd, BLOOM_OPEN, invalid[i], 0), -EINVAL);
		CHECK_EQ(send_name(unbound_fd, BLOOM_DESTROY, invalid[i], 0), -EINVAL);
		CHECK_EQ(send_name(unbound_fd, BLOOM_NEXT, invalid[i], 0), i ? -EINVAL : -ENOENT);
	}
	CHECK_EQ(send_name(unbound_fd, BLOOM_OPEN, "missing", 0), -ENOENT);
	CHECK_EQ(send_name(unbound_fd, BLOOM_DESTROY, "missing", 0), -ENOENT);

	CHECK_EQ(send_name(fd, BLOOM_PUBLISH, "Thirty-one_bytes.are-the-limit0", 0), 0);
	CHECK_EQ(send_name(fd, BLOOM_PUBLISH, "second", 0), -EBUSY);
	CHECK_EQ(send_name(fd, BLOOM_OPEN, get_info(fd).out_name, 0), -EBUSY);
	CHECK_EQ(send_name(create_filter(SEEDED(TEXT, 10)), BLOOM_PUBLISH, get_info(fd).out_name,
			   0),
		 -EEXIST);
}

TEST(names_are_listed_in_order)
{
	struct bloom_name *next = REQUEST(bloom_name);
	int fd = open_device(O_RDONLY);
	char name[8];

	for (int i = 0; i < 50; i++) {
		snprintf(name, sizeof(name), "f%02d", i * 7 % 50);
		close(create_named(name, SEEDED(TEXT, 1)));
	}
	for (int i = 0; i < 50; i++) {
		snprintf(name, sizeof(name), "f%02d", i);
		CHECK_EQ(run_ioctl(fd, BLOOM_NEXT, next), 0);
		CHECK_EQ(strcmp(next->name, name), 0);
	}
	CHECK_EQ(run_ioctl(fd, BLOOM_NEXT, next), -ENOENT);
}

TEST(replace_keeps_the_id_and_updates_open_files)
{
	int old = create_named("list", SEEDED(TEXT, 10)), new = create_filter(SEEDED(TEXT, 1000));
	uint64_t id = get_info(old).out_id;

	CHECK(id && !get_info(new).out_id);
	CHECK_EQ(add_number(old, 1), 1);
	CHECK_EQ(add_number(new, 2), 1);
	CHECK_EQ(send_name(create_filter(SEEDED(HEX, 10)), BLOOM_PUBLISH, "list",
			   BLOOM_PUBLISH_REPLACE),
		 -EPROTOTYPE);
	CHECK_EQ(query_number(old, 1), 1);

	CHECK_EQ(send_name(new, BLOOM_PUBLISH, "list", BLOOM_PUBLISH_REPLACE), 0);
	CHECK(!query_number(old, 1) && query_number(old, 2) == 1);
	CHECK(get_info(old).out_id == id && get_info(new).out_id == id);
	CHECK_EQ(get_info(old).out_config.elements, 1000);
	CHECK(add_number(new, 3) == 1 && query_number(old, 3) == 1);
}

TEST(destroy_frees_the_name_but_not_open_files_or_the_id)
{
	int fd = create_named("list", SEEDED(TEXT, 10));

	CHECK_EQ(add_number(fd, 1), 1);
	CHECK_EQ(send_name(fd, BLOOM_DESTROY, "list", 0), 0);
	CHECK_EQ(query_number(fd, 1), 1);
	CHECK(get_info(create_named("list", SEEDED(TEXT, 10))).out_id > get_info(fd).out_id);
}

static int parent_namespace_fd;

static void use_another_namespace(void)
{
	enter_network_namespace();
	CHECK_EQ(send_name(open_device(O_RDWR), BLOOM_OPEN, "list", 0), -ENOENT);
	CHECK_EQ(query_number(create_named("list", SEEDED(TEXT, 100000)), 1), 0);
	CHECK(count_bloom_pages() > 100);

	/* A file keeps the namespace in which it was opened. */
	CHECK_EQ(send_name(parent_namespace_fd, BLOOM_OPEN, "list", 0), 0);
	CHECK_EQ(query_number(parent_namespace_fd, 1), 1);
}

TEST(names_are_per_namespace_and_freed_with_it)
{
	CHECK_EQ(wait_for_bloom_pages(0), 0);
	CHECK_EQ(add_number(create_named("list", SEEDED(TEXT, 10)), 1), 1);
	parent_namespace_fd = open_device(O_RDWR);
	run_in_child(use_another_namespace);
	CHECK_EQ(wait_for_bloom_pages(0), 0);
}

TEST(info_reports_allocated_memory)
{
	for (uint64_t bits = 1 << 20; bits < 1 << 28; bits = bits * 5 / 2) {
		long long allocated_bytes;
		int fd;

		CHECK_EQ(wait_for_bloom_pages(0), 0);
		fd = create_filter(CONFIG(.bits = bits, .hashes = 1));
		allocated_bytes = count_bloom_pages() * (long long)PAGE_SIZE;
		CHECK(allocated_bytes >= (long long)bits / 8);
		CHECK(get_info(fd).out_bytes >= (uint64_t)allocated_bytes);
		CHECK(get_info(fd).out_bytes < bits / 7 + 3 * PAGE_SIZE);
		close(fd);
	}
}

TEST(publish_records_the_load_time)
{
	int first = create_filter(EXACT), second = create_filter(EXACT);

	CHECK_EQ(run_ioctl(first, BLOOM_PUBLISH,
			   REQUEST(bloom_publish, .name = "set", .loaded_at = 1000)),
		 0);
	CHECK_EQ(get_info(first).out_loaded_at, 1000);
	CHECK_EQ(send_name(second, BLOOM_PUBLISH, "set", BLOOM_PUBLISH_REPLACE), 0);
	CHECK(llabs((long long)get_info(first).out_loaded_at - time(nullptr)) < 600);
}
