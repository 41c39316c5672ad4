// SPDX-License-Identifier: MIT
/* Save and restore: selects the version of the file format. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "format1.h"
#include "format2.h"

int kbloom_save(struct kbloom *filter, int fd)
{
	struct stream out = { .fd = fd, .clock = file_clock_start() };
	struct bloom_info info;
	int err = take_snapshot(filter, &info, 0);

	if (!err) {
		err = info.out_config.kind == BLOOM_KIND_PLAIN ? format1_save(&out, filter, &info) :
								 format2_save(&out, filter, &info);
		filter->backend->release_snapshot(filter);
	}
	free(out.buffer);
	return err;
}

static int read_file(struct stream *in, struct kbloom **filter, struct override override)
{
	/* Preset, so that a file that ends inside the magic gives -ENODATA and not -EILSEQ. */
	struct preamble preamble = { KBLOOM_FILE_MAGIC };
	int err = stream_read(in, &preamble, sizeof(preamble));

	if (memcmp(preamble.magic, KBLOOM_FILE_MAGIC, sizeof(preamble.magic)) != 0)
		return -EILSEQ;
	if (err)
		return err;

	switch (le32toh(preamble.version)) {
	case 1:
		return format1_restore(in, filter, override);
	case 2:
		return format2_restore(in, filter, override);
	default:
		return -EPROTONOSUPPORT;
	}
}

int kbloom_restore_with(struct kbloom **filter, int fd, enum kbloom_place place, uint32_t mask,
			uint32_t options)
{
	struct stream in = { .fd = fd, .clock = file_clock_resume_from_mtime(fd) };
	struct kbloom *restored = nullptr;
	int err = read_file(&in, &restored, (struct override){ place, mask, options });

	free(in.buffer);
	if (!err) {
		*filter = restored;
		return 0;
	}

	/* If the filter was not created, -EOPNOTSUPP means that the module lacks its kind. */
	if (err == -EOPNOTSUPP && restored)
		err = -EBADMSG;
	kbloom_close(restored);
	/* Contents that the filter rejects also mean that the file is corrupt. */
	if (err == -EINVAL || err == -ENOSPC || err == -EPROTOTYPE || err == -EOVERFLOW ||
	    err == -ERANGE)
		return -EBADMSG;
	return err;
}

int kbloom_restore_in(struct kbloom **filter, int fd, enum kbloom_place place)
{
	return kbloom_restore_with(filter, fd, place, 0, 0);
}

int kbloom_restore(struct kbloom **filter, int fd)
{
	return kbloom_restore_in(filter, fd, KBLOOM_IN_KERNEL);
}
