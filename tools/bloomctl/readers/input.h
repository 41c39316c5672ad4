/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_INPUT_H
#define BLOOMCTL_INPUT_H

#include "common/options.h"
#include "readers/address.h"
#include "readers/fetch.h"
#include "readers/lines.h"
#include "readers/parse.h"
#include "readers/source_check.h"

constexpr int BATCH_KEYS = 8192;

/* Keys packed in the kernel's batch format, and the records that they came from. */
struct batch {
	size_t count, bytes;
	uint32_t sizes[BATCH_KEYS];
	char data[8 * BLOOM_MAX_KEY_SIZE];
	/* For printing. With INPUT_FILES nothing is printed, and they may point to freed memory. */
	size_t line_count;
	struct text lines[BATCH_KEYS];
	/* For each line, the count of keys up to its last. A line may have none, or several. */
	uint16_t key_ends[BATCH_KEYS];
	bool is_irregular; /* if false, line i has exactly key i */
	/* Networks and ranges, and hosts that have a timeout. */
	size_t range_count;
	struct bloom_entry ranges[BATCH_KEYS + ADDRESS_MAX_PUBLIC_RANGES];
};

/* The keys and ranges of a batch, without its lines. */
struct entries {
	struct kbloom_keys keys;
	size_t key_bytes;
	const struct bloom_entry *ranges;
	size_t range_count;
};

enum input_flag {
	INPUT_FILES = 1 << 0,	    /* the operands are files, not keys */
	INPUT_DEDUP = 1 << 1,	    /* pass on every line; an empty text line is a key */
	INPUT_NO_NETWORKS = 1 << 2, /* the keys are looked up, and not stored */
	INPUT_HOSTS_AS_RANGES = 1 << 3,
	INPUT_REFUSE_LOCAL = 1 << 4, /* private addresses are errors */
	INPUT_GUARD_EMPTY = 1 << 5,  /* an empty file is an error */
	INPUT_QUIET = 1 << 6,	     /* warnings were printed in an earlier pass */
	INPUT_SKIP_LOCAL = 1 << 7,
	INPUT_TIMEOUTS = 1 << 8,	/* an entry keeps its timeout */
	INPUT_NO_TIMEOUTS = 1 << 9,	/* a timeout is an error; with neither flag it is dropped */
	INPUT_ORDERED = 1 << 10,	/* after the first timeout, store hosts as ranges */
	INPUT_ONE_OF_SEVERAL = 1 << 11, /* the load has other files too */
};

/* A file that the caller has opened, to be read in place of the operands. */
struct input_file {
	int fd;
	const char *name; /* for messages */
	const char *url;  /* from which it was downloaded, or NULL */
};

/* All the keys of one command, from its operands or standard input. */
struct input {
	struct batch batch;

	const struct options *options;
	unsigned int flags;
	char terminator;
	const char *const *operands; /* still to be read */
	bool operands_are_keys;
	const struct input_file *file;	      /* instead of the one operand, or NULL */
	uint64_t total_bytes, finished_bytes; /* of the files; the total is 0 if it is unknown */
	struct lines lines;
	struct fetch fetch;
	const char *url; /* of the current file, if it is downloaded */
	char *name;	 /* of the current file, in messages */
	struct parser parser;
	bool record_has_key, record_lacks_key, has_hint;
	struct text line;	/* valid while parser_has_more() */
	uint64_t record_number; /* line number at which the current record began */
	struct address_coverage coverage;
	uint64_t skipped, skipped_local;
	struct source_check source;
	char *wide_range_failure; /* reported at EOF, unless a whole family is covered */
	char *failure;		  /* reported after the preceding keys are processed */
};

struct input *input_open(const struct options *options, enum bloom_type type, unsigned int flags);
struct input *input_open_file(const struct options *options, enum bloom_type type,
			      unsigned int flags, const struct input_file *file);
/* Optional if the process is about to exit. */
void input_close(struct input *input);
/* Read the next batch, which may be empty. Never blocks while keys are buffered. */
bool input_next(struct input *input);
/* Returns the fraction of the files that has been read, or 0 if their size is unknown. */
double input_get_progress(const struct input *input);
/* Whether input_next() would block, fail or return false. */
bool input_is_idle(const struct input *input);

struct kbloom_keys batch_get_keys(const struct batch *batch);
struct entries batch_get_entries(const struct batch *batch);

#endif /* BLOOMCTL_INPUT_H */
