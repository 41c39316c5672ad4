// SPDX-License-Identifier: MIT
/*
 * Usage: PROGRAM [PART-OF-A-NAME | @TAG]...
 *
 * Run the registered tests that match a filter, or all of them, and print TAP. The exit status is
 * 1 if a test failed, and 2 if a filter selects no test. tests/cli/run does the same for shell.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner.h"

constexpr int EXIT_RUNNER_ERROR = 2;
constexpr int DEFAULT_TIMEOUT_SECONDS = 300;
constexpr size_t MAX_TESTS = 1024;
constexpr size_t SKIP_REASON_SIZE = 256;

static struct test_case {
	const char *name, *tags;
	void (*run)(const void *context);
	const void *context;
} tests[MAX_TESTS];
static size_t test_count;

/* Shared with the test's process, which fills it to report a skip. */
static char *skip_reason;

void register_test(const char *name, const char *tags, void (*run)(const void *context),
		   const void *context)
{
	if (test_count == MAX_TESTS)
		errx(EXIT_RUNNER_ERROR, "test count exceeds MAX_TESTS (%zu)", MAX_TESTS);
	tests[test_count++] = (struct test_case){ name, tags, run, context };
}

void skip_test(const char *reason)
{
	snprintf(skip_reason, SKIP_REASON_SIZE, "%s", reason);
	_exit(EXIT_SUCCESS);
}

void fail_test(const char *file, int line, const char *expression, const char *format, ...)
{
	va_list arguments;

	printf("# %s:%d: %s: ", file, line, expression);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
	_exit(EXIT_FAILURE);
}

int wait_for_child(pid_t child)
{
	const char *setting = getenv("BLOOM_TEST_TIMEOUT");
	int seconds = setting ? (int)strtol(setting, nullptr, 10) : DEFAULT_TIMEOUT_SECONDS;
	struct pollfd exit_event = { .fd = pidfd_open(child, 0), .events = POLLIN };
	int status;

	if (exit_event.fd < 0)
		err(EXIT_RUNNER_ERROR, "pidfd_open(%d)", child);
	if (!TEMP_FAILURE_RETRY(poll(&exit_event, 1, seconds * 1000))) {
		printf("# timed out after %d seconds\n", seconds);
		kill(child, SIGKILL);
	}
	close(exit_event.fd);
	if (waitpid(child, &status, 0) != child)
		err(EXIT_RUNNER_ERROR, "waitpid(%d)", child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* Prints the result line. Returns false if @test failed. */
static bool run_test(const struct test_case *test, size_t number)
{
	pid_t child;
	int status;

	*skip_reason = '\0';
	child = fork();
	if (child < 0)
		err(EXIT_RUNNER_ERROR, "fork");
	if (!child) {
		test->run(test->context);
		/* Unlike _exit(), this runs LeakSanitizer. */
		exit(EXIT_SUCCESS);
	}

	status = wait_for_child(child);
	if (status < 0)
		printf("# terminated by signal %d\n", -status);
	if (status)
		printf("not ok %zu - %s\n", number, test->name);
	else if (*skip_reason)
		printf("ok %zu - %s # SKIP %s\n", number, test->name, skip_reason);
	else
		printf("ok %zu - %s\n", number, test->name);
	return !status;
}

/* Whether the name or the tags of @test contain one of @filters; true if there are no filters. */
static bool is_selected(const struct test_case *test, char *const *filters)
{
	for (char *const *filter = filters; *filter; filter++)
		if (strstr(test->name, *filter) || strstr(test->tags, *filter))
			return true;
	return !*filters;
}

static size_t count_selected(char *const *filters)
{
	size_t count = 0;

	for (size_t i = 0; i < test_count; i++)
		count += is_selected(&tests[i], filters);
	return count;
}

int main(int argc, char **argv)
{
	char *const *filters = argv + 1;
	bool all_passed = true;
	size_t number = 0;

	for (char *const *filter = filters; *filter; filter++) {
		if (!count_selected((char *[]){ *filter, nullptr })) {
			fprintf(stderr, "filter '%s' selects no test\n", *filter);
			return EXIT_RUNNER_ERROR;
		}
	}

	skip_reason = mmap(nullptr, SKIP_REASON_SIZE, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (skip_reason == MAP_FAILED)
		err(EXIT_RUNNER_ERROR, "mmap");

	/* A child must neither inherit buffered output nor lose its own in _exit(). */
	setvbuf(stdout, nullptr, _IONBF, 0);
	printf("TAP version 13\n1..%zu\n", count_selected(filters));
	for (size_t i = 0; i < test_count; i++)
		if (is_selected(&tests[i], filters))
			all_passed &= run_test(&tests[i], ++number);
	return all_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
