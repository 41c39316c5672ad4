// SPDX-License-Identifier: MIT
/*
 * Usage: model ROUNDS [process]
 *
 * Change an exact set at random, and compare it with a plain array of entries.
 * Two threads query concurrently. If an address has the same result before and after a change,
 * it must have that result during the change. BLOOM_TEST_SEED sets the seed.
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "kbloom.h"

/* Half of them are IPv4, and half IPv6. */
#define ADDRESS_COUNT	 4096
#define MAX_ENTRIES	 6000
#define MAX_BATCH_SIZE	 700
#define SHORT_TIMEOUT_MS 30
#define LONG_TIMEOUT_MS	 36000000

#define REQUIRE(condition)                                                          \
	do {                                                                        \
		if (!(condition))                                                   \
			errx(1, "line %d: check failed: %s", __LINE__, #condition); \
	} while (0)

enum lifetime {
	SHORT_LIVED,
	LONG_LIVED,
	PERMANENT
};
enum expectation {
	ABSENT,
	PRESENT,
	EITHER
};

struct entry {
	int first, last;
	enum lifetime lifetime;
};

static struct entry entries[MAX_ENTRIES];
static int entry_count;
static struct kbloom *set;
static enum kbloom_place place;

/* Odd while the expectations are being written. */
static atomic_ulong generation;
static atomic_char expectations[ADDRESS_COUNT];
static atomic_ulong check_count;
static atomic_bool finished;

static int get_random_below(int limit)
{
	return (int)(random() % limit);
}

static uint32_t write_address(int number, uint8_t address[16])
{
	uint32_t size = number < ADDRESS_COUNT / 2 ? 4 : 16;

	memset(address, 0, 16);
	address[0] = 32;
	address[size - 2] = number >> 8;
	address[size - 1] = number;
	return size;
}

static struct bloom_entry to_bloom_entry(struct entry entry)
{
	struct bloom_entry result = {
		.timeout_ms = entry.lifetime == SHORT_LIVED ? SHORT_TIMEOUT_MS :
			      entry.lifetime == LONG_LIVED  ? LONG_TIMEOUT_MS :
							      0,
	};

	result.range.address_size = write_address(entry.first, result.range.first);
	write_address(entry.last, result.range.last);
	return result;
}

static struct entry make_random_entry(void)
{
	int first = get_random_below(ADDRESS_COUNT),
	    length = get_random_below(3) ? 0 : get_random_below(get_random_below(40) ? 4 : 80);

	return (struct entry){ first, MIN(first + length, first | (ADDRESS_COUNT / 2 - 1)),
			       get_random_below(3) };
}

static struct entry *find_entry(struct entry entry)
{
	for (int i = 0; i < entry_count; i++)
		if (entries[i].first == entry.first && entries[i].last == entry.last)
			return &entries[i];
	return nullptr;
}

/*
 * Compute the expected results. If @is_changing, an address whose result changes may have either.
 */
static void publish_expectations(bool is_changing)
{
	char current[ADDRESS_COUNT] = { ABSENT };

	for (const struct entry *entry = entries; entry < entries + entry_count; entry++)
		for (int i = entry->first; i <= entry->last; i++)
			current[i] = entry->lifetime != SHORT_LIVED || current[i] == PRESENT ?
					     PRESENT :
					     EITHER;

	generation++;
	for (int i = 0; i < ADDRESS_COUNT; i++)
		expectations[i] = (char)(is_changing && expectations[i] != current[i] ? EITHER :
											current[i]);
	generation++;
}

static void check_every_address(void)
{
	static thread_local uint8_t addresses[ADDRESS_COUNT / 2][16], results[ADDRESS_COUNT];
	unsigned long before = generation;
	char expected[ADDRESS_COUNT];

	for (int i = 0; i < ADDRESS_COUNT; i++)
		expected[i] = expectations[i];
	for (int first = 0; first < ADDRESS_COUNT; first += ADDRESS_COUNT / 2) {
		struct kbloom_keys keys = { addresses, nullptr, first ? 16 : 4, ADDRESS_COUNT / 2 };
		uint8_t address[16];

		for (size_t i = 0; i < keys.count; i++)
			memcpy(*addresses + i * keys.size, address,
			       write_address(first + (int)i, address));
		REQUIRE(kbloom_query_batch(set, &keys, results + first, nullptr) >= 0);
	}
	if (before % 2 || generation != before)
		return;

	for (int i = 0; i < ADDRESS_COUNT; i++)
		if (expected[i] != EITHER && expected[i] != (char)results[i])
			errx(1, "address %d: expected %d, got %d", i, expected[i], results[i]);
	check_count++;
}

static void *check_until_finished(void *unused)
{
	while (!finished)
		check_every_address();
	return nullptr;
}

/* Add to the set or, if @replace, to a new set that then replaces it. */
static void add_random_entries(int count, bool replace)
{
	static struct bloom_entry batch[MAX_BATCH_SIZE];
	bool in_batch[ADDRESS_COUNT] = {};
	struct kbloom *target = set;
	size_t batch_size = 0;

	if (replace) {
		REQUIRE(!kbloom_create(&target,
				       &(struct bloom_config){ .type = BLOOM_TYPE_IP,
							       .kind = BLOOM_KIND_EXACT }));
		entry_count = 0;
	}
	while (count--) {
		struct entry entry = make_random_entry();

		if (in_batch[entry.first])
			continue;
		in_batch[entry.first] = true;
		*(find_entry(entry) ?: &entries[entry_count++]) = entry;
		batch[batch_size++] = to_bloom_entry(entry);
	}

	publish_expectations(true);
	REQUIRE(!kbloom_add_entries(target, batch, batch_size, 0));
	if (replace) {
		REQUIRE(!kbloom_publish(target, "model", BLOOM_PUBLISH_REPLACE));
		kbloom_close(target);
	}
}

static void remove_random_entries(int count)
{
	static struct bloom_entry batch[MAX_BATCH_SIZE];
	int min_found = 0, batch_size = 0, found;

	for (; batch_size < count && entry_count; batch_size++) {
		struct entry *entry = &entries[get_random_below(entry_count)];

		batch[batch_size] = to_bloom_entry(*entry);
		min_found += entry->lifetime != SHORT_LIVED;
		*entry = entries[--entry_count];
	}
	publish_expectations(true);
	found = kbloom_remove_entries(set, batch, batch_size);
	REQUIRE(found >= min_found && found <= batch_size);
}

static int check_exported_entry(const struct bloom_entry *exported, void *remaining)
{
	const struct bloom_range *range = &exported->range;
	const uint8_t *first = range->first + range->address_size - 2;
	const uint8_t *last = range->last + range->address_size - 2;
	const struct entry *entry =
		find_entry((struct entry){ first[0] << 8 | first[1], last[0] << 8 | last[1] });

	REQUIRE(entry && entry->lifetime == (exported->timeout_ms ? LONG_LIVED : PERMANENT));
	--*(int *)remaining;
	return 0;
}

static void expire_and_check_entries(void)
{
	int remaining;

	usleep(2 * SHORT_TIMEOUT_MS * 1000);
	for (int i = entry_count; i--;)
		if (entries[i].lifetime == SHORT_LIVED)
			entries[i] = entries[--entry_count];
	remaining = entry_count;
	REQUIRE(!kbloom_visit_entries(set, check_exported_entry, &remaining) && !remaining);
}

/* Replace the set by a saved copy, or merge the copy into it. No query result changes. */
static void save_and_restore(bool merge)
{
	int fd = memfd_create("saved", 0);
	struct kbloom *copy;

	expire_and_check_entries();
	publish_expectations(false);
	REQUIRE(!kbloom_save(set, fd) && !lseek(fd, 0, SEEK_SET) &&
		!kbloom_restore_in(&copy, fd, place));
	REQUIRE(!(merge ? kbloom_merge(set, copy) :
			  kbloom_publish(copy, "model", BLOOM_PUBLISH_REPLACE)));
	kbloom_close(copy);
	close(fd);
}

static void apply_random_change(void)
{
	int choice = entry_count > MAX_ENTRIES - MAX_BATCH_SIZE ? 0 : get_random_below(40);
	bool has_name = place == KBLOOM_IN_KERNEL;

	if (choice < 14)
		remove_random_entries(1 + get_random_below(choice < 4 ? MAX_BATCH_SIZE : 5));
	else if (choice < 37)
		add_random_entries(1 + get_random_below(choice < 22 ? MAX_BATCH_SIZE : 9),
				   choice == 14 && has_name);
	else if (choice == 37)
		expire_and_check_entries();
	else
		save_and_restore(choice == 38 || !has_name);
}

int main(int argc, char **argv)
{
	pthread_t threads[2];
	long round_count;

	REQUIRE(argc >= 2);
	place = argc > 2 ? KBLOOM_IN_PROCESS : KBLOOM_IN_KERNEL;
	round_count = strtol(argv[1], nullptr, 10);
	srandom(strtoul(getenv("BLOOM_TEST_SEED") ?: "1", nullptr, 10));
	REQUIRE(!kbloom_create_in(&set,
				  &(struct bloom_config){ .type = BLOOM_TYPE_IP,
							  .kind = BLOOM_KIND_EXACT },
				  place));
	REQUIRE(place == KBLOOM_IN_PROCESS || !kbloom_publish(set, "model", BLOOM_PUBLISH_REPLACE));

	for (int i = 0; i < 2; i++)
		REQUIRE(!pthread_create(&threads[i], nullptr, check_until_finished, nullptr));
	for (long round = 0; round < round_count; round++) {
		apply_random_change();
		publish_expectations(false);
		check_every_address();
	}
	finished = true;
	for (int i = 0; i < 2; i++)
		REQUIRE(!pthread_join(threads[i], nullptr));

	printf("# %ld changes; other threads checked every address %lu times\n", round_count,
	       check_count - round_count);
	REQUIRE(check_count > (unsigned long)round_count);
	return 0;
}
