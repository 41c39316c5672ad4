// SPDX-License-Identifier: MIT
/*
 * Usage: bench-xdp OBJECT ELEMENTS DIGITS BPF-HASHES REPEATS
 * Compare the kfunc with bpf_map_peek_elem(), from XDP, on IPv4 addresses.
 */
#include <sys/param.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "kbloom.h"
#include "keys.h"
#include "timing.h"
#include "xdp.h"

#define TIMED_KEYS 200000

static struct bpf_object *object;
static struct xdp_state state;

/* Returns the nanoseconds per lookup, for @count keys from index @first. */
static double time_program(const char *name, uint32_t first, uint32_t count)
{
	static char packet[64];
	struct bpf_test_run_opts options = { sizeof(options), .data_in = packet,
					     .data_size_in = sizeof(packet),
					     .repeat = (int)(count / LOOKUPS_PER_RUN) };
	int program = bpf_program__fd(bpf_object__find_program_by_name(object, name));
	int map = bpf_object__find_map_fd_by_name(object, ".bss"), zero = 0;

	state.next = first;
	state.positive = 0;
	REQUIRE(!bpf_map_update_elem(map, &zero, &state, BPF_ANY) &&
		!bpf_prog_test_run_opts(program, &options) &&
		!bpf_map_lookup_elem(map, &zero, &state));
	return (double)options.duration / LOOKUPS_PER_RUN;
}

static void fill_filter_and_map(uint32_t first, uint32_t count, unsigned int digits, int peer)
{
	struct bloom_config config = { .elements = count,
				       .fpr = digits_to_rate(digits),
				       .type = BLOOM_TYPE_IP,
				       .layout = BLOOM_LAYOUT_BLOCKED };
	struct bloom_info info = { .size = sizeof(info) };
	uint32_t *words = calloc(count, sizeof(*words));
	struct kbloom_keys keys = { words, nullptr, sizeof(*words), count };
	struct kbloom *filter;

	bench_generate_keys(words, first, count, sizeof(*words));
	REQUIRE(!kbloom_create(&filter, &config) &&
		kbloom_add_batch(filter, &keys, nullptr, nullptr) > 0 &&
		!kbloom_publish(filter, "xdp", 0) && !kbloom_info(filter, &info));
	state.id = info.out_id;
	for (uint32_t i = 0; i < count; i++)
		REQUIRE(!bpf_map_update_elem(peer, nullptr, &words[i], BPF_ANY));
	free(words);
}

int main(int argc, char **argv)
{
	uint32_t first = arc4random(), elements, timed_count;
	struct bpf_map *peer;

	REQUIRE(argc == 6);
	elements = parse_number(argv[2]);
	timed_count = MIN(elements, TIMED_KEYS);
	object = bpf_object__open(argv[1]);
	peer = bpf_object__find_map_by_name(object, "peer");
	REQUIRE(!bpf_map__set_max_entries(peer, elements) &&
		!bpf_map__set_map_extra(peer, parse_number(argv[4])) && !bpf_object__load(object));
	fill_filter_and_map(first, elements, parse_number(argv[3]), bpf_map__fd(peer));

	for (unsigned int round = 0; round < 2 * parse_number(argv[5]); round++) {
		const char *name = round % 2 ? "bpf" : "kfunc";
		double loop_overhead = time_program("baseline", first, TIMED_KEYS);

		printf("%s hit %.2f\n", name,
		       time_program(name, first, timed_count) - loop_overhead);
		REQUIRE(state.positive == timed_count);
		printf("%s miss %.2f\n", name,
		       time_program(name, first + elements, TIMED_KEYS) - loop_overhead);
		REQUIRE(state.positive < TIMED_KEYS / 50);
	}
	return kbloom_destroy("xdp");
}
