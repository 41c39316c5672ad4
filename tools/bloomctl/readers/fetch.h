/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_FETCH_H
#define BLOOMCTL_FETCH_H

#include <sys/types.h>

#include "common/options.h"
#include "readers/response.h"

struct request {
	const char *url;
	const char *name;		     /* for messages; without the secret parts of the URL */
	char *const *headers;		     /* NULL-terminated; or NULL */
	const struct validators *validators; /* makes the request conditional; or NULL */
	bool stops_at_redirect, refuses_gzip;
};

/* A running curl download. */
struct fetch {
	struct request request;
	pid_t curl;	       /* 0 once it has ended */
	int messages, headers; /* files that get curl's standard error, and the response headers */
	bool is_forced;

	/* After fetch_wait(). */
	int wait_status;
	bool is_https;
	char error[512];
};

double fetch_get_timeout_seconds(const struct options *options);

/* Start to write the body, still with any gzip encoding, to @body_fd. */
void fetch_start(struct fetch *fetch, const struct request *request, const struct options *options,
		 int body_fd);
void fetch_wait(struct fetch *fetch, struct response *response);
/*
 * Exits unless @response is a complete body with status 200, or is the 304 or the redirect that the
 * request allows. @is_gzip means that the body's gzip checksum is verified.
 */
void fetch_check(const struct fetch *fetch, const struct response *response, bool is_gzip);

#endif /* BLOOMCTL_FETCH_H */
