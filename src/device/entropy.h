/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_DEVICE_ENTROPY_H
#define _BLOOM_DEVICE_ENTROPY_H

#include "bloom.h"

int bloom_wait_for_entropy(const struct bloom_config *config);

int bloom_entropy_init(void);
void bloom_entropy_uninit(void);

#endif /* _BLOOM_DEVICE_ENTROPY_H */
