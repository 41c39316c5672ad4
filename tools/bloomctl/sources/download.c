// SPDX-License-Identifier: MIT
/* Downloads a source to a file, with the headers of its --header-file. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/duration.h"
#include "common/report.h"
#include "readers/entry.h"
#include "readers/lines.h"
#include "readers/url.h"
#include "sources/download.h"
#include "sources/temporary.h"

constexpr int MAX_REDIRECTS = 10;
constexpr size_t MAX_HEADERS = 32;

#define HEADER_NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

/* Returns a copy of @line. No message quotes it, and from now on none shows its value. */
static char *parse_header(struct text line, const struct lines *lines)
{
	size_t name_size = text_span(line, HEADER_NAME_BYTES);
	struct text value = text_after(line, name_size);

	if (!name_size || value.size < 2 || *value.data != ':' || text_has(line, '\0') ||
	    text_has(line, '\r'))
		fail("%s:%" PRIu64 ": a header must have the form 'Name: value'", lines->name,
		     lines->number);

	while (value.size) {
		value = text_after(value, 1);
		hide_in_messages(text_head(value, text_until(value, " \t=;,\"")));
		value = text_after(value, text_until(value, " \t=;,\""));
	}
	return check_alloc(strndup(line.data, line.size));
}

/* Fill @headers, which has MAX_HEADERS elements and a terminating NULL. */
static void read_header_file(const char *path, char **headers)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	enum lines_status status;
	struct lines lines;
	size_t count = 0;

	if (fd < 0)
		fail("cannot open %s: %s", path, strerror(errno));
	lines_open(&lines, fd, path, '\n');
	while ((status = lines_fill(&lines)) == LINES_READY) {
		for (struct text line; lines_take(&lines, &line);) {
			line = text_trim(line, BLANKS);
			if (!line.size || *line.data == '#')
				continue;
			if (count == MAX_HEADERS)
				fail("%s has more than %zu headers", path, MAX_HEADERS);
			headers[count++] = parse_header(line, &lines);
		}
	}
	if (status == LINES_TOO_LONG)
		fail("%s:%" PRIu64 ": the line is too long", path, lines.number);
	if (!count)
		fail("%s has no header", path);
	lines_close(&lines);
}

static bool is_gzip_file(int fd)
{
	char magic[3];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       !memcmp(magic, "\x1f\x8b\x08", sizeof(magic));
}

/* All requests of a source share its timeout, which ends at @deadline_ms. */
static void send_request(const struct source *source, const struct request *request, int fd,
			 int64_t deadline_ms, struct response *response)
{
	struct options options = source->options;
	struct fetch fetch;

	options.fetch_timeout_ms = MAX(deadline_ms - get_monotonic_ms(), 1);
	if (ftruncate(fd, 0) || lseek(fd, 0, SEEK_SET))
		fail("cannot fetch %s: %s", source->name, strerror(errno));
	fetch_start(&fetch, request, &options, fd);
	fetch_wait(&fetch, response);
	/* The reader verifies the end of a gzip stream, but a --pipe command may not. */
	fetch_check(&fetch, response, !source->options.pipe_command && is_gzip_file(fd));
}

/* curl would send the headers to every host in a chain of redirects, so follow them here. */
static void follow_redirects(const struct source *source, struct request *request, int fd,
			     int64_t deadline_ms, struct response *response)
{
	static char url[sizeof(response->location)];

	for (int count = 0; *response->location; count++) {
		if (count == MAX_REDIRECTS)
			fail("cannot fetch %s: more than %d redirects", source->name,
			     MAX_REDIRECTS);
		if (is_https_url(request->url) ? !is_https_url(response->location) :
						 !is_url(response->location))
			fail("cannot fetch %s: it redirects from https to http, or to another protocol",
			     source->name);
		if (!url_is_same_server(request->url, response->location))
			request->headers = nullptr;
		request->url = memcpy(url, response->location, sizeof(url));
		send_request(source, request, fd, deadline_ms, response);
	}
}

void download_source(const struct source *source, const struct validators *validators, int fd,
		     struct response *response)
{
	static char *headers[MAX_HEADERS + 1];
	int64_t deadline_ms = get_monotonic_ms() +
			      (int64_t)(1000 * fetch_get_timeout_seconds(&source->options));
	const char *header_file = source->options.header_file;
	struct request request = {
		.url = source->location,
		.name = source->name,
		.headers = headers,
		.validators = validators,
		.stops_at_redirect = header_file,
		/* A command gets the same bytes as from "curl URL | COMMAND". */
		.refuses_gzip = source->options.pipe_command,
	};

	if (header_file)
		read_header_file(header_file, headers);
	limit_file_size(fd);
	send_request(source, &request, fd, deadline_ms, response);
	follow_redirects(source, &request, fd, deadline_ms, response);
}
