// SPDX-License-Identifier: MIT
/*
 * NAME.block, next to NAME.bloom, holds the options of the filter's block, and NAME.allowlist exists
 * if it is an allowlist. They are separate files so that restoring a saved filter never starts a
 * rule implicitly. The marker /run/bloom/NAME.unrestored means that the kernel's filter was not
 * restored from NAME.bloom, and must not overwrite it.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/block_settings.h"
#include "commands/filter.h"
#include "commands/output.h"
#include "commands/persistent.h"
#include "common/report.h"
#include "common/text.h"

constexpr int MAX_RULE_FILE_SIZE = 65536;

const char *const rule_names[] = { "allowlist", "block" };

struct short_string format_path(const char *directory, const char *name, const char *suffix)
{
	struct short_string path;

	snprintf(path.text, sizeof(path.text), "%s/%s.%s", directory, name, suffix);
	return path;
}

static bool path_exists(const char *path)
{
	struct stat status;

	return !lstat(path, &status);
}

/* Returns 1 or 0, or -1 if stat() fails for either path. */
static int is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	if (stat(a, &first) || stat(b, &second))
		return -1;
	return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/*
 * The host namespace is the network namespace of PID 1, in which the boot units run. Reading its
 * link needs CAP_SYS_PTRACE, which the refresh unit lacks, so fall back to the inodes in
 * /proc/PID/net, which are also distinct for each namespace.
 */
int is_host_namespace(void)
{
	int same = is_same_file("/proc/self/ns/net", "/proc/1/ns/net");

	return same >= 0 ? same : is_same_file("/proc/self/net/dev", "/proc/1/net/dev");
}

int persistent_get_state(const char *name)
{
	if (is_file_name(name))
		return 0;
	if (path_exists(get_filter_path(name)))
		return is_host_namespace();
	return errno == EACCES ? -1 : 0;
}

static bool is_persistent(const char *name)
{
	int in_host = !is_file_name(name) && path_exists(get_filter_path(name)) ?
			      is_host_namespace() :
			      0;

	if (in_host < 0)
		print_warning(
			"%s is not saved until shutdown: cannot read /proc/1 to identify the host's network namespace",
			name);
	return in_host > 0;
}

bool is_persistent_file(const char *name, const char *file)
{
	return !strcmp(file, get_filter_path(name)) && is_host_namespace() > 0;
}

/*
 * The lock is held from before a snapshot until its file is renamed, so an older state cannot
 * overwrite a newer one. It is never held while reading input. Close the returned fd to unlock.
 */
static int lock_directory(void)
{
	int fd = open(PERSISTENT_DIRECTORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || flock(fd, LOCK_EX))
		fail("cannot save in " PERSISTENT_DIRECTORY ": %s", strerror(errno));
	return fd;
}

static void check_saved(int err, const char *name, const char *file)
{
	if (err)
		fail("filter '%s' was updated, but writing %s failed: %s", name, file,
		     strerror(-err));
}

/* Returns the allocated contents of the rule's file. They are empty if the rule is not active. */
static char *format_rule(struct kbloom *filter, const char *name, enum rule_kind kind)
{
	struct bloom_info info = filter_get_info(filter, name, 0);
	struct block_settings block;

	if (kind == RULE_ALLOWLIST)
		return check_alloc(strdup(info.out_is_allowlist ? "--force\n" : ""));
	block = block_settings_get(filter, &info);
	return block_settings_format(&block);
}

static int write_text(void *text, int fd)
{
	return dprintf(fd, "%s", (char *)text) < 0 ? -errno : 0;
}

static void write_rule_file(int directory, const char *name, enum rule_kind kind, char *text)
{
	struct short_string path = format_path(PERSISTENT_DIRECTORY, name, rule_names[kind]);

	if (*text)
		check_saved(output_write(path.text, write_text, text), name, path.text);
	else if (path_exists(path.text))
		check_saved(unlink(path.text) || fsync(directory) ? -errno : 0, name, path.text);
}

char *persistent_read_rule(const char *name, enum rule_kind kind)
{
	struct short_string path = format_path(PERSISTENT_DIRECTORY, name, rule_names[kind]);
	struct stat status;
	char *text;
	FILE *file;

	/* Opening a FIFO would block. */
	if (stat(path.text, &status) || !S_ISREG(status.st_mode))
		return nullptr;
	if (status.st_size > MAX_RULE_FILE_SIZE)
		fail("%s has too many options", path.text);

	text = check_alloc(calloc(status.st_size + 1, 1));
	file = fopen(path.text, "re");
	if (!file || fread(text, 1, status.st_size, file) != (size_t)status.st_size)
		fail("cannot read %s: %s", path.text, strerror(errno));
	fclose(file);
	return text;
}

static void write_filter_file(struct kbloom *filter, const char *name)
{
	check_saved(output_save(get_filter_path(name), filter, true), name, get_filter_path(name));
}

void persistent_save(struct kbloom *filter, const char *name)
{
	bool was_persistent = path_exists(get_filter_path(name));
	int directory;

	if (!is_host_namespace())
		fail("only filters in the host's network namespace can be persistent; give a file");
	mkdir(PERSISTENT_DIRECTORY, 0700);
	directory = lock_directory();

	write_filter_file(filter, name);
	for (enum rule_kind kind = 0; kind < RULE_KIND_COUNT; kind++) {
		char *text = format_rule(filter, name, kind);

		/* Keep the file of a rule that failed to start at boot. */
		if (*text || !was_persistent)
			write_rule_file(directory, name, kind, text);
		free(text);
	}
	unlink(get_unrestored_path(name));
	close(directory);
}

