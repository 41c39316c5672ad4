/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BLOOM_BENCH_H
#define _BLOOM_BENCH_H

#include <linux/types.h>

/* Keys are generated in chunks of this many, outside the timed section. */
#define BENCH_CHUNK_KEYS 256U

/* Exported, but declared by no header that a module can include. */
union bpf_attr;
int kern_sys_bpf(int cmd, union bpf_attr *attr, unsigned int size);

void bench_add_result(const char *name, const char *metric, u64 nanoseconds, u64 operations);

int bench_cell(const char *arguments);
int bench_packets(const char *arguments);

#endif /* _BLOOM_BENCH_H */
