/* SPDX-License-Identifier: MIT */
#ifndef ABI_COMMANDS_H
#define ABI_COMMANDS_H

#include "helpers.h"

/* One sample for each command, and more for those that differ for an exact set or a chain. */
#define SAMPLE_COUNT	   50
#define LAST_COMMAND	   BLOOM_ALLOWLIST
#define MAX_SAMPLE_BUFFERS 3

/* A valid request for one command, with a file on which it succeeds. */
struct sample {
	unsigned int command;
	int fd, helper_fd, directory_fd;
	int filter_fd; /* a filter that contains the key 0, also after the request */
	bool is_exact; /* that filter is an exact set */
	bool has_reply, needs_write_access;
	size_t size;
	union {
		struct bloom_plain header;
		uint8_t bytes[2 * PAGE_SIZE];
	} request __attribute__((aligned(8)));
	/* For each pointer in the request: its offset, and the size of its buffer. */
	struct {
		size_t offset, size;
	} buffers[MAX_SAMPLE_BUFFERS];
};

void open_sample(struct sample *sample, int index);
void close_sample(struct sample *sample);

#endif /* ABI_COMMANDS_H */
