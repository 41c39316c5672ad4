// SPDX-License-Identifier: MIT
/*
 * save --all and restore --all, which the systemd units run. Each filter is processed in a child
 * process, because every error exits and one bad file must not affect the others.
 */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/block.h"
#include "commands/commands.h"
#include "commands/persistent.h"
#include "common/format.h"
#include "common/report.h"

/* The device number of the directory at the first and at the latest restore --all of this boot. */
#define FIRST_DEVICE_FILE RUN_DIRECTORY "/.first-device"
#define LAST_DEVICE_FILE  RUN_DIRECTORY "/.last-device"

/* Returns the exit status, or exits with a message. */
typedef int filter_fn(const struct options *options);

static bool run_in_child(filter_fn *function, const struct options *options)
{
	const char *name = options->name;
	pid_t child = fork();
	int status;

	if (!child)
		exit(function(options));

	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
		print_warning("%s: cannot run a child process: %s", name, strerror(errno));
		return false;
	}
	if (WIFSIGNALED(status))
		print_warning("%s: the child process was killed by signal %d", name,
			      WTERMSIG(status));
	return !status;
}

static int is_filter_entry(const struct dirent *entry)
{
	return !fnmatch("*.bloom", entry->d_name, FNM_PERIOD);
}

static bool has_allowlist_file(const struct dirent *entry)
{
	struct short_string name;

	snprintf(name.text, sizeof(name.text), "%.*s",
		 (int)(strrchr(entry->d_name, '.') - entry->d_name), entry->d_name);
	return !access(get_rule_path(name.text, RULE_ALLOWLIST), F_OK);
}

/* Allowlists come first, so that their addresses pass as soon as a block starts. */
static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	return has_allowlist_file(*b) - has_allowlist_file(*a) ?: alphasort(a, b);
}

/* Calls @function with the NAME of each NAME.bloom, and the options @given. Returns the exit status. */
static int visit_saved_filters(filter_fn *function, uint64_t given)
{
	struct dirent **entries;
	struct stat link;
	int count, status = 0;

	if (lstat(PERSISTENT_DIRECTORY, &link) && errno == ENOENT)
		return 0;

	count = scandir(PERSISTENT_DIRECTORY, &entries, is_filter_entry, compare_entries);
	if (count < 0)
		fail("cannot read the directory " PERSISTENT_DIRECTORY ": %s", strerror(errno));

	/* If the caller ignores SIGCHLD, waitpid() cannot return a status. */
	signal(SIGCHLD, SIG_DFL);
	for (int i = 0; i < count; i++) {
		struct options options = { .given = given, .name = entries[i]->d_name };

		*strrchr(entries[i]->d_name, '.') = '\0';
		if (!run_in_child(function, &options))
			status = EXIT_ERROR;
		free(entries[i]);
	}
	free(entries);
	return status;
}

static bool exists_in_kernel(const char *name)
{
	struct kbloom *filter;

	if (kbloom_open(&filter, name, KBLOOM_READ_ONLY))
		return false;

	kbloom_close(filter);
	return true;
}

static int save_filter(const struct options *options)
{
	const char *name = options->name;

	if (!exists_in_kernel(name))
		return 0;

	if (!access(get_unrestored_path(name), F_OK)) {
		print_warning("%s is not saved, since it was not restored from %s", name,
			      get_filter_path(name));
		return 0;
	}
	return command_save(options);
}

int command_save_all(const struct options *options)
{
	if (options->given != OPTION(ALL))
		fail("save --all takes no other option");

	return visit_saved_filters(save_filter, 0);
}

static uintmax_t get_directory_device(void)
{
	struct stat status;

	if (stat(PERSISTENT_DIRECTORY, &status) && stat("/var/lib", &status))
		return 0;
	return status.st_dev;
}

/* Whether @path exists and holds a device number other than the directory's. */
static bool has_device_changed(const char *path)
{
	FILE *file = fopen(path, "re");
	char number[32];
	bool has_number;

	if (!file)
		return false;

	has_number = fgets(number, sizeof(number), file);
	fclose(file);
	return !has_number || strtoull(number, nullptr, 10) != get_directory_device();
}

static void record_device(const char *path)
{
	FILE *file = fopen(path, "we");

	if (file)
		fprintf(file, "%ju\n", get_directory_device());
	if (!file || fclose(file))
		print_warning("cannot write %s: %s", path, strerror(errno));
}

static void restore_from_file(const char *name)
{
	char *path = format_string(PERSISTENT_DIRECTORY "/%s.bloom", name);
	char *operands[] = { path, nullptr };
	struct stat status;
	int err;

	/* The marker protects the file from being overwritten. A successful restore removes it. */
	err = persistent_mark_unrestored(name);
	if (err)
		fail("%s: not restored: cannot create %s: %s", path, get_unrestored_path(name),
		     strerror(-err));

	/* Opening a FIFO would block the boot, including the start of the firewall. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		fail("%s: not restored: not a regular file, or a dangling link", path);

	command_restore(
		&(struct options){ .name = name, .operands = operands, .operand_count = 1 });
	free(path);
}

static int restore_rules(const struct options *options)
{
	const char *name = options->name;
	struct block_settings block;
	char *text;

	if (!access(get_rule_path(name, RULE_ALLOWLIST), F_OK))
		restore_allowlist(name);

	text = persistent_read_rule(name, RULE_BLOCK);
	if (!text)
		return 0;
	block = block_settings_parse(text, get_rule_path(name, RULE_BLOCK));
	restore_block(options, &block);
	free(text);
	return 0;
}

static int restore_filter(const struct options *options)
{
	restore_from_file(options->name);
	return restore_rules(options);
}

/* After a restart of the unit, the filter in the kernel may be newer than its file. */
static int restore_filter_if_missing(const struct options *options)
{
	if (!exists_in_kernel(options->name))
		return restore_filter(options);
	if (access(get_unrestored_path(options->name), F_OK))
		return restore_rules(options);

	/* This filter lacks the exceptions in the file, so its rules must be started by hand. */
	persistent_require_rules(options->name);
	return 0;
}

int command_restore_all(const struct options *options)
{
	bool is_new_mount = has_device_changed(LAST_DEVICE_FILE);

	if (options->given & ~(OPTION(ALL) | OPTION(IS_LATE_MOUNT) | OPTION(FORCE)))
		fail("restore --all takes no other option than --force and --is-late-mount");
	if (options->given & OPTION(IS_LATE_MOUNT))
		return has_device_changed(FIRST_DEVICE_FILE) ? EXIT_MATCH : EXIT_NO_MATCH;

	mkdir(RUN_DIRECTORY, 0755);
	if (access(FIRST_DEVICE_FILE, F_OK))
		record_device(FIRST_DEVICE_FILE);
	record_device(LAST_DEVICE_FILE);

	/* A filter that predates the mount did not come from its file: report it as a conflict. */
	return visit_saved_filters(is_new_mount ? restore_filter : restore_filter_if_missing,
				   options->given & OPTION(FORCE));
}