static void warn_unrestored(const char *name)
{
	print_warning(
		"%s was not restored from %s, so that file is not overwritten; 'bloomctl save %s' replaces it",
		name, get_filter_path(name), name);
}

static void write_change(struct kbloom *filter, const char *name)
{
	if (path_exists(get_unrestored_path(name)))
		warn_unrestored(name);
	else
		write_filter_file(filter, name);
}

void persistent_save_change(struct kbloom *filter, const char *name)
{
	int directory;

	if (!is_persistent(name))
		return;
	directory = lock_directory();
	write_change(filter, name);
	close(directory);
}

void persistent_save_if_outdated(const char *name, uint64_t loaded_at)
{
	struct kbloom *filter;
	struct stat status;

	if (is_file_name(name) || stat(get_filter_path(name), &status) ||
	    (uint64_t)status.st_mtime >= loaded_at)
		return;
	filter = filter_open_to_copy(name);
	persistent_save_change(filter, name);
	kbloom_close(filter);
}

/* Returns whether the file differed from the active rule. At boot it does not. */
static bool update_rule_file(int directory, struct kbloom *filter, const char *name,
			     enum rule_kind kind)
{
	char *text = format_rule(filter, name, kind), *old_text = persistent_read_rule(name, kind);
	bool differs = old_text ? !*text || strcmp(text, old_text) != 0 : *text;

	if (differs)
		write_rule_file(directory, name, kind, text);
	free(text);
	free(old_text);
	return differs;
}

/* Take the lock first and block signals, so the kernel and the rule's file stay consistent. */
int persistent_change_rule(struct kbloom *filter, const char *name, enum rule_kind kind,
			   int (*change)(struct kbloom *filter, const void *argument),
			   const void *argument)
{
	sigset_t all_signals, old_signals;
	int directory, err;
	bool changed;

	if (!is_persistent(name))
		return change(filter, argument);

	directory = lock_directory();
	sigfillset(&all_signals);
	sigprocmask(SIG_BLOCK, &all_signals, &old_signals);
	err = change(filter, argument);
	changed = !err && update_rule_file(directory, filter, name, kind);
	sigprocmask(SIG_SETMASK, &old_signals, nullptr);

	if (changed)
		write_change(filter, name);
	close(directory);
	return err;
}

/* Do not start a rule here: the exceptions that made it safe are in the unrestored file. */
void persistent_require_rules(const char *name)
{
	struct kbloom *filter;
	struct bloom_info info;
	char *text, *options;

	if (!is_persistent(name))
		return;

	filter = filter_open(name, KBLOOM_READ_ONLY);
	info = filter_get_info(filter, name, 0);
	kbloom_close(filter);
	if (!info.out_is_allowlist && path_exists(get_rule_path(name, RULE_ALLOWLIST)))
		fail("%s was loaded, but its allowlist in %s is not active; run 'bloomctl allowlist %s', or 'bloomctl allowlist %s --remove'",
		     name, get_rule_path(name, RULE_ALLOWLIST), name, name);

	text = info.out_block_action ? nullptr : persistent_read_rule(name, RULE_BLOCK);
	if (!text)
		return;

	/* The suggested command must keep its check for an SSH session. */
	options = text + (text_starts_with(to_text(text), "--force") ? strlen("--force") : 0);
	fail("%s was loaded, but its block in %s is not active; check its exceptions, then run 'bloomctl block %s%.*s%s', or 'bloomctl unblock %s'",
	     name, get_rule_path(name, RULE_BLOCK), name, (int)strcspn(options, "\r\n"), options,
	     strstr(options, "--stateful") ? "" : " --stateless", name);
}

void persistent_warn_refresh(const char *name, bool is_removal)
{
	if (is_file_name(name) || !path_exists(get_sources_path(name)) || is_host_namespace() <= 0)
		return;
	if (is_removal)
		print_warning(
			"the next refresh of %s from %s undoes this change; to keep an address from matching, use 'bloomctl except %s'",
			name, get_sources_path(name), name);
	else
		print_warning(
			"the next refresh of %s from %s undoes this change; add a file of your own to those sources, or use a separate set",
			name, get_sources_path(name));
}

int persistent_mark_unrestored(const char *name)
{
	int fd;

	mkdir(RUN_DIRECTORY, 0755);
	fd = open(get_unrestored_path(name), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0)
		return -errno;

	close(fd);
	return 0;
}

void persistent_handle_create(const char *name, const char *source)
{
	int err;

	if (!is_persistent(name))
		return;
	if (source && is_same_file(source, get_filter_path(name)) > 0) {
		unlink(get_unrestored_path(name));
		return;
	}

	err = persistent_mark_unrestored(name);
	if (err)
		fail("%s was created, but could later overwrite %s: cannot create %s: %s", name,
		     get_filter_path(name), get_unrestored_path(name), strerror(-err));
	warn_unrestored(name);
}

void persistent_warn_new_rule(const char *name, enum rule_kind kind)
{
	if (!path_exists(get_filter_path(name)) && is_host_namespace() > 0)
		print_warning("this %s ends at the next boot, unless you run 'bloomctl save %s'",
			      rule_names[kind], name);
}

void persistent_warn_destroyed(const char *name)
{
	if (is_persistent(name))
		print_warning("%s will be restored at boot, unless you remove %s", name,
			      get_filter_path(name));
}
