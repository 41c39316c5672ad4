/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_MOUNTS_H
#define BLOOMCTL_MOUNTS_H

#include <stdint.h>
#include <stdio.h>

struct mount {
	uint32_t id;  /* reused after an unmount */
	char *source; /* the device number and the root directory of the mount */
	char *path, *type;
};

/* Parse the next line of /proc/PID/mountinfo. Returns false at EOF. */
bool mount_read(FILE *mountinfo, struct mount *mount);
void mount_free(struct mount *mount);

#endif /* BLOOMCTL_MOUNTS_H */
