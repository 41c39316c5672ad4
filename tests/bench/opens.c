// SPDX-License-Identifier: MIT
/*
 * Usage: bench-opens NAME DIRECTORY LIST
 *
 * The time added to an open that is allowed: by a watch with the filter NAME,
 * and by a fanotify listener that has LIST in a hash table. Every file in LIST
 * is below DIRECTORY, and both deny unlisted files.
 */
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <signal.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/bloom_path.h>

#include "timing.h"

#define FILE_COUNT  2000
#define ROUND_COUNT 4

static char *files[FILE_COUNT], unlisted_path[PATH_MAX];

static double time_opens(void)
{
	double start = get_time_ns();

	for (int i = 0; i < ROUND_COUNT * FILE_COUNT; i++)
		REQUIRE(!close(open(files[i % FILE_COUNT], O_RDONLY)));
	return (get_time_ns() - start) / (ROUND_COUNT * FILE_COUNT);
}

static double time_with_watch(const char *name, const char *directory)
{
	struct bloom_watch_start start = { sizeof(start), BLOOM_WATCH_UNLISTED | BLOOM_WATCH_DENY };
	struct bloom_watch_cover cover = { sizeof(cover), .fd = open(directory, O_PATH) };
	int watch = open("/dev/bloom_path", O_RDWR);
	double elapsed_ns;

	snprintf(start.name, sizeof(start.name), "%s", name);
	REQUIRE(!ioctl(watch, BLOOM_WATCH_START, &start));
	REQUIRE(!ioctl(watch, BLOOM_WATCH_COVER, &cover));
	elapsed_ns = time_opens();
	REQUIRE(open(unlisted_path, O_RDONLY) < 0);
	close(watch);
	return elapsed_ns;
}

[[noreturn]] static void run_listener(int group)
{
	int descriptors = open("/proc/self/fd", O_PATH);
	struct fanotify_event_metadata event;
	char link[16], path[PATH_MAX];

	REQUIRE(descriptors >= 0);
	for (;;) {
		struct fanotify_response response;
		ssize_t size;

		REQUIRE(read(group, &event, sizeof(event)) > 0);
		snprintf(link, sizeof(link), "%d", event.fd);
		size = readlinkat(descriptors, link, path, sizeof(path) - 1);
		path[size > 0 ? size : 0] = '\0';
		response.fd = event.fd;
		response.response = hsearch((struct entry){ .key = path }, FIND) ? FAN_ALLOW :
										   FAN_DENY;
		REQUIRE(write(group, &response, sizeof(response)) > 0);
		close(event.fd);
	}
}

static double time_with_listener(const char *directory)
{
	int group = fanotify_init(FAN_CLASS_CONTENT, O_RDONLY);
	pid_t listener;
	double elapsed_ns;

	REQUIRE(!fanotify_mark(group, FAN_MARK_ADD | FAN_MARK_FILESYSTEM, FAN_OPEN_PERM, AT_FDCWD,
			       directory));
	listener = fork();
	if (!listener)
		run_listener(group);
	close(group);
	elapsed_ns = time_opens();
	REQUIRE(open(unlisted_path, O_RDONLY) < 0);
	kill(listener, SIGKILL);
	waitpid(listener, nullptr, 0);
	return elapsed_ns;
}

int main(int argc, char **argv)
{
	FILE *list = argc == 4 ? fopen(argv[3], "r") : nullptr;
	double watched, baseline;

	REQUIRE(list && hcreate(4UL * FILE_COUNT));
	for (int i = 0; i < FILE_COUNT; i++)
		REQUIRE(fscanf(list, " %m[^\n]", &files[i]) == 1 &&
			hsearch((struct entry){ .key = files[i] }, ENTER));
	snprintf(unlisted_path, sizeof(unlisted_path), "%s/unlisted", argv[2]);
	REQUIRE(!close(creat(unlisted_path, 0644)));

	time_opens();
	baseline = time_opens();
	watched = time_with_watch(argv[1], argv[2]);
	baseline = (baseline + time_opens()) / 2;
	printf("bloom open %.2f\n", watched - baseline);
	printf("fanotify open %.2f\n", time_with_listener(argv[2]) - baseline);
	return 0;
}
