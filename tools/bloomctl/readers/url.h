/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_URL_H
#define BLOOMCTL_URL_H

#include <stdint.h>

#include "common/text.h"

/* Whether @source is an http or https URL; whether it is an https one. */
bool is_url(const char *source);
bool is_https_url(const char *source);
/* Returns the scheme and host, newly allocated. Any other part may contain an API key. */
char *url_get_origin(const char *url);
/*
 * Returns the allocated name of a source in messages. A URL is named by its origin, and by its line
 * in @sources_file or, if that is NULL, by its position among the operands.
 */
char *url_describe_source(const char *source, const char *sources_file, uint64_t number);
/* Whether @other has the authority of @url, and its scheme or https. */
bool url_is_same_server(const char *url, const char *other);
/* Whether @text contains a part of @url that could be an API key. */
bool url_is_echoed_in(const char *url, struct text text);

#endif /* BLOOMCTL_URL_H */
