/* SPDX-License-Identifier: MIT */
#ifndef BENCH_XDP_H
#define BENCH_XDP_H

#define LOOKUPS_PER_RUN 50

struct xdp_state {
	__u64 id;
	__u32 next, positive;
};

#endif /* BENCH_XDP_H */
