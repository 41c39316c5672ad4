// SPDX-License-Identifier: MIT
/* The --pipe command of a source. The source's data reaches it only as standard input. */
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format.h"
#include "common/report.h"
#include "readers/fetch.h"
#include "readers/url.h"
#include "sources/pipe.h"
#include "sources/temporary.h"

/* The exit status of timeout(1) when the time is up. */
constexpr int EXIT_TIMED_OUT = 124;

/* Debian 12's sh has no pipefail. timeout(1) ends every stage, as they share its process group. */
[[noreturn]] static void exec_command(const struct options *options, int input, int output,
				      int messages)
{
	const char *seconds = format_string("%.3f", fetch_get_timeout_seconds(options));

	limit_file_size(output);
	signal(SIGPIPE, SIG_DFL);
	if (dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    dup2(messages, STDERR_FILENO) >= 0 && !prctl(PR_SET_PDEATHSIG, SIGTERM))
		execlp("timeout", "timeout", "--kill-after=5", seconds, "bash", "--norc", "-e",
		       "-o", "pipefail", "-c", "--", options->pipe_command, nullptr);
	dprintf(messages, "cannot run timeout: %s", strerror(errno));
	_exit(EXIT_ERROR);
}

int run_pipe_command(const struct source *source, int input)
{
	int output = create_temporary_file(), messages = create_temporary_file(), status;
	char text[4096] = "";
	pid_t child = fork();

	if (!child)
		exec_command(&source->options, input, output, messages);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 ||
	    pread(messages, text, sizeof(text) - 1, 0) < 0 || lseek(output, 0, SEEK_SET))
		fail("%s: cannot run its --pipe command: %s", source->name, strerror(errno));
	close(messages);

	/* The message may quote an error page, which may repeat an API key. */
	if (is_url(source->location) &&
	    (source->options.header_file || url_is_echoed_in(source->location, to_text(text))))
		*text = '\0';

	status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	if (status == EXIT_TIMED_OUT)
		fail("%s: its --pipe command timed out; --fetch-timeout sets the limit",
		     source->name);
	if (status == 128 + SIGXFSZ)
		fail("%s: the output of its --pipe command exceeds half of the free space in %s",
		     source->name, get_temporary_directory());
	if (status)
		fail("%s: its --pipe command failed with status %d%s%.*s", source->name, status,
		     *text ? ": " : "", (int)strcspn(text, "\n"), text);
	return output;
}
