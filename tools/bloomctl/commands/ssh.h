/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_SSH_H
#define BLOOMCTL_SSH_H

#include "kbloom.h"

/* Only @client is always known. The other fields are zero if sshd did not export them. */
struct ssh_session {
	struct bloom_range client, server;
	unsigned int client_port, server_port;
};

/* Returns the SSH session that runs this process, or NULL if there is none. */
const struct ssh_session *ssh_get_session(void);

#endif /* BLOOMCTL_SSH_H */
