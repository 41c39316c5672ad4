/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_KEYWORDS_H
#define BLOOMCTL_KEYWORDS_H

#include "readers/words.h"

/* The meaning of a word next to an address. */
enum keyword {
	KEYWORD_RULE = 1 << 0,	/* the line is a firewall's rule or command, not a report */
	KEYWORD_ALLOW = 1 << 1, /* allows the address; valid only if every line does */
	KEYWORD_REMOVE = 1 << 2,
	KEYWORD_SCOPE = 1 << 3, /* a port, a protocol or an interface */
	KEYWORD_MASK = 1 << 4,
	KEYWORD_LABEL = 1 << 5, /* may start a line, and is not a verb */
	KEYWORD_WEAK = 1 << 6,	/* also common in names and comments */
};

/* A keyword is a whole token. With @is_identifier, as for a set's name, _ and - end a token too. */
unsigned int get_keywords(struct text word, bool is_identifier);

#endif /* BLOOMCTL_KEYWORDS_H */
