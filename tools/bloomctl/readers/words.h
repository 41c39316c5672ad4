/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_WORDS_H
#define BLOOMCTL_WORDS_H

#include "readers/entry.h"

/* A cursor in a line of an address list. */
struct words {
	struct text rest;
	unsigned int delimiters; /* passed so far, outside quotes */
	unsigned int quotes;	 /* passed so far */
};

enum shape {
	SHAPE_OTHER,
	SHAPE_FRAGMENT, /* a truncated address, a version or a MAC address */
	SHAPE_ADDRESS,	/* has the form of an address, but may be invalid */
};

/* The next word. It is empty at the end of the line, and at a comment that starts with # or //. */
struct text next_word(struct words *words);

static inline struct text peek_word(struct words words)
{
	return next_word(&words);
}

static inline bool is_in_quotes(const struct words *words)
{
	return words->quotes % 2;
}

struct text skip_blanks(struct text text);
/* Whether @word is in @list, in which each word has a space before and after it. */
bool is_in_word_list(struct text word, const char *list);
/* Returns the value of up to 18 decimal digits, or else UINT64_MAX. */
uint64_t to_number(struct text word);

enum shape get_shape(struct text word);
bool is_host_name(struct text word);
/* Returns the start of an address inside @word, as in a URL or "src=192.0.2.1", or NULL. */
const char *find_embedded_address(struct text word);
/* Whether @line contains anything that could be an address, in any notation. */
bool resembles_address(struct text line);

#endif /* BLOOMCTL_WORDS_H */
