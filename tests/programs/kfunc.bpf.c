// SPDX-License-Identifier: GPL-2.0
/* For run-kfunc.c: calls the kfunc from each program type that is allowed to. */
#include <linux/bpf.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

int bpf_bloom_query(__u64 id, const void *key, __u32 key__sz) __ksym;

struct {
	__u64 id;
	int results[4];
} shared;

/* The filter holds 0.0.0.1. */
static __always_inline int run_queries(void)
{
	__u32 listed = bpf_htonl(1), unlisted = bpf_htonl(2);

	shared.results[0] = bpf_bloom_query(shared.id, &listed, sizeof(listed));
	shared.results[1] = bpf_bloom_query(shared.id, &unlisted, sizeof(unlisted));
	shared.results[2] = bpf_bloom_query(shared.id, &listed, sizeof(listed) - 1);
	shared.results[3] = bpf_bloom_query(shared.id + (1ULL << 32), &listed, sizeof(listed));
	return 0;
}

SEC("xdp")
int from_xdp(void *context)
{
	return run_queries();
}

SEC("tc")
int from_tc(void *context)
{
	return run_queries();
}

SEC("lsm/file_open")
int from_lsm(void *context)
{
	return run_queries();
}

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} empty SEC(".maps");

SEC("xdp")
int from_failed_lookup(void *context)
{
	__u32 key = 0;

	shared.results[0] = bpf_bloom_query(shared.id, bpf_map_lookup_elem(&empty, &key),
					    sizeof(key));
	return 0;
}

static const volatile __u32 constant = bpf_htonl(1);

SEC("xdp")
int from_rodata(void *context)
{
	shared.results[0] = bpf_bloom_query(shared.id, (const void *)&constant, sizeof(constant));
	return 0;
}

SEC("xdp")
int from_copy_of_rodata(void *context)
{
	__u32 copy = constant;

	shared.results[0] = bpf_bloom_query(shared.id, &copy, sizeof(copy));
	return 0;
}

char _license[] SEC("license") = "GPL";
