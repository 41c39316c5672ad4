// SPDX-License-Identifier: MIT
/*
 * The cache of a filter's sources. Each source has a record KEY, and each URL may have a copy
 * KEY.DIGEST of its last good body. A new copy is renamed into place before the record that names
 * it, so after a crash the record names a whole copy, either the old or the new one.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pwd.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"
#include "common/report.h"
#include "sources/cache.h"
#include "sources/temporary.h"

#define DOWNLOAD_FILE "download"
#define RECORD_FILE   "record"

struct copy_name {
	char text[2 * sizeof(struct digest_text)];
};

static struct copy_name get_copy_name(const struct cache_record *record)
{
	struct copy_name name;

	snprintf(name.text, sizeof(name.text), "%s.%s", format_digest(record->key).text,
		 format_digest(record->copy).text);
	return name;
}

/* Root's filters in the kernel always use /var/cache, where the timer and the metrics find them. */
static char *get_user_cache_path(bool is_file)
{
	const char *directory = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
	const struct passwd *user;

	if (directory && *directory == '/' && (is_file || geteuid()))
		return format_string("%s", directory);
	if (!geteuid())
		return format_string("/var/cache");
	user = home ? nullptr : getpwuid(geteuid());
	return format_string("%s/.cache", user ? user->pw_dir : home ?: "");
}

/* A filter in a file is identified by its absolute path, whether or not it exists yet. */
static char *get_directory_name(const char *name)
{
	const char *base_name = strrchr(name, '/');
	char *path, *directory, *result;

	if (!base_name)
		return format_string("%s", name);

	path = format_string("%s", name);
	directory = realpath(dirname(path), nullptr);
	free(path);
	path = format_string("%s%s", directory ?: "", base_name);
	result = format_string("file-%s", format_digest(get_digest(path, strlen(path))).text);
	free(directory);
	free(path);
	return result;
}

static void create_directories(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	mkdir(path, 0700);
}

