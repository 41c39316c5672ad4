// SPDX-License-Identifier: MIT
/* The names, help text and value parsers of all options. */
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/duration.h"
#include "common/options.h"
#include "common/report.h"
#include "common/scope.h"
#include "common/text.h"

/* getopt_long() returns an option's letter, or LONG_ONLY plus its id if it has none. */
constexpr int LONG_ONLY = 256;

const char *const type_names[] = { "text", "hex", "ip", "path", nullptr };
const char *const layout_names[] = { "classic", "blocked", nullptr };
const char *const hash_names[] = { "jhash", "siphash", nullptr };
const char *const local_names[] = { "refuse", "keep", "skip", nullptr };
const char *const action_names[] = { nullptr, "drop", "count", "mark" };

static const struct {
	const char *name, *value, *help;
	char letter;
} option_table[OPTION_COUNT] = {
	[OPT_BITS] = { "bits", "M", "size of the bitmap" },
	[OPT_HASHES] = { "hashes", "K", "bits set for each key, 1 to 64" },
	[OPT_ELEMENTS] = { "elements", "N", "capacity, in distinct keys: 5000, 1e6 or 100M" },
	[OPT_FPR] = { "fpr", "P", "false-positive rate when full: 0.001, 1e-9 or 1%" },
	[OPT_GROW] = { "grow", nullptr, "accept any number of keys, and keep the rate" },
	[OPT_EXPIRE] = { "expire", "DURATION",
			 "grow, and expire a key DURATION after its last add" },
	[OPT_LAYOUT] = { "layout", "classic|blocked", "blocked is faster and up to 10% larger" },
	[OPT_TYPE] = { "type", "text|hex|ip|path", "what a key is (default: text)" },
	[OPT_REPLACE] = { "replace", nullptr, "replace an existing filter's contents atomically" },
	[OPT_FORCE] = { "force", nullptr, "override the safety checks" },
	[OPT_ALL] = { "all", nullptr, "every persistent filter; takes no NAME" },
	[OPT_IS_LATE_MOUNT] = { "is-late-mount", nullptr,
				"with --all, only test for a mount since the first restore" },
	[OPT_SOURCES] = { "sources", "FILE", "read files, URLs and options from FILE, one a line" },
	[OPT_FETCH_TIMEOUT] = { "fetch-timeout", "DURATION", "for each URL (default: 5m)" },
	[OPT_HEADER_FILE] = { "header-file", "FILE",
			      "send the HTTP headers in FILE, such as an API key" },
	[OPT_INTERVAL] = { "interval", "DURATION",
			   "with --sources, download a URL at most this often" },
	[OPT_PIPE] = { "pipe", "COMMAND", "pass each source through a shell command" },
	[OPT_DRY_RUN] = { "dry-run", nullptr, "print the size, rate and hashes; change nothing" },
	[OPT_LOCAL] = { "local", "keep|skip|refuse",
			"for private, loopback, multicast and such entries" },
	[OPT_TIMEOUT] = { "timeout", "DURATION", "expire the entries after 90, 10m, 1h30m or 7d" },
	[OPT_HASH] = { "hash", "jhash|siphash", "use siphash for untrusted keys" },
	[OPT_SEED] = { "seed", "HEX", "up to 32 digits, for filters to merge (default: random)" },
	[OPT_READABLE] = { "readable", nullptr, "let anyone who can open /dev/bloom query it" },
	[OPT_NO_READABLE] = { "no-readable", nullptr, "with --replace, drop that option" },
	[OPT_OVERFILL] = { "overfill", nullptr,
			   "accept keys beyond the capacity, at a rising rate" },
	[OPT_NO_OVERFILL] = { "no-overfill", nullptr, "with --replace, drop that option" },
	[OPT_INVERT] = { "invert-match", nullptr, "select the keys that are absent", 'v' },
	[OPT_COUNT] = { "count", nullptr, "print only how many were selected", 'c' },
	[OPT_QUIET] = { "quiet", nullptr, "print nothing, and stop at the first", 'q' },
	[OPT_INTERFACE] = { "interface", "DEV", "only packets on this device; may be repeated" },
	[OPT_PORT] = { "port", "PROTO/PORT,...",
		       "only these destination ports: tcp/22,udp/5000-5100" },
	[OPT_UNLISTED_ADDRESSES] = { "unlisted", nullptr,
				     "match the public addresses that are not in the set" },
	[OPT_LOG] = { "log", nullptr, "log matched packets, at a bounded rate" },
	[OPT_STATELESS] = { "stateless", nullptr,
			    "match replies too; needs no connection tracking" },
	[OPT_STATEFUL] = { "stateful", nullptr, "let replies pass (the default)" },
	[OPT_DST] = { "dst", nullptr, "also match destination addresses; stateless" },
	[OPT_COUNT_PACKETS] = { "count", nullptr, "only count the packets" },
	[OPT_MARK] = { "mark", "BITS",
		       "only set these bits of their mark, such as 0x100000; stateless" },
	[OPT_ALL_SETS] = { "all", nullptr, "an ADDRESS, in every set and block; takes no NAME" },
	[OPT_REMOVE_ALLOWLIST] = { "remove", nullptr, "stop using the set as an allowlist" },
	[OPT_REMOVE] = { "remove", nullptr, "remove the addresses from the exceptions" },
	[OPT_LIST] = { "list", nullptr, "print the exceptions" },
	[OPT_LISTED] = { "listed", nullptr, "select files that are in the filter" },
	[OPT_UNLISTED] = { "unlisted", nullptr, "select files that are not" },
	[OPT_EXEC] = { "exec", nullptr, "only opens for execution" },
	[OPT_DENY] = { "deny", nullptr, "fail the selected opens" },
	[OPT_EXCLUDE] = { "exclude", "DIR", "exclude everything below DIR; may be repeated" },
	[OPT_JSON] = { "json", nullptr, "print JSON" },
	[OPT_JOURNAL] = { "journal", nullptr,
			  "send events to systemd's journal, at a bounded rate" },
	[OPT_PROMETHEUS] = { "prometheus", nullptr,
			     "print metrics, for node_exporter's text files" },
	[OPT_NULL] = { "null", nullptr, "lines end with NUL, as from find -print0", '0' },
	[OPT_COLUMN] = { "column", "FIELD",
			 "the key's number, title, JSON name or .path; or A-B, A/B" },
	[OPT_WHERE] = { "where", "FIELD=VALUE,...", "keep only such records; != drops them" },
	[OPT_DELIMITER] = { "delimiter", "C", "between columns (default: as in the input)" },
	[OPT_SKIP_INVALID] = { "skip-invalid", nullptr, "skip invalid lines, and count them" },
	[OPT_HELP] = { "help", nullptr, "print this", 'h' },
};

