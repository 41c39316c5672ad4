/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_TEXT_H
#define BLOOMCTL_TEXT_H

#include <stdio.h>
#include <string.h>
#include <sys/cdefs.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* A slice of arbitrary bytes, not NUL-terminated. */
struct text {
	const char *data;
	size_t size;
};

static inline struct text to_text(const char *string)
{
	return (struct text){ string, strlen(string) };
}

static inline struct text text_head(struct text text, size_t size)
{
	return (struct text){ text.data, size };
}

static inline struct text text_after(struct text text, size_t size)
{
	return (struct text){ text.data + size, text.size - size };
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
	return text.size >= strlen(prefix) && !memcmp(text.data, prefix, strlen(prefix));
}

static inline bool text_ends_with(struct text text, const char *suffix)
{
	return text.size >= strlen(suffix) &&
	       text_starts_with(text_after(text, text.size - strlen(suffix)), suffix);
}

static inline const char *text_end(struct text text)
{
	return text.data + text.size;
}

static inline struct text text_between(const char *start, const char *end)
{
	return (struct text){ start, end - start };
}

static inline bool text_equals(struct text a, struct text b)
{
	return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static inline const char *text_find(struct text text, const char *string)
{
	return memmem(text.data, text.size, string, strlen(string));
}

static inline bool text_is(struct text text, const char *string)
{
	return text.size == strlen(string) && text_starts_with(text, string);
}

static inline bool text_has(struct text text, char byte)
{
	return memchr(text.data, byte, text.size);
}

/*
 * Hot path, called for each input byte. When inlined, a literal @set compiles to a few comparisons.
 */
static __always_inline bool is_one_of(char byte, const char *set)
{
	size_t size = strlen(set);
	bool found = false;

#pragma GCC unroll 24
	for (size_t i = 0; i < size; i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): it does not evaluate strlen() */
		found |= set[i] == byte;
	return found;
}

/* Like strspn(): the length of the prefix that consists of bytes in @set. */
static __always_inline size_t text_span(struct text text, const char *set)
{
	size_t size = 0;

	while (size < text.size && is_one_of(text.data[size], set))
		size++;
	return size;
}

/* Like strcspn(): the length of the prefix that has no byte in @set. */
static __always_inline size_t text_until(struct text text, const char *set)
{
	size_t size = 0;

	while (size < text.size && !is_one_of(text.data[size], set))
		size++;
	return size;
}

/* Whether @text is non-empty and consists only of bytes in @set. */
static __always_inline bool text_is_all(struct text text, const char *set)
{
	return text.size && text_span(text, set) == text.size;
}

static __always_inline struct text text_trim(struct text text, const char *set)
{
	text = text_after(text, text_span(text, set));
	while (text.size && is_one_of(text.data[text.size - 1], set))
		text.size--;
	return text;
}

/* Returns -1 for an invalid @digit. A table avoids an unpredictable digit-or-letter branch. */
static inline int parse_hex_digit(char digit)
{
	/* clang-format off */
	static const unsigned char values_plus_one[256] = {
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
		['A'] = 11, 12, 13, 14, 15, 16,
		['a'] = 11, 12, 13, 14, 15, 16,
	};
	/* clang-format on */

	return values_plus_one[(unsigned char)digit] - 1;
}

bool text_equals_ignoring_case(struct text a, struct text b);
bool text_is_utf8(struct text text);
/* Print @text, with terminal control bytes and the bytes in @extra_escapes written as \xNN. */
void text_print(FILE *out, struct text text, const char *extra_escapes);
/* Returns @text as a newly allocated, escaped string, or NULL if out of memory. */
char *text_escape(struct text text);

#endif /* BLOOMCTL_TEXT_H */
