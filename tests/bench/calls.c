// SPDX-License-Identifier: MIT
/*
 * Usage: bench-calls PLACE DIGITS ELEMENTS KEY-SIZE [BPF-HASHES]
 *        bench-calls PLACE DIGITS LIST
 *
 * Time libkbloom's calls at a rate of 10 to the power -DIGITS, on random keys or on the
 * lines of LIST. PLACE is "kernel", to compare with bpf(2) and libbloom, or "process",
 * to compare with libbloom and Boost.Bloom.
 */
#include <bloom.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "boost.h"
#include "kbloom.h"
#include "keys.h"
#include "timing.h"

/* Single-key system calls are slow, so they are timed on a subset of the keys. */
#define MAX_SINGLE_KEYS 20000
#define MAX_LINES	1000000

enum phase {
	ADD,
	HIT,
	MISS
};
static const char *const phase_names[] = { "add", "hit", "miss" };

static struct kbloom_keys present, absent;
static unsigned int digits, bpf_hashes;
static enum kbloom_place place;
static uint8_t *results;
static struct kbloom *filter;
static struct bloom libbloom;
static int map;

static void create_filter(void)
{
	struct bloom_config config = { .elements = present.count,
				       .fpr = digits_to_rate(digits),
				       .layout = BLOOM_LAYOUT_BLOCKED };

	kbloom_close(filter);
	REQUIRE(!kbloom_create_in(&filter, &config, place));
}

static void create_libbloom(void)
{
	bloom_free(&libbloom);
	REQUIRE(!bloom_init(&libbloom, (int)present.count,
			    (double)digits_to_rate(digits) / BLOOM_RATE_ONE));
	/* Fault in its pages before the timing, since those of bloom are already resident. */
	memset(libbloom.bf, 0, libbloom.bytes);
}

static void create_boost(void)
{
	boost_create(present.count, (double)digits_to_rate(digits) / BLOOM_RATE_ONE);
}

static void create_bpf_map(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_extra = bpf_hashes);

	map = bpf_map_create(BPF_MAP_TYPE_BLOOM_FILTER, nullptr, 0, present.size, present.count,
			     &options);
	REQUIRE(map >= 0);
}

static bool call_kbloom(enum phase phase, const void *key, uint32_t size)
{
	return (phase == ADD ? kbloom_add(filter, key, size) : kbloom_query(filter, key, size)) > 0;
}

static bool call_bpf(enum phase phase, const void *key, uint32_t size)
{
	return !(phase == ADD ? bpf_map_update_elem(map, nullptr, key, BPF_ANY) :
				bpf_map_lookup_elem(map, nullptr, (void *)key));
}

static bool call_libbloom(enum phase phase, const void *key, uint32_t size)
{
	return phase == ADD ? bloom_add(&libbloom, key, (int)size) :
			      bloom_check(&libbloom, key, (int)size);
}

/* The run_*() functions return the number of positive results. */
static __always_inline size_t run_each_key(enum phase phase, const struct kbloom_keys *keys,
					   bool (*process_key)(enum phase phase, const void *key,
							       uint32_t size))
{
	const char *key = keys->data;
	size_t positive = 0;

	for (size_t i = 0; i < keys->count; i++) {
		uint32_t size = keys->sizes ? keys->sizes[i] : keys->size;

		positive += process_key(phase, key, size);
		key += size;
	}
	return positive;
}

static size_t run_single(enum phase phase, const struct kbloom_keys *keys)
{
	return run_each_key(phase, keys, call_kbloom);
}

static size_t run_bpf(enum phase phase, const struct kbloom_keys *keys)
{
	return run_each_key(phase, keys, call_bpf);
}

static size_t run_libbloom(enum phase phase, const struct kbloom_keys *keys)
{
	return run_each_key(phase, keys, call_libbloom);
}

static size_t run_batch(enum phase phase, const struct kbloom_keys *keys)
{
	return (phase == ADD ? kbloom_add_batch : kbloom_query_batch)(filter, keys, results,
								      nullptr);
}

static size_t run_boost_bulk(enum phase phase, const struct kbloom_keys *keys)
{
	return boost_run(phase == ADD, true, keys, results);
}

static size_t run_boost(enum phase phase, const struct kbloom_keys *keys)
{
	return boost_run(phase == ADD, false, keys, results);
}

struct candidate {
	const char *name;
	void (*create)(void);
	size_t (*run)(enum phase phase, const struct kbloom_keys *keys);
	size_t max_timed_keys;
};

