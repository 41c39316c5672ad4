// SPDX-License-Identifier: MIT
/* Warnings, errors and progress output. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/duration.h"
#include "common/report.h"
#include "common/text.h"
#include "kbloom.h"

constexpr int PROGRESS_INTERVAL_MS = 200;

constexpr size_t MIN_SECRET_SIZE = 4;

static char **secrets;
static size_t secret_count;
static bool progress_shown;
static void (*failure_handler)(void);

void show_progress(const char *verb, uint64_t count, double fraction)
{
	static int64_t phase_start_ms, next_update_ms;
	static const char *phase;
	int64_t now = get_monotonic_ms();

	if (verb != phase) {
		phase = verb;
		phase_start_ms = now;
		next_update_ms = now + PROGRESS_INTERVAL_MS;
	}
	if (now < next_update_ms)
		return;
	next_update_ms = now + PROGRESS_INTERVAL_MS;
	if (!isatty(STDERR_FILENO))
		return;

	fprintf(stderr, "\r%s %" PRIu64 " keys", verb, count);
	if (fraction > 0) {
		double seconds_left = (double)(now - phase_start_ms) / 1000 * (1 - fraction) /
				      fraction;

		fprintf(stderr, ", %d%%, %s left", (int)(100 * fraction),
			format_duration((uint64_t)seconds_left + 1).text);
	}
	fputs("\033[K", stderr);
	fflush(stderr);
	progress_shown = true;
}

void clear_progress(void)
{
	if (progress_shown) {
		fputs("\r\033[K", stderr);
		fflush(stderr);
	}
	progress_shown = false;
}

void hide_in_messages(struct text secret)
{
	if (secret.size < MIN_SECRET_SIZE)
		return;
	secrets = check_alloc(reallocarray(secrets, secret_count + 1, sizeof(*secrets)));
	secrets[secret_count] = check_alloc(strndup(secret.data, secret.size));
	secret_count++;
}

static void hide_secrets(char *message)
{
	for (size_t i = 0; i < secret_count; i++)
		for (char *found = message; (found = strstr(found, secrets[i])); found++)
			memset(found, '*', strlen(secrets[i]));
}

[[gnu::format(printf, 1, 0)]] static void print_message(const char *format, va_list arguments)
{
	char message[8192];

	vsnprintf(message, sizeof(message), format, arguments);
	hide_secrets(message);
	clear_progress();
	flockfile(stderr);
	fputs("bloomctl: ", stderr);
	text_print(stderr, to_text(message), "");
	fputc('\n', stderr);
	funlockfile(stderr);
}

void print_warning(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
}

void set_failure_handler(void (*handler)(void))
{
	failure_handler = handler;
}

void fail(const char *format, ...)
{
	void (*handler)(void) = failure_handler;
	va_list arguments;

	fflush(stdout);
	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);

	failure_handler = nullptr;
	if (handler)
		handler();
	exit(EXIT_ERROR);
}

void *check_alloc(void *pointer)
{
	if (!pointer)
		fail("out of memory");
	return pointer;
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		fail("cannot write the output: %s", strerror(errno));
}

struct size_text format_size(uint64_t bytes)
{
	static const char *const units[] = { "bytes", "kB", "MB", "GB", "TB" };
	double value = (double)bytes;
	struct size_text size;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	snprintf(size.text, sizeof(size.text), "%.3g %s", value, units[unit]);
	return size;
}

static struct bloom_limits get_limits(void)
{
	struct bloom_limits limits = { .size = sizeof(limits) };

	kbloom_limits(&limits);
	return limits;
}

int64_t check_result(int64_t result, const char *name)
{
	if (result >= 0)
		return result;

	switch (-result) {
	case ENODEV:
		fail("the bloom module is not loaded; use a file, by a name such as ./list.bloom, or run: sudo modprobe bloom");
	case EACCES:
		fail("no permission to open /dev/bloom; use sudo, or join the group 'bloom'");
	case EPERM:
		fail("%s: no permission; use sudo. Names need CAP_NET_ADMIN, except to query a filter created with --readable; changing a watched filter needs CAP_SYS_ADMIN too",
		     name);
	case ENOENT:
		fail("no filter is named '%s'; 'bloomctl list' shows those that exist", name);
	case EEXIST:
		fail("a filter named '%s' already exists; destroy it, or use load or restore with --replace",
		     name);
	case EBUSY:
		fail("%s is in use by a block, an allowlist, a firewall rule or a watch; remove that first",
		     name);
	case EDQUOT:
		fail("%s: the request exceeds your quota of %s; free a filter, or have root raise /sys/module/bloom/parameters/user_quota",
		     name, format_size(get_limits().out_user_quota).text);
	case EFBIG:
		fail("%s: the size exceeds the limit of %s; request less, or raise /sys/module/bloom/parameters/max_bytes",
		     name, format_size(get_limits().out_max_bytes).text);
	case ENOMEM:
		fail("%s: not enough memory in the system or in this cgroup", name);
	case EOVERFLOW:
		fail("%s: the set would exceed a limit: %u networks or exceptions, %u hosts per address family, or %u ranges that overlap one address",
		     name, BLOOM_MAX_RANGES, BLOOM_MAX_HOSTS, BLOOM_MAX_OVERLAP);
	case ERANGE:
		fail("%s cannot grow further and keep its false-positive rate; create it with a higher --fpr, or a larger --elements",
		     name);
	/* The ABI's errors for an unknown command, an unknown flag or mode, and an unknown field. */
	case ENOTTY:
	case EOPNOTSUPP:
	case E2BIG:
		fail("%s: this request needs a newer bloom module than the one that is loaded; a reboot loads it",
		     name);
	case EPROTOTYPE:
		fail("%s has a different key type, and a replace cannot change the type; destroy it first, or use another name",
		     name);
	default:
		fail("%s: %s", name, strerror((int)-result));
	}
}
