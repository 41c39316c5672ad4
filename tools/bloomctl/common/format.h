/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_FORMAT_H
#define BLOOMCTL_FORMAT_H

/* As asprintf(), but returns the string, and exits if memory runs out. */
[[gnu::format(printf, 1, 2), gnu::returns_nonnull]] char *format_string(const char *format, ...);

#endif /* BLOOMCTL_FORMAT_H */
