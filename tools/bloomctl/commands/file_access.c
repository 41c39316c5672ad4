// SPDX-License-Identifier: MIT
/* A file is changed by replacing it, so its access rights have to be copied. */
#include <endian.h>
#include <errno.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "commands/file_access.h"
#include "common/text.h"

#define POSIX_ACL "system.posix_acl_access"

struct acl {
	size_t count;
	struct {
		struct posix_acl_xattr_header header;
		/* The largest attribute, and the two entries that a change of owner adds. */
		struct posix_acl_xattr_entry
			entries[XATTR_SIZE_MAX / sizeof(struct posix_acl_xattr_entry) + 2];
	} value;
};

/* Appends the entry, with no permissions, if it is missing. */
static struct posix_acl_xattr_entry *get_entry(struct acl *acl, uint16_t tag, uint32_t id)
{
	struct posix_acl_xattr_entry *entry = acl->value.entries;

	for (; entry < acl->value.entries + acl->count; entry++)
		if (entry->e_tag == htole16(tag) && entry->e_id == htole32(id))
			return entry;
	acl->count++;
	*entry = (struct posix_acl_xattr_entry){ htole16(tag), 0, htole32(id) };
	return entry;
}

static uint16_t *get_permissions(struct acl *acl, uint16_t tag)
{
	return &get_entry(acl, tag, ACL_UNDEFINED_ID)->e_perm;
}

static int compare_entries(const void *left, const void *right)
{
	const struct posix_acl_xattr_entry *a = left, *b = right;

	if (a->e_tag != b->e_tag)
		return le16toh(a->e_tag) - le16toh(b->e_tag);
	return (le32toh(a->e_id) > le32toh(b->e_id)) - (le32toh(a->e_id) < le32toh(b->e_id));
}

/*
 * Only root can chown a file, so named ACL entries preserve the former owner's and group's access.
 */
static void add_former_owner_entries(struct acl *acl, const struct stat *old,
				     const struct stat *new)
{
	uint16_t *mask = get_permissions(acl, ACL_MASK);

	if (new->st_gid != old->st_gid) {
		get_entry(acl, ACL_GROUP, old->st_gid)->e_perm |= *get_permissions(acl,
										   ACL_GROUP_OBJ);
		*get_permissions(acl, ACL_GROUP_OBJ) = *get_permissions(acl, ACL_OTHER);
	}
	if (new->st_uid != old->st_uid)
		get_entry(acl, ACL_USER, old->st_uid)->e_perm =
			*get_permissions(acl, ACL_USER_OBJ) & *mask;
	qsort(acl->value.entries, acl->count, sizeof(*acl->value.entries), compare_entries);
}

static int copy_permissions(int fd, int old_fd, const struct stat *old, const struct stat *new)
{
	static struct acl acl;
	ssize_t size = fgetxattr(old_fd, POSIX_ACL, &acl.value, XATTR_SIZE_MAX);
	mode_t mode = old->st_mode & ACCESSPERMS;

	if (size > 0) {
		acl.count = (size - sizeof(acl.value.header)) / sizeof(*acl.value.entries);
		add_former_owner_entries(&acl, old, new);
		return fsetxattr(fd, POSIX_ACL, &acl.value,
				 sizeof(acl.value.header) + acl.count * sizeof(*acl.value.entries),
				 0);
	}
	if (errno != ENODATA && errno != EOPNOTSUPP)
		return -1;

	/* The new file may have inherited the directory's default ACL. */
	if (fremovexattr(fd, POSIX_ACL) && errno != ENODATA && errno != EOPNOTSUPP)
		return -1;
	/* Another group must not get the rights of the old one. */
	if (new->st_gid != old->st_gid)
		mode = (mode & ~0070) | (mode & 0007) << 3;
	return fchmod(fd, mode);
}

static int copy_other_attributes(int fd, int old_fd)
{
	static const char *const names[] = { "system.nfs4_acl", "security.selinux",
					     "security.SMACK64" };
	static char old_value[XATTR_SIZE_MAX], value[XATTR_SIZE_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		ssize_t size = fgetxattr(old_fd, names[i], old_value, sizeof(old_value));

		/* A policy may forbid setting even an unchanged label. */
		if (size <= 0 || (fgetxattr(fd, names[i], value, sizeof(value)) == size &&
				  !memcmp(value, old_value, size)))
			continue;
		if (fsetxattr(fd, names[i], old_value, size, 0))
			return -1;
	}
	return 0;
}

int file_access_copy(int fd, int old_fd)
{
	struct stat old, new;

	if (fstat(old_fd, &old))
		return -errno;
	if (fchown(fd, old.st_uid, old.st_gid) && fchown(fd, -1, old.st_gid) && errno != EPERM &&
	    errno != EINVAL)
		return -errno;
	if (fstat(fd, &new) || copy_permissions(fd, old_fd, &old, &new) ||
	    copy_other_attributes(fd, old_fd))
		return -errno;
	return 0;
}
