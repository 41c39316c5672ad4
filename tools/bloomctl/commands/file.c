// SPDX-License-Identifier: MIT
/* File-backed filters. An update writes a temporary file and renames it, under the file's lock. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/file.h"
#include "commands/output.h"
#include "common/report.h"

/* Print a warning after this many failed attempts to lock. */
constexpr int SILENT_LOCK_ATTEMPTS = 100;
constexpr int LOCK_RETRY_US = 20000;

/* A process updates at most one file. */
static int locked_fd = -1;

struct kbloom *file_restore(int fd, const char *file, enum kbloom_place place, uint32_t mask,
			    uint32_t options)
{
	struct kbloom *filter = nullptr;
	int err = kbloom_restore_with(&filter, fd, place, mask, options);

	if (err == -EOPNOTSUPP && place == KBLOOM_IN_PROCESS)
		fail("%s has a kind or option that this release does not support; it is newer, or damaged",
		     file);

	switch (-err) {
	case EILSEQ:
		fail("%s is not a saved filter; for a list of keys use 'bloomctl load'", file);
	case EPROTONOSUPPORT:
		fail("%s has a format version that this release does not support; it is newer, or damaged",
		     file);
	case ENODATA:
		fail("%s is empty or truncated", file);
	case E2BIG:
		fail("%s is damaged: more data follows the filter", file);
	case EBADMSG:
		fail("%s is damaged: its checksum or its contents are invalid", file);
	case EPERM:
	case EISDIR:
	case EIO:
		fail("cannot read %s: %s", file, strerror(-err));
	default:
		check_result(err, file);
	}
	return filter;
}

static int open_file(const char *file, int flags)
{
	int fd = open(file, flags | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		fail("cannot open %s: %s", file, strerror(errno));
	return fd;
}

bool file_exists(const char *file)
{
	struct stat status;

	if (stat(file, &status))
		return false;
	if (!S_ISREG(status.st_mode))
		fail("%s is not a regular file, so a filter cannot be stored in it", file);
	return true;
}

static void wait_for_lock(int fd, const char *file)
{
	for (int attempt = 0; attempt < SILENT_LOCK_ATTEMPTS; attempt++, usleep(LOCK_RETRY_US))
		if (!flock(fd, LOCK_EX | LOCK_NB))
			return;
	if (errno == EWOULDBLOCK)
		print_warning("waiting for another process to unlock %s", file);
	if (flock(fd, LOCK_EX))
		fail("cannot lock %s: %s", file, strerror(errno));
}

static bool is_still_locked_file(const char *file)
{
	struct stat locked, current;

	return !fstat(locked_fd, &locked) && !stat(file, &current) &&
	       current.st_dev == locked.st_dev && current.st_ino == locked.st_ino;
}

static void check_saved(int err, const char *file)
{
	if (err)
		fail("cannot write %s, so it was not modified: %s", file, strerror(-err));
}

/*
 * The previous lock holder has usually replaced the file, so retry until the current one is locked.
 */
static int lock_file(const char *file)
{
	int err;

	for (;; close(locked_fd)) {
		file_exists(file);
		locked_fd = open_file(file, O_RDWR);
		wait_for_lock(locked_fd, file);
		if (is_still_locked_file(file))
			break;
	}
	err = output_check_update(file, locked_fd);
	if (err)
		fail("cannot change %s, since it cannot be replaced in its directory: %s", file,
		     strerror(-err));
	return locked_fd;
}

struct kbloom *file_open(const char *file, bool for_update)
{
	int fd = for_update ? lock_file(file) : open_file(file, O_RDONLY);
	struct kbloom *filter = file_restore(fd, file, KBLOOM_IN_PROCESS, 0, 0);

	if (!for_update)
		close(fd);
	return filter;
}

void file_commit(struct kbloom *filter, const char *file)
{
	if (!is_still_locked_file(file))
		fail("%s was replaced or removed while this command ran; run it again", file);
	check_saved(output_update(file, filter, locked_fd), file);
}

/* Like a kernel filter, a file keeps its key type and its exceptions across a replace. */
static void inherit_from_file(struct kbloom *filter, const char *file)
{
	struct bloom_info old_info = { sizeof(old_info) }, info = { sizeof(info) };
	struct kbloom *old = file_open(file, true);
	struct bloom_range *ranges;
	int64_t count;

	check_result(kbloom_info(old, &old_info), file);
	check_result(kbloom_info(filter, &info), file);
	if (info.out_config.type != old_info.out_config.type)
		check_result(-EPROTOTYPE, file);
	if (info.out_exceptions) {
		count = check_result(kbloom_read_ranges(filter, BLOOM_TABLE_EXCEPTIONS, &ranges),
				     file);
		check_result(kbloom_remove_exceptions(filter, ranges, count), file);
		free(ranges);
	}
	if (old_info.out_exceptions) {
		count = check_result(kbloom_read_ranges(old, BLOOM_TABLE_EXCEPTIONS, &ranges),
				     file);
		check_result(kbloom_add_ranges(filter, BLOOM_TABLE_EXCEPTIONS, ranges, count),
			     file);
		free(ranges);
	}
	kbloom_close(old);
}

bool file_publish(struct kbloom *filter, const char *file, bool replace)
{
	int err = file_exists(file) ? -EEXIST : output_update(file, filter, -1);

	if (err != -EEXIST) {
		check_saved(err, file);
	} else if (replace) {
		inherit_from_file(filter, file);
		file_commit(filter, file);
	}
	return !err || replace;
}

/* Parse the file first, so that a mistyped name cannot remove an unrelated file. */
void file_destroy(const char *file)
{
	kbloom_close(file_open(file, true));
	if (unlink(file))
		fail("cannot remove %s: %s", file, strerror(errno));
}
