// SPDX-License-Identifier: MIT
/* Synchronize a watch's covers with the mounts below its directories. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/bloom_path.h>

#include "commands/watch_cover.h"
#include "common/mounts.h"
#include "common/report.h"
#include "common/text.h"

/* Returned by add_cover() if the path resolves to another mount than the expected one. */
#define EOVERMOUNTED EXDEV

/* Renaming a directory can move a mount below a watched one, with no notification. */
constexpr int RESCAN_INTERVAL_MS = 1000;

struct known_mount {
	struct mount mount;
	enum {
		OUTSIDE,
		COVERED,
		FAILED,
		FAILED_UNREPORTED,
		FAILED_REPORTED
	} state;
	int err;
};

static int watch;
static const struct options *options;
static FILE *mountinfo;
static bool is_initial_scan = true;
static struct known_mount *known_mounts; /* sorted by mount id */
static size_t known_count;
static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t unreported_failures;

/* Tag 0 means untagged, but 0 is a valid mount id. */
static uint32_t get_mount_tag(const struct mount *mount)
{
	return mount ? mount->id + 1 : 0;
}

static int send_tag_request(unsigned long command, uint32_t tag)
{
	return ioctl(watch, command,
		     &(struct bloom_watch_tag){ sizeof(struct bloom_watch_tag), 0, tag });
}

/* With an empty mask, statx() does not call the filesystem, which may be FUSE or unresponsive. */
static bool is_on_mount(int fd, const struct mount *mount)
{
	struct statx status;

	return statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) ||
	       status.stx_mnt_id == mount->id;
}

/* Returns 0 or an errno value. If @mount is not NULL, @path must resolve to that mount. */
static int add_cover(const char *path, uint32_t flags, const struct mount *mount)
{
	struct bloom_watch_cover request = { sizeof(request), flags,
					     open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC),
					     get_mount_tag(mount) };
	int err;

	if (request.fd < 0)
		return errno;
	if (mount && !is_on_mount(request.fd, mount))
		err = EOVERMOUNTED;
	else
		err = ioctl(watch, BLOOM_WATCH_COVER, &request) ? errno : 0;
	close(request.fd);
	return err;
}

static bool is_within(const char *path, const char *directory)
{
	size_t length = directory[1] ? strlen(directory) : 0;

	return !strncmp(path, directory, length) && (!path[length] || path[length] == '/');
}

/* Returns the length of the longest of @directories that contains @path, or 0. */
static size_t get_longest_prefix(const char *path, char *const *directories, size_t count)
{
	size_t longest = 0;

	for (size_t i = 0; i < count; i++)
		if (is_within(path, directories[i]) && strlen(directories[i]) > longest)
			longest = strlen(directories[i]);
	return longest;
}

static void record_result(struct known_mount *entry, int err)
{
	if (!err && entry->state == OUTSIDE)
		entry->state = COVERED;
	if (err) {
		entry->state = FAILED;
		entry->err = err;
	}
}

/* A mount on an ancestor of one of @directories replaces that directory, so cover the new one. */
static void cover_replaced(struct known_mount *entry, char *const *directories, size_t count,
			   uint32_t flags)
{
	for (size_t i = 0; i < count; i++) {
		if (is_within(directories[i], entry->mount.path) &&
		    strcmp(directories[i], entry->mount.path) != 0) {
			int err = add_cover(directories[i], flags, &entry->mount);

			if (err != EOVERMOUNTED && !(flags && err == ENOENT))
				record_result(entry, err);
		}
	}
}

static void cover_mount(struct known_mount *entry)
{
	const struct mount *mount = &entry->mount;
	size_t watched = get_longest_prefix(mount->path, options->operands, options->operand_count);
	size_t excluded = get_longest_prefix(mount->path, options->excluded,
					     options->excluded_count);

	entry->state = OUTSIDE;
	if (!is_initial_scan) {
		cover_replaced(entry, options->excluded, options->excluded_count,
			       BLOOM_COVER_EXCLUDE);
		cover_replaced(entry, options->operands, options->operand_count, 0);
	}

	/*
	 * Register an excluded overlay, or the kernel would match its files by their layer paths.
	 */
	if (watched > excluded && !(is_initial_scan && watched == strlen(mount->path)))
		record_result(entry, add_cover(mount->path, 0, mount));
	else if (excluded > watched && !strcmp(mount->type, "overlay") &&
		 text_ends_with(to_text(mount->source), " /"))
		record_result(entry, add_cover(mount->path, BLOOM_COVER_EXCLUDE, mount));
}

static int compare_ids(const void *left, const void *right)
{
	const struct known_mount *a = left, *b = right;

	return (a->mount.id > b->mount.id) - (a->mount.id < b->mount.id);
}

static size_t read_mounts(struct known_mount **mounts)
{
	struct mount mount;
	size_t count = 0, capacity = 16;

	*mounts = check_alloc(calloc(capacity, sizeof(**mounts)));
	clearerr(mountinfo);
	if (fseek(mountinfo, 0, SEEK_SET))
		fail("cannot read the mount table: %s", strerror(errno));
	while (mount_read(mountinfo, &mount)) {
		if (count == capacity) {
			capacity *= 2;
			*mounts = check_alloc(reallocarray(*mounts, capacity, sizeof(**mounts)));
		}
		(*mounts)[count++] = (struct known_mount){ mount };
	}
	qsort(*mounts, count, sizeof(**mounts), compare_ids);
	return count;
}

