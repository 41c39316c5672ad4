// SPDX-License-Identifier: MIT
/*
 * Usage: stress SECONDS FILE
 *
 * Threads add, query, replace, clear, save, merge and destroy. These keys
 * must be present:
 *
 *  - "hosts" and "paths" are replaced, and each generation has the fixed keys:
 *    192.0.2.1, the network 198.51.100.0/24, and FILE, whose opens are denied.
 *    "hosts" is randomly a plain filter or an exact set.
 *  - "churn" is also cleared. A key added to it must stay until the next clear or replace.
 *  - "recent" is a chain whose keys expire. Every batch adds the key 0 again.
 *  - "bans" is an exact set that is never cleared. Hosts and networks are added and removed.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "kbloom.h"

#define MAX_BATCH_SIZE 200

#define REQUIRE(condition)                                                          \
	do {                                                                        \
		if (!(condition))                                                   \
			errx(1, "line %d: check failed: %s", __LINE__, #condition); \
	} while (0)

static const uint8_t fixed_host[4] = { 192, 0, 2, 1 }, fixed_network[4] = { 198, 51, 100, 9 };
static const char *fixed_file;
static struct kbloom *hosts, *churn, *recent, *bans;
static atomic_bool finished;
static atomic_ulong reset_sequence; /* odd during reset_churn() */
static atomic_ulong verified_count;

static struct kbloom *create_exact_set(void)
{
	struct bloom_config config = { .type = BLOOM_TYPE_IP, .kind = BLOOM_KIND_EXACT };
	struct kbloom *set;

	REQUIRE(!kbloom_create(&set, &config));
	return set;
}

static struct kbloom *create_chain(enum bloom_type type, uint32_t expire_seconds)
{
	struct bloom_config config = { .elements = 100,
				       .fpr = BLOOM_RATE_ONE / 1000000000,
				       .expire_seconds = expire_seconds,
				       .type = type,
				       .kind = BLOOM_KIND_CHAIN };
	struct kbloom *chain;

	REQUIRE(!kbloom_create(&chain, &config));
	return chain;
}

static struct kbloom *create_random_filter(enum bloom_type type)
{
	struct kbloom *filter;

	if (type == BLOOM_TYPE_IP && random() % 2)
		return create_exact_set();
	if (type != BLOOM_TYPE_IP && random() % 2)
		return create_chain(type, 0);
	REQUIRE(!kbloom_create(&filter, &(struct bloom_config){
						.type = type,
						.elements = 100 + random() % 20000,
						.fpr = BLOOM_RATE_ONE / 1000000000,
						.layout = random() % 2,
						.hash = random() % 2,
						.options = BLOOM_OPT_OVERFILL,
					}));
	return filter;
}

static void publish_and_close(struct kbloom *filter, const char *name)
{
	REQUIRE(!kbloom_publish(filter, name, BLOOM_PUBLISH_REPLACE));
	kbloom_close(filter);
}

static void replace_fixed_keys(void)
{
	struct bloom_range network = { 4, 0, { 198, 51, 100, 0 }, { 198, 51, 100, 255 } };
	struct kbloom *addresses = create_random_filter(BLOOM_TYPE_IP),
		      *paths = create_random_filter(BLOOM_TYPE_PATH);

	REQUIRE(kbloom_add(addresses, fixed_host, sizeof(fixed_host)) == 1);
	REQUIRE(!kbloom_add_ranges(addresses, BLOOM_TABLE_NETWORKS, &network, 1));
	REQUIRE(kbloom_add(paths, fixed_file, strlen(fixed_file)) == 1);
	publish_and_close(addresses, "hosts");
	publish_and_close(paths, "paths");
}

static void query_fixed_keys(void)
{
	REQUIRE(kbloom_query(hosts, fixed_host, sizeof(fixed_host)) == 1);
	REQUIRE(kbloom_query(hosts, fixed_network, sizeof(fixed_network)) == 1);
	REQUIRE(open(fixed_file, O_RDONLY) < 0 && errno == EPERM);
}

