/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_DOWNLOAD_H
#define BLOOMCTL_DOWNLOAD_H

#include "readers/fetch.h"
#include "sources/source_list.h"

/*
 * Write the body of @source to the file @fd. Unless @validators is NULL, the request is conditional
 * and the status may be 304. Exits with a message on failure, but fills in @response first.
 */
void download_source(const struct source *source, const struct validators *validators, int fd,
		     struct response *response);

#endif /* BLOOMCTL_DOWNLOAD_H */
