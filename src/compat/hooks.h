/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compatibility definitions for the hooks, for Linux 6.1 and later. Stable kernels backport
 * features, so each test checks for the feature and not the version. Kbuild defines the BLOOM_HAVE_
 * macros.
 */
#ifndef _BLOOM_COMPAT_HOOKS_H
#define _BLOOM_COMPAT_HOOKS_H

#ifdef BLOOM_WANT_KFUNCS
#include <linux/btf.h>
#include <linux/btf_ids.h>

#ifndef __bpf_kfunc
#define __bpf_kfunc __used
#endif

#ifndef BTF_KFUNCS_START
#define BTF_KFUNCS_START BTF_SET8_START
#define BTF_KFUNCS_END	 BTF_SET8_END
#endif
#endif /* BLOOM_WANT_KFUNCS */

#ifdef BLOOM_WANT_FSNOTIFY
#include <linux/fsnotify_backend.h>

#ifdef FS_PRIO_1
#define FSNOTIFY_PRIO_CONTENT FS_PRIO_1
#endif

static inline int bloom_mark_superblock(struct fsnotify_mark *mark, struct super_block *sb)
{
#if defined(BLOOM_HAVE_MARK_OBJECT)
	return fsnotify_add_mark(mark, sb, FSNOTIFY_OBJ_TYPE_SB, 0);
#elif defined(BLOOM_HAVE_MARK_FSID)
	return fsnotify_add_mark(mark, &sb->s_fsnotify_marks, FSNOTIFY_OBJ_TYPE_SB, 0, NULL);
#else
	return fsnotify_add_mark(mark, &sb->s_fsnotify_marks, FSNOTIFY_OBJ_TYPE_SB, 0);
#endif
}

/*
 * @path comes from an open event, so it is the f_path of a struct file. Returns the dentry of the
 * overlay file that this file backs, or NULL. Older kernels raise no event for a backing file.
 */
static inline const struct dentry *bloom_get_overlay_dentry(const struct path *path)
{
#ifdef BLOOM_HAVE_FILE_USER_PATH
	struct file *file = container_of(path, struct file, f_path);

	if (file_user_path(file) != path)
		return file_user_path(file)->dentry;
#endif
	return NULL;
}
#endif /* BLOOM_WANT_FSNOTIFY */

#endif /* _BLOOM_COMPAT_HOOKS_H */
