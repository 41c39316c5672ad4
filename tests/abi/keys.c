// SPDX-License-Identifier: MIT
/* Add and query, singly and in batches. */
#include <signal.h>
#include <sys/time.h>

#include "helpers.h"
#include "kbloom.h"

static uint8_t key_buffer[3 * BLOOM_MAX_KEY_SIZE];

TEST(single_key_commands)
{
	int fd = create_filter(SEEDED(TEXT, 3));

	CHECK_EQ(send_key(fd, BLOOM_QUERY, nullptr, 0), 0);
	CHECK_EQ(send_key(fd, BLOOM_ADD, nullptr, 0), 1);
	CHECK_EQ(send_key(fd, BLOOM_ADD, key_buffer, BLOOM_MAX_KEY_SIZE), 1);
	CHECK_EQ(send_key(fd, BLOOM_ADD, key_buffer, BLOOM_MAX_KEY_SIZE + 1), -EMSGSIZE);
	CHECK_EQ(send_key(fd, BLOOM_QUERY, key_buffer, BLOOM_MAX_KEY_SIZE), 1);
	CHECK_EQ(add_number(fd, 1), 1);
	CHECK_EQ(add_number(fd, 2), -ENOSPC);
	CHECK_EQ(add_number(fd, 1), 0);
	CHECK_EQ(query_number(fd, 2), 0);
	CHECK_EQ(get_info(fd).out_count, 3);
	CHECK_EQ(clear_filter(fd), 0);
	CHECK_EQ(query_number(fd, 1), 0);
	CHECK_EQ(get_info(fd).out_count + get_info(fd).out_bits_set + get_info(fd).out_fpr, 0);
}

TEST(batch_of_mixed_sizes)
{
	uint32_t sizes[] = { 1, 0, BLOOM_MAX_KEY_SIZE, 1, BLOOM_MAX_KEY_SIZE, 7 };
	uint8_t results[ARRAY_SIZE(sizes)];
	struct bloom_batch *batch =
		REQUEST(bloom_batch, .keys = POINTER(key_buffer), .keys_size = sizeof(key_buffer),
			.key_sizes = POINTER(sizes), .results = POINTER(results),
			.count = ARRAY_SIZE(sizes));
	int fd = create_filter(SEEDED(TEXT, 10));

	CHECK_EQ(run_ioctl(fd, BLOOM_ADD_BATCH, batch), 0);
	CHECK_EQ(memcmp(results, "\1\1\1\0\0\1", sizeof(results)), 0);
	CHECK(batch->out_done == 6 && batch->out_positive == 4);
	CHECK_EQ(send_key(fd, BLOOM_QUERY, key_buffer, 7), 1);

	sizes[3] = 2;
	CHECK_EQ(run_ioctl(fd, BLOOM_QUERY_BATCH, batch), 0);
	CHECK_EQ(memcmp(results, "\1\1\1\0\1\1", sizeof(results)), 0);
}

TEST(batch_stops_at_the_first_failure)
{
	uint32_t sizes[] = { 4, 16, BLOOM_MAX_KEY_SIZE + 1, 4 };
	struct bloom_batch *batch =
		REQUEST(bloom_batch, .keys = POINTER(key_buffer), .keys_size = sizeof(key_buffer),
			.key_sizes = POINTER(sizes), .count = ARRAY_SIZE(sizes));
	int text = create_filter(SEEDED(TEXT, 10)), ip = create_filter(SEEDED(IP, 10));

	for (unsigned int command = BLOOM_ADD_BATCH; command <= BLOOM_QUERY_BATCH; command++) {
		batch->keys_size = sizeof(key_buffer);
		sizes[2] = BLOOM_MAX_KEY_SIZE + 1;
		CHECK(run_ioctl(text, command, batch) == -EMSGSIZE && batch->out_done == 2);
		sizes[2] = 5;
		CHECK(run_ioctl(ip, command, batch) == -EMSGSIZE && batch->out_done == 2);
		batch->keys_size = 24;
		CHECK(run_ioctl(text, command, batch) == -EINVAL && batch->out_done == 2);
	}

	batch->key_size = 4;
	CHECK(run_ioctl(text, BLOOM_ADD_BATCH, batch) == -EINVAL && !batch->out_done);
	CHECK_EQ(run_ioctl(text, BLOOM_ADD_BATCH,
			   REQUEST(bloom_batch, .count = BLOOM_MAX_BATCH + 1)),
		 -EINVAL);
	CHECK_EQ(run_ioctl(text, BLOOM_ADD_BATCH, REQUEST(bloom_batch)), 0);
}

