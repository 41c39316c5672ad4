// SPDX-License-Identifier: MIT
/*
 * Each write() holds whole lines, so processes that share a pipe or a log do not interleave them.
 */
#include <limits.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/results.h"
#include "common/report.h"

size_t fold_results(const struct batch *batch, uint8_t *results, size_t key_count,
		    bool keyless_result, struct partial_record *partial)
{
	uint8_t key_results[BATCH_KEYS];
	size_t key = 0, line = 0;

	if (!batch->is_irregular)
		return key_count;

	memcpy(key_results, results, key_count);
	for (;; line++) {
		size_t end = line < batch->line_count ? batch->key_ends[line] : key_count;

		if (end > key_count)
			return line;
		for (; key < end; key++)
			*partial = (struct partial_record){ true,
							    partial->result || key_results[key] };
		if (line == batch->line_count)
			return line;
		results[line] = partial->has_key ? partial->result : keyless_result;
		*partial = (struct partial_record){};
	}
}

static size_t get_max_write_size(void)
{
	struct stat status;

	if (!fstat(STDOUT_FILENO, &status) && S_ISFIFO(status.st_mode))
		return PIPE_BUF;
	return __fbufsize(stdout);
}

static void print_run(struct text run, char terminator, bool to_terminal)
{
	if (to_terminal) {
		run.size -= run.size && run.data[run.size - 1] == '\r';
		text_print(stdout, run, "");
	} else {
		fwrite_unlocked(run.data, 1, run.size, stdout);
	}
	putchar_unlocked(terminator);
}

void print_selected(const struct input *input, const uint8_t *results, size_t count, bool expected)
{
	const struct text *lines = input->batch.lines;
	bool to_terminal = isatty(STDOUT_FILENO);
	bool may_join = !to_terminal && !input->operands_are_keys;
	size_t max_size = get_max_write_size(), pending_size = 0;

	for (size_t i = 0; i < count; i++) {
		struct text run = lines[i];

		if (results[i] != expected)
			continue;
		if (pending_size + run.size >= max_size) {
			flush_output();
			pending_size = 0;
		}
		/* Write lines that are adjacent in the buffer with one call. */
		while (may_join && i + 1 < count && results[i + 1] == expected &&
		       lines[i + 1].data == run.data + run.size + 1 &&
		       pending_size + run.size + 1 + lines[i + 1].size < max_size)
			run.size += 1 + lines[++i].size;
		print_run(run, input->terminator, to_terminal);
		pending_size += run.size + 1;
	}
	flush_output();
}