void options_print_help(uint64_t allowed)
{
	for (int id = 0; id < OPTION_COUNT; id++) {
		int width = 0;

		if (!(allowed >> id & 1))
			continue;
		if (option_table[id].letter)
			width = printf("  -%c,", option_table[id].letter);
		width += printf("%*s--%s %s", 6 - width, "", option_table[id].name,
				option_table[id].value ?: "");
		printf("%*s%s\n", 32 - width, "", option_table[id].help);
	}
}

static const char *suffix_to_exponent(const char *suffix)
{
	if (!strcasecmp(suffix, "k"))
		return "e3";
	if (!strcmp(suffix, "M"))
		return "e6";
	if (!strcmp(suffix, "G"))
		return "e9";
	return suffix;
}

/*
 * Accepts 1e6 and 1M. A suffix is rewritten as an exponent, because multiplying 1.1 by 1e6 does not
 * give an exact integer.
 */
static uint64_t parse_count(enum option_id id, const char *value, uint64_t max_value)
{
	int digits = (int)strspn(value, "0123456789.");
	char *normalized, *end;
	long double count;

	if (asprintf(&normalized, "%.*s%s", digits, value, suffix_to_exponent(value + digits)) < 0)
		check_alloc(nullptr);
	count = strtold(normalized, &end);
	if (*end || !(count >= 1 && count <= max_value) || count != (uint64_t)count)
		fail("--%s %s: must be an integer from 1 to %" PRIu64, option_table[id].name, value,
		     max_value);
	free(normalized);
	return (uint64_t)count;
}

static uint64_t parse_rate(const char *value)
{
	char *end;
	long double units = strtold(value, &end) * BLOOM_RATE_ONE;

	if (*end == '%') {
		units /= 100;
		end++;
	}
	units += 0.5L;
	if (*end || !(units >= 1 && units < BLOOM_RATE_ONE))
		fail("--fpr %s: must be a rate below 1 and at least 1e-18, such as 0.001, 1e-9 or 1%%",
		     value);
	return (uint64_t)units;
}

static int parse_choice(enum option_id id, const char *value, const char *const *names)
{
	for (int i = 0; names[i]; i++)
		if (!strcmp(value, names[i]))
			return i;
	fail("--%s %s: must be one of %s", option_table[id].name, value, option_table[id].value);
}