TEST(batch_reports_progress_when_the_filter_is_full)
{
	static uint32_t numbers[100000];
	struct bloom_batch *batch = REQUEST(bloom_batch, .keys = POINTER(numbers), .key_size = 4,
					    .keys_size = sizeof(numbers),
					    .count = ARRAY_SIZE(numbers));
	struct bloom_config config = SEEDED(TEXT, 5000);
	int fd = create_filter(config);

	CHECK_EQ(run_ioctl(fd, BLOOM_ADD_BATCH, batch), 0);
	CHECK_EQ(batch->out_positive, 1);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		numbers[i] = i;
	CHECK_EQ(run_ioctl(fd, BLOOM_ADD_BATCH, batch), -ENOSPC);
	CHECK(batch->out_done == 5000 && batch->out_positive == 4999);
	CHECK_EQ(send_numbers(fd, BLOOM_QUERY_BATCH, 0, 100000), 5000);

	config.options |= BLOOM_OPT_OVERFILL;
	CHECK_EQ(run_ioctl(create_filter(config), BLOOM_ADD_BATCH, batch), 0);
}

TEST(mapped_addresses_equal_their_ipv4_form)
{
	uint8_t mapped[40][16] = {};
	int fd = create_filter(SEEDED(IP, 100));

	for (int i = 0; i < 40; i++)
		memcpy(mapped[i] + 10, (uint8_t[]){ 0xff, 0xff, 192, 0, 2, i }, 6);
	CHECK_EQ(run_ioctl(fd, BLOOM_ADD_BATCH,
			   REQUEST(bloom_batch, .keys = POINTER(mapped), .count = 39,
				   .keys_size = sizeof(mapped), .key_size = 16)),
		 0);
	CHECK_EQ(send_key(fd, BLOOM_ADD, mapped[39], 16), 1);
	for (int i = 0; i < 40; i++)
		CHECK_EQ(send_key(fd, BLOOM_QUERY, mapped[i] + 12, 4), 1);
	CHECK_EQ(send_key(fd, BLOOM_ADD, mapped, 5), -EMSGSIZE);
	CHECK_EQ(send_key(fd, BLOOM_QUERY, mapped, 0), -EMSGSIZE);
}

static void ignore_signal(int signal_number)
{
}

TEST(signal_interrupts_a_batch_and_the_library_resumes_it)
{
	const size_t count = 300000;
	struct itimerval interval = { { 0, 2000 }, { 0, 2000 } };
	uint32_t *numbers = calloc(count, 4), *sizes = calloc(count, 4);
	struct bloom_batch *batch = REQUEST(bloom_batch, .count = BLOOM_MAX_BATCH);
	struct kbloom_keys keys = { numbers, sizes, 0, count };
	struct kbloom *filter;
	size_t done;

	for (size_t i = 0; i < count; i++) {
		numbers[i] = i;
		sizes[i] = 4;
	}
	CHECK_EQ(kbloom_create(&filter, &SEEDED(TEXT, count)), 0);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = ignore_signal, .sa_flags = SA_RESTART },
		  nullptr);
	setitimer(ITIMER_REAL, &interval, nullptr);

	CHECK_EQ(run_ioctl(create_filter(SEEDED(TEXT, 1)), BLOOM_QUERY_BATCH, batch), 0);
	CHECK(batch->out_done && batch->out_done < batch->count);

	CHECK_EQ(kbloom_add_batch(filter, &keys, nullptr, &done), count);
	CHECK_EQ(done, count);
	CHECK_EQ(kbloom_query_batch(filter, &keys, nullptr, nullptr), count);
	CHECK_EQ(kbloom_query(filter, &numbers[count - 1], 4), 1);
	CHECK_EQ(kbloom_add(filter, "new", 3), -ENOSPC);
}