/* Returns NULL, or why the directory cannot be used. */
static const char *open_directory(struct cache *cache)
{
	struct stat status;

	cache->directory = open(cache->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (cache->directory < 0 || fstat(cache->directory, &status))
		return strerror(errno);
	if (status.st_uid != geteuid() || status.st_mode & 0022)
		return "another user can write to it";
	if (cache->is_writable && ((status.st_mode & 0077 && fchmod(cache->directory, 0700)) ||
				   faccessat(cache->directory, ".", W_OK, AT_EACCESS) ||
				   flock(cache->directory, LOCK_EX)))
		return strerror(errno);
	return nullptr;
}

struct cache cache_open(const char *name, bool is_writable)
{
	char *parent = get_user_cache_path(strchr(name, '/')),
	     *directory = get_directory_name(name);
	struct cache cache = {
		.is_writable = is_writable,
		.path = format_string("%s/bloom/sources/%s", parent, directory),
	};
	const char *error;

	free(parent);
	free(directory);
	if (is_writable)
		create_directories(cache.path);
	error = open_directory(&cache);
	if (!error)
		return cache;

	if (is_writable)
		print_warning(
			"cannot use the cache %s: %s; every source is downloaded, and must succeed",
			cache.path, error);
	if (cache.directory >= 0)
		close(cache.directory);
	return (struct cache){ .directory = -1, .path = cache.path };
}

void cache_close(struct cache *cache)
{
	if (cache->directory >= 0)
		close(cache->directory);
	free(cache->path);
}

static struct digest get_checksum(const struct cache_record *record)
{
	return get_digest(record, offsetof(struct cache_record, checksum));
}

static int open_file(const struct cache *cache, const char *name, int flags)
{
	if (cache->directory < 0)
		return -1;
	return openat(cache->directory, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
}

static bool read_record(const struct cache *cache, const char *name, struct cache_record *record)
{
	int fd = open_file(cache, name, O_RDONLY);
	bool is_valid;

	if (fd < 0)
		return false;
	is_valid = read(fd, record, sizeof(*record)) == sizeof(*record) &&
		   digests_equal(record->checksum, get_checksum(record)) &&
		   !strcmp(name, format_digest(record->key).text);
	close(fd);
	return is_valid;
}

struct cache_record cache_read_record(const struct cache *cache, struct digest key)
{
	struct cache_record record;

	if (read_record(cache, format_digest(key).text, &record))
		return record;
	return (struct cache_record){ .key = key };
}

static void warn_not_written(const struct cache *cache)
{
	print_warning("cannot write to the cache %s: %s", cache->path, strerror(errno));
}

/* Returns whether the file has @record. An unchanged record is not written again. */
static bool write_record(const struct cache *cache, struct cache_record *record)
{
	bool is_written;
	int fd;

	record->checksum = get_checksum(record);
	if (!cache->is_writable ||
	    digests_equal(record->checksum, cache_read_record(cache, record->key).checksum))
		return cache->is_writable;

	fd = open_file(cache, RECORD_FILE, O_WRONLY | O_CREAT | O_TRUNC);
	is_written = fd >= 0 && write(fd, record, sizeof(*record)) == sizeof(*record) &&
		     !fdatasync(fd) &&
		     !renameat(cache->directory, RECORD_FILE, cache->directory,
			       format_digest(record->key).text);
	if (!is_written)
		warn_not_written(cache);
	if (fd >= 0)
		close(fd);
	return is_written;
}

void cache_write_record(const struct cache *cache, struct cache_record *record)
{
	write_record(cache, record);
}

/* Returns the number of files, whose names are at *@entries. */
static int list_files(const struct cache *cache, struct dirent ***entries)
{
	int count = cache->directory < 0 ?
			    -1 :
			    scandirat(cache->directory, ".", entries, nullptr, alphasort);

	if (count < 0)
		*entries = nullptr;
	return count < 0 ? 0 : count;
}

size_t cache_read_all_records(const struct cache *cache, struct cache_record **records)
{
	struct dirent **entries;
	int file_count = list_files(cache, &entries);
	size_t count = 0;

	*records = check_alloc(calloc(file_count + 1, sizeof(**records)));
	for (int i = 0; i < file_count; i++) {
		count += read_record(cache, entries[i]->d_name, *records + count);
		free(entries[i]);
	}
	free(entries);
	return count;
}

static bool is_file_of(const char *name, const struct cache_record *records, size_t count)
{
	for (const struct cache_record *record = records; record < records + count; record++)
		if (!strcmp(name, format_digest(record->key).text) ||
		    !strcmp(name, get_copy_name(record).text))
			return true;
	return false;
}

void cache_prune(const struct cache *cache, const struct cache_record *records, size_t count)
{
	struct dirent **entries;
	int file_count = list_files(cache, &entries);

	for (int i = 0; i < file_count; i++) {
		if (cache->is_writable && !is_file_of(entries[i]->d_name, records, count))
			unlinkat(cache->directory, entries[i]->d_name, 0);
		free(entries[i]);
	}
	free(entries);
}

int cache_open_copy(const struct cache *cache, const struct cache_record *record)
{
	int fd = open_file(cache, get_copy_name(record).text, O_RDONLY);

	if (fd < 0 || digests_equal(get_file_digest(fd), record->copy))
		return fd;
	close(fd);
	return -1;
}

int cache_create_download(const struct cache *cache)
{
	int fd = cache->is_writable ? open_file(cache, DOWNLOAD_FILE, O_RDWR | O_CREAT | O_TRUNC) :
				      -1;

	return fd < 0 ? create_temporary_file() : fd;
}

/* Returns false if @fd could not be stored as the copy of @record. */
static bool store_copy(const struct cache *cache, const struct cache_record *record, int fd)
{
	int existing = cache_open_copy(cache, record);

	if (existing >= 0) {
		close(existing);
		return true;
	}
	if (!fdatasync(fd) &&
	    !renameat(cache->directory, DOWNLOAD_FILE, cache->directory,
		      get_copy_name(record).text) &&
	    !fsync(cache->directory))
		return true;
	warn_not_written(cache);
	return false;
}

void cache_set_copy(const struct cache *cache, struct cache_record *record, int fd)
{
	struct copy_name old_name = get_copy_name(record);

	if (!cache->is_writable || cache->directory < 0)
		return;

	/* The old copy is outdated even if the new one cannot be stored. */
	record->copy = fd < 0 ? (struct digest){} : get_file_digest(fd);
	if (fd >= 0 && !store_copy(cache, record, fd))
		record->copy = (struct digest){};
	if (write_record(cache, record) && strcmp(old_name.text, get_copy_name(record).text) != 0 &&
	    !fsync(cache->directory))
		unlinkat(cache->directory, old_name.text, 0);
}
