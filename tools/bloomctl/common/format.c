// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "common/format.h"
#include "common/report.h"

char *format_string(const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	if (vasprintf(&string, format, arguments) < 0)
		string = nullptr;
	va_end(arguments);
	return check_alloc(string);
}