static void time_candidate(const struct candidate *candidate)
{
	size_t timed_count = MIN(present.count, candidate->max_timed_keys), total = 0;
	size_t min_timed_keys = place == KBLOOM_IN_KERNEL ? 200000 : 2000000;
	double elapsed_ns[3] = {};

	for (; total < MIN(min_timed_keys, candidate->max_timed_keys); total += timed_count) {
		candidate->create();
		for (enum phase phase = ADD; phase <= MISS; phase++) {
			struct kbloom_keys keys = phase == MISS ? absent : present;
			size_t positive;

			keys.count = timed_count;
			elapsed_ns[phase] -= get_time_ns();
			positive = candidate->run(phase, &keys);
			elapsed_ns[phase] += get_time_ns();
			REQUIRE(phase == ADD || (phase == HIT ? positive == timed_count :
								positive < timed_count / 20));

			if (phase == ADD && timed_count < present.count)
				candidate->run(ADD, &present);
		}
	}
	for (enum phase phase = ADD; phase <= MISS; phase++)
		printf("%s %s %.2f\n", candidate->name, phase_names[phase],
		       elapsed_ns[phase] / (double)total);
}

static struct kbloom_keys make_random_keys(uint32_t first, uint32_t count, uint32_t size)
{
	uint32_t *words = malloc(roundup(size, 4));
	char *data = calloc(count, size);

	for (uint32_t i = 0; i < count; i++) {
		bench_generate_keys(words, first + i, 1, roundup(size, 4));
		memcpy(data + (size_t)i * size, words, size);
	}
	free(words);
	return (struct kbloom_keys){ data, nullptr, size, count };
}

/* The absent keys are the same lines, with the top bit of the first byte inverted. */
static void read_list(const char *path)
{
	FILE *file = fopen(path, "r");
	uint32_t *sizes = calloc(MAX_LINES, sizeof(*sizes));
	size_t count = 0, line_capacity = 0, bytes;
	char *line = nullptr, *data, *changed;
	FILE *packed = open_memstream(&data, &bytes);

	REQUIRE(file);
	for (ssize_t size; count < MAX_LINES && (size = getline(&line, &line_capacity, file)) > 1;)
		sizes[count++] = fwrite(line, 1, size - 1, packed);
	REQUIRE(!fclose(packed) && count);

	present = (struct kbloom_keys){ data, sizes, 0, count };
	changed = memcpy(malloc(bytes), data, bytes);
	absent = (struct kbloom_keys){ changed, sizes, 0, count };
	for (size_t i = 0; i < count; changed += sizes[i++])
		*changed ^= (char)0x80;
}

static void *sleep_forever(void *unused)
{
	pause();
	return nullptr;
}

int main(int argc, char **argv)
{
	pthread_t idle_thread;

	REQUIRE(argc >= 4);
	place = strcmp(argv[1], "process") ? KBLOOM_IN_KERNEL : KBLOOM_IN_PROCESS;
	digits = parse_number(argv[2]);
	if (argc == 4) {
		read_list(argv[3]);
	} else {
		uint32_t first = arc4random(), count = parse_number(argv[3]);

		present = make_random_keys(first, count, parse_number(argv[4]));
		absent = make_random_keys(first + count, count, present.size);
		bpf_hashes = argc > 5 ? parse_number(argv[5]) : 0;
	}
	results = memset(malloc(present.count), 1, present.count);
	/* glibc's locks are cheaper in a single-threaded program, so start a second thread. */
	REQUIRE(!pthread_create(&idle_thread, nullptr, sleep_forever, nullptr));

	time_candidate(&(struct candidate){ "batch", create_filter, run_batch, SIZE_MAX });
	if (place == KBLOOM_IN_PROCESS && boost_run) {
		time_candidate(
			&(struct candidate){ "bulk", create_boost, run_boost_bulk, SIZE_MAX });
		time_candidate(&(struct candidate){ "boost", create_boost, run_boost, SIZE_MAX });
	}
	time_candidate(&(struct candidate){ "libbloom", create_libbloom, run_libbloom, SIZE_MAX });
	time_candidate(
		&(struct candidate){ "single", create_filter, run_single,
				     place == KBLOOM_IN_KERNEL ? MAX_SINGLE_KEYS : SIZE_MAX });
	if (bpf_hashes)
		time_candidate(
			&(struct candidate){ "bpf", create_bpf_map, run_bpf, MAX_SINGLE_KEYS });
	return 0;
}
