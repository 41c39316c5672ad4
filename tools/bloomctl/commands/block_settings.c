// SPDX-License-Identifier: MIT
/* The settings of a block: from options, from the kernel, and as the text of a block file. */
#include <stdlib.h>

#include "commands/block_settings.h"
#include "common/report.h"
#include "common/scope.h"
#include "common/text.h"

static enum bloom_action get_action(uint64_t given)
{
	if (given & OPTION(MARK))
		return BLOOM_ACTION_MARK;
	if (given & OPTION(COUNT_PACKETS))
		return BLOOM_ACTION_COUNT;
	return BLOOM_ACTION_DROP;
}

struct block_settings block_settings_from_options(const struct options *options)
{
	uint64_t given = options->given;
	bool is_stateless = given & (OPTION(STATELESS) | OPTION(DST) | OPTION(MARK));
	bool is_scoped = given & (OPTION(INTERFACE) | OPTION(PORT));

	if (given & OPTION(MARK) && given & OPTION(COUNT_PACKETS))
		fail("give either --count or --mark; a block that marks counts too");
	if (given & OPTION(STATEFUL) && is_stateless)
		fail("--stateful cannot be combined with --stateless, --dst or --mark");
	if (given & OPTION(UNLISTED_ADDRESSES) && !is_scoped)
		fail("--unlisted needs --port or --interface, since it acts on nearly every address");

	return (struct block_settings){
		.action = get_action(given),
		.flags = (is_stateless ? 0 : BLOOM_BLOCK_STATEFUL) |
			 (is_scoped ? BLOOM_BLOCK_SCOPED : 0) |
			 (given & OPTION(DST) ? BLOOM_BLOCK_DST : 0) |
			 (given & OPTION(UNLISTED_ADDRESSES) ? BLOOM_BLOCK_UNLISTED : 0) |
			 (given & OPTION(LOG) ? BLOOM_BLOCK_LOG : 0),
		.mark = options->mark,
		.scope = options->scope,
	};
}

struct block_settings block_settings_get(struct kbloom *filter, const struct bloom_info *info)
{
	struct block_settings block = { info->out_block_action, info->out_block_flags,
					info->out_block_mark };

	if (block.flags & BLOOM_BLOCK_SCOPED)
		block.action = check_result(kbloom_get_block(filter, &block.flags, &block.mark,
							     &block.scope),
					    info->out_name);
	return block;
}

static void print_options(FILE *out, const struct block_settings *block)
{
	fputs("--force", out);
	if (block->flags & BLOOM_BLOCK_STATEFUL)
		fputs(" --stateful", out);
	if (block->flags & BLOOM_BLOCK_DST)
		fputs(" --dst", out);
	if (block->flags & BLOOM_BLOCK_UNLISTED)
		fputs(" --unlisted", out);
	if (block->flags & BLOOM_BLOCK_LOG)
		fputs(" --log", out);
	for (uint32_t i = 0; i < block->scope.interface_count; i++)
		fprintf(out, " --interface %s", block->scope.interfaces[i]);
	for (uint32_t i = 0; i < block->scope.port_count; i++)
		fprintf(out, "%s%s", i ? "," : " --port ",
			scope_format_ports(&block->scope.ports[i]).text);
	if (block->action == BLOOM_ACTION_MARK)
		fprintf(out, " --mark %#x", block->mark);
	if (block->action == BLOOM_ACTION_COUNT)
		fputs(" --count", out);
	fputc('\n', out);
}

char *block_settings_format(const struct block_settings *block)
{
	char *text = nullptr;
	size_t size;
	FILE *out = check_alloc(open_memstream(&text, &size));

	if (block->action != BLOOM_ACTION_NONE)
		print_options(out, block);
	return check_alloc(fclose(out) ? nullptr : text);
}

struct block_settings block_settings_parse(char *text, const char *path)
{
	char *arguments[2 * (BLOOM_MAX_INTERFACES + BLOOM_MAX_PORTS) + 16] = { "block" };
	struct options options;
	int count = 1;

	/* An editor may have added a byte order mark. */
	if (text_starts_with(to_text(text), "\xef\xbb\xbf"))
		text += 3;
	while ((arguments[count] = strtok_r(text, " \t\r\n", &text)))
		if (++count == ARRAY_SIZE(arguments))
			fail("%s has too many options", path);

	options_parse(&options, BLOCK_OPTIONS, count, arguments);
	if (options.operand_count)
		fail("%s: '%s' is not an option of block", path, *options.operands);
	if (!(options.given & OPTION(STATEFUL)))
		options.given |= OPTION(STATELESS);
	return block_settings_from_options(&options);
}
