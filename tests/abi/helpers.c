// SPDX-License-Identifier: MIT
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "helpers.h"

int run_ioctl(int fd, unsigned int command, void *request)
{
	int result = ioctl(fd, command, request);

	return result < 0 ? -errno : result;
}

int open_device(int mode)
{
	int fd = open("/dev/bloom", mode);

	CHECK(fd >= 0);
	return fd;
}

int try_create(int fd, struct bloom_config config)
{
	return run_ioctl(fd, BLOOM_CREATE, REQUEST(bloom_create, .config = config));
}

int create_filter(struct bloom_config config)
{
	int fd = open_device(O_RDWR);

	CHECK_EQ(try_create(fd, config), 0);
	return fd;
}

int send_name(int fd, unsigned int command, const char *name, uint32_t flags)
{
	struct bloom_name request = { sizeof(request), flags };

	memcpy(request.name, name, strnlen(name, sizeof(request.name)));
	return run_ioctl(fd, command, &request);
}

int create_named(const char *name, struct bloom_config config)
{
	int fd = create_filter(config);

	CHECK_EQ(send_name(fd, BLOOM_PUBLISH, name, 0), 0);
	return fd;
}

int open_named(const char *name, int mode)
{
	int fd = open_device(mode);

	CHECK_EQ(send_name(fd, BLOOM_OPEN, name, 0), 0);
	return fd;
}

bool has_permission_events(void)
{
	return strcmp(getenv("BLOOM_KERNEL") ?: "", "uml-debug") != 0;
}

int start_watch(const char *name, uint32_t flags, const char *directory)
{
	int fd = open("/dev/bloom_path", O_RDWR | O_NONBLOCK), directory_fd;

	if (flags & BLOOM_WATCH_DENY && !has_permission_events())
		skip_test("this kernel has no fanotify permission events");
	CHECK_EQ(send_name(fd, BLOOM_WATCH_START, name, flags), 0);
	if (directory) {
		directory_fd = open(directory, O_PATH);
		CHECK_EQ(run_ioctl(fd, BLOOM_WATCH_COVER,
				   REQUEST(bloom_watch_cover, .fd = directory_fd)),
			 0);
		close(directory_fd);
	}
	return fd;
}

int send_key(int fd, unsigned int command, const void *key, size_t size)
{
	return run_ioctl(fd, command, REQUEST(bloom_key, .key = POINTER(key), .key_size = size));
}

int add_number(int fd, uint32_t number)
{
	return send_key(fd, BLOOM_ADD, &number, sizeof(number));
}

int query_number(int fd, uint32_t number)
{
	return send_key(fd, BLOOM_QUERY, &number, sizeof(number));
}

int send_numbers(int fd, unsigned int command, uint32_t first, uint32_t count)
{
	uint32_t *numbers = calloc(count + 1, sizeof(*numbers));
	struct bloom_batch *batch = REQUEST(bloom_batch, .keys = POINTER(numbers), .count = count,
					    .keys_size = 4ULL * count, .key_size = 4);
	int err;

	for (uint32_t i = 0; i < count; i++)
		numbers[i] = first + i;
	err = run_ioctl(fd, command, batch);
	free(numbers);
	CHECK(err || batch->out_done == count);
	return err ?: (int)batch->out_positive;
}

int clear_filter(int fd)
{
	return run_ioctl(fd, BLOOM_CLEAR, REQUEST(bloom_plain));
}

int merge_filter(int fd, int source)
{
	return run_ioctl(fd, BLOOM_MERGE, REQUEST(bloom_merge, .source_fd = source));
}

int send_ranges(int fd, unsigned int command, uint32_t table, struct bloom_range *ranges,
		uint32_t count)
{
	return run_ioctl(fd, command,
			 REQUEST(bloom_ranges, .ranges = POINTER(ranges), .table = table,
				 .count = count));
}

int send_entries(int fd, unsigned int command, void *entries, uint32_t entry_size, uint32_t count)
{
	struct bloom_entries *request = REQUEST(bloom_entries, .entries = POINTER(entries),
						.entry_size = entry_size, .count = count);

	return run_ioctl(fd, command, request) ?: (int)request->out_count;
}

struct bloom_info get_info(int fd)
{
	struct bloom_info info = { sizeof(info), BLOOM_INFO_MEASURE };

	CHECK_EQ(run_ioctl(fd, BLOOM_INFO, &info), 0);
	return info;
}

uint64_t *export_bitmap(int fd, size_t *size)
{
	struct bloom_info info = { sizeof(info) };
	uint64_t *words;

	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, &info), 0);
	*size = (info.out_config.bits + 63) / 64 * 8;
	words = malloc(*size);
	CHECK_EQ(run_ioctl(fd, BLOOM_EXPORT,
			   REQUEST(bloom_words, .words = POINTER(words), .length = *size / 8)),
		 0);
	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT_END, REQUEST(bloom_plain)), 0);
	return words;
}

void run_in_child(void (*function)(void))
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (!child) {
		function();
		_exit(0);
	}
	CHECK_EQ(wait_for_child(child), 0);
}

/* Switch to @uid, with the group of /dev/bloom as a supplementary group. */
void switch_user(uid_t uid)
{
	struct stat status;

	CHECK_EQ(stat("/dev/bloom", &status), 0);
	CHECK_EQ(setgroups(1, &status.st_gid) || setgid(uid) || setuid(uid), 0);
	CHECK_EQ(prctl(PR_SET_DUMPABLE, 1), 0);
}

void enter_network_namespace(void)
{
	CHECK_EQ(unshare(CLONE_NEWNET), 0);
}

void enter_user_namespace(int clone_flags)
{
	char map[32];

	snprintf(map, sizeof(map), "0 %u 1", getuid());
	CHECK_EQ(unshare(CLONE_NEWUSER | clone_flags), 0);
	write_file("/proc/self/uid_map", map);
}

void drop_capability(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	CHECK_EQ(syscall(SYS_capget, &header, data), 0);
	data[0].effective &= ~(1U << capability);
	CHECK_EQ(syscall(SYS_capset, &header, data), 0);
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0644);

	CHECK_EQ(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

long long read_number(const char *path, const char *label)
{
	int fd = open(path, O_RDONLY);
	char text[8192] = "", *found;

	CHECK(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	found = strstr(text, label);
	CHECK(found);
	return strtoll(found + strlen(label), nullptr, 10);
}

long long count_bloom_pages(void)
{
	FILE *vmalloc_info = fopen("/proc/vmallocinfo", "r");
	long long page_count = 0;
	char line[512];

	CHECK(vmalloc_info);
	/* The second field is the size, which includes a guard page. */
	while (fgets(line, sizeof(line), vmalloc_info))
		if (strstr(line, "[bloom]"))
			page_count +=
				strtoll(strchr(line, ' '), nullptr, 10) / (long long)PAGE_SIZE - 1;
	fclose(vmalloc_info);
	return page_count;
}

long long wait_for_bloom_pages(long long expected)
{
	long long page_count = count_bloom_pages();

	for (int attempt = 0; attempt < 200 && page_count != expected; attempt++) {
		usleep(50000);
		page_count = count_bloom_pages();
	}
	return page_count;
}

int set_block(int fd, uint32_t action)
{
	return run_ioctl(fd, BLOOM_BLOCK, REQUEST(bloom_block, .action = action));
}
