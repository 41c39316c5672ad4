// SPDX-License-Identifier: MIT
/*
 * sshd exports the client's address in the environment. sudo removes it, so ancestor processes are
 * searched too.
 */
#include <stdlib.h>
#include <unistd.h>

#include "commands/ssh.h"
#include "common/report.h"
#include "readers/address.h"

/* Find the record of /proc/PID/FILE that starts with @label, and return what follows. */
static char *find_in_proc(pid_t process, const char *file, char separator, const char *label)
{
	char path[64], *record = nullptr, *found = nullptr;
	size_t capacity = 0;
	FILE *in;

	snprintf(path, sizeof(path), "/proc/%d/%s", process, file);
	in = fopen(path, "re");
	if (!in)
		return nullptr;
	while (!found && getdelim(&record, &capacity, separator, in) > 0)
		if (text_starts_with(to_text(record), label))
			found = check_alloc(strdup(record + strlen(label)));
	free(record);
	fclose(in);
	return found;
}

static pid_t get_parent_pid(pid_t process)
{
	char *number = find_in_proc(process, "status", '\n', "PPid:");
	pid_t parent = number ? (pid_t)strtol(number, nullptr, 10) : 0;

	free(number);
	return parent;
}

/* Returns false if @word is not an address, which may have a %zone. */
static bool parse_address(const char *word, struct bloom_range *host)
{
	return !address_parse((struct text){ word, strcspn(word, "%") }, host);
}

/* SSH_CONNECTION is "CLIENT PORT SERVER PORT", and SSH_CLIENT is the same without SERVER. */
static bool parse_session(char *value, struct ssh_session *session)
{
	char *words[4];
	size_t count = 0;

	while (count < ARRAY_SIZE(words) && (words[count] = strtok_r(value, " ", &value)))
		count++;
	if (!count || !parse_address(words[0], &session->client))
		return false;

	if (count >= 3) {
		session->client_port = strtoul(words[1], nullptr, 10);
		session->server_port = strtoul(words[count - 1], nullptr, 10);
	}
	if (count == 4 && !parse_address(words[2], &session->server))
		session->server = (struct bloom_range){};
	return true;
}

static bool find_session(struct ssh_session *session)
{
	bool found = false;

	for (pid_t process = getpid(); process > 0 && !found; process = get_parent_pid(process)) {
		char *value = find_in_proc(process, "environ", '\0', "SSH_CONNECTION=") ?:
				      find_in_proc(process, "environ", '\0', "SSH_CLIENT=");

		found = value && parse_session(value, session);
		free(value);
	}
	return found;
}

const struct ssh_session *ssh_get_session(void)
{
	static struct ssh_session session;
	static bool is_searched, is_found;

	if (!is_searched)
		is_found = find_session(&session);
	is_searched = true;
	return is_found ? &session : nullptr;
}
