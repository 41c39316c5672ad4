// SPDX-License-Identifier: MIT
/* Permissions, quotas and cgroup accounting. */
#include <glob.h>
#include <linux/capability.h>
#include <malloc.h>
#include <sched.h>
#include <sys/stat.h>

#include "helpers.h"

#define MEBIBYTES(count) CONFIG(.bits = (count) * (8ULL << 20), .hashes = 1)

static int root_fd;

static struct bloom_config make_readable(struct bloom_config config)
{
	config.options |= BLOOM_OPT_READABLE;
	return config;
}

static void expect_changes_denied(int fd, struct bloom_config config)
{
	CHECK_EQ(add_number(fd, 2), -EPERM);
	CHECK_EQ(send_numbers(fd, BLOOM_ADD_BATCH, 2, 1), -EPERM);
	CHECK_EQ(clear_filter(fd), -EPERM);
	CHECK_EQ(merge_filter(fd, create_filter(config)), -EPERM);
	CHECK_EQ(merge_filter(create_filter(config), fd), -EPERM);
	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), -EPERM);
	CHECK_EQ(send_ranges(fd, BLOOM_ADD_RANGES, BLOOM_TABLE_EXCEPTIONS, nullptr, 0), -EPERM);
	CHECK_EQ(send_entries(fd, BLOOM_ADD_ENTRIES, nullptr, 4, 0), -EPERM);
	CHECK_EQ(send_entries(fd, BLOOM_REMOVE_ENTRIES, nullptr, 4, 0), -EPERM);
	CHECK_EQ(send_name(create_filter(config), BLOOM_PUBLISH, get_info(fd).out_name,
			   BLOOM_PUBLISH_REPLACE),
		 -EPERM);
	CHECK(query_number(fd, 1) == 1 && !query_number(fd, 2));
}

static void expect_read_only_access(void)
{
	struct bloom_name *next = REQUEST(bloom_name);
	int fd = open_named("public", O_RDWR);

	expect_changes_denied(fd, SEEDED(IP, 10));
	expect_changes_denied(root_fd, SEEDED(IP, 10));
	CHECK_EQ(run_ioctl(root_fd, BLOOM_EXPORT, REQUEST(bloom_words)), -EPERM);
	CHECK_EQ(send_entries(root_fd, BLOOM_EXPORT_ENTRIES, nullptr, 4, 0), -EPERM);
	CHECK_EQ(set_block(root_fd, BLOOM_ACTION_DROP), -EPERM);
	CHECK_EQ(set_block(root_fd, BLOOM_ACTION_NONE), -EPERM);
	CHECK_EQ(get_info(fd).out_config.seed[0], 0);

	CHECK_EQ(send_name(open_device(O_RDWR), BLOOM_OPEN, "private", 0), -EPERM);
	CHECK_EQ(send_name(open_device(O_RDWR), BLOOM_OPEN, "missing", 0), -EPERM);
	CHECK_EQ(send_name(fd, BLOOM_DESTROY, "public", 0), -EPERM);
	CHECK_EQ(send_name(create_filter(SEEDED(IP, 10)), BLOOM_PUBLISH, "owned", 0), -EPERM);
	CHECK(!run_ioctl(fd, BLOOM_NEXT, next) && !strcmp(next->name, "public"));
	CHECK_EQ(run_ioctl(fd, BLOOM_NEXT, next), -ENOENT);
	CHECK_EQ(add_number(create_filter(SEEDED(TEXT, 10)), 1), 1);
}

