// SPDX-License-Identifier: MIT
/* gzread() is not used: it blocks until its buffer is full, which delays a slow pipe. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "common/interrupt.h"
#include "common/report.h"
#include "readers/gzip.h"

constexpr size_t INPUT_BUFFER_SIZE = 64UL * 1024;
constexpr int GZIP_HEADER = 16; /* added to windowBits to select the gzip format */

struct gzip {
	z_stream stream;
	struct gzip *outer;
	bool in_padding; /* zeros after the last member, as tapes and some servers add */
	bool in_member;	 /* a file may have several concatenated members */
	unsigned char compressed[];
};

struct gzip *gzip_open(struct text start, struct gzip *outer)
{
	struct gzip *gzip =
		check_alloc(calloc(1, sizeof(*gzip) + MAX(start.size, INPUT_BUFFER_SIZE)));

	gzip->outer = outer;
	gzip->stream.next_in = memcpy(gzip->compressed, start.data, start.size);
	gzip->stream.avail_in = start.size;
	if (inflateInit2(&gzip->stream, GZIP_HEADER + MAX_WBITS) != Z_OK)
		check_alloc(nullptr);
	return gzip;
}

void gzip_close(struct gzip *gzip)
{
	while (gzip) {
		struct gzip *outer = gzip->outer;

		inflateEnd(&gzip->stream);
		free(gzip);
		gzip = outer;
	}
}

static void skip_padding(struct gzip *gzip, const char *name)
{
	z_stream *stream = &gzip->stream;

	gzip->in_padding |= !gzip->in_member && stream->avail_in && !*stream->next_in;
	for (; gzip->in_padding && stream->avail_in; stream->avail_in--)
		if (*stream->next_in++)
			fail("%s is a damaged gzip file: data follows its zero padding", name);
}

/* NOLINTNEXTLINE(misc-no-recursion): lines.c opens at most two layers */
ssize_t gzip_read(struct gzip *gzip, int fd, const char *name, void *out, size_t size)
{
	z_stream *stream = &gzip->stream;

	stream->next_out = out;
	stream->avail_out = size;
	for (;;) {
		int status;
		ssize_t read_size;

		skip_padding(gzip, name);
		gzip->in_member |= stream->avail_in > 0;
		status = inflate(stream, Z_NO_FLUSH);
		if (status == Z_STREAM_END)
			gzip->in_member = inflateReset(stream) != Z_OK;
		else if (status != Z_OK && status != Z_BUF_ERROR)
			fail("%s is a damaged gzip file: %s", name, stream->msg ?: zError(status));
		if (stream->avail_out < size)
			return (ssize_t)(size - stream->avail_out);
		if (stream->avail_in)
			continue;

		if (gzip->outer)
			read_size = gzip_read(gzip->outer, fd, name, gzip->compressed,
					      INPUT_BUFFER_SIZE);
		else
			read_size = interruptible_read(fd, gzip->compressed, INPUT_BUFFER_SIZE);
		if (!read_size && gzip->in_member)
			fail("%s is a gzip file that was truncated", name);
		if (read_size <= 0)
			return read_size;
		stream->next_in = gzip->compressed;
		stream->avail_in = read_size;
	}
}
