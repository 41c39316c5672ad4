/* SPDX-License-Identifier: MIT */
/* The runner for tests in C. It provides main(), and runs each test in a child process. */
#ifndef TESTS_RUNNER_H
#define TESTS_RUNNER_H

#include <sys/types.h>

/* Call this from a constructor. @tags is a list such as "@concurrent", or is empty. */
void register_test(const char *name, const char *tags, void (*run)(const void *context),
		   const void *context);

[[noreturn]] void skip_test(const char *reason);
[[noreturn, gnu::format(printf, 4, 5)]] void fail_test(const char *file, int line,
						       const char *expression, const char *format,
						       ...);

/*
 * Wait for @child, and kill it after BLOOM_TEST_TIMEOUT seconds. Returns its exit status, or the
 * negated number of the signal that terminated it.
 */
int wait_for_child(pid_t child);

#endif /* TESTS_RUNNER_H */
