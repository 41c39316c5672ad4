// SPDX-License-Identifier: GPL-2.0
/* For xdp.c: each run looks up the next few keys, and counts those that are found. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "keys.h"
#include "xdp.h"

int bpf_bloom_query(__u64 id, const void *key, __u32 key__sz) __ksym;

struct {
	__uint(type, BPF_MAP_TYPE_BLOOM_FILTER);
	__type(value, __u32);
	__uint(max_entries, 1);
} peer SEC(".maps");

struct xdp_state state;

#define LOOK_UP(found)                                       \
	({                                                   \
		for (int i = 0; i < LOOKUPS_PER_RUN; i++) {  \
			__u32 key = bench_mix(state.next++); \
			state.positive += found;             \
		}                                            \
		XDP_PASS;                                    \
	})

SEC("xdp")
int kfunc(void *context)
{
	return LOOK_UP(bpf_bloom_query(state.id, &key, sizeof(key)));
}

SEC("xdp")
int bpf(void *context)
{
	return LOOK_UP(!bpf_map_peek_elem(&peer, &key));
}

SEC("xdp")
int baseline(void *context)
{
	return LOOK_UP(key & 1);
}

char _license[] SEC("license") = "GPL";
