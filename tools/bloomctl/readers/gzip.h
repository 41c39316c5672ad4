/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_GZIP_H
#define BLOOMCTL_GZIP_H

#include "common/text.h"

struct gzip;

/* @start is the data already read from the file, or from @outer if that is not NULL. */
struct gzip *gzip_open(struct text start, struct gzip *outer);
void gzip_close(struct gzip *gzip);
/* Like read(), for the decompressed data. Exits with a message about @name if it is corrupt. */
ssize_t gzip_read(struct gzip *gzip, int fd, const char *name, void *out, size_t size);

#endif /* BLOOMCTL_GZIP_H */
