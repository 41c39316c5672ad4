/* SPDX-License-Identifier: MIT */
#ifndef KBLOOM_FORMAT1_H
#define KBLOOM_FORMAT1_H

#include "stream.h"

/* Write the snapshot that @info describes. */
int format1_save(struct stream *out, struct kbloom *filter, const struct bloom_info *info);
/* Read what follows the preamble. The caller closes *@filter after an error. */
int format1_restore(struct stream *in, struct kbloom **filter, struct override override);

#endif /* KBLOOM_FORMAT1_H */
