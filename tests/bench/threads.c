// SPDX-License-Identifier: MIT
/* Times one thread and then two on the same filter, each with a separate file descriptor. */
#include <pthread.h>

#include "kbloom.h"
#include "keys.h"
#include "timing.h"

/* The filter is small, since in a large one the TLB misses of an emulator would dominate. */
#define KEY_COUNT  20000
#define PASS_COUNT 200

static int64_t (*operation)(struct kbloom *filter, const struct kbloom_keys *keys, uint8_t *results,
			    size_t *done);

static void *run_passes(void *words)
{
	struct kbloom_keys keys = { words, nullptr, 16, KEY_COUNT };
	struct kbloom *filter;

	REQUIRE(!kbloom_open(&filter, "threads", KBLOOM_READ_WRITE));
	for (int pass = 0; pass < PASS_COUNT; pass++)
		REQUIRE(operation(filter, &keys, nullptr, nullptr) ==
			(pass && operation == kbloom_add_batch ? 0 : KEY_COUNT));
	kbloom_close(filter);
	return nullptr;
}

static void time_threads(int count, uint32_t *const *words, const char *metric)
{
	double start = get_time_ns();
	pthread_t threads[2];

	for (int i = 0; i < count; i++)
		REQUIRE(!pthread_create(&threads[i], nullptr, run_passes, words[i]));
	for (int i = 0; i < count; i++)
		REQUIRE(!pthread_join(threads[i], nullptr));
	print_sample(count == 1 ? "one" : "two", metric, start,
		     (size_t)count * KEY_COUNT * PASS_COUNT);
}

int main(void)
{
	struct bloom_config config = { .elements = 2UL * KEY_COUNT,
				       .fpr = digits_to_rate(9),
				       .layout = BLOOM_LAYOUT_BLOCKED };
	uint32_t *words[] = { calloc(KEY_COUNT, 16), calloc(KEY_COUNT, 16) };

	bench_generate_keys(words[0], 0, KEY_COUNT, 16);
	bench_generate_keys(words[1], KEY_COUNT, KEY_COUNT, 16);
	for (int count = 1; count <= 2; count++) {
		struct kbloom *filter;

		REQUIRE(!kbloom_create(&filter, &config) &&
			!kbloom_publish(filter, "threads", BLOOM_PUBLISH_REPLACE));
		kbloom_close(filter);
		operation = kbloom_add_batch;
		time_threads(count, words, "add");
		operation = kbloom_query_batch;
		time_threads(count, words, "hit");
	}
	return kbloom_destroy("threads");
}