static void create_public_and_private(void)
{
	CHECK_EQ(add_number(create_named("public", make_readable(SEEDED(IP, 10))), 1), 1);
	root_fd = create_named("private", SEEDED(IP, 10));
	CHECK_EQ(add_number(root_fd, 1), 1);
	CHECK_EQ(run_ioctl(root_fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
}

TEST(unprivileged_user_can_only_query_readable_filters)
{
	create_public_and_private();
	switch_user(NOBODY_UID);
	expect_read_only_access();
}

TEST(user_namespace_root_is_unprivileged_outside_it)
{
	create_public_and_private();
	switch_user(NOBODY_UID);
	enter_user_namespace(0);
	expect_read_only_access();
}

TEST(user_namespace_root_manages_its_names_but_cannot_watch)
{
	int watch = open("/dev/bloom_path", O_RDWR);

	enter_user_namespace(CLONE_NEWNET);
	CHECK_EQ(add_number(create_named("owned", SEEDED(PATH, 10)), 1), 1);
	CHECK_EQ(send_name(watch, BLOOM_WATCH_START, "owned", 0), -EPERM);
	CHECK(open("/dev/bloom_path", O_RDWR) < 0 && errno == EPERM);
	CHECK_EQ(send_name(open_device(O_RDWR), BLOOM_DESTROY, "owned", 0), 0);
}

TEST(a_user_outside_the_group_cannot_open_the_device)
{
	CHECK_EQ(setgid(NOBODY_UID) || setuid(NOBODY_UID), 0);
	CHECK(open("/dev/bloom", O_RDONLY) < 0 && errno == EACCES);
}

static int open_unprivileged(const char *name)
{
	struct stat status;
	int fd;

	CHECK_EQ(stat("/dev/bloom", &status) || setegid(status.st_gid) || seteuid(NOBODY_UID), 0);
	fd = open_named(name, O_RDWR);
	CHECK_EQ(seteuid(0), 0);
	return fd;
}

TEST(file_opened_by_a_user_stays_unprivileged_for_root)
{
	create_public_and_private();
	CHECK_EQ(add_number(open_unprivileged("public"), 2), -EPERM);
}

TEST(replace_can_revoke_readability)
{
	int fd;

	create_public_and_private();
	fd = open_unprivileged("public");
	CHECK_EQ(send_name(create_filter(SEEDED(IP, 10)), BLOOM_PUBLISH, "public",
			   BLOOM_PUBLISH_REPLACE),
		 0);
	CHECK_EQ(query_number(fd, 1), -EPERM);
	CHECK_EQ(run_ioctl(fd, BLOOM_INFO, REQUEST(bloom_info)), -EPERM);
}

TEST(a_watched_filter_needs_sys_admin_through_any_file)
{
	int earlier_fd = create_named("paths", SEEDED(PATH, 10)),
	    watch = start_watch("paths", 0, nullptr);

	CHECK_EQ(add_number(earlier_fd, 1), 1);
	CHECK_EQ(send_name(earlier_fd, BLOOM_DESTROY, "paths", 0), -EBUSY);
	drop_capability(CAP_SYS_ADMIN);
	expect_changes_denied(earlier_fd, SEEDED(PATH, 10));
	CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_COVER, REQUEST(bloom_watch_cover)), -EPERM);
	close(watch);
	CHECK_EQ(add_number(earlier_fd, 2), 1);
}

static void exceed_quota_in_user_namespace(void)
{
	enter_user_namespace(CLONE_NEWNET);
	CHECK_EQ(try_create(open_device(O_RDWR), MEBIBYTES(100)), -EDQUOT);
}

static void allocate_as_another_user(void)
{
	CHECK_EQ(seteuid(0), 0);
	switch_user(NOBODY_UID - 1);
	create_filter(MEBIBYTES(100));
}

