// SPDX-License-Identifier: MIT
/* A valid request for every command, for the tests that inject errors into each. */
#include <stddef.h>

#include "commands.h"

#define KEY_COUNT   3000
#define WORD_COUNT  5000
#define RANGE_COUNT 1500

static uint32_t keys[KEY_COUNT], sizes[KEY_COUNT];
static uint8_t results[KEY_COUNT];
static uint64_t words[WORD_COUNT];
static struct bloom_range ranges[RANGE_COUNT];
static struct bloom_entry entries[RANGE_COUNT];

static void set_request(struct sample *sample, const void *request)
{
	sample->size = ((const struct bloom_plain *)request)->size;
	memcpy(&sample->request, request, sample->size);
}

#define SET_BUFFER(index, type, field, bytes)                                 \
	do {                                                                  \
		sample->buffers[index].offset = offsetof(struct type, field); \
		sample->buffers[index].size = bytes;                          \
	} while (0)

static void fill_buffers(void)
{
	for (int i = 0; i < KEY_COUNT; i++) {
		keys[i] = i;
		sizes[i] = sizeof(*keys);
	}
	for (int i = 0; i < RANGE_COUNT; i++)
		ranges[i] = (struct bloom_range){ 4, 0, { 100, i >> 8, i }, { 100, i >> 8, i, 9 } };
	/* Hosts and networks of both families, with and without a timeout. */
	for (int i = 0; i < RANGE_COUNT; i++)
		entries[i] = (struct bloom_entry){
			{ i % 2 ? 4 : 16, 0, { 101, i >> 8, i }, { 101, i >> 8, i, i % 5 == 0 } },
			i % 3 ? 0 : BLOOM_MAX_TIMEOUT_MS,
		};
	memset(words, 0, sizeof(words));
}

static void open_names_sample(struct sample *sample)
{
	switch (sample->command) {
	case BLOOM_OPEN:
		sample->fd = open_device(O_RDWR);
		break;
	case BLOOM_PUBLISH:
		sample->fd = create_filter(SEEDED(IP, 10));
		set_request(sample, REQUEST(bloom_publish, .name = "other"));
		return;
	case BLOOM_NEXT:
		set_request(sample, REQUEST(bloom_name));
		return;
	default:
		break;
	}
	set_request(sample, REQUEST(bloom_name, .name = "sample"));
}

static void open_watch_sample(struct sample *sample)
{
	sample->helper_fd = create_named("other", SEEDED(PATH, 10));
	sample->directory_fd = open("/dev/shm", O_PATH);
	if (sample->command == BLOOM_WATCH_START) {
		sample->fd = open("/dev/bloom_path", O_RDWR);
		set_request(sample, REQUEST(bloom_watch_start, .name = "other"));
		return;
	}

	sample->fd = start_watch("other", has_permission_events() ? BLOOM_WATCH_DENY : 0, nullptr);
	if (sample->command == BLOOM_WATCH_COVER)
		set_request(sample, REQUEST(bloom_watch_cover, .fd = sample->directory_fd));
	else if (sample->command == BLOOM_WATCH_STATUS)
		set_request(sample, REQUEST(bloom_watch_status));
	else if (sample->command == BLOOM_WATCH_STOP)
		set_request(sample, REQUEST(bloom_plain));
	else
		set_request(sample, REQUEST(bloom_watch_tag, .tag = 1));
}