/* Returns the mount in @mounts with the same id and source as @entry, or NULL. */
static const struct known_mount *find_mount(const struct known_mount *entry,
					    const struct known_mount *mounts, size_t count)
{
	const struct known_mount *found =
		count ? bsearch(entry, mounts, count, sizeof(*entry), compare_ids) : nullptr;

	return found && !strcmp(found->mount.source, entry->mount.source) ? found : nullptr;
}

/*
 * An open path makes umount fail, so open a mount only if it needs a cover. A new filesystem can
 * reuse the id and device of an old one, which BLOOM_WATCH_HAS_COVER detects.
 */
static void update_mount(struct known_mount *entry, const struct known_mount *previous,
			 bool was_notified)
{
	bool is_unchanged =
		previous && !strcmp(previous->mount.path, entry->mount.path) &&
		(!was_notified || previous->state == OUTSIDE ||
		 (previous->state == COVERED &&
		  send_tag_request(BLOOM_WATCH_HAS_COVER, get_mount_tag(&entry->mount)) == 1));

	if (is_unchanged) {
		entry->state = previous->state;
		entry->err = previous->err;
		return;
	}
	cover_mount(entry);
	if (entry->state == FAILED && previous && previous->state > FAILED)
		entry->state = previous->state;
}

static void update_mounts(bool was_notified)
{
	struct known_mount *mounts;
	size_t count = read_mounts(&mounts);

	/* A mount whose path has changed keeps its cover, like a renamed directory. */
	for (size_t i = 0; i < known_count; i++)
		if (!find_mount(&known_mounts[i], mounts, count))
			send_tag_request(BLOOM_WATCH_UNCOVER,
					 get_mount_tag(&known_mounts[i].mount));
	for (size_t i = 0; i < count; i++)
		update_mount(&mounts[i], find_mount(&mounts[i], known_mounts, known_count),
			     was_notified);

	for (size_t i = 0; i < known_count; i++)
		mount_free(&known_mounts[i].mount);
	free(known_mounts);
	known_mounts = mounts;
	known_count = count;
	is_initial_scan = false;
}

static bool poll_mount_change(int milliseconds)
{
	return poll(&(struct pollfd){ fileno(mountinfo), POLLPRI }, 1, milliseconds) > 0;
}

static void confirm_failures(void)
{
	for (struct known_mount *entry = known_mounts; entry < known_mounts + known_count;
	     entry++) {
		if (entry->state == FAILED) {
			entry->state = FAILED_UNREPORTED;
			sem_post(&unreported_failures);
		}
	}
}

/* The lock is dropped before the message is written, since output can stall. */
static void report_next_failure(void)
{
	char message[PATH_MAX + 256] = "";

	pthread_mutex_lock(&known_lock);
	for (struct known_mount *entry = known_mounts;
	     !*message && entry < known_mounts + known_count; entry++) {
		if (entry->state != FAILED_UNREPORTED)
			continue;
		snprintf(message, sizeof(message), "%s (%s): %s", entry->mount.path,
			 entry->mount.type,
			 entry->err == EOVERMOUNTED ? "another mount hides it" :
						      strerror(entry->err));
		entry->state = FAILED_REPORTED;
	}
	pthread_mutex_unlock(&known_lock);
	if (*message)
		print_warning("not covered: %s", message);
}

static void *report_failures(void *unused)
{
	for (;;)
		if (!sem_wait(&unreported_failures))
			report_next_failure();
	return nullptr;
}

/* This thread prints nothing, so blocked output cannot leave a new mount unwatched. */
static void *monitor_mounts(void *unused)
{
	for (;;) {
		bool was_notified = poll_mount_change(RESCAN_INTERVAL_MS);

		pthread_mutex_lock(&known_lock);
		update_mounts(was_notified);
		/* Rescan first, so that a failure is not reported for a mount that is gone. */
		while (poll_mount_change(0))
			update_mounts(true);
		confirm_failures();
		pthread_mutex_unlock(&known_lock);
	}
	return nullptr;
}

static void start_thread(void *(*function)(void *))
{
	sigset_t all_signals, previous;
	pthread_t thread;
	int err;

	sigfillset(&all_signals);
	pthread_sigmask(SIG_BLOCK, &all_signals, &previous);
	err = pthread_create(&thread, nullptr, function, nullptr);
	pthread_sigmask(SIG_SETMASK, &previous, nullptr);
	if (err)
		fail("cannot start a thread to monitor mounts: %s", strerror(err));
}

static void cover_all(char *const *directories, size_t count, uint32_t flags)
{
	for (size_t i = 0; i < count; i++) {
		int err = add_cover(directories[i], flags, nullptr);

		if (err)
			fail("cannot %s %s: %s", flags ? "exclude" : "watch", directories[i],
			     strerror(err));
	}
}

void watch_cover(int watch_fd, const struct options *given, FILE *mounts)
{
	watch = watch_fd;
	options = given;
	mountinfo = mounts;
	cover_all(options->excluded, options->excluded_count, BLOOM_COVER_EXCLUDE);
	cover_all(options->operands, options->operand_count, 0);
	sem_init(&unreported_failures, 0, 0);
	update_mounts(true);
	confirm_failures();
	while (!sem_trywait(&unreported_failures))
		report_next_failure();

	start_thread(report_failures);
	start_thread(monitor_mounts);
}
