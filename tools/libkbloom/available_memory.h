/* SPDX-License-Identifier: MIT */
#ifndef KBLOOM_AVAILABLE_MEMORY_H
#define KBLOOM_AVAILABLE_MEMORY_H

#include <stdint.h>

/* Bytes that this process can still use before the OOM killer is called. */
uint64_t get_available_memory(void);

#endif /* KBLOOM_AVAILABLE_MEMORY_H */
