// SPDX-License-Identifier: MIT
/* getline() is not used: it has no line length limit, and cannot report that it would block. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/interrupt.h"
#include "common/report.h"
#include "readers/lines.h"

constexpr size_t READ_SIZE = 128UL * 1024;
constexpr int MAGIC_SIZE = 10;
constexpr int TAR_MAGIC_OFFSET = 257;
#define UTF8_BOM "\xef\xbb\xbf"

void lines_open(struct lines *lines, int fd, const char *name, char terminator)
{
	*lines = (struct lines){
		.fd = fd,
		.name = name,
		.terminator = terminator,
		.buffer = check_alloc(malloc(LINE_MAX_SIZE + 1)),
	};
}

void lines_close(struct lines *lines)
{
	if (lines->fd != STDIN_FILENO)
		close(lines->fd);
	gzip_close(lines->gzip);
	lines->gzip = nullptr;
	free(lines->buffer);
	lines->buffer = nullptr;
}

static bool is_archive(struct text text)
{
	/* a third layer of gzip, zip, xz, zstd, lz4, 7z, compress, and an Excel 97 workbook */
	static const char *const magics[] = {
		"\x1f\x8b\x08",	    "PK\x03\x04", "\3757zX",  "\x28\xb5\x2f\xfd",
		"\x04\x22\x4d\x18", "7z\xbc\xaf", "\x1f\x9d", "\xd0\xcf\x11\xe0",
	};

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (text_starts_with(text, magics[i]))
			return true;
	/* bzip2's magic is printable text, so check the first block's magic too. */
	if (text.size >= MAGIC_SIZE && text_starts_with(text, "BZh"))
		return text_starts_with(text_after(text, 4), "1AY&SY");
	return text.size > TAR_MAGIC_OFFSET && text_has(text_head(text, TAR_MAGIC_OFFSET), '\0') &&
	       text_starts_with(text_after(text, TAR_MAGIC_OFFSET), "ustar");
}

/* Read as lines, most of these formats would produce a filter that matches nothing. */
static void detect_encoding(struct lines *lines)
{
	struct text text = { lines->buffer, lines->end };

	/* A server may apply its Content-Encoding to a file that is gzip already. */
	if (lines->gzip_layers < 2 && text_starts_with(text, "\x1f\x8b\x08")) {
		lines->gzip = gzip_open(text, lines->gzip);
		lines->gzip_layers++;
		lines->end = 0;
		lines->scanned = 0;
		return;
	}
	if (text.size < MAGIC_SIZE && !text_has(text, lines->terminator) && !lines->is_at_eof)
		return;
	lines->is_encoding_detected = true;
	if (!lines->terminator)
		return;

	if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
		fail("%s is UTF-16; convert it with: iconv -f UTF-16 -t UTF-8", lines->name);
	if (is_archive(text))
		fail("%s is compressed, or is an archive or a spreadsheet; unpack it, or export it as CSV",
		     lines->name);
	if (text_starts_with(text, UTF8_BOM)) {
		lines->start = strlen(UTF8_BOM);
		lines->scanned = lines->start;
	}
}

/* A CR at the end of the buffer is converted after the next read, since an LF may follow. */
static void convert_lone_cr_to_lf(struct lines *lines, size_t from)
{
	char *end = lines->buffer + lines->end, *cr = lines->buffer + from;

	for (; (cr = memchr(cr, '\r', end - cr)); cr++)
		if (cr + 1 < end ? cr[1] != '\n' : lines->is_at_eof)
			*cr = '\n';
	lines->scanned = MIN(lines->scanned, from);
}

/* Called when the first line reaches the end of the file or of the buffer. */
static void check_line_ends(const struct lines *lines)
{
	if (lines->terminator == '\n' && !lines->number && lines->end &&
	    memchr(lines->buffer, '\r', lines->end - 1))
		fail("%s has lines that end in CR alone; convert it with: tr '\\r' '\\n'",
		     lines->name);
}

static void drop_rest_of_line(struct lines *lines)
{
	char *end = memchr(lines->buffer, lines->terminator, lines->end);

	lines->start = end ? (size_t)(end + 1 - lines->buffer) : lines->end;
	lines->scanned = lines->start;
	lines->discarding = !end;
}

struct text lines_take_chunk(struct lines *lines)
{
	lines->discarding = false;
	lines->number--;
	return (struct text){ lines->buffer, LINE_MAX_SIZE + 1 };
}

static void read_more(struct lines *lines)
{
	size_t capacity = MIN(READ_SIZE, LINE_MAX_SIZE + 1 - lines->end), old_end = lines->end;
	char *next = lines->buffer + lines->end;
	ssize_t read_size = lines->gzip ?
				    gzip_read(lines->gzip, lines->fd, lines->name, next, capacity) :
				    interruptible_read(lines->fd, next, capacity);
	bool was_detected = lines->is_encoding_detected;

	if (read_size < 0)
		fail("cannot read %s: %s", lines->name, strerror(errno));
	lines->end += read_size;
	lines->is_at_eof = !read_size;

	if (!was_detected)
		detect_encoding(lines);
	if (lines->cr_ends_lines && lines->is_encoding_detected)
		convert_lone_cr_to_lf(lines, was_detected && old_end ? old_end - 1 : lines->start);
}

enum lines_status lines_fill(struct lines *lines)
{
	if (lines->is_at_eof)
		return LINES_END;

	if (lines->start)
		memmove(lines->buffer, lines->buffer + lines->start, lines->end - lines->start);
	lines->end -= lines->start;
	lines->scanned -= lines->start;
	lines->start = 0;

	if (lines->end > LINE_MAX_SIZE) {
		check_line_ends(lines);
		lines->end = 0;
		lines->scanned = 0;
		lines->discarding = true;
		lines->number++;
		return LINES_TOO_LONG;
	}

	read_more(lines);
	if (lines->discarding)
		drop_rest_of_line(lines);
	if (lines->is_at_eof && lines->start < lines->end &&
	    lines->buffer[lines->end - 1] != lines->terminator) {
		check_line_ends(lines);
		lines->unterminated = true;
		lines->buffer[lines->end++] = lines->terminator;
	}
	return LINES_READY;
}