static void change_ranges(void)
{
	uint8_t third_octet = random();
	struct bloom_range range = { 4, 0, { 100, 64, third_octet }, { 100, 64, third_octet, 99 } };

	REQUIRE(!kbloom_add_ranges(hosts, random() % 2, &range, 1));
	REQUIRE(random() % 2 || !kbloom_remove_exceptions(hosts, &range, 1));
}

/* Two threads run this on disjoint addresses, so that one adds while the other resizes the set. */
static void ban_and_unban(void)
{
	static atomic_uint next_block;
	unsigned int block = next_block++;
	uint8_t addresses[MAX_BATCH_SIZE][4];
	struct kbloom_keys keys = { addresses, nullptr, 4, 1 + random() % MAX_BATCH_SIZE };
	struct bloom_entry entries[MAX_BATCH_SIZE], network = {
		{ 4,
		  0,
		  { block >> 16, block >> 8, block, 240 },
		  { block >> 16, block >> 8, block, 255 } },
		1 + random() % 100,
	};
	bool let_expire = random() % 2;

	for (size_t i = 0; i < keys.count; i++) {
		entries[i] = network;
		entries[i].range.first[3] = i;
		entries[i].range.last[3] = i;
		memcpy(addresses[i], entries[i].range.first, 4);
	}
	REQUIRE(kbloom_add_batch(bans, &keys, nullptr, nullptr) == (int64_t)keys.count);
	REQUIRE(!kbloom_add_entries(bans, &network, 1, 0));
	REQUIRE(kbloom_query_batch(bans, &keys, nullptr, nullptr) == (int64_t)keys.count);
	verified_count += keys.count;

	if (let_expire) {
		REQUIRE(!kbloom_add_entries(bans, entries, keys.count, 0));
	} else {
		REQUIRE(kbloom_remove_entries(bans, entries, keys.count) == (int)keys.count);
		REQUIRE(kbloom_query_batch(bans, &keys, nullptr, nullptr) == 0);
	}
}

static double get_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void add_expiring_keys(void)
{
	uint64_t numbers[MAX_BATCH_SIZE] = {};
	struct kbloom_keys keys = { numbers, nullptr, sizeof(*numbers),
				    1 + random() % MAX_BATCH_SIZE };
	double start = get_seconds();

	for (size_t i = 1; i < keys.count; i++)
		numbers[i] = random();
	REQUIRE(kbloom_add_batch(recent, &keys, nullptr, nullptr) >= 0);
	do {
		int64_t found = kbloom_query_batch(recent, &keys, nullptr, nullptr);

		REQUIRE(found == (int64_t)keys.count || get_seconds() > start + 1);
		REQUIRE(!kbloom_info(recent, &(struct bloom_info){ sizeof(struct bloom_info),
								   BLOOM_INFO_MEASURE }));
	} while (random() % 4);
}

static void reset_churn(void)
{
	usleep(random() % 200000);
	reset_sequence++;
	if (random() % 2)
		REQUIRE(!kbloom_clear(churn));
	else
		publish_and_close(create_random_filter(BLOOM_TYPE_TEXT), "churn");
	reset_sequence++;
}

/* Add random keys to "churn", and query them in the filter that @open_view returns. */
static void add_and_verify(struct kbloom *(*open_view)(void))
{
	uint64_t numbers[MAX_BATCH_SIZE];
	struct kbloom_keys keys = { numbers, nullptr, sizeof(*numbers),
				    1 + random() % MAX_BATCH_SIZE };
	unsigned long before = reset_sequence;
	struct kbloom *filter;
	int64_t found;

	for (size_t i = 0; i < keys.count; i++)
		numbers[i] = random();
	REQUIRE(kbloom_add(churn, numbers, sizeof(*numbers)) >= 0);
	REQUIRE(kbloom_add_batch(churn, &keys, nullptr, nullptr) >= 0);

	filter = open_view();
	found = kbloom_query_batch(filter, &keys, nullptr, nullptr);
	kbloom_close(filter);
	if (before % 2 == 0 && reset_sequence == before) {
		REQUIRE(found == (int64_t)keys.count);
		verified_count += keys.count;
	}
}

