// SPDX-License-Identifier: MIT
/* Every command, with each of its buffers and allocations failing in turn. */
#include <sys/mman.h>

#include "commands.h"

#define DEBUGFS "/sys/kernel/debug/"

static struct sample sample;

/* Copy @data so that the bytes from @accessible_size on are in pages with @protection. */
static void *copy_to_page_boundary(const void *data, size_t size, size_t accessible_size,
				   int protection)
{
	const size_t half_size = 32 * PAGE_SIZE;
	static uint8_t *area;

	if (!area)
		area = mmap(nullptr, 2 * half_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK_EQ(mprotect(area, 2 * half_size, PROT_READ | PROT_WRITE), 0);
	memcpy(area + half_size - accessible_size, data, size);
	CHECK_EQ(mprotect(area + half_size, half_size, protection), 0);
	/* User-Mode Linux copies from any page that is present, even under PROT_NONE. */
	if (protection == PROT_NONE)
		CHECK_EQ(madvise(area + half_size, half_size, MADV_DONTNEED), 0);
	return area + half_size - accessible_size;
}

static void expect_fault(void *request, int *fault_count)
{
	CHECK_EQ(run_ioctl(sample.fd, sample.command, request), -EFAULT);
	CHECK_EQ(query_number(sample.filter_fd, 0), 1);
	++*fault_count;
}

static void fault_buffer(size_t offset, size_t size, int *fault_count)
{
	uint64_t *pointer = (uint64_t *)(sample.request.bytes + offset), original = *pointer;

	for (int half_count = 0; half_count <= 2; half_count++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		*pointer = POINTER(copy_to_page_boundary((void *)(uintptr_t)original, size,
							 (size - 1) * half_count / 2, PROT_NONE));
		expect_fault(&sample.request, fault_count);
	}
	*pointer = original;
}

TEST(fault_each_buffer_at_its_start_middle_and_end)
{
	int fault_count = 0;

	for (int index = 0; index < SAMPLE_COUNT; index++) {
		open_sample(&sample, index);
		for (int half_count = 0; half_count <= 2; half_count++) {
			size_t accessible_size = (sample.size - 1) * half_count / 2;

			expect_fault(copy_to_page_boundary(&sample.request, sample.size,
							   accessible_size, PROT_NONE),
				     &fault_count);
			if (sample.has_reply)
				expect_fault(copy_to_page_boundary(&sample.request, sample.size,
								   accessible_size, PROT_READ),
					     &fault_count);
		}
		/* A batch that cannot report its progress must add nothing. */
		CHECK_EQ(get_info(sample.filter_fd).out_count, 1);

		for (int i = 0; i < MAX_SAMPLE_BUFFERS && sample.buffers[i].size; i++)
			fault_buffer(sample.buffers[i].offset, sample.buffers[i].size,
				     &fault_count);
		CHECK(run_ioctl(sample.fd, sample.command, &sample.request) >= 0);
		close_sample(&sample);
	}
	printf("# %d buffer faults\n", fault_count);
}

static int fail_nth_fd;

static void enable_injection(void)
{
	fail_nth_fd = open("/proc/thread-self/fail-nth", O_RDWR);
	if (fail_nth_fd < 0)
		skip_test("this kernel has no fault injection; run 'make test-debug'");

	write_file(DEBUGFS "failslab/ignore-gfp-wait", "N");
	write_file(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "N");
	write_file(DEBUGFS "fail_page_alloc/ignore-gfp-highmem", "N");
	write_file(DEBUGFS "fail_page_alloc/min-order", "0");
	write_file(DEBUGFS "failslab/verbose", "0");
	write_file(DEBUGFS "fail_page_alloc/verbose", "0");
	write_file(DEBUGFS "fail_usercopy/verbose", "0");
}

static void arm_fault(int nth)
{
	char text[16];

	CHECK(pwrite(fail_nth_fd, text, snprintf(text, sizeof(text), "%d", nth), 0) > 0);
}

/* Returns whether the fault was triggered. The read of fail-nth can itself trigger it. */
static bool disarm_fault(void)
{
	char remaining[16] = "";
	bool triggered = pread(fail_nth_fd, remaining, sizeof(remaining) - 1, 0) > 0 &&
			 *remaining == '0';

	while (pwrite(fail_nth_fd, "0", 1, 0) < 0)
		triggered = false;
	return triggered;
}

static int fail_each_step(int index)
{
	int fault_count = 0;

	for (int nth = 1;; nth++) {
		struct bloom_info before;
		int result;
		bool triggered;

		open_sample(&sample, index);
		before = get_info(sample.filter_fd);
		arm_fault(nth);
		result = run_ioctl(sample.fd, sample.command, &sample.request);
		triggered = disarm_fault();

		if (result < 0) {
			CHECK(triggered && (result == -ENOMEM || result == -EFAULT));
			CHECK_EQ(query_number(sample.filter_fd, 0), 1);
			CHECK_EQ(get_info(sample.filter_fd).out_exceptions, before.out_exceptions);
			CHECK_EQ(get_info(sample.filter_fd).out_networks, before.out_networks);
			if (sample.command != BLOOM_ADD_BATCH)
				CHECK_EQ(get_info(sample.filter_fd).out_count, before.out_count);
			CHECK(run_ioctl(sample.fd, sample.command, &sample.request) >= 0);
			fault_count++;
		}
		close_sample(&sample);
		if (!triggered)
			return fault_count;
	}
}

TEST(fail_each_allocation_and_copy)
{
	int fault_count = 0;

	enable_injection();
	for (int index = 0; index < SAMPLE_COUNT; index++) {
		int sample_fault_count = fail_each_step(index);

		CHECK(sample_fault_count);
		fault_count += sample_fault_count;
	}
	printf("# %d injected faults failed a command\n", fault_count);
	CHECK_EQ(wait_for_bloom_pages(0), 0);
}

TEST(fail_each_allocation_of_open)
{
	static const char *const devices[] = { "/dev/bloom", "/dev/bloom_path" };
	int fault_count = 0;

	enable_injection();
	for (size_t i = 0; i < ARRAY_SIZE(devices); i++) {
		for (int nth = 1, triggered = true; triggered; nth++) {
			int fd, err;

			arm_fault(nth);
			fd = open(devices[i], O_RDWR);
			err = errno;
			triggered = disarm_fault();
			CHECK(fd >= 0 || (triggered && (err == ENOMEM || err == EFAULT)));
			fault_count += fd < 0;
			close(fd);
		}
	}
	printf("# %d injected faults failed an open\n", fault_count);
	CHECK(fault_count >= 4);
}
