/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _BLOOM_SET_PLAIN_IP_H
#define _BLOOM_SET_PLAIN_IP_H

#include "set/set.h"

extern const struct bloom_set_ops bloom_plain_ip_ops;

#endif /* _BLOOM_SET_PLAIN_IP_H */
