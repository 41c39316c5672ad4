// SPDX-License-Identifier: MIT
/* Seeded random requests, valid and malformed. BLOOM_TEST_SEED sets the seed. */
#include <sys/mman.h>

#include "commands.h"

#define ROUND_COUNT	   8
#define REQUESTS_PER_ROUND 60

static bool is_documented(int result)
{
	switch (-result) {
	case -1:
	case 0:
	case E2BIG:
	case EOPNOTSUPP:
	case EINVAL:
	case ENOENT:
	case EBADF:
	case EFAULT:
	case ENOMEM:
	case EBUSY:
	case EOVERFLOW:
	case EFBIG:
	case ERANGE:
	case EEXIST:
	case EPROTOTYPE:
	case ENOSPC:
	case EMSGSIZE:
	case EXDEV:
	case ENOTTY:
	case EPROTONOSUPPORT:
	case EUNATCH:
		return true;
	default:
		return false;
	}
}

static uint32_t pick_edge_value(void)
{
	static const uint32_t edges[] = { 0,	     1,	    2,	       3,	 4,
					  8,	     16,    63,	       64,	 65,
					  255,	     512,   1023,      1025,	 4096,
					  65536,     65537, INT32_MAX, 1U << 31, UINT32_MAX - 1,
					  UINT32_MAX };

	return random() % 4 ? edges[random() % ARRAY_SIZE(edges)] : (uint32_t)random();
}

/* Move the buffers to @scratch, so that a wrong length cannot overwrite other test data. */
static void move_buffers(struct sample *sample, uint8_t *scratch, size_t scratch_size)
{
	for (int i = 0; i < MAX_SAMPLE_BUFFERS && sample->buffers[i].size; i++) {
		uint64_t *pointer = (uint64_t *)(sample->request.bytes + sample->buffers[i].offset);
		uint8_t *buffer = scratch + scratch_size / MAX_SAMPLE_BUFFERS * i;

		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		*pointer = POINTER(
			memcpy(buffer, (void *)(uintptr_t)*pointer, sample->buffers[i].size));
		for (int mutation_count = (int)(random() % 3); mutation_count; mutation_count--)
			buffer[random() % sample->buffers[i].size] = random();
	}
}

static void mutate_request(const struct sample *sample, uint32_t *words)
{
	memcpy(words, &sample->request, sample->size);
	for (int mutation_count = (int)(random() % 3); mutation_count; mutation_count--)
		words[random() % (sample->size / 4)] = pick_edge_value();

	for (int i = 0; i < MAX_SAMPLE_BUFFERS && sample->buffers[i].size; i++) {
		size_t offset = sample->buffers[i].offset;

		if (memcmp(&words[offset / 4], sample->request.bytes + offset, 8) != 0)
			memset(&words[offset / 4], random() % 2 ? 0 : 0xff, 8);
	}
}

TEST(random_requests)
{
	const size_t scratch_size = PAGE_SIZE * 16 * MAX_SAMPLE_BUFFERS;
	uint8_t *scratch = mmap(nullptr, scratch_size + PAGE_SIZE, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int unrelated_fd = create_named("unrelated", SEEDED(IP, 100)), accepted_count = 0,
	    sent_count = 0;
	alignas(8) static uint32_t request[PAGE_SIZE / 2];
	static struct sample sample;

	srandom(strtoul(getenv("BLOOM_TEST_SEED") ?: "1", nullptr, 10));
	CHECK_EQ(mprotect(scratch + scratch_size, PAGE_SIZE, PROT_NONE), 0);
	CHECK_EQ(send_numbers(unrelated_fd, BLOOM_ADD_BATCH, 0, 100), 100);

	for (int round = 0; round < ROUND_COUNT * SAMPLE_COUNT; round++) {
		open_sample(&sample, round % SAMPLE_COUNT);
		move_buffers(&sample, scratch, scratch_size);
		for (int i = 0; i < REQUESTS_PER_ROUND; i++, sent_count++) {
			int fd = random() % 4 ? sample.fd : open_device(O_RDWR), result;

			mutate_request(&sample, request);
			result = run_ioctl(fd, sample.command, request);
			if (!is_documented(result))
				CHECK_EQ(result, 0);
			accepted_count += result >= 0;
			if (fd != sample.fd)
				close(fd);
		}
		if (sample.command != BLOOM_CLEAR && sample.command != BLOOM_ADD_RANGES &&
		    sample.command != BLOOM_REMOVE_ENTRIES && sample.command != BLOOM_ADD_ENTRIES)
			CHECK_EQ(query_number(sample.filter_fd, 0), 1);
		close_sample(&sample);
	}

	printf("# %d random requests, of which %d were accepted\n", sent_count, accepted_count);
	CHECK(accepted_count > sent_count / 10 && accepted_count < sent_count * 9 / 10);
	CHECK_EQ(send_numbers(unrelated_fd, BLOOM_QUERY_BATCH, 0, 200), 100);
}
