// SPDX-License-Identifier: MIT
/* watch: set up /dev/bloom_path, and print what it selects. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <linux/bloom_path.h>
#include <linux/oom.h>

#include "commands/commands.h"
#include "commands/filter.h"
#include "commands/watch_cover.h"
#include "commands/watch_log.h"
#include "common/report.h"
#include "common/systemd.h"

/* The time allowed for printing queued events, in case the reader has stalled. */
constexpr int DRAIN_TIMEOUT_SECONDS = 5;

static int watch_fd;

static void check_filter(const struct options *options)
{
	const uint64_t allow_list = OPTION(UNLISTED) | OPTION(DENY);
	struct kbloom *filter = filter_open(options->name, KBLOOM_READ_ONLY);
	struct bloom_info info = filter_get_info(filter, options->name, 0);

	kbloom_close(filter);
	if (info.out_config.type != BLOOM_TYPE_PATH)
		fail("%s has type %s; a watch needs a filter of --type path", options->name,
		     type_names[info.out_config.type]);
	if ((options->given & allow_list) == allow_list && !info.out_count &&
	    !(options->given & OPTION(FORCE)))
		fail("%s is empty, so every file would be denied; if that is intended, give --force",
		     options->name);
	if (options->given & OPTION(UNLISTED) && info.out_config.hash == BLOOM_HASH_JHASH)
		print_warning(
			"%s uses jhash, so crafted paths can match as listed; load it with --replace --hash siphash",
			options->name);
}

static void start_watch(const struct options *options)
{
	struct bloom_watch_start request = {
		.size = sizeof(request),
		.flags = (options->given & OPTION(UNLISTED) ? BLOOM_WATCH_UNLISTED : 0) |
			 (options->given & OPTION(EXEC) ? BLOOM_WATCH_EXEC : 0) |
			 (options->given & OPTION(DENY) ? BLOOM_WATCH_DENY : 0),
	};

	watch_fd = open("/dev/bloom_path", O_RDWR | O_CLOEXEC);
	if (watch_fd < 0 && (errno == EPERM || errno == EACCES))
		fail("no permission: a watch needs CAP_SYS_ADMIN outside any user namespace; use sudo");
	if (watch_fd < 0 && (errno == ENOENT || errno == ENODEV))
		fail("the bloom_path module is not loaded; run: sudo modprobe bloom_path");
	if (watch_fd < 0)
		fail("cannot open /dev/bloom_path: %s", strerror(errno));

	check_filter(options);
	snprintf(request.name, sizeof(request.name), "%s", options->name);
	if (!ioctl(watch_fd, BLOOM_WATCH_START, &request))
		return;
	if (errno == EOPNOTSUPP)
		fail("this kernel cannot deny opens: --deny needs CONFIG_FANOTIFY_ACCESS_PERMISSIONS");
	check_result(-errno, options->name);
}

static char *resolve_directory(const char *given, const char *verb)
{
	char *directory = realpath(given, nullptr);
	struct stat status;

	if (!directory || stat(directory, &status))
		fail("cannot %s %s: %s", verb, given, strerror(errno));
	if (!S_ISDIR(status.st_mode))
		fail("cannot %s %s: it is not a directory", verb, given);
	return directory;
}

static void resolve_directories(const struct options *options)
{
	for (char **directory = options->operands; *directory; directory++)
		*directory = resolve_directory(*directory, "watch");
	for (size_t i = 0; i < options->excluded_count; i++) {
		options->excluded[i] = resolve_directory(options->excluded[i], "exclude");
		for (char **directory = options->operands; *directory; directory++)
			if (!strcmp(*directory, options->excluded[i]))
				fail("%s is both watched and excluded", *directory);
	}
}

/* Stop the watch immediately. The main loop then prints the queued events and returns. */
static void stop_watch(int signal_number)
{
	struct bloom_plain request = { .size = sizeof(request) };

	ioctl(watch_fd, BLOOM_WATCH_STOP, &request);
	alarm(DRAIN_TIMEOUT_SECONDS);
}

static void stop_on_signal(int signal_number)
{
	struct sigaction action = { .sa_handler = stop_watch, .sa_flags = SA_RESTART }, old_action;

	/* Keep SIG_IGN, which nohup and background jobs set deliberately. */
	if (!sigaction(signal_number, nullptr, &old_action) && old_action.sa_handler != SIG_IGN)
		sigaction(signal_number, &action, nullptr);
}

/* Denial stops when this process exits, so protect it from output errors and the OOM killer. */
static void protect_process(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd < 0 || dprintf(fd, "%d", OOM_SCORE_ADJ_MIN) < 0)
		print_warning("cannot exempt the watch from the OOM killer: %s", strerror(errno));
	close(fd);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

int command_watch(const struct options *options)
{
	bool listed = options->given & OPTION(LISTED);
	FILE *mounts;
	int journal, status;

	filter_require_kernel(options->name, "a watch");
	if (listed == !!(options->given & OPTION(UNLISTED)))
		fail("watch needs one of --listed and --unlisted");
	if (options->given & OPTION(JSON) && options->given & OPTION(JOURNAL))
		fail("give either --json or --journal");
	resolve_directories(options);
	journal = options->given & OPTION(JOURNAL) ? journal_open() : -1;

	/* Open all files now, since the running watch could deny them. */
	tzset();
	mounts = fopen("/proc/self/mountinfo", "re");
	if (!mounts)
		fail("cannot read /proc/self/mountinfo: %s", strerror(errno));

	start_watch(options);
	if (options->given & OPTION(DENY))
		protect_process();
	watch_cover(watch_fd, options, mounts);

	stop_on_signal(SIGINT);
	stop_on_signal(SIGTERM);
	stop_on_signal(SIGHUP);
	print_warning("watching: the watch is in place, and %s %s of files that are %s %s",
		      options->given & OPTION(DENY) ? "denies" : "reports",
		      options->given & OPTION(EXEC) ? "execs" : "opens", listed ? "in" : "not in",
		      options->name);
	systemd_notify_ready();
	status = watch_log(watch_fd, journal, options);
	print_warning("the watch has ended");
	return status;
}
