/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_FILE_ACCESS_H
#define BLOOMCTL_FILE_ACCESS_H

/* Give the new file @fd the owner, mode, ACL and security label of @old_fd. Returns -errno. */
[[nodiscard]] int file_access_copy(int fd, int old_fd);

#endif /* BLOOMCTL_FILE_ACCESS_H */
