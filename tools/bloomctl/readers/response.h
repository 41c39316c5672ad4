/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_RESPONSE_H
#define BLOOMCTL_RESPONSE_H

#include <stdint.h>
#include <stdio.h>

enum {
	HTTP_OK = 200,
	HTTP_NOT_MODIFIED = 304
};

/* A longer Retry-After is shortened to this, since it is more likely a server's error. */
constexpr int64_t MAX_RETRY_AFTER_SECONDS = 7L * 24 * 3600;

/* The values that make a later request conditional. Each is printable ASCII, or empty. */
struct validators {
	char etag[256], last_modified[64];
};

/* The last response of a request, after any redirects that curl followed. */
struct response {
	int status; /* 0 if there was none */
	bool has_known_end, has_unknown_encoding;
	int64_t retry_after_seconds;
	struct validators validators;
	char location[8192]; /* the absolute URL of a redirect that was not followed */
};

/* Fill in @response from @headers, which has those of each redirect and of the last response. */
void response_parse_headers(struct response *response, FILE *headers);

#endif /* BLOOMCTL_RESPONSE_H */
