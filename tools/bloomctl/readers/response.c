// SPDX-License-Identifier: MIT
/* The HTTP response headers that bloomctl acts on. */
#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "common/text.h"
#include "readers/response.h"

/* The headers whose meaning depends on each other. */
struct time_headers {
	char date[64], retry_after[64];
};

static bool has_prefix(const char *line, const char *prefix)
{
	return !strncasecmp(line, prefix, strlen(prefix));
}

/* Copy the value of the header @line, unless it is too long or not printable. */
static void copy_value(char *to, size_t capacity, const char *line)
{
	struct text value = text_trim(to_text(strchr(line, ':') + 1), " \t\r\n");

	memset(to, 0, capacity);
	for (size_t i = 0; i < value.size; i++)
		if (!isprint((unsigned char)value.data[i]))
			return;
	if (value.size < capacity)
		memcpy(to, value.data, value.size);
}

static void parse_header(struct response *response, struct time_headers *times, const char *line)
{
	struct validators *validators = &response->validators;

	if (has_prefix(line, "HTTP/")) {
		*response = (struct response){ .has_known_end = !has_prefix(line, "HTTP/1") };
		*times = (struct time_headers){};
	} else if (has_prefix(line, "Content-Length:")) {
		response->has_known_end = true;
	} else if (has_prefix(line, "Transfer-Encoding:")) {
		response->has_known_end |= !!strcasestr(line, "chunked");
	} else if (has_prefix(line, "Content-Encoding:")) {
		response->has_unknown_encoding |= strcasestr(line, "br") ||
						  strcasestr(line, "deflate") ||
						  strcasestr(line, "zstd");
	} else if (has_prefix(line, "ETag:")) {
		copy_value(validators->etag, sizeof(validators->etag), line);
	} else if (has_prefix(line, "Last-Modified:")) {
		copy_value(validators->last_modified, sizeof(validators->last_modified), line);
	} else if (has_prefix(line, "Date:")) {
		copy_value(times->date, sizeof(times->date), line);
	} else if (has_prefix(line, "Retry-After:")) {
		copy_value(times->retry_after, sizeof(times->retry_after), line);
	}
}

/* Returns 0 if @text is not an HTTP date. */
static int64_t parse_date(const char *text)
{
	struct tm fields = {};

	return strptime(text, "%a, %d %b %Y %T", &fields) ? timegm(&fields) : 0;
}

void response_parse_headers(struct response *response, FILE *headers)
{
	struct time_headers times = {};
	int64_t date, retry_after;
	char *line = nullptr;
	size_t capacity;

	*response = (struct response){};
	while (getline(&line, &capacity, headers) > 0)
		parse_header(response, &times, line);
	free(line);

	/* A date is compared with the server's clock, since this host's may differ. */
	date = parse_date(times.date) ?: time(nullptr);
	if (isdigit((unsigned char)*times.retry_after))
		retry_after = strtoll(times.retry_after, nullptr, 10);
	else
		retry_after = parse_date(times.retry_after) - date;
	response->retry_after_seconds = MIN(MAX(retry_after, 0), MAX_RETRY_AFTER_SECONDS);

	/* A list may change again within the second of its Last-Modified, and keep that value. */
	if (parse_date(response->validators.last_modified) >= date)
		response->validators = (struct validators){};
}
