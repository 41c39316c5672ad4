// SPDX-License-Identifier: MIT
/* bloomctl: the table of commands, their help, and dispatch. */
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <unistd.h>

#include "commands/block_settings.h"
#include "commands/commands.h"
#include "common/report.h"
#include "common/text.h"

#define CREATE_OPTIONS                                                                 \
	(OPTION(ELEMENTS) | OPTION(FPR) | OPTION(TYPE) | OPTION(HASH) | OPTION(SEED) | \
	 OPTION(READABLE) | OPTION(OVERFILL) | OPTION(GROW) | OPTION(EXPIRE))
#define INPUT_OPTIONS                                                                              \
	(OPTION(NULL) | OPTION(COLUMN) | OPTION(WHERE) | OPTION(DELIMITER) | OPTION(SKIP_INVALID))

struct command {
	const char *name;
	command_fn *run;
	command_fn *run_all;		/* called instead for --all */
	int min_operands, max_operands; /* the first operand is the filter name */
	uint64_t options;
	const char *usage, *summary, *details, *example;
};

static const struct command commands[] = {
	{
		.name = "load",
		.run = command_load,
		.min_operands = 1,
		.max_operands = INT_MAX,
		.options = CREATE_OPTIONS | INPUT_OPTIONS | OPTION(REPLACE) | OPTION(FORCE) |
			   OPTION(LOCAL) | OPTION(NO_READABLE) | OPTION(NO_OVERFILL) |
			   OPTION(SOURCES) | OPTION(FETCH_TIMEOUT) | OPTION(HEADER_FILE) |
			   OPTION(INTERVAL) | OPTION(PIPE) | OPTION(DRY_RUN),
		.usage = "NAME [FILE|URL...]",
		.summary = "create a filter from lists, or replace its contents",
		.details =
			"Addresses create an exact set, unless --fpr is given. Other filters are sized for the\n"
			"input plus 10%, at a rate of 1e-9, or 1e-12 for paths. A load that fails changes\n"
			"nothing. Without --force, a replace refuses an empty file, and a list of under a\n"
			"tenth as many entries. With --sources, a URL that fails is replaced by its cached copy.",
		.example = "bloomctl load threats --type ip feed.txt",
	},
	{
		.name = "create",
		.run = command_create,
		.min_operands = 1,
		.max_operands = 1,
		.options = CREATE_OPTIONS | OPTION(BITS) | OPTION(HASHES) | OPTION(LAYOUT) |
			   OPTION(DRY_RUN),
		.usage = "NAME",
		.summary = "create an empty filter",
		.details =
			"With no size it grows, at a rate of 1e-9 or --fpr. For a fixed size give --elements,\n"
			"or --bits and --hashes.\n"
			"--type ip with neither --bits nor --fpr creates an exact set, which needs no size.",
		.example = "bloomctl create seen --elements 1000000 --fpr 1e-6",
	},
	{
		.name = "add",
		.run = command_add,
		.min_operands = 1,
		.max_operands = INT_MAX,
		.options = INPUT_OPTIONS | OPTION(TIMEOUT) | OPTION(FORCE),
		.usage = "NAME [KEY...]",
		.summary = "add keys",
		.details =
			"With no KEY it reads standard input. An ip filter takes networks and ranges too.\n"
			"In an exact set, adding an entry again resets its timeout.",
		.example = "bloomctl add bans 192.0.2.1 198.51.100.0/24 --timeout 10m",
	},
	{
		.name = "remove",
		.run = command_remove,
		.min_operands = 1,
		.max_operands = INT_MAX,
		.options = INPUT_OPTIONS | OPTION(FORCE),
		.usage = "NAME [ENTRY...]",
		.summary = "remove entries from an exact set",
		.details =
			"With no ENTRY it reads standard input. An address that another entry covers still\n"
			"matches. Exits 1 if it found none of them.",
		.example = "bloomctl remove bans 192.0.2.1",
	},
	{
		.name = "show",
		.run = command_show,
		.min_operands = 1,
		.max_operands = 1,
		.usage = "NAME",
		.summary = "print the entries of an exact set",
		.details =
			"An entry with a timeout shows its remaining seconds. load and add accept this format.",
		.example = "bloomctl show bans",
	},
	{
		.name = "query",
		.run = command_query,
		.min_operands = 1,
		.max_operands = INT_MAX,
		.options = INPUT_OPTIONS | OPTION(INVERT) | OPTION(COUNT) | OPTION(QUIET),
		.usage = "NAME [KEY...]",
		.summary = "print the keys that are probably present",
		.details =
			"With no KEY it reads standard input. Exits 0 if it selected any, and 1 if none.",
		.example = "bloomctl query threats <visitors.txt",
	},
	{
		.name = "dedup",
		.run = command_dedup,
		.min_operands = 0,
		.max_operands = 1,
		.options = INPUT_OPTIONS | OPTION(ELEMENTS) | OPTION(FPR) | OPTION(GROW) |
			   OPTION(EXPIRE) | OPTION(TYPE) | OPTION(HASH) | OPTION(FORCE),
		.usage = "[NAME]",
		.summary = "print each line the first time that it is seen",
		.details =
			"It grows, unless --elements is given, and drops a new line at a rate of 1e-9. With a\n"
			"NAME it resumes from that filter, and creates it if necessary. It saves a file when\n"
			"it ends, also on SIGINT and SIGTERM.",
		.example = "cat *.log | bloomctl dedup",
	},
	{
		.name = "info",
		.run = command_info,
		.min_operands = 1,
		.max_operands = 1,
		.options = OPTION(JSON),
		.usage = "NAME",
		.summary = "describe a filter",
		.details = "fpr is the current false-positive rate, from the bits that are set.",
		.example = "bloomctl info threats --json",
	},
	{
		.name = "list",
		.run = command_list,
		.min_operands = 0,
		.max_operands = 0,
		.options = OPTION(JSON) | OPTION(PROMETHEUS),
		.usage = "",
		.summary = "list the filters of this network namespace",
		.details = "Without CAP_NET_ADMIN it shows only those created with --readable.",
		.example = "bloomctl list",
	},
	{
		.name = "clear",
		.run = command_clear,
		.min_operands = 1,
		.max_operands = 1,
		.options = OPTION(FORCE),
		.usage = "NAME",
		.summary = "remove every key, atomically",
		.details =
			"The size, the seed and the exceptions stay. Clearing the allow list of a watch that\n"
			"denies, or the set of an --unlisted block, needs --force.",
		.example = "bloomctl clear seen",
	},
	{
		.name = "destroy",
		.run = command_destroy,
		.min_operands = 1,
		.max_operands = 1,
		.usage = "NAME",
		.summary = "remove a filter",
		.details =
			"One that a block, an allowlist, a firewall rule or a watch uses is refused.",
		.example = "bloomctl destroy seen",
	},
	{
		.name = "save",
		.run = command_save,
		.run_all = command_save_all,
		.min_operands = 1,
		.max_operands = 2,
		.options = OPTION(FORCE) | OPTION(ALL),
		.usage = "NAME [FILE]",
		.summary = "write a filter to a file",
		.details =
			"The file is replaced atomically, with mode 0600. FILE may be - for a pipe.\n"
			"A FILE that is not a saved filter is overwritten only with --force.\n"
			"With no FILE it becomes persistent in /var/lib/bloom: it is restored at boot, with its\n"
			"block, and later changes are saved too. --all saves every persistent filter.",
		.example = "bloomctl save threats",
	},
	{
		.name = "restore",
		.run = command_restore,
		.run_all = command_restore_all,
		.min_operands = 2,
		.max_operands = 2,
		.options = OPTION(REPLACE) | OPTION(FORCE) | OPTION(READABLE) |
			   OPTION(NO_READABLE) | OPTION(ALL) | OPTION(IS_LATE_MOUNT),
		.usage = "NAME FILE",
		.summary = "create a filter from a saved one",
		.details =
			"A name that exists keeps its exceptions and who may read it, and needs --force for\n"
			"under a tenth as many entries. FILE may be - for a pipe.\n"
			"--all restores each missing persistent filter, and starts the blocks, as at boot.",
		.example = "bloomctl restore threats today.bloom --replace",
	},
	{
		.name = "merge",
		.run = command_merge,
		.min_operands = 2,
		.max_operands = INT_MAX,
		.options = OPTION(FORCE),
		.usage = "NAME FILE...",
		.summary = "add the keys of saved filters",
		.details =
			"Any exact sets merge. Plain filters need the same --elements, --fpr and --seed.",
		.example = "bloomctl merge all shard1.bloom shard2.bloom",
	},
	{
		.name = "except",
		.run = command_except,
		.min_operands = 1,
		.max_operands = INT_MAX,
		.options = INPUT_OPTIONS | OPTION(REMOVE) | OPTION(LIST) | OPTION(FORCE),
		.usage = "NAME [ADDRESS...]",
		.summary = "make addresses never match an ip filter",
		.details =
			"Exceptions are exact, may be networks, and survive replace, clear and merge.",
		.example = "bloomctl except threats 192.0.2.7",
	},
	{
		.name = "explain",
		.run = command_explain,
		.min_operands = 1,
		.max_operands = 2,
		.options = OPTION(ALL_SETS),
		.usage = "NAME KEY",
		.summary = "explain why a key matches, or does not",
		.details =
			"Exits 0 if it matches, and 1 if not. --all prints each set that lists an address, the\n"
			"entry, its remaining time, and what the set's block does with it.",
		.example = "bloomctl explain --all 192.0.2.7",
	},
	{
		.name = "block",
		.run = command_block,
		.min_operands = 1,
		.max_operands = 1,
		.options = BLOCK_OPTIONS,
		.usage = "NAME",
		.summary = "drop packets from the addresses in an ip filter",
		.details =
			"It needs no firewall, and covers forwarded traffic too. Replies to connections that\n"
			"this host starts pass. Giving it again replaces its options with no gap. Any change\n"
			"that would drop your own SSH session needs --force.",
		.example = "bloomctl block threats",
	},
	{
		.name = "unblock",
		.run = command_unblock,
		.min_operands = 1,
		.max_operands = 1,
		.usage = "NAME",
		.summary = "end a filter's block",
		.details = "The filter stays.",
		.example = "bloomctl unblock threats",
	},
	{
		.name = "allowlist",
		.run = command_allowlist,
		.min_operands = 1,
		.max_operands = 1,
		.options = OPTION(REMOVE_ALLOWLIST) | OPTION(FORCE),
		.usage = "NAME",
		.summary = "let the addresses in an ip filter pass every block",
		.details = "It applies to the present and future blocks of this network namespace.",
		.example = "bloomctl allowlist office",
	},
	{
		.name = "watch",
		.run = command_watch,
		.min_operands = 2,
		.max_operands = INT_MAX,
		.options = OPTION(LISTED) | OPTION(UNLISTED) | OPTION(EXEC) | OPTION(DENY) |
			   OPTION(FORCE) | OPTION(EXCLUDE) | OPTION(JSON) | OPTION(JOURNAL),
		.usage = "NAME DIR...",
		.summary = "report or deny opens of files, by a path filter",
		.details =
			"Prints time, pid, uid, command, verdict and path. Filesystems that are mounted below\n"
			"a DIR later are covered too. The watch ends with the command.",
		.example = "bloomctl watch packaged /usr --exec --unlisted",
	},
};