/* The seed is a big-endian number, so leading zeros are optional. */
static void parse_seed(const char *value, uint8_t seed[BLOOM_SEED_SIZE])
{
	const char *digits = strncasecmp(value, "0x", 2) ? value : value + 2;
	size_t count = strlen(digits);

	if (!count || count > 2UL * BLOOM_SEED_SIZE ||
	    strspn(digits, "0123456789abcdefABCDEF") != count)
		fail("--seed %s: must be 1 to %d hexadecimal digits", value, 2 * BLOOM_SEED_SIZE);

	memset(seed, 0, BLOOM_SEED_SIZE);
	for (size_t i = 0; i < count; i++)
		seed[BLOOM_SEED_SIZE - 1 - i / 2] |=
			(unsigned int)parse_hex_digit(digits[count - 1 - i]) << i % 2 * 4;
}

static uint64_t parse_duration_option(enum option_id id, const char *value)
{
	uint64_t milliseconds;

	if (!parse_duration(to_text(value), &milliseconds) || !milliseconds)
		fail("--%s %s: must be from 1s to 3650d, in seconds or with s, m, h or d, as in 90, 10m or 1h30m",
		     option_table[id].name, value);
	return milliseconds;
}

static uint32_t parse_expiry(const char *value)
{
	uint64_t milliseconds = parse_duration_option(OPT_EXPIRE, value);

	if (milliseconds % 1000)
		fail("--expire %s: must be a whole number of seconds", value);
	return milliseconds / 1000;
}

static char parse_delimiter(const char *value)
{
	if (!strcmp(value, "\\t") || !strcmp(value, "tab"))
		return '\t';
	if (strlen(value) != 1 || *value == '"')
		fail("--delimiter %s: must be one character other than a quote, or 'tab'", value);
	return *value;
}

static void parse_value(struct options *options, enum option_id id, const char *value)
{
	struct bloom_config *config = &options->config;

	options->given |= 1ULL << id;
	options->arguments[id] = value;
	switch (id) {
	case OPT_BITS:
		config->bits = parse_count(id, value, BLOOM_MAX_BITS);
		break;
	case OPT_HASHES:
		config->hashes = parse_count(id, value, BLOOM_MAX_HASHES);
		break;
	case OPT_ELEMENTS:
		config->elements = parse_count(id, value, BLOOM_MAX_ELEMENTS);
		break;
	case OPT_FPR:
		config->fpr = parse_rate(value);
		break;
	case OPT_LAYOUT:
		config->layout = parse_choice(id, value, layout_names);
		break;
	case OPT_TYPE:
		config->type = parse_choice(id, value, type_names);
		break;
	case OPT_HASH:
		config->hash = parse_choice(id, value, hash_names);
		break;
	case OPT_SEED:
		parse_seed(value, config->seed);
		break;
	case OPT_LOCAL:
		config->local = parse_choice(id, value, local_names);
		break;
	case OPT_TIMEOUT:
		options->timeout_ms = parse_duration_option(id, value);
		break;
	case OPT_EXPIRE:
		options->expire_seconds = parse_expiry(value);
		break;
	case OPT_FETCH_TIMEOUT:
		options->fetch_timeout_ms = parse_duration_option(id, value);
		break;
	case OPT_INTERVAL:
		options->interval_ms = parse_duration_option(id, value);
		break;
	case OPT_HEADER_FILE:
		options->header_file = value;
		break;
	case OPT_PIPE:
		options->pipe_command = value;
		break;
	case OPT_SOURCES:
		options->sources = value;
		break;
	case OPT_EXCLUDE:
		options->excluded = check_alloc(reallocarray(options->excluded,
							     options->excluded_count + 1,
							     sizeof(*options->excluded)));
		options->excluded[options->excluded_count++] = check_alloc(strdup(value));
		break;
	case OPT_MARK:
		options->mark = parse_count(id, value, UINT32_MAX);
		break;
	case OPT_INTERFACE:
		scope_add_interface(&options->scope, value);
		break;
	case OPT_PORT:
		scope_add_ports(&options->scope, value);
		break;
	case OPT_COLUMN:
		selection_add_column(&options->selection, value);
		break;
	case OPT_WHERE:
		selection_add_condition(&options->selection, value);
		break;
	case OPT_DELIMITER:
		options->delimiter = parse_delimiter(value);
		break;
	default:
		break;
	}
}

