/* SPDX-License-Identifier: MIT */
/*
 * Tests of the ABI, through raw ioctls. Each runs in a new process and a new network
 * namespace, so the names that it publishes are removed when it ends.
 */
#ifndef ABI_HELPERS_H
#define ABI_HELPERS_H

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/bloom.h>
#include <linux/bloom_path.h>

#include "tests/runner.h"

#define ARRAY_SIZE(array)   (sizeof(array) / sizeof(*(array)))
#define PAGE_SIZE	    4096UL
#define NOBODY_UID	    65534
#define PARAMETER_DIRECTORY "/sys/module/bloom/parameters/"

#define TAGGED_TEST(name, tags)                                  \
	static void name(void);                                  \
	static void run_##name(const void *context)              \
	{                                                        \
		enter_network_namespace();                       \
		name();                                          \
	}                                                        \
	[[gnu::constructor]] static void register_##name(void)   \
	{                                                        \
		register_test(#name, tags, run_##name, nullptr); \
	}                                                        \
	static void name(void)

#define TEST(name) TAGGED_TEST(name, "")
/* These also run under KCSAN. */
#define CONCURRENT_TEST(name) TAGGED_TEST(name, "@concurrent")

#define CHECK_EQ(actual, expected)                                                          \
	do {                                                                                \
		long long actual_ = (long long)(actual), expected_ = (long long)(expected); \
		if (actual_ != expected_)                                                   \
			fail_test(__FILE__, __LINE__, #actual,                              \
				  "expected %lld, got %lld (errno %d)", expected_, actual_, \
				  errno);                                                   \
	} while (0)

#define CHECK(condition) CHECK_EQ(!!(condition), 1)

/* Runs an ioctl, and returns its result or -errno. */
int run_ioctl(int fd, unsigned int command, void *request);
#define REQUEST(type, ...) (&(struct type){ .size = sizeof(struct type), __VA_ARGS__ })
#define POINTER(pointer)   ((uint64_t)(uintptr_t)(pointer))

#define CONFIG(...) ((struct bloom_config){ __VA_ARGS__ })
/* Filters with this config, the same type and the same capacity can be merged. */
#define SEEDED(kind, keys)                                                                      \
	CONFIG(.type = BLOOM_TYPE_##kind, .elements = keys, .fpr = BLOOM_RATE_ONE / 1000000000, \
	       .layout = BLOOM_LAYOUT_BLOCKED, .options = BLOOM_OPT_SEEDED, .seed = { 1 })

#define EXACT CONFIG(.type = BLOOM_TYPE_IP, .kind = BLOOM_KIND_EXACT)
#define CHAIN(keys, seconds)                                                                   \
	CONFIG(.kind = BLOOM_KIND_CHAIN, .elements = keys, .fpr = BLOOM_RATE_ONE / 1000000000, \
	       .expire_seconds = seconds, .options = BLOOM_OPT_SEEDED, .seed = { 1 })

bool has_permission_events(void);

/* These return a file descriptor, and fail the test on an error. */
int open_device(int mode);
int create_filter(struct bloom_config config);
int create_named(const char *name, struct bloom_config config);
int open_named(const char *name, int mode);
int start_watch(const char *name, uint32_t flags, const char *directory);

int try_create(int fd, struct bloom_config config);
int send_name(int fd, unsigned int command, const char *name, uint32_t flags);
int set_block(int fd, uint32_t action);
int send_key(int fd, unsigned int command, const void *key, size_t size);
int add_number(int fd, uint32_t number);
int query_number(int fd, uint32_t number);
/* Send @count consecutive keys from @first. Returns out_positive, or -errno. */
int send_numbers(int fd, unsigned int command, uint32_t first, uint32_t count);
int clear_filter(int fd);
int merge_filter(int fd, int source);
int send_ranges(int fd, unsigned int command, uint32_t table, struct bloom_range *ranges,
		uint32_t count);
/* Returns the request's out_count, or -errno. */
int send_entries(int fd, unsigned int command, void *entries, uint32_t entry_size, uint32_t count);
struct bloom_info get_info(int fd);
/* Returns a copy of the bitmap, and stores its size in bytes in @size. */
uint64_t *export_bitmap(int fd, size_t *size);

/* Run @function in a child process, and fail the test unless that exits with status 0. */
void run_in_child(void (*function)(void));
void switch_user(uid_t uid);
void enter_network_namespace(void);
void enter_user_namespace(int clone_flags);
void drop_capability(int capability);
void write_file(const char *path, const char *text);
/* Returns the number that follows @label in the file @path. */
long long read_number(const char *path, const char *label);
/* Returns the number of vmalloc pages that bloom.ko has allocated. */
long long count_bloom_pages(void);
/* Wait up to 10 seconds for that number to be @expected, and return its last value. */
long long wait_for_bloom_pages(long long expected);

#endif /* ABI_HELPERS_H */
