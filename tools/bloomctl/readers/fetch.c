// SPDX-License-Identifier: MIT
/* One HTTP request, by a curl process. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format.h"
#include "common/report.h"
#include "readers/fetch.h"
#include "readers/url.h"

constexpr int DEFAULT_TIMEOUT_MS = 300000;
/* Abort a transfer after this many seconds without data. */
#define STALL_SECONDS "30"
#define STATUS_LABEL  "HTTP status "
constexpr int EXIT_CANNOT_RUN = 127;

double fetch_get_timeout_seconds(const struct options *options)
{
	return (double)(options->fetch_timeout_ms ?: DEFAULT_TIMEOUT_MS) / 1000;
}

/* Write OPTION = "PREFIXVALUE". @value has no line break. */
static void print_option(FILE *config, const char *option, const char *prefix, const char *value)
{
	fprintf(config, "%s = \"%s", option, prefix);
	for (; *value; value++)
		fprintf(config, "%s%c", is_one_of(*value, "\"\\") ? "\\" : "", *value);
	fputs("\"\n", config);
}

/* The URL and the headers go in a config file, because other users can read the command line. */
static int create_curl_config(const struct request *request)
{
	const struct validators *validators = request->validators;
	int fd = memfd_create("config", MFD_CLOEXEC);
	FILE *config = fd < 0 ? nullptr : fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");

	if (!config)
		return -1;
	print_option(config, "url", "", request->url);
	for (char *const *header = request->headers; header && *header; header++)
		print_option(config, "header", "", *header);
	if (validators && *validators->etag)
		print_option(config, "header", "If-None-Match: ", validators->etag);
	if (validators && *validators->last_modified)
		print_option(config, "header", "If-Modified-Since: ", validators->last_modified);
	/* Not --compressed: curl does not check that a gzip stream reaches its end, and gzip.c does. */
	if (!request->refuses_gzip)
		print_option(config, "header", "Accept-Encoding: ", "gzip");
	if (!request->stops_at_redirect)
		fputs("location\n", config);
	return fclose(config) || lseek(fd, 0, SEEK_SET) ? -1 : fd;
}

[[noreturn]] static void run_curl(const struct fetch *fetch, double timeout_seconds, int body)
{
	int configuration = create_curl_config(&fetch->request);
	const char *seconds = format_string("%.3f", timeout_seconds);
	const char *headers = format_string("/proc/self/fd/%d", dup(fetch->headers));

	if (configuration >= 0 && dup2(fetch->messages, STDERR_FILENO) >= 0 &&
	    dup2(body, STDOUT_FILENO) >= 0 && dup2(configuration, STDIN_FILENO) >= 0 &&
	    !prctl(PR_SET_PDEATHSIG, SIGKILL))
		execlp("curl", "curl", "--disable", "--config", "-", "--silent", "--show-error",
		       "--fail", "--globoff", "--proto",
		       is_https_url(fetch->request.url) ? "=https" : "=http,https", "--max-time",
		       seconds, "--connect-timeout", STALL_SECONDS, "--speed-time", STALL_SECONDS,
		       "--speed-limit", "1", "--dump-header", headers, "--write-out",
		       "%{stderr}" STATUS_LABEL "%{http_code}\n%{scheme}\n%{redirect_url}\n",
		       nullptr);
	dprintf(fetch->messages, "cannot run curl: %s", strerror(errno));
	_exit(EXIT_CANNOT_RUN);
}

void fetch_start(struct fetch *fetch, const struct request *request, const struct options *options,
		 int body_fd)
{
	if (strpbrk(request->url, " \t\r\n"))
		fail("cannot fetch %s: a URL cannot contain whitespace; write a space as %%20",
		     request->name);

	/* If the caller ignores SIGCHLD, waitpid() cannot return curl's status. */
	signal(SIGCHLD, SIG_DFL);
	*fetch = (struct fetch){
		.request = *request,
		.messages = memfd_create("messages", MFD_CLOEXEC),
		.headers = memfd_create("headers", MFD_CLOEXEC),
		.is_forced = options->given & OPTION(FORCE),
	};
	fetch->curl = fetch->messages < 0 || fetch->headers < 0 ? -1 : fork();
	if (fetch->curl < 0)
		fail("cannot fetch %s: %s", request->name, strerror(errno));
	if (!fetch->curl)
		run_curl(fetch, fetch_get_timeout_seconds(options), body_fd);
}

/* @messages has any error of curl, and then the three lines of --write-out. */
static void parse_messages(struct fetch *fetch, char *messages, struct response *response)
{
	char *next = strstr(messages, "\n" STATUS_LABEL) ?: strstr(messages, STATUS_LABEL);
	const char *scheme, *location;

	snprintf(fetch->error, sizeof(fetch->error), "%.*s", (int)strcspn(messages, "\n"),
		 messages);
	if (!next)
		return;
	response->status = (int)strtol(strstr(next, STATUS_LABEL) + strlen(STATUS_LABEL), &next,
				       10);
	strsep(&next, "\n");
	scheme = strsep(&next, "\n");
	location = strsep(&next, "\n");
	fetch->is_https = scheme && !strcasecmp(scheme, "https");
	if (fetch->request.stops_at_redirect && next &&
	    strlen(location) < sizeof(response->location))
		memcpy(response->location, location, strlen(location) + 1);
}

void fetch_wait(struct fetch *fetch, struct response *response)
{
	char messages[sizeof(response->location) + 1024] = "";
	FILE *headers = check_alloc(fdopen(fetch->headers, "r"));

	if (TEMP_FAILURE_RETRY(waitpid(fetch->curl, &fetch->wait_status, 0)) < 0 ||
	    pread(fetch->messages, messages, sizeof(messages) - 1, 0) < 0)
		fail("cannot fetch %s: %s", fetch->request.name, strerror(errno));
	fetch->curl = 0;
	response_parse_headers(response, headers);
	parse_messages(fetch, messages, response);
	close(fetch->messages);
	fclose(headers);
}

void fetch_check(const struct fetch *fetch, const struct response *response, bool is_gzip)
{
	const char *name = fetch->request.name;

	if (WIFSIGNALED(fetch->wait_status) && WTERMSIG(fetch->wait_status) == SIGXFSZ)
		fail("cannot fetch %s: its body exceeds half of the free disk space", name);
	if (WIFSIGNALED(fetch->wait_status))
		fail("cannot fetch %s: curl was killed", name);
	if (!fetch->wait_status && (*response->location || (response->status == HTTP_NOT_MODIFIED &&
							    fetch->request.validators)))
		return;

	/* curl accepts any status below 400, but only 200 has a complete body. */
	if (fetch->wait_status || response->status != HTTP_OK)
		fail("cannot fetch %s: %s", name, fetch->error);
	if (response->has_unknown_encoding)
		fail("cannot fetch %s: its Content-Encoding is not gzip, the only one that was requested",
		     name);
	/* curl 7.88 does not report a TLS connection that ends without close_notify. */
	if (!response->has_known_end && !is_gzip && !fetch->is_forced && fetch->is_https)
		fail("cannot fetch %s: the response has no Content-Length and is not chunked, so it may be truncated; to accept it, give --force",
		     name);
}
