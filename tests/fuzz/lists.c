// SPDX-License-Identifier: MIT
/* The whole reader, for every key type. The first byte picks the options, and the second the selection. */
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#include "failure.h"
#include "fuzz.h"
#include "readers/input.h"

static void check_batch(const struct input *input)
{
	const struct batch *batch = &input->batch;
	struct text rest = { batch->data, batch->bytes };

	for (size_t i = 0; i < batch->count; i++) {
		struct text key = text_head(rest, batch->sizes[i]);

		assert(key.size <= rest.size && key.size <= BLOOM_MAX_KEY_SIZE);
		if (input->parser.type == BLOOM_TYPE_IP)
			assert(key.size == 4 || key.size == 16);
		if (input->parser.type == BLOOM_TYPE_PATH)
			assert(*key.data == '/' && !text_has(key, '\0') &&
			       !memmem(key.data, key.size, "/../", 4));
		rest = text_after(rest, key.size);
	}
	for (size_t i = 0; i < batch->line_count && !(input->flags & INPUT_FILES); i++) {
		struct text line = batch->lines[i];

		/* print_selected() writes adjacent records together with the byte between them. */
		assert(!i || line.data != text_end(batch->lines[i - 1]) + 1 ||
		       line.data[-1] == input->terminator);
		assert(!__asan_region_is_poisoned((char *)line.data, line.size));
		assert(!batch->is_irregular ||
		       (batch->key_ends[i] <= batch->count &&
			(!i || batch->key_ends[i] >= batch->key_ends[i - 1])));
	}
	assert(!rest.size && batch->range_count <= ARRAY_SIZE(batch->ranges));
	for (size_t i = 0; i < batch->range_count; i++)
		assert(batch->ranges[i].timeout_ms <= BLOOM_MAX_TIMEOUT_MS);
}

static const struct selection *get_selection(uint8_t index)
{
	static const struct {
		const char *columns[2], *condition;
	} arguments[] = {
		{},
		{ { "ip" } },
		{ { "2" } },
		{ { "1-2" } },
		{ { "net" }, "region=eu" },
		{ { "v4", "v6" } },
		{ { "start-end" } },
		{ { ".*.value" }, "cc!=CL" },
		{ { "net/len" } },
		{ { "1", "3" }, "2=a,b" },
		{ { "." } },
		{ {}, "2=CL" },
	};
	static struct selection selections[ARRAY_SIZE(arguments)];
	struct selection *selection = &selections[index %= ARRAY_SIZE(arguments)];

	if (!selection_is_empty(selection))
		return selection;
	for (size_t i = 0; i < 2 && arguments[index].columns[i]; i++)
		selection_add_column(selection, arguments[index].columns[i]);
	if (arguments[index].condition)
		selection_add_condition(selection, arguments[index].condition);
	return selection;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct options options = {};
	unsigned int flags = size % 3 ? INPUT_FILES : 0;
	struct input *input;
	int fd;

	if (size < 2)
		return 0;
	options.given = (*data & 4 ? OPTION(NULL) : 0) | (*data & 8 ? OPTION(SKIP_INVALID) : 0);
	options.selection = *get_selection(data[1]);
	/* input_open() refuses this, before there is an input to close. */
	if ((*data & 3) != BLOOM_TYPE_IP && text_is(options.selection.columns[0], "1-2"))
		return 0;
	options.delimiter = *data & 64 ? ';' : 0;

	fd = file_of(data + 2, size - 2);
	dup2(fd, STDIN_FILENO);
	close(fd);

	if (*data & 16)
		flags = INPUT_NO_NETWORKS;
	else if (*data & 32 && (*data & 3) == BLOOM_TYPE_TEXT)
		flags = INPUT_NO_NETWORKS | INPUT_DEDUP;
	else if ((*data & 3) == BLOOM_TYPE_IP)
		flags |= *data & 128 ? INPUT_SKIP_LOCAL | INPUT_TIMEOUTS :
				       INPUT_REFUSE_LOCAL | INPUT_NO_TIMEOUTS;
	input = input_open(&options, *data & 3, flags & ~INPUT_FILES);
	input->flags |= flags;
	if (!setjmp(after_failure))
		while (input_next(input))
			check_batch(input);

	input_close(input);
	return 0;
}
