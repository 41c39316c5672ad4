/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
#ifndef _UAPI_LINUX_BLOOM_PATH_H
#define _UAPI_LINUX_BLOOM_PATH_H

#include <linux/bloom.h>
#include <linux/types.h>

/**
 * DOC: /dev/bloom_path
 *
 * An open file is one watch. Start it, give it directories to cover, and read()
 * events until it is stopped or closed. Requests and errors follow the rules
 * of /dev/bloom. Opening, starting and covering need CAP_SYS_ADMIN in the
 * initial user namespace.
 */

/**
 * struct bloom_watch_start - BLOOM_WATCH_START: choose the filter and the mode
 * @size: sizeof(struct bloom_watch_start)
 * @flags: BLOOM_WATCH_*
 * @name: a path filter in the caller's network namespace
 *
 * EBUSY: already started. EPROTOTYPE: not a path filter. EOPNOTSUPP: this
 * kernel cannot deny opens.
 */
struct bloom_watch_start {
	__u32 size;
	__u32 flags;
	char name[BLOOM_NAME_SIZE];
};

#define BLOOM_WATCH_UNLISTED (1U << 0) /* select what is not in the filter */
#define BLOOM_WATCH_EXEC     (1U << 1) /* only opens for execution */
#define BLOOM_WATCH_DENY     (1U << 2) /* fail selected opens with EPERM */
#define BLOOM_WATCH_START    _IO(BLOOM_IOCTL_TYPE, 0x20)

/**
 * struct bloom_watch_cover - BLOOM_WATCH_COVER: watch a directory, on one filesystem
 * @size: sizeof(struct bloom_watch_cover)
 * @flags: zero, or BLOOM_COVER_EXCLUDE
 * @fd: the directory, or a file that is a mount point; O_PATH is sufficient
 * @tag: zero, or any number by which to remove the cover, such as a mount's id
 *
 * Keys start with the path by which the caller sees @fd now. Cover each mount
 * below it as well. ENOENT: the watch is not running, or the directory is deleted.
 * EOPNOTSUPP: opens there cannot be watched, or cannot be denied. To verify that
 * denial works, the directory is opened, unless it has a @tag: any user may be serving
 * the filesystem of such a directory.
 *
 * BLOOM_COVER_EXCLUDE instead hides all that is below the directory from the covers
 * above it. Exclude first, and then cover.
 */
struct bloom_watch_cover {
	__u32 size;
	__u32 flags;
	__s32 fd;
	__u32 tag;
};

#define BLOOM_COVER_EXCLUDE (1U << 0)
#define BLOOM_WATCH_COVER   _IO(BLOOM_IOCTL_TYPE, 0x21)

/**
 * struct bloom_watch_status - BLOOM_WATCH_STATUS
 * @size: sizeof(struct bloom_watch_status)
 * @flags: zero
 * @out_dropped: events dropped because the queue was full; their verdicts still applied
 */
struct bloom_watch_status {
	__u32 size;
	__u32 flags;
	__aligned_u64 out_dropped;
};

#define BLOOM_WATCH_STATUS _IO(BLOOM_IOCTL_TYPE, 0x22)

/* Takes a struct bloom_plain. Stops the watch; read() returns the queued events, then 0. */
#define BLOOM_WATCH_STOP _IO(BLOOM_IOCTL_TYPE, 0x23)

/**
 * struct bloom_watch_tag - BLOOM_WATCH_UNCOVER, BLOOM_WATCH_HAS_COVER
 * @size: sizeof(struct bloom_watch_tag)
 * @flags: zero
 * @tag: as given to BLOOM_WATCH_COVER; not zero
 * @reserved: zero
 *
 * BLOOM_WATCH_UNCOVER removes every cover that has the tag. BLOOM_WATCH_HAS_COVER
 * returns 1 if there is one whose directory is neither deleted nor unmounted, or else 0.
 */
struct bloom_watch_tag {
	__u32 size;
	__u32 flags;
	__u32 tag;
	__u32 reserved;
};

#define BLOOM_WATCH_UNCOVER   _IO(BLOOM_IOCTL_TYPE, 0x24)
#define BLOOM_WATCH_HAS_COVER _IO(BLOOM_IOCTL_TYPE, 0x25)

/**
 * struct bloom_watch_event - one selected open
 * @size: bytes to the next event; a multiple of 8
 * @flags: BLOOM_EVENT_*
 * @time: nanoseconds since 1970
 * @pid: the process, in the watcher's pid namespace; 0 if outside it
 * @uid: its real user
 * @command: its name, terminated
 * @path: the key, terminated
 *
 * read() returns whole events, and needs a buffer of at least BLOOM_EVENT_MAX_SIZE bytes.
 */
struct bloom_watch_event {
	__u32 size;
	__u32 flags;
	__aligned_u64 time;
	__u32 pid;
	__u32 uid;
	char command[16];
	char path[];
};

#define BLOOM_EVENT_DENIED   (1U << 0)
#define BLOOM_EVENT_TOO_LONG (1U << 1) /* the path is only the directory's */
/* These are not opens. The path is that of a cover with no tag, and now leads elsewhere. */
#define BLOOM_EVENT_MOVED    (1U << 2) /* renamed, and still watched */
#define BLOOM_EVENT_GONE     (1U << 3) /* deleted or unmounted */
#define BLOOM_EVENT_EXCLUDED (1U << 4) /* with those two: the directory is an excluded one */
#define BLOOM_EVENT_MAX_SIZE (sizeof(struct bloom_watch_event) + 4096)

#endif /* _UAPI_LINUX_BLOOM_PATH_H */
