// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "common/format.h"
#include "readers/entry.h"
#include "readers/url.h"

constexpr size_t MIN_SECRET_SIZE = 6;

bool is_https_url(const char *source)
{
	return !strncasecmp(source, "https://", strlen("https://"));
}

bool is_url(const char *source)
{
	return is_https_url(source) || !strncasecmp(source, "http://", strlen("http://"));
}

static struct text get_authority(const char *url)
{
	const char *start = strstr(url, "://") + strlen("://");

	return (struct text){ start, strcspn(start, "/?#\\ \t") };
}

/*
 * Returns the host and port. A non-numeric port is dropped: it is the start of a password that
 * contains an unescaped slash.
 */
static struct text get_host(const char *url)
{
	struct text host = get_authority(url);
	const char *at = memrchr(host.data, '@', host.size), *colon;

	if (at)
		host = text_between(at + 1, text_end(host));
	colon = memrchr(host.data, ':', host.size);
	if (colon && !text_ends_with(host, "]") &&
	    !text_is_all(text_between(colon + 1, text_end(host)), DIGITS))
		return text_between(host.data, colon);
	return host;
}

char *url_get_origin(const char *url)
{
	struct text host = get_host(url);

	return format_string("%.*s%.*s", (int)(get_authority(url).data - url), url, (int)host.size,
			     host.data);
}

char *url_describe_source(const char *source, const char *sources_file, uint64_t number)
{
	char *origin, *name;

	if (!strstr(source, "://"))
		return format_string("%s", strcmp(source, "-") != 0 ? source : "standard input");

	origin = url_get_origin(source);
	if (sources_file)
		name = format_string("%s (%s:%" PRIu64 ")", origin, sources_file, number);
	else
		name = format_string("%s (source %" PRIu64 ")", origin, number);
	free(origin);
	return name;
}

/* Unlike get_authority(), this does not stop at a backslash, which curl takes as part of a user. */
static struct text get_whole_authority(const char *url)
{
	const char *start = get_authority(url).data;

	return (struct text){ start, strcspn(start, "/?#") };
}

bool url_is_same_server(const char *url, const char *other)
{
	return (is_https_url(other) || !is_https_url(url)) &&
	       text_equals_ignoring_case(get_whole_authority(url), get_whole_authority(other));
}

bool url_is_echoed_in(const char *url, struct text text)
{
	struct text rest = to_text(get_authority(url).data), host = get_host(url);

	while (rest.size) {
		struct text part = text_head(rest, text_until(rest, "/?#&=;:@."));
		bool is_public = part.data >= host.data && part.data < text_end(host);

		if (!is_public && part.size >= MIN_SECRET_SIZE &&
		    memmem(text.data, text.size, part.data, part.size))
			return true;
		rest = text_after(rest, part.size + (part.size < rest.size));
	}
	return false;
}
