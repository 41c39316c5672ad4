/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_LINES_H
#define BLOOMCTL_LINES_H

#include <stdint.h>

#include "readers/gzip.h"

constexpr size_t LINE_MAX_SIZE = 1024UL * 1024;

/* Splits a file into lines, in a buffer of fixed size. */
struct lines {
	int fd;
	struct gzip *gzip; /* NULL unless the file is compressed */
	unsigned int gzip_layers;
	const char *name;
	char terminator;
	bool cr_ends_lines; /* set if keys cannot contain a CR */
	uint64_t number;    /* number of the last line returned */
	char *buffer;
	size_t start, end; /* offsets of the unconsumed data */
	size_t scanned;	   /* no terminator lies between start and here */
	bool is_encoding_detected, is_at_eof, discarding;
	bool unterminated; /* only the last line is left, and it had no terminator */
};

enum lines_status {
	LINES_READY,
	LINES_TOO_LONG,
	LINES_END
};

void lines_open(struct lines *lines, int fd, const char *name, char terminator);
void lines_close(struct lines *lines);
/* Read more data. Invalidates the lines returned so far. */
enum lines_status lines_fill(struct lines *lines);
/* After LINES_TOO_LONG: return the buffered part of the line. Its rest follows as a new line. */
struct text lines_take_chunk(struct lines *lines);

/* Make the next line start with @line, which must be the last line returned. */
static inline void lines_join_next(struct lines *lines, struct text line)
{
	lines->start = line.data - lines->buffer;
}

/* Get the next buffered line, without its terminator. Returns false if there is none. */
static inline bool lines_take(struct lines *lines, struct text *line)
{
	char *end = memchr(lines->buffer + lines->scanned, lines->terminator,
			   lines->end - lines->scanned);

	if (!end) {
		lines->scanned = lines->end;
		return false;
	}
	*line = (struct text){ lines->buffer + lines->start, end - lines->buffer - lines->start };
	lines->start = end + 1 - lines->buffer;
	lines->scanned = lines->start;
	lines->number++;
	return true;
}

#endif /* BLOOMCTL_LINES_H */