static void open_common_sample(struct sample *sample)
{
	switch (sample->command) {
	case BLOOM_LIMITS:
		set_request(sample, REQUEST(bloom_limits));
		break;
	case BLOOM_CREATE:
		sample->fd = open_device(O_RDWR);
		set_request(sample,
			    REQUEST(bloom_create,
				    .config = sample->is_exact ? EXACT : SEEDED(TEXT, 10000)));
		break;
	case BLOOM_OPEN ... BLOOM_NEXT:
		open_names_sample(sample);
		break;
	case BLOOM_ADD ... BLOOM_QUERY:
		sample->fd = create_filter(SEEDED(TEXT, 10));
		set_request(sample, REQUEST(bloom_key, .key = POINTER(keys), .key_size = 9000));
		SET_BUFFER(0, bloom_key, key, 9000);
		break;
	case BLOOM_ADD_BATCH ... BLOOM_QUERY_BATCH:
		set_request(sample, REQUEST(bloom_batch, .keys = POINTER(keys), .count = KEY_COUNT,
					    .keys_size = sizeof(keys), .key_sizes = POINTER(sizes),
					    .results = POINTER(results)));
		SET_BUFFER(0, bloom_batch, keys, sizeof(keys));
		SET_BUFFER(1, bloom_batch, key_sizes, sizeof(sizes));
		SET_BUFFER(2, bloom_batch, results, sizeof(results));
		break;
	case BLOOM_INFO ... BLOOM_SNAPSHOT:
		set_request(sample, REQUEST(bloom_info));
		break;
	case BLOOM_CLEAR ... BLOOM_SNAPSHOT_END:
		set_request(sample, REQUEST(bloom_plain));
		break;
	case BLOOM_EXPORT ... BLOOM_IMPORT:
		if (sample->command == BLOOM_IMPORT)
			sample->fd = create_filter(SEEDED(IP, 10000));
		set_request(sample,
			    REQUEST(bloom_words, .words = POINTER(words), .length = WORD_COUNT));
		SET_BUFFER(0, bloom_words, words, sizeof(words));
		break;
	case BLOOM_MERGE:
		sample->helper_fd = create_filter(sample->is_exact ? EXACT : SEEDED(IP, 10000));
		if (sample->is_exact)
			CHECK_EQ(send_entries(sample->helper_fd, BLOOM_ADD_ENTRIES, entries,
					      sizeof(*entries), RANGE_COUNT),
				 0);
		set_request(sample, REQUEST(bloom_merge, .source_fd = sample->helper_fd));
		break;
	case BLOOM_ADD_RANGES ... BLOOM_EXPORT_RANGES:
		set_request(sample,
			    REQUEST(bloom_ranges, .ranges = POINTER(ranges),
				    .table = BLOOM_TABLE_EXCEPTIONS, .count = RANGE_COUNT - 1));
		SET_BUFFER(0, bloom_ranges, ranges, sizeof(ranges) - sizeof(*ranges));
		break;
	case BLOOM_EXPLAIN:
		set_request(sample, REQUEST(bloom_explain, .address_size = 4));
		break;
	case BLOOM_ADD_ENTRIES ... BLOOM_EXPORT_ENTRIES:
		set_request(sample, REQUEST(bloom_entries, .entries = POINTER(entries),
					    .entry_size = sizeof(*entries), .count = RANGE_COUNT));
		SET_BUFFER(0, bloom_entries, entries, sizeof(entries));
		break;
	case BLOOM_BLOCK:
	case BLOOM_ALLOWLIST:
		/* Load bloom_block.ko now, so that no injected fault hits the module load. */
		CHECK_EQ(set_block(sample->fd, BLOOM_ACTION_COUNT), 0);
		CHECK_EQ(set_block(sample->fd, BLOOM_ACTION_NONE), 0);
		if (sample->command == BLOOM_BLOCK)
			set_request(sample, REQUEST(bloom_block, .action = BLOOM_ACTION_COUNT));
		else
			set_request(sample, REQUEST(bloom_plain));
		break;
	case BLOOM_GET_BLOCK:
		set_request(sample, REQUEST(bloom_block, .scope = POINTER(words)));
		SET_BUFFER(0, bloom_block, scope, sizeof(struct bloom_block_scope));
		break;
	default:
		open_watch_sample(sample);
	}
}

static void open_chain_sample(struct sample *sample)
{
	switch (sample->command) {
	case BLOOM_EXPORT_LINK:
		set_request(sample, REQUEST(bloom_link));
		break;
	case BLOOM_IMPORT_LINK:
		sample->fd = create_filter(CHAIN(10, 0));
		set_request(sample, REQUEST(bloom_link, .hashes = 8, .bits = 65536, .elements = 10,
					    .fpr = 1000));
		break;
	case BLOOM_CREATE:
		sample->fd = open_device(O_RDWR);
		set_request(sample, REQUEST(bloom_create, .config = CHAIN(10, 60)));
		break;
	case BLOOM_MERGE:
		sample->helper_fd = create_filter(CHAIN(100, 0));
		CHECK_EQ(send_numbers(sample->helper_fd, BLOOM_ADD_BATCH, 1, 150), 150);
		set_request(sample, REQUEST(bloom_merge, .source_fd = sample->helper_fd));
		break;
	default:
		open_common_sample(sample);
	}
}

static bool is_in_list(unsigned int command, const unsigned int *commands)
{
	while (*commands && *commands != command)
		commands++;
	return *commands;
}

