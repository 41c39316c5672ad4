/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_REPORT_H
#define BLOOMCTL_REPORT_H

#include <stddef.h>
#include <stdint.h>

#include "common/text.h"

/* The same exit statuses as grep. */
enum {
	EXIT_MATCH,
	EXIT_NO_MATCH,
	EXIT_ERROR
};

/* At most this many entries get an individual warning. The rest are only counted. */
constexpr int MAX_ENTRY_WARNINGS = 10;

/* Print one line to standard error, with control bytes escaped. fail() then exits. */
[[gnu::format(printf, 1, 2)]] void print_warning(const char *format, ...);
[[noreturn, gnu::format(printf, 1, 2)]] void fail(const char *format, ...);
/* Replace @secret with asterisks in every later message, unless it is too short to be a key. */
void hide_in_messages(struct text secret);
/* fail() calls @handler once, after it has printed its message. */
void set_failure_handler(void (*handler)(void));

/* Returns @result, unless it is a libkbloom error: then exits with a message about filter @name. */
int64_t check_result(int64_t result, const char *name);
/* Returns @pointer, or exits if it is NULL. */
[[gnu::returns_nonnull]] void *check_alloc(void *pointer);
/* Flush standard output, and exit on a write error. */
void flush_output(void);

/*
 * Rate-limited, and only shown on a terminal. The next message erases it. Each @verb is a phase,
 * and @fraction is the part of it that is done, or 0 if that is unknown.
 */
void show_progress(const char *verb, uint64_t count, double fraction);
void clear_progress(void);

static inline const char *get_plural_suffix(uint64_t count)
{
	return count == 1 ? "" : "s";
}

struct size_text {
	char text[32];
};

struct size_text format_size(uint64_t bytes);

#endif /* BLOOMCTL_REPORT_H */
