/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_OPTIONS_H
#define BLOOMCTL_OPTIONS_H

#include "common/selection.h"
#include "kbloom.h"

/* In the order of --help. */
enum option_id {
	OPT_BITS,
	OPT_HASHES,
	OPT_ELEMENTS,
	OPT_FPR,
	OPT_GROW,
	OPT_EXPIRE,
	OPT_LAYOUT,
	OPT_TYPE,
	OPT_REPLACE,
	OPT_FORCE,
	OPT_ALL,
	OPT_IS_LATE_MOUNT,
	OPT_SOURCES,
	OPT_FETCH_TIMEOUT,
	OPT_HEADER_FILE,
	OPT_INTERVAL,
	OPT_PIPE,
	OPT_DRY_RUN,
	OPT_LOCAL,
	OPT_TIMEOUT,
	OPT_HASH,
	OPT_SEED,
	OPT_READABLE,
	OPT_NO_READABLE,
	OPT_OVERFILL,
	OPT_NO_OVERFILL,
	OPT_INVERT,
	OPT_COUNT,
	OPT_QUIET,
	OPT_INTERFACE,
	OPT_PORT,
	OPT_UNLISTED_ADDRESSES,
	OPT_LOG,
	OPT_STATELESS,
	OPT_STATEFUL,
	OPT_DST,
	OPT_COUNT_PACKETS,
	OPT_MARK,
	OPT_ALL_SETS,
	OPT_REMOVE_ALLOWLIST,
	OPT_REMOVE,
	OPT_LIST,
	OPT_LISTED,
	OPT_UNLISTED,
	OPT_EXEC,
	OPT_DENY,
	OPT_EXCLUDE,
	OPT_JSON,
	OPT_JOURNAL,
	OPT_PROMETHEUS,
	OPT_NULL,
	OPT_COLUMN,
	OPT_WHERE,
	OPT_DELIMITER,
	OPT_SKIP_INVALID,
	OPT_HELP,
	OPTION_COUNT
};

static_assert(OPTION_COUNT <= 64, "a mask of options is a uint64_t");

#define OPTION(name) (1ULL << OPT_##name)

/* A parsed command line. */
struct options {
	uint64_t given;		    /* mask of OPTION() bits */
	struct bloom_config config; /* only the fields that were given */
	uint64_t timeout_ms, fetch_timeout_ms, interval_ms;
	uint32_t expire_seconds, mark;
	struct bloom_block_scope scope;
	const char *sources, *header_file, *pipe_command;
	char **excluded;
	size_t excluded_count;
	uint64_t allowed;		     /* mask of the options that the command accepts */
	const char *arguments[OPTION_COUNT]; /* the last value of each option */
	struct selection selection;
	char delimiter; /* 0 to detect it from the input */
	const char *name;
	char **operands; /* the operands after the name; NULL-terminated */
	int operand_count;
};

extern const char *const type_names[], *const layout_names[], *const hash_names[];
extern const char *const local_names[], *const action_names[];

/* @argv starts with the command's name. */
void options_parse(struct options *options, uint64_t allowed, int argc, char **argv);
/* Parse @text as "--name", "--name value" or "--name=value". Returns false if it is unknown. */
bool options_add(struct options *options, const char *text);
void options_print_help(uint64_t allowed);
/* Override the type, rate, hash, seed and flags of @config with the options that were given. */
void options_apply(const struct options *options, struct bloom_config *config);

#endif /* BLOOMCTL_OPTIONS_H */