#define FIRST_WATCH_SAMPLE 21
#define FIRST_EXACT_SAMPLE 27
#define FIRST_CHAIN_SAMPLE 41

static unsigned int get_sample_command(int index)
{
	static const unsigned int kind_commands[SAMPLE_COUNT - FIRST_EXACT_SAMPLE] = {
		BLOOM_ADD_ENTRIES, BLOOM_REMOVE_ENTRIES, BLOOM_EXPORT_ENTRIES, BLOOM_CREATE,
		BLOOM_ADD_BATCH,   BLOOM_QUERY_BATCH,	 BLOOM_INFO,	       BLOOM_SNAPSHOT,
		BLOOM_CLEAR,	   BLOOM_MERGE,		 BLOOM_EXPLAIN,	       BLOOM_BLOCK,
		BLOOM_GET_BLOCK,   BLOOM_ALLOWLIST,

		BLOOM_EXPORT_LINK, BLOOM_IMPORT_LINK,	 BLOOM_CREATE,	       BLOOM_ADD_BATCH,
		BLOOM_QUERY_BATCH, BLOOM_INFO,		 BLOOM_SNAPSHOT,       BLOOM_CLEAR,
		BLOOM_MERGE,
	};

	if (index < FIRST_WATCH_SAMPLE)
		return BLOOM_LIMITS + index;
	return index < FIRST_EXACT_SAMPLE ? BLOOM_WATCH_START + index - FIRST_WATCH_SAMPLE :
					    kind_commands[index - FIRST_EXACT_SAMPLE];
}

void open_sample(struct sample *sample, int index)
{
	static const unsigned int
		commands_with_reply[] = { BLOOM_LIMITS,		BLOOM_NEXT,
					  BLOOM_ADD_BATCH,	BLOOM_QUERY_BATCH,
					  BLOOM_INFO,		BLOOM_SNAPSHOT,
					  BLOOM_EXPORT,		BLOOM_EXPLAIN,
					  BLOOM_WATCH_STATUS,	BLOOM_REMOVE_ENTRIES,
					  BLOOM_EXPORT_ENTRIES, BLOOM_EXPORT_LINK,
					  BLOOM_GET_BLOCK,	0 },
		read_only_commands[] = { BLOOM_LIMITS,	     BLOOM_OPEN,
					 BLOOM_NEXT,	     BLOOM_QUERY,
					 BLOOM_QUERY_BATCH,  BLOOM_INFO,
					 BLOOM_SNAPSHOT_END, BLOOM_EXPLAIN,
					 BLOOM_GET_BLOCK,    0 };
	unsigned int command = get_sample_command(index);
	bool is_chain = index >= FIRST_CHAIN_SAMPLE,
	     is_exact = index >= FIRST_EXACT_SAMPLE && !is_chain;
	int fd = create_named("sample", is_chain ? CHAIN(KEY_COUNT / 2, 0) :
					is_exact ? EXACT :
						   SEEDED(IP, 10000));

	*sample = (struct sample){
		.command = command,
		.fd = fd,
		.helper_fd = -1,
		.directory_fd = -1,
		.filter_fd = fd,
		.is_exact = is_exact,
		.has_reply = is_in_list(command, commands_with_reply),
		.needs_write_access = command < BLOOM_WATCH_START &&
				      !is_in_list(command, read_only_commands),
	};
	fill_buffers();
	CHECK_EQ(add_number(fd, 0), 1);
	for (int table = 0; table <= BLOOM_TABLE_EXCEPTIONS && !is_chain; table++)
		CHECK_EQ(send_ranges(fd, BLOOM_ADD_RANGES, table, ranges, RANGE_COUNT), 0);
	CHECK_EQ(run_ioctl(fd, BLOOM_SNAPSHOT, REQUEST(bloom_info)), 0);
	(is_chain ? open_chain_sample : open_common_sample)(sample);
}

void close_sample(struct sample *sample)
{
	if (sample->fd != sample->filter_fd)
		close(sample->fd);
	close(sample->helper_fd);
	close(sample->directory_fd);
	set_block(sample->filter_fd, BLOOM_ACTION_NONE);
	run_ioctl(sample->filter_fd, BLOOM_ALLOWLIST,
		  REQUEST(bloom_plain, .flags = BLOOM_ALLOWLIST_REMOVE));
	send_name(sample->filter_fd, BLOOM_DESTROY, "sample", 0);
	send_name(sample->filter_fd, BLOOM_DESTROY, "other", 0);
	close(sample->filter_fd);
}
