// SPDX-License-Identifier: MIT
/*
 * Usage: bench-chains KEYS
 *        bench-chains
 *
 * In the process, at 1e-9. With KEYS: compare a chain that grows a hundredfold to KEYS
 * keys with one filter of that capacity. Without: compare the peak memory of a chain whose keys
 * expire after a second, at a constant add rate, with a filter sized for one second's keys.
 */
#include <sys/param.h>

#include "kbloom.h"
#include "keys.h"
#include "timing.h"

#define KEY_SIZE	20
#define KEYS_PER_SECOND 1000000
#define BATCH_SIZE	1000

static struct kbloom *create_filter(struct bloom_config config)
{
	struct kbloom *filter;

	config.fpr = digits_to_rate(9);
	config.layout = BLOOM_LAYOUT_BLOCKED;
	REQUIRE(!kbloom_create_in(&filter, &config, KBLOOM_IN_PROCESS));
	return filter;
}

static uint64_t get_memory_size(struct kbloom *filter)
{
	struct bloom_info info = { .size = sizeof(info) };

	REQUIRE(!kbloom_info(filter, &info));
	return info.out_bytes;
}

static void time_filter(const char *name, struct kbloom *filter, uint32_t *words, uint32_t count)
{
	struct kbloom_keys keys = { words, nullptr, KEY_SIZE, count };
	double start;

	bench_generate_keys(words, 0, count, KEY_SIZE);
	start = get_time_ns();
	REQUIRE(kbloom_add_batch(filter, &keys, nullptr, nullptr) >= count - 2);
	print_sample(name, "add", start, count);

	/* Query in random order. In insertion order, each group of keys would hit a single link. */
	for (uint32_t i = 0; i < count; i++)
		bench_generate_keys(words + (size_t)i * KEY_SIZE / 4, bench_mix(i) % count, 1,
				    KEY_SIZE);
	start = get_time_ns();
	REQUIRE(kbloom_query_batch(filter, &keys, nullptr, nullptr) == count);
	print_sample(name, "hit", start, count);

	bench_generate_keys(words, count, count, KEY_SIZE);
	start = get_time_ns();
	REQUIRE(kbloom_query_batch(filter, &keys, nullptr, nullptr) <= 2);
	print_sample(name, "miss", start, count);

	printf("%s memory %llu\n", name, (unsigned long long)get_memory_size(filter));
	kbloom_close(filter);
}

/* If @cycle is 0, every key is new. Otherwise the keys repeat with a period of @cycle. */
static void measure_expiry(const char *metric, uint32_t cycle)
{
	struct kbloom *chain = create_filter(
		(struct bloom_config){ .kind = BLOOM_KIND_CHAIN, .expire_seconds = 1 });
	struct kbloom *plain =
		create_filter((struct bloom_config){ .elements = cycle ?: KEYS_PER_SECOND });
	static uint32_t words[BATCH_SIZE * KEY_SIZE / 4];
	double start = get_time_ns();
	uint64_t peak = 0;

	for (uint32_t sent = 0; sent < 6 * KEYS_PER_SECOND; sent += BATCH_SIZE) {
		while (get_time_ns() < start + 1e9 * sent / KEYS_PER_SECOND)
			;
		bench_generate_keys(words, cycle ? sent % cycle : sent, BATCH_SIZE, KEY_SIZE);
		REQUIRE(kbloom_add_batch(chain,
					 &(struct kbloom_keys){ words, nullptr, KEY_SIZE,
								BATCH_SIZE },
					 nullptr, nullptr) >= 0);
		if (sent > 3 * KEYS_PER_SECOND)
			peak = MAX(peak, get_memory_size(chain));
	}
	printf("chain %s %llu\nplain %s %llu\n", metric, (unsigned long long)peak, metric,
	       (unsigned long long)get_memory_size(plain));
	kbloom_close(chain);
	kbloom_close(plain);
}

int main(int argc, char **argv)
{
	uint32_t count, *words;

	if (argc == 1) {
		measure_expiry("new-keys", 0);
		measure_expiry("same-keys", KEYS_PER_SECOND / 10);
		return 0;
	}

	count = parse_number(argv[1]);
	words = calloc(count, KEY_SIZE);
	time_filter("plain", create_filter((struct bloom_config){ .elements = count }), words,
		    count);
	time_filter("chain",
		    create_filter((struct bloom_config){ .elements = count / 100,
							 .kind = BLOOM_KIND_CHAIN }),
		    words, count);
	free(words);
	return 0;
}