static void print_overview(FILE *out)
{
	fputs("Usage: bloomctl COMMAND [OPTION...]\n\n", out);
	fputs("Bloom filters in the kernel. A NAME with a slash, such as ./list.bloom, is a file\n"
	      "instead, and needs no module and no privilege.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%-20s%s\n", commands[i].name, commands[i].usage,
			commands[i].summary);
	fputs("\n'bloomctl COMMAND --help' has the options and an example. Errors exit with 2.\n",
	      out);
}

static void print_help(const struct command *command)
{
	printf("Usage: bloomctl %s [OPTION...] %s\n\n%c%s.\n%s\n\n", command->name, command->usage,
	       *command->summary - 'a' + 'A', command->summary + 1, command->details);
	options_print_help(command->options | OPTION(HELP));
	printf("\nExample:\n  %s\n", command->example);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	fail("there is no command '%s'; see 'bloomctl --help'", name);
}

static int run_command(const struct command *command, int argc, char **argv)
{
	static struct options options;

	options_parse(&options, command->options | OPTION(HELP), argc, argv);
	if (options.given & OPTION(HELP)) {
		print_help(command);
		return 0;
	}
	if (options.given & OPTION(ALL)) {
		if (options.operand_count)
			fail("%s --all takes no name or file", command->name);
		return command->run_all(&options);
	}
	if (options.given & OPTION(IS_LATE_MOUNT))
		fail("--is-late-mount needs --all");

	if (options.operand_count < command->min_operands ||
	    options.operand_count > command->max_operands)
		fail("usage: bloomctl %s [OPTION...] %s; see 'bloomctl %s --help'", command->name,
		     command->usage, command->name);

	if (options.operand_count) {
		options.name = *options.operands++;
		options.operand_count--;
	}
	return command->run(&options);
}

/*
 * Open a placeholder for each closed standard fd, or a filter file could get that fd and be
 * overwritten.
 */
static void reserve_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
			fail("descriptor %d is closed", fd);
}

int main(int argc, char **argv)
{
	static char output[64 * 1024];
	int status = 0;

	reserve_standard_fds();
	setlocale(LC_CTYPE, "C.UTF-8");
	setvbuf(stdout, output, _IOFBF, sizeof(output));
	setvbuf(stderr, nullptr, _IOLBF, 0);

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_ERROR;
	}

	if (!strcmp(argv[1], "--version"))
		puts("bloomctl " BLOOM_VERSION);
	else if (!strcmp(argv[1], "help") && argc > 2)
		print_help(find_command(argv[2]));
	else if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		print_overview(stdout);
	else
		status = run_command(find_command(argv[1]), argc - 1, argv + 1);
	flush_output();
	return status;
}
