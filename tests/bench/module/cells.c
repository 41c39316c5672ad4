// SPDX-License-Identifier: GPL-2.0
/* Add, hit and miss for one number of keys, key size and rate. */
#include <linux/bpf.h>
#include <linux/fdtable.h>
#include <linux/random.h>
#include <linux/vmalloc.h>

#include "bloom.h"
#include "filter/hash.h"
#include "../keys.h"
#include "bench.h"

/* A small filter is created and filled repeatedly, until this many adds are timed. */
#define TIMED_KEYS   500000U
#define MAX_KEY_SIZE 64

struct cell {
	u32 elements, key_size, bpf_hashes;
	u64 fpr;
	struct bloom *bloom;
	struct bpf_map *map;
	u64 *table;
	u64 table_lines;
};

/* Processes @count keys, and returns the number of positive results. */
typedef u32 chunk_fn(const struct cell *cell, u8 *keys, u32 count);

struct candidate {
	const char *name;
	int (*create)(struct cell *cell);
	chunk_fn *add, *query;
};

static u32 key_words[BENCH_CHUNK_KEYS * MAX_KEY_SIZE / sizeof(u32)];
static u8 results[BENCH_CHUNK_KEYS];

/* A macro, so that no indirect call for each key is timed with it. */
#define COUNT_POSITIVE(result)                      \
	({                                          \
		const u32 size = cell->key_size;    \
		u32 positive = 0;                   \
		for (; count; count--, key += size) \
			positive += result;         \
		positive;                           \
	})

static const struct bloom_hasher fixed_hasher = { .jhash = { 1, 2, 3 } };

static u32 bpf_add(const struct cell *cell, u8 *key, u32 count)
{
	return COUNT_POSITIVE(!cell->map->ops->map_push_elem(cell->map, key, BPF_ANY));
}

static u32 bpf_query(const struct cell *cell, u8 *key, u32 count)
{
	return COUNT_POSITIVE(!cell->map->ops->map_peek_elem(cell->map, key));
}

static u32 single_add(const struct cell *cell, u8 *key, u32 count)
{
	return COUNT_POSITIVE(bloom_add(cell->bloom, key, size));
}

static u32 single_query(const struct cell *cell, u8 *key, u32 count)
{
	return COUNT_POSITIVE(bloom_query(cell->bloom, key, size));
}

static u32 hash_only(const struct cell *cell, u8 *key, u32 count)
{
	return COUNT_POSITIVE(bloom_hash(&fixed_hasher, key, size) >> 63);
}

static u32 read_only(const struct cell *cell, u8 *key, u32 count)
{
	return COUNT_POSITIVE(READ_ONCE(cell->table[(*(u32 *)key * cell->table_lines >> 32) * 8]));
}

static u32 batch_add(const struct cell *cell, u8 *data, u32 count)
{
	struct bloom_keys keys = { .data = data, .size = cell->key_size, .count = count };

	bloom_add_batch(cell->bloom, &keys, results);
	return 0;
}

static u32 batch_query(const struct cell *cell, u8 *data, u32 count)
{
	struct bloom_keys keys = { .data = data, .size = cell->key_size, .count = count };

	bloom_query_batch(cell->bloom, &keys, results);
	return 0;
}

static int create_map(struct cell *cell)
{
	union bpf_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_BLOOM_FILTER;
	attr.value_size = cell->key_size;
	attr.max_entries = cell->elements;
	attr.map_extra = cell->bpf_hashes;
	fd = kern_sys_bpf(BPF_MAP_CREATE, &attr, sizeof(attr));
	if (fd < 0)
		return fd;

	cell->map = bpf_map_get(fd);
	close_fd(fd);
	return 0;
}

static int create_filter(struct cell *cell, enum bloom_layout layout)
{
	struct bloom *bloom = bloom_create(&(struct bloom_config){ .elements = cell->elements,
								   .fpr = cell->fpr,
								   .layout = layout });

	if (IS_ERR(bloom))
		return PTR_ERR(bloom);
	cell->bloom = bloom;
	return 0;
}

static int create_classic(struct cell *cell)
{
	return create_filter(cell, BLOOM_LAYOUT_CLASSIC);
}

static int create_blocked(struct cell *cell)
{
	return create_filter(cell, BLOOM_LAYOUT_BLOCKED);
}

