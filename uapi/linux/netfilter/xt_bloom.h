/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
#ifndef _UAPI_XT_BLOOM_H
#define _UAPI_XT_BLOOM_H

#include <linux/bloom.h>
#include <linux/types.h>

#define XT_BLOOM_DST	(1U << 0) /* test the destination, not the source */
#define XT_BLOOM_INVERT (1U << 1)

struct bloom;

struct xt_bloom_info {
	char name[BLOOM_NAME_SIZE];
	__u32 flags;
	__u32 reserved;

	/* Private to the kernel. */
	union {
		struct bloom *bloom;
		__aligned_u64 padding;
	};
};

#endif /* _UAPI_XT_BLOOM_H */
