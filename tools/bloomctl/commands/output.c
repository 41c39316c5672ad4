// SPDX-License-Identifier: MIT
/* Atomic file replacement: an error or a kill leaves the old file intact. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "commands/file_access.h"
#include "commands/load_time.h"
#include "commands/output.h"
#include "common/report.h"
#include "common/text.h"

/* The kernel's MAXSYMLINKS. */
constexpr int MAX_LINKS = 40;

struct output {
	writer_fn writer; /* nullptr to only check that the file can be replaced */
	void *context;
	int old_fd; /* the file whose access rights to keep, or -1 */
	bool must_be_new, must_be_filter;
	uint64_t loaded_at; /* 0 if unknown */
};

static void close_descriptor(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_CLOSE __attribute__((cleanup(close_descriptor)))

static bool is_filter_or_empty(int directory, const char *base_name)
{
	AUTO_CLOSE int fd = openat(directory, base_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char start[sizeof(KBLOOM_FILE_MAGIC) - 1];
	ssize_t size;

	if (fd < 0)
		return errno == ENOENT;
	size = read(fd, start, sizeof(start));
	return size >= 0 && !memcmp(start, KBLOOM_FILE_MAGIC, size);
}

/* Predict the errors that rename(2) can return even in a writable directory. */
static int check_rename(int directory, int old_fd)
{
	struct stat parent;
	struct statx file;
	uid_t uid = geteuid();

	if (fstat(directory, &parent) || statx(old_fd, "", AT_EMPTY_PATH, STATX_UID, &file))
		return -errno;
	if (file.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return -EBUSY;
	if (parent.st_mode & S_ISVTX && uid && uid != parent.st_uid && uid != file.stx_uid)
		return -EPERM;
	return 0;
}

static int rename_temporary_file(int directory, const char *temporary_name, const char *base_name,
				 bool must_be_new)
{
	if (!renameat2(directory, temporary_name, directory, base_name,
		       must_be_new ? RENAME_NOREPLACE : 0))
		return 0;
	/* NFS does not support RENAME_NOREPLACE. */
	if (errno != EINVAL || !must_be_new)
		return -1;
	if (linkat(directory, temporary_name, directory, base_name, 0))
		return -1;
	return unlinkat(directory, temporary_name, 0);
}

static int write_contents(const struct output *output, int fd)
{
	int err = output->writer(output->context, fd);

	if (err)
		return err;
	if (output->loaded_at)
		load_time_write(fd, output->loaded_at);
	if (output->old_fd >= 0)
		return file_access_copy(fd, output->old_fd);
	return fchmod(fd, 0600) ? -errno : 0;
}

/* Write a temporary file and rename it to @base_name. Returns 0 or -errno. */
static int replace_file(const struct output *output, int parent, const char *base_name)
{
	AUTO_CLOSE int directory = openat(parent, ".", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int fd = -1;
	char temporary_name[32], fd_path[32];
	unsigned long long random_suffix = 0;
	bool is_unnamed;
	int err;

	if (directory < 0 || getrandom(&random_suffix, sizeof(random_suffix), GRND_INSECURE) < 0)
		return -errno;
	if (output->must_be_filter && !is_filter_or_empty(directory, base_name))
		return -EILSEQ;
	snprintf(temporary_name, sizeof(temporary_name), ".bloomctl-%016llx", random_suffix);

	/* An O_TMPFILE file leaves nothing behind after a kill, but NFS does not support it. */
	fd = openat(directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	snprintf(fd_path, sizeof(fd_path), "/proc/self/fd/%d", fd);
	is_unnamed = fd >= 0 && !access(fd_path, F_OK);
	if (!is_unnamed) {
		close_descriptor(&fd);
		fd = openat(directory, temporary_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
			    0600);
	}
	if (fd < 0)
		return -errno;

	err = output->writer ? write_contents(output, fd) : check_rename(directory, output->old_fd);
	if (!err && output->writer &&
	    (fsync(fd) ||
	     (is_unnamed &&
	      linkat(AT_FDCWD, fd_path, directory, temporary_name, AT_SYMLINK_FOLLOW)) ||
	     rename_temporary_file(directory, temporary_name, base_name, output->must_be_new) ||
	     (fsync(directory) && errno != EINVAL)))
		err = -errno;
	if (err || !output->writer)
		unlinkat(directory, temporary_name, 0);
	return err;
}

/* Closes @new_fd. */
static int write_directly(const struct output *output, int new_fd)
{
	AUTO_CLOSE int fd = new_fd;

	if (fd < 0)
		return -errno;
	if (isatty(fd))
		fail("a saved filter is not text; send it to a file or a pipe");
	return output->writer ? output->writer(output->context, fd) : 0;
}

/* A link in /proc refers to an open file, regardless of its readlink() target. */
static int open_through_proc(const struct output *output, int directory, const char *base_name)
{
	struct stat directory_status, self_status;

	if (!fstat(directory, &directory_status) && !stat("/proc/self/fd", &self_status) &&
	    directory_status.st_ino == self_status.st_ino &&
	    directory_status.st_dev == self_status.st_dev)
		return dup((int)strtol(base_name, nullptr, 10));
	return openat(directory, base_name, O_WRONLY | O_CLOEXEC | (output->writer ? O_TRUNC : 0));
}

/* If @file is a symbolic link, its target is replaced. */
static int write_file(const char *file, const struct output *output)
{
	char path[PATH_MAX], target[PATH_MAX];
	AUTO_CLOSE int directory = AT_FDCWD;

	signal(SIGXFSZ, SIG_IGN);
	if (!strcmp(file, "-"))
		return write_directly(output, dup(STDOUT_FILENO));
	if (snprintf(target, sizeof(target), "%s", file) >= (int)sizeof(target))
		return -ENAMETOOLONG;

	for (int links = 0; links <= MAX_LINKS; links++) {
		const char *base_name = basename(strdupa(target));
		AUTO_CLOSE int previous = directory;
		struct statfs filesystem;
		struct stat status;
		ssize_t size;

		memcpy(path, target, sizeof(path));
		directory = openat(previous, dirname(path), O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (directory < 0)
			return -errno;
		if (fstatat(directory, base_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    S_ISREG(status.st_mode))
			return replace_file(output, directory, base_name);
		if (!S_ISLNK(status.st_mode))
			return write_directly(output,
					      openat(directory, base_name, O_WRONLY | O_CLOEXEC));
		if (!fstatfs(directory, &filesystem) && filesystem.f_type == PROC_SUPER_MAGIC)
			return write_directly(output,
					      open_through_proc(output, directory, base_name));

		size = readlinkat(directory, base_name, target, sizeof(target) - 1);
		if (size < 0)
			return -errno;
		target[size] = '\0';
	}
	return -ELOOP;
}

int output_write(const char *file, writer_fn writer, void *context)
{
	return write_file(file, &(struct output){ writer, context, .old_fd = -1 });
}

static int write_filter(void *filter, int fd)
{
	return kbloom_save(filter, fd);
}

int output_save(const char *file, struct kbloom *filter, bool overwrite_any)
{
	struct output output = { write_filter, filter, .old_fd = -1,
				 .must_be_filter = !overwrite_any };
	struct bloom_info info = { .size = sizeof(info) };
	int err = kbloom_info(filter, &info);

	if (err)
		return err;

	output.loaded_at = info.out_loaded_at;
	return write_file(file, &output);
}

int output_update(const char *file, struct kbloom *filter, int old_fd)
{
	return write_file(file, &(struct output){ write_filter, filter, old_fd,
						  .must_be_new = old_fd < 0 });
}

int output_check_update(const char *file, int old_fd)
{
	return write_file(file, &(struct output){ .old_fd = old_fd });
}