static const struct candidate candidates[] = {
	{ "bpf", create_map, bpf_add, bpf_query },
	{ "classic", create_classic, single_add, single_query },
	{ "blocked", create_blocked, single_add, single_query },
	{ "batch", create_blocked, batch_add, batch_query },
};

struct timing {
	u64 nanoseconds, operation_count, positive;
};

static void time_keys(struct timing *timing, chunk_fn *process_chunk, const struct cell *cell,
		      u32 first, u32 total)
{
	for (u32 done = 0; done < total; done += BENCH_CHUNK_KEYS) {
		u32 count = min(total - done, BENCH_CHUNK_KEYS);
		u64 start;

		bench_generate_keys(key_words, first + done, count, cell->key_size);
		memset(results, 0, sizeof(results));
		start = ktime_get_ns();
		timing->positive += process_chunk(cell, (u8 *)key_words, count);
		timing->nanoseconds += ktime_get_ns() - start;
		timing->operation_count += count;
		while (count--)
			timing->positive += results[count];
		cond_resched();
	}
}

static u32 do_nothing(const struct cell *cell, u8 *keys, u32 count)
{
	return 0;
}

/* Subtracts the cost of reading the clock. */
static void report_timing(const char *name, const char *metric, const struct timing *timing,
			  const struct timing *clock)
{
	u64 overhead = clock->nanoseconds * timing->operation_count / clock->operation_count;

	bench_add_result(name, metric, timing->nanoseconds - min(overhead, timing->nanoseconds),
			 timing->operation_count);
}

static int time_candidate(const struct candidate *candidate, struct cell cell,
			  const struct timing *clock)
{
	u32 queries = min(cell.elements, TIMED_KEYS);
	struct timing add = {}, hit = {}, miss = {};

	while (add.operation_count < TIMED_KEYS) {
		u32 first = get_random_u32();
		int err = candidate->create(&cell);

		if (err)
			return err;
		time_keys(&add, candidate->add, &cell, first, cell.elements);
		time_keys(&hit, candidate->query, &cell, first, queries);
		time_keys(&miss, candidate->query, &cell, first + cell.elements, queries);
		if (cell.map)
			bpf_map_put(cell.map);
		bloom_put(cell.bloom);
	}

	/* Reject the timings if there is a false negative, or over 2% false positives. */
	if (hit.positive != hit.operation_count || miss.positive > miss.operation_count / 50)
		return -EDOM;
	report_timing(candidate->name, "add", &add, clock);
	report_timing(candidate->name, "hit", &hit, clock);
	report_timing(candidate->name, "miss", &miss, clock);
	return 0;
}

/* Lower bounds for any filter of this size: one hash, and one random memory read. */
static int time_lower_bounds(struct cell cell, u32 bits_per_key, const struct timing *clock)
{
	struct timing hash = {}, read = {}, warmup = {};

	cell.table_lines = DIV_ROUND_UP((u64)cell.elements * bits_per_key, 512);
	cell.table = vzalloc(cell.table_lines * 64);
	if (!cell.table)
		return -ENOMEM;

	time_keys(&hash, hash_only, &cell, get_random_u32(), TIMED_KEYS);
	time_keys(&warmup, read_only, &cell, get_random_u32(), 4 * cell.table_lines);
	time_keys(&read, read_only, &cell, get_random_u32(), TIMED_KEYS);
	vfree(cell.table);
	report_timing("limit", "hash", &hash, clock);
	report_timing("limit", "read", &read, clock);
	return 0;
}

/* "ELEMENTS KEY-SIZE DIGITS BPF-HASHES", for a rate of 10 to the power -DIGITS. */
int bench_cell(const char *arguments)
{
	struct timing clock = {};
	struct cell cell = {};
	int err = 0;
	u32 digits;

	if (sscanf(arguments, "%u %u %u %u", &cell.elements, &cell.key_size, &digits,
		   &cell.bpf_hashes) != 4 ||
	    cell.key_size > MAX_KEY_SIZE || digits > 18)
		return -EINVAL;
	cell.fpr = int_pow(10, 18 - digits);

	time_keys(&clock, do_nothing, &cell, 0, TIMED_KEYS);
	for (int i = 0; i < ARRAY_SIZE(candidates) && !err; i++)
		err = time_candidate(&candidates[i], cell, &clock);
	return err ?: time_lower_bounds(cell, 5 * digits, &clock);
}