TEST(each_user_has_a_quota)
{
	struct stat status;
	int fd;

	CHECK_EQ(read_number(PARAMETER_DIRECTORY "user_quota", ""), 256 << 20);
	close(create_filter(MEBIBYTES(260)));

	CHECK_EQ(stat("/dev/bloom", &status) || setegid(status.st_gid), 0);
	CHECK_EQ(setresuid(NOBODY_UID, NOBODY_UID, 0), 0);
	fd = create_filter(MEBIBYTES(160));
	CHECK_EQ(try_create(open_device(O_RDWR), MEBIBYTES(100)), -EDQUOT);
	run_in_child(allocate_as_another_user);

	CHECK_EQ(seteuid(0), 0);
	switch_user(NOBODY_UID);
	run_in_child(exceed_quota_in_user_namespace);
	CHECK_EQ(clear_filter(fd), 0);
	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
	CHECK_EQ(clear_filter(fd), -EDQUOT);
	close(fd);
	create_filter(MEBIBYTES(100));
}

#define CGROUP "/sys/fs/cgroup/bloom-test"

static bool in_user_namespace;

static void allocate_in_the_cgroup(void)
{
	write_file(CGROUP "/cgroup.procs", "0");
	switch_user(NOBODY_UID);
	if (in_user_namespace)
		enter_user_namespace(CLONE_NEWNET);

	create_filter(MEBIBYTES(20));
	CHECK(read_number(CGROUP "/memory.current", "") >= 20 << 20);
	CHECK_EQ(try_create(open_device(O_RDWR), MEBIBYTES(60)), -ENOMEM);
	CHECK_EQ(read_number(CGROUP "/memory.events", "oom_kill "), 0);
}

TEST(memory_is_charged_to_the_cgroup)
{
	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	for (int round = 0; round < 2; round++) {
		CHECK_EQ(mkdir(CGROUP, 0755), 0);
		write_file(CGROUP "/memory.max", "64M");
		in_user_namespace = round;
		run_in_child(allocate_in_the_cgroup);
		CHECK_EQ(rmdir(CGROUP), 0);
	}
}

/* Add hosts until that fails with @error. The added hosts must stay present and removable. */
static void grow_until_error(int error)
{
	int fd = create_filter(EXACT), result = 0;
	uint32_t count;

	for (uint32_t first = 0; first < 4000000 && result >= 0; first += 50000)
		result = send_numbers(fd, BLOOM_ADD_BATCH, first, 50000);
	CHECK_EQ(result, error);
	count = get_info(fd).out_count;
	CHECK(count > 10000 && get_info(fd).out_bytes < 2 << 20);
	CHECK_EQ(send_entries(fd, BLOOM_REMOVE_ENTRIES, &(uint32_t){ 0 }, 4, 1), 1);

	for (uint32_t host = 1; host < count; host += 97)
		CHECK_EQ(query_number(fd, host), 1);
	CHECK_EQ(query_number(fd, count), 0);
}

static void grow_to_quota(void)
{
	switch_user(NOBODY_UID);
	create_filter(MEBIBYTES(254));
	grow_until_error(-EDQUOT);
}

static void grow_to_the_cgroup_limit(void)
{
	/* Fault in the heap now, so that no later allocation causes a page fault. */
	CHECK_EQ(mallopt(M_MMAP_THRESHOLD, 1 << 20) && mallopt(M_TRIM_THRESHOLD, 1 << 22), 1);
	CHECK_EQ(send_numbers(create_filter(SEEDED(TEXT, 1)), BLOOM_QUERY_BATCH, 0, 60000), 0);
	write_file(CGROUP "/cgroup.procs", "0");
	grow_until_error(-ENOMEM);
}

TEST(the_quota_and_the_cgroup_cover_the_growth_of_an_exact_set)
{
	run_in_child(grow_to_quota);

	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	CHECK_EQ(mkdir(CGROUP, 0755), 0);
	write_file(CGROUP "/memory.max", "3M");
	run_in_child(grow_to_the_cgroup_limit);
	CHECK_EQ(rmdir(CGROUP), 0);
}