static struct kbloom *open_churn(void)
{
	struct kbloom *filter;

	REQUIRE(!kbloom_open(&filter, "churn", KBLOOM_READ_WRITE));
	return filter;
}

static struct kbloom *copy_churn(void)
{
	struct kbloom *original = open_churn(), *copy;
	int fd = memfd_create("saved", 0), err;

	REQUIRE(!kbloom_save(original, fd) && !lseek(fd, 0, SEEK_SET) &&
		!kbloom_restore(&copy, fd));
	err = kbloom_merge(copy, original);
	REQUIRE(!err || err == -EXDEV || err == -ERANGE);
	kbloom_close(original);
	close(fd);
	return copy;
}

static void add_and_query(void)
{
	add_and_verify(open_churn);
}

static void add_and_save(void)
{
	add_and_verify(copy_churn);
}

/*
 * Two threads run this. The name exists most of the time, for the rules in tests/stress/workload.
 */
static void destroy_and_publish(void)
{
	struct kbloom *filter, *next = create_random_filter(BLOOM_TYPE_IP);
	int err;

	REQUIRE(kbloom_add(next, fixed_host, sizeof(fixed_host)) == 1);
	if (!kbloom_open(&filter, "transient", KBLOOM_READ_ONLY)) {
		err = kbloom_destroy("transient");
		REQUIRE(!err || err == -ENOENT || err == -EBUSY);
		REQUIRE(kbloom_query(filter, fixed_host, sizeof(fixed_host)) == 1);
		kbloom_close(filter);
	}
	publish_and_close(next, "transient");
}

static struct worker {
	void (*step)(void);
	pthread_t thread;
	unsigned long step_count;
} workers[] = { { replace_fixed_keys },	 { query_fixed_keys },
		{ change_ranges },	 { reset_churn },
		{ add_and_query },	 { add_and_query },
		{ add_and_save },	 { destroy_and_publish },
		{ destroy_and_publish }, { ban_and_unban },
		{ ban_and_unban },	 { add_expiring_keys },
		{ add_expiring_keys },	 {} };

static void *run_worker(void *argument)
{
	struct worker *worker = argument;

	for (; !finished || !worker->step_count; worker->step_count++) {
		worker->step();
		/* Leave the shell's rules and watches a share of two CPUs. */
		if (random() % 16 == 0)
			usleep(20000);
	}
	return nullptr;
}

int main(int argc, char **argv)
{
	unsigned long step_count = 0;

	REQUIRE(argc == 3);
	fixed_file = argv[2];
	publish_and_close(create_random_filter(BLOOM_TYPE_TEXT), "churn");
	churn = open_churn();
	recent = create_chain(BLOOM_TYPE_TEXT, 1);
	bans = create_exact_set();
	REQUIRE(!kbloom_open(&hosts, "hosts", KBLOOM_READ_WRITE));

	for (struct worker *worker = workers; worker->step; worker++)
		REQUIRE(!pthread_create(&worker->thread, nullptr, run_worker, worker));
	sleep(strtoul(argv[1], nullptr, 10));
	finished = true;
	for (struct worker *worker = workers; worker->step; worker++) {
		REQUIRE(!pthread_join(worker->thread, nullptr));
		step_count += worker->step_count;
	}

	printf("# %lu steps, %lu replaces, %lu resets, %lu keys verified\n", step_count,
	       2 * workers->step_count, reset_sequence / 2, verified_count + 0);
	REQUIRE(verified_count);
	return 0;
}
