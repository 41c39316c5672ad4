// SPDX-License-Identifier: MIT
/* In place of bloomctl's report.c: a failure returns to the fuzzer. */
#include <stdlib.h>

#include "common/report.h"
#include "failure.h"

jmp_buf after_failure;

void print_warning(const char *format, ...)
{
}

void fail(const char *format, ...)
{
	longjmp(after_failure, 1);
}

void *check_alloc(void *pointer)
{
	if (!pointer)
		abort();
	return pointer;
}
