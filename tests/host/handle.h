/* SPDX-License-Identifier: GPL-2.0 */
/* The interfaces of src/device/ that tests/kunit uses, implemented with libkbloom's filters. */
#ifndef HOST_HANDLE_H
#define HOST_HANDLE_H

#include "process.h"

#define bloom_get_current_allocator get_process_allocator

struct bloom *bloom_create_with_flags(const struct bloom_config *config, u32 flags);

#endif /* HOST_HANDLE_H */