/* Whether option @id was already given with a value other than @value. */
static bool is_conflicting(const struct options *options, enum option_id id, const char *value)
{
	const uint64_t repeatable = OPTION(COLUMN) | OPTION(WHERE) | OPTION(EXCLUDE) |
				    OPTION(INTERFACE) | OPTION(PORT);

	return option_table[id].value && options->arguments[id] && !(repeatable >> id & 1) &&
	       strcmp(options->arguments[id], value) != 0;
}

static void check_exclusive(const struct options *options, enum option_id id,
			    enum option_id other_id)
{
	if (options->given & (1ULL << id) && options->given & (1ULL << other_id))
		fail("give either --%s or --%s", option_table[id].name,
		     option_table[other_id].name);
}

static enum option_id find_option_id(int value)
{
	for (int id = 0; id < OPTION_COUNT; id++)
		if (value == (option_table[id].letter ?: LONG_ONLY + id))
			return id;
	return OPTION_COUNT;
}

void options_parse(struct options *options, uint64_t allowed, int argc, char **argv)
{
	struct option long_options[OPTION_COUNT + 1] = {};
	char short_options[OPTION_COUNT + 2] = ":";
	int count = 0, value;

	for (int id = 0; id < OPTION_COUNT; id++) {
		if (!(allowed >> id & 1))
			continue;
		long_options[count++] =
			(struct option){ option_table[id].name, !!option_table[id].value, nullptr,
					 option_table[id].letter ?: LONG_ONLY + id };
		short_options[strlen(short_options)] = option_table[id].letter;
	}

	*options = (struct options){ .allowed = allowed };
	optind = 0; /* reinitialize getopt_long() */
	while ((value = getopt_long(argc, argv, short_options, long_options, nullptr)) != -1) {
		enum option_id id = find_option_id(value);

		if (value == ':')
			fail("%s needs a value", argv[optind - 1]);
		if (id == OPTION_COUNT && optopt && optopt < LONG_ONLY)
			fail("%s has no option -%c; put -- before a key that starts with a dash",
			     argv[0], optopt);
		if (id == OPTION_COUNT)
			fail("%s has no option %s; see 'bloomctl %s --help'", argv[0],
			     argv[optind - 1], argv[0]);
		if (is_conflicting(options, id, optarg))
			fail("--%s is given twice, as %s and as %s; give only one",
			     option_table[id].name, options->arguments[id], optarg);
		parse_value(options, id, optarg);
	}
	check_exclusive(options, OPT_READABLE, OPT_NO_READABLE);
	check_exclusive(options, OPT_OVERFILL, OPT_NO_OVERFILL);
	options->operands = argv + optind;
	options->operand_count = argc - optind;
}

bool options_add(struct options *options, const char *text)
{
	struct text name = text_after(to_text(text), strlen("--"));
	const char *value;

	name.size = text_until(name, "= \t");
	value = name.data + name.size;
	value += *value == '=' ? 1 : strspn(value, " \t");

	for (int id = 0; id < OPTION_COUNT; id++) {
		if (options->allowed >> id & 1 && text_is(name, option_table[id].name) &&
		    !option_table[id].value == !*value) {
			/*
			 * Only warn, so that existing sources files with repeated options still
			 * load.
			 */
			if (is_conflicting(options, id, value))
				print_warning("--%s %s in %s overrides --%s %s",
					      option_table[id].name, value, options->sources,
					      option_table[id].name, options->arguments[id]);
			parse_value(options, id, check_alloc(strdup(value)));
			return true;
		}
	}
	return false;
}

void options_apply(const struct options *options, struct bloom_config *config)
{
	uint64_t given = options->given;

	if (given & OPTION(TYPE))
		config->type = options->config.type;
	if (given & OPTION(FPR))
		config->fpr = options->config.fpr;
	if (given & OPTION(HASH))
		config->hash = options->config.hash;
	if (given & OPTION(SEED)) {
		memcpy(config->seed, options->config.seed, sizeof(config->seed));
		config->options |= BLOOM_OPT_SEEDED;
	}
	config->options |= (given & OPTION(READABLE) ? BLOOM_OPT_READABLE : 0) |
			   (given & OPTION(OVERFILL) ? BLOOM_OPT_OVERFILL : 0);
	config->options &= ~((given & OPTION(NO_READABLE) ? BLOOM_OPT_READABLE : 0) |
			     (given & OPTION(NO_OVERFILL) ? BLOOM_OPT_OVERFILL : 0));
}
