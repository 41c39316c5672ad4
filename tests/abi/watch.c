// SPDX-License-Identifier: MIT
/* /dev/bloom_path. tests/cli/watch.sh tests which opens a watch matches. */
#include <poll.h>
#include <sys/fanotify.h>
#include <sys/stat.h>
#include <time.h>

#include "helpers.h"

static char directory[] = "/dev/shm/watched-XXXXXX", file[64];
static union {
	struct bloom_watch_event first;
	char bytes[4 * BLOOM_EVENT_MAX_SIZE];
} events;

static int watch_new_file(uint32_t flags)
{
	CHECK(mkdtemp(directory));
	snprintf(file, sizeof(file), "%s/file", directory);
	write_file(file, "");
	CHECK_EQ(send_key(create_named("paths", SEEDED(PATH, 10)), BLOOM_ADD, file, strlen(file)),
		 1);
	return start_watch("paths", flags, directory);
}

static int cover_directory(int watch, int fd)
{
	return run_ioctl(watch, BLOOM_WATCH_COVER, REQUEST(bloom_watch_cover, .fd = fd));
}

TEST(watch_errors)
{
	int watch = open("/dev/bloom_path", O_RDWR), pipe_fds[2], deleted_fd;

	create_named("text", SEEDED(TEXT, 10));
	create_named("paths", SEEDED(PATH, 10));
	CHECK_EQ(cover_directory(watch, open("/dev/shm", O_PATH)), -ENOENT);
	CHECK_EQ(send_name(watch, BLOOM_WATCH_START, "missing", 0), -ENOENT);
	CHECK_EQ(send_name(watch, BLOOM_WATCH_START, "thirty-two-bytes-are-too-many-00", 0),
		 -EINVAL);
	CHECK_EQ(send_name(watch, BLOOM_WATCH_START, "text", 0), -EPROTOTYPE);
	CHECK_EQ(send_name(watch, BLOOM_WATCH_START, "paths", 0), 0);
	CHECK_EQ(send_name(watch, BLOOM_WATCH_START, "paths", 0), -EBUSY);

	CHECK(!pipe(pipe_fds) && mkdtemp(directory));
	deleted_fd = open(directory, O_PATH);
	CHECK_EQ(rmdir(directory), 0);
	CHECK_EQ(cover_directory(watch, deleted_fd), -ENOENT);
	CHECK_EQ(cover_directory(watch, -1), -EBADF);
	CHECK_EQ(cover_directory(watch, pipe_fds[0]), -EOPNOTSUPP);
	CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_UNCOVER, REQUEST(bloom_watch_tag)), -EINVAL);
	CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_UNCOVER,
			   REQUEST(bloom_watch_tag, .tag = 1, .reserved = 1)),
		 -EOPNOTSUPP);
}

TEST(tagged_cover_can_be_removed)
{
	struct bloom_watch_tag *tag_request = REQUEST(bloom_watch_tag, .tag = 7);
	int watch, directory_fd;

	close(watch_new_file(0));
	watch = start_watch("paths", BLOOM_WATCH_DENY, nullptr);
	directory_fd = open(directory, O_PATH);
	for (int round = 0; round < 20; round++) {
		CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_HAS_COVER, tag_request), 0);
		CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_COVER,
				   REQUEST(bloom_watch_cover, .fd = directory_fd, .tag = 7)),
			 0);
		CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_UNCOVER, REQUEST(bloom_watch_tag, .tag = 8)),
			 0);
		CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_HAS_COVER, tag_request), 1);
		CHECK(open(file, O_RDONLY) < 0 && errno == EPERM);
		CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_UNCOVER, tag_request), 0);
		CHECK_EQ(close(open(file, O_RDONLY)), 0);
	}

	CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_COVER,
			   REQUEST(bloom_watch_cover, .fd = directory_fd, .tag = 7)),
		 0);
	CHECK_EQ(unlink(file) || close(directory_fd) || rmdir(directory), 0);
	CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_HAS_COVER, tag_request), 0);
}

/* Deny the next open of the directory from a fanotify listener, which runs before any watch. */
static void deny_next_open(void)
{
	int group = fanotify_init(FAN_CLASS_PRE_CONTENT, O_RDONLY);
	struct fanotify_event_metadata event;

	CHECK_EQ(fanotify_mark(group, FAN_MARK_ADD, FAN_OPEN_PERM | FAN_ONDIR, AT_FDCWD, directory),
		 0);
	if (!fork()) {
		CHECK_EQ(read(group, &event, sizeof(event)), sizeof(event));
		_exit(write(group, &(struct fanotify_response){ event.fd, FAN_DENY },
			    sizeof(struct fanotify_response)) < 0);
	}
	close(group);
}

TEST(failed_cover_leaves_no_mark)
{
	int watch, directory_fd;

	create_named("paths", SEEDED(PATH, 10));
	watch = start_watch("paths", BLOOM_WATCH_DENY, nullptr);
	CHECK(mkdtemp(directory));
	directory_fd = open(directory, O_PATH);
	deny_next_open();
	CHECK_EQ(cover_directory(watch, directory_fd), -EPERM);

	snprintf(file, sizeof(file), "%s-moved", directory);
	CHECK_EQ(rename(directory, file) || close(directory_fd) || rmdir(file), 0);
	CHECK(read(watch, &events, sizeof(events)) < 0 && errno == EAGAIN);
}

TEST(watch_events_are_read_atomically_and_never_lost)
{
	int watch = watch_new_file(BLOOM_WATCH_DENY);
	struct pollfd ready = { watch, POLLIN };
	void *volatile null_buffer = nullptr;
	ssize_t size;

	CHECK(read(watch, &events, sizeof(events)) < 0 && errno == EAGAIN && !poll(&ready, 1, 0));
	CHECK(open(file, O_RDONLY) < 0 && errno == EPERM);
	CHECK_EQ(poll(&ready, 1, 0), 1);
	CHECK(read(watch, &events, BLOOM_EVENT_MAX_SIZE - 1) < 0 && errno == EINVAL);
	/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker) */
	CHECK(read(watch, null_buffer, sizeof(events)) < 0 && errno == EFAULT);

	CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_STOP, REQUEST(bloom_plain)), 0);
	CHECK(open(file, O_RDONLY) >= 0);
	size = read(watch, &events, sizeof(events));
	CHECK(size == (ssize_t)events.first.size && size % 8 == 0);
	CHECK(events.first.flags == BLOOM_EVENT_DENIED && !strcmp(events.first.path, file));
	CHECK(events.first.pid == (uint32_t)getpid() &&
	      !strncmp(events.first.command, "abi-test", 8));
	CHECK(llabs((long long)(events.first.time / 1000000000) - time(nullptr)) < 60);
	CHECK_EQ(read(watch, &events, sizeof(events)), 0);
}

TEST(a_full_queue_counts_drops_and_still_denies)
{
	const int open_count = 20000;
	struct bloom_watch_status *status = REQUEST(bloom_watch_status);
	int watch = watch_new_file(BLOOM_WATCH_DENY);
	ssize_t size, queued_count = 0;

	for (int i = 0; i < open_count; i++)
		CHECK(open(file, O_RDONLY) < 0 && errno == EPERM);
	while ((size = read(watch, &events, sizeof(events))) > 0)
		queued_count += size / (ssize_t)events.first.size;
	CHECK_EQ(run_ioctl(watch, BLOOM_WATCH_STATUS, status), 0);
	CHECK(queued_count && status->out_dropped);
	CHECK_EQ(queued_count + status->out_dropped, open_count);
}
