/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_ENTRY_H
#define BLOOMCTL_ENTRY_H

#include "common/text.h"
#include "kbloom.h"

#define BLANKS	     " \t\r"
#define DIGITS	     "0123456789"
#define HEX_DIGITS   DIGITS "abcdefABCDEF"
#define KEY_TOO_LONG "the key exceeds the limit of 65536 bytes"

enum entry_kind {
	ENTRY_NONE, /* a comment, a header or a blank */
	ENTRY_KEY,
	ENTRY_NETWORK,
	ENTRY_NO_KEY,	/* a record that lacks the field, or has null */
	ENTRY_TITLE,	/* the same before the first complete record: maybe a title */
	ENTRY_EXCLUDED, /* a record that --where does not keep */
	ENTRY_INVALID,
	ENTRY_FATAL,	    /* invalid, even with --skip-invalid */
	ENTRY_UNFINISHED,   /* no entry yet: the document continues */
	ENTRY_OPEN_QUOTE,   /* no entry yet: parse this line again, joined to the next */
	ENTRY_OTHER_FORMAT, /* only returned by format-specific parsers */
};

/* One parsed entry. A line may have several. */
struct entry {
	struct text key;	  /* valid until the next line is parsed */
	struct bloom_range range; /* for the ip type, also of a host */
	uint64_t timeout_ms;	  /* for the ip type; 0 for none */
	const char *error;
};

/* One value that --column selects from a record. */
struct field_value {
	struct text text;
	unsigned int column; /* the index of that --column */
	bool is_pair;	     /* it is two fields, joined by - or / */
};

static inline enum entry_kind reject_line(struct entry *entry, const char *error)
{
	entry->error = error;
	return ENTRY_INVALID;
}

/* For a line that cannot be skipped, because it changes the meaning of other lines. */
static inline enum entry_kind reject_file(struct entry *entry, const char *error)
{
	entry->error = error;
	return ENTRY_FATAL;
}

#endif /* BLOOMCTL_ENTRY_H */
