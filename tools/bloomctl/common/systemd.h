/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_SYSTEMD_H
#define BLOOMCTL_SYSTEMD_H

#include "common/text.h"

/* These implement systemd's protocols directly: linking libsystemd would slow every startup. */

/* Returns a socket for journal_send(), or exits with a message. */
int journal_open(void);
/* @fields are NAME=value lines. Never blocks. Returns false if the entry was not sent. */
bool journal_send(int journal, struct text fields);
/* Send READY=1 to the service manager, if NOTIFY_SOCKET is set. */
void systemd_notify_ready(void);

#endif /* BLOOMCTL_SYSTEMD_H */