static void fill_the_cgroup(void)
{
	static uint8_t keys[BLOOM_MAX_KEY_SIZE];
	struct bloom_batch *batch = REQUEST(bloom_batch, .keys = POINTER(keys), .count = 1024,
					    .keys_size = sizeof(keys), .key_size = 64);
	int fd = create_filter(SEEDED(TEXT, 10)), filler_fds[400], err = 0;

	/* In a full cgroup a page fault or an open() invokes the OOM killer, so do them first. */
	memset(keys, 1, sizeof(keys));
	for (size_t i = 0; i < ARRAY_SIZE(filler_fds); i++)
		filler_fds[i] = open_device(O_RDWR);
	CHECK_EQ(run_ioctl(fd, BLOOM_QUERY_BATCH, batch), 0);
	write_file(CGROUP "/cgroup.procs", "0");

	CHECK_EQ(try_create(filler_fds[0], CONFIG(.bits = 8ULL * 3500000, .hashes = 1)), 0);
	CHECK(open("/dev/bloom_path", O_RDWR) < 0 && errno == ENOMEM);

	for (size_t i = 1; i < ARRAY_SIZE(filler_fds) && !err; i++)
		err = try_create(filler_fds[i], CONFIG(.bits = 8 * PAGE_SIZE * 8, .hashes = 1));
	CHECK_EQ(err, -ENOMEM);
	CHECK_EQ(run_ioctl(fd, BLOOM_QUERY_BATCH, batch), -ENOMEM);
	CHECK_EQ(send_key(fd, BLOOM_QUERY, keys, sizeof(keys)), -ENOMEM);
}

TEST(full_cgroup_gets_enomem_and_no_oom_kill)
{
	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	CHECK_EQ(mkdir(CGROUP, 0755), 0);
	write_file(CGROUP "/memory.max", "4M");
	run_in_child(fill_the_cgroup);
	CHECK_EQ(read_number(CGROUP "/memory.events", "oom_kill "), 0);
	CHECK_EQ(rmdir(CGROUP), 0);
}

#define FILTER_COUNT 1500

static void publish_many_filters(void)
{
	char name[16];

	switch_user(NOBODY_UID);
	enter_user_namespace(CLONE_NEWNET);
	for (int i = 0; i < FILTER_COUNT; i++) {
		snprintf(name, sizeof(name), "f%d", i);
		close(create_named(name, CONFIG(.bits = 8ULL * 33000, .hashes = 1)));
	}
}

/* Whether cleanup_net() is in synchronize_rcu(), called from this module. */
static bool is_teardown_blocked_in_bloom(void)
{
	bool is_blocked = false;
	glob_t stacks;

	CHECK_EQ(glob("/proc/[0-9]*/stack", 0, nullptr, &stacks), 0);
	for (size_t i = 0; i < stacks.gl_pathc; i++) {
		int fd = open(stacks.gl_pathv[i], O_RDONLY);
		char stack[4096] = "";

		is_blocked |= read(fd, stack, sizeof(stack) - 1) > 0 &&
			      strstr(stack, "cleanup_net") && strstr(stack, "[bloom]") &&
			      strstr(stack, "synchronize_rcu");
		close(fd);
	}
	globfree(&stacks);
	return is_blocked;
}

/* A namespace teardown blocks the loading of every module that has per-namespace state. */
TEST(namespace_teardown_does_not_wait_for_rcu)
{
	CHECK_EQ(wait_for_bloom_pages(0), 0);
	run_in_child(publish_many_filters);
	for (int attempt = 0; attempt < 200 && count_bloom_pages(); attempt++)
		CHECK(!is_teardown_blocked_in_bloom());
	CHECK_EQ(wait_for_bloom_pages(0), 0);
}

TEST(freed_quota_is_available_immediately)
{
	int fd;

	CHECK_EQ(wait_for_bloom_pages(0), 0);
	switch_user(NOBODY_UID);
	for (int i = 0; i < 3; i++)
		close(create_filter(MEBIBYTES(130)));
	fd = create_filter(MEBIBYTES(130));
	CHECK_EQ(clear_filter(fd), 0);
	CHECK_EQ(clear_filter(fd), 0);
}
