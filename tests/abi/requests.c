// SPDX-License-Identifier: MIT
/* The rules that every request follows. */
#include <sys/stat.h>

#include "commands.h"

static struct sample sample;

#define for_each_sample()                                                                \
	for (int index = 0; index < SAMPLE_COUNT && (open_sample(&sample, index), true); \
	     close_sample(&sample), index++)

static int send_with_size(size_t size)
{
	sample.request.header.size = size;
	return run_ioctl(sample.fd, sample.command, &sample.request);
}

/* The size of the request when @command was introduced. These values never change. */
static size_t get_initial_size(unsigned int command)
{
	static const uint8_t filter[] = { 32,  64,  40, 40, 40, 40, 24, 24, 56, 56,
					  152, 152, 8,	8,  40, 40, 16, 32, 32, 32,
					  72,  32,  32, 32, 16, 48, 48, 24, 8 },
			     watch[] = { 40, 16, 16, 8, 16, 16 };

	return command < BLOOM_WATCH_START ? filter[command - BLOOM_LIMITS] :
					     watch[command - BLOOM_WATCH_START];
}

TEST(requests_of_the_initial_size_stay_valid)
{
	struct bloom_info info = { sizeof(info), .out_allow_lists = 7 };

	for_each_sample() {
		size_t size = get_initial_size(sample.command);

		memset(sample.request.bytes + size, 0xaa, PAGE_SIZE);
		CHECK(send_with_size(size) >= 0);
		for (size_t i = size; i < size + PAGE_SIZE; i++)
			CHECK_EQ(sample.request.bytes[i], 0xaa);
	}

	/* The kernel also fills the fields that were added later. */
	CHECK_EQ(run_ioctl(create_filter(SEEDED(TEXT, 1)), BLOOM_INFO, &info), 0);
	CHECK_EQ(info.out_allow_lists, 0);
}

TEST(request_sizes_and_flags)
{
	for_each_sample() {
		CHECK_EQ(send_with_size(0), -EINVAL);
		CHECK_EQ(send_with_size(get_initial_size(sample.command) - 1), -EINVAL);
		CHECK_EQ(send_with_size(PAGE_SIZE + 1), -E2BIG);
		CHECK_EQ(run_ioctl(sample.fd, sample.command, nullptr), -EFAULT);

		sample.request.bytes[sample.size + 7] = 1;
		CHECK_EQ(send_with_size(sample.size + 8), -E2BIG);
		sample.request.bytes[sample.size + 7] = 0;

		sample.request.header.flags = 1U << 31;
		CHECK_EQ(send_with_size(sample.size), -EOPNOTSUPP);
		sample.request.header.flags = 0;

		/* A longer struct with a zero tail works, and nothing past it is written. */
		sample.request.bytes[sample.size + 8] = 0xaa;
		CHECK(send_with_size(sample.size + 8) >= 0);
		CHECK_EQ(sample.request.header.size, sample.size + 8);
		CHECK_EQ(sample.request.bytes[sample.size + 8], 0xaa);
	}
}

TEST(unknown_commands)
{
	int fds[] = { open_device(O_RDWR), open("/dev/bloom_path", O_RDWR) };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		CHECK_EQ(run_ioctl(fds[i], LAST_COMMAND + 1, REQUEST(bloom_limits)), -ENOTTY);
		CHECK_EQ(run_ioctl(fds[i], _IO(0xE8, 0), REQUEST(bloom_limits)), -ENOTTY);
		CHECK_EQ(run_ioctl(fds[i], _IOR(BLOOM_IOCTL_TYPE, 0, struct bloom_limits),
				   REQUEST(bloom_limits)),
			 -ENOTTY);
	}
}

TEST(read_only_files_reject_changes)
{
	for_each_sample() {
		int fd = sample.command == BLOOM_OPEN ? open_device(O_RDONLY) :
							open_named("sample", O_RDONLY);
		int result = run_ioctl(fd, sample.command, &sample.request);

		if (sample.needs_write_access)
			CHECK_EQ(result, -EBADF);
		else if (sample.command < BLOOM_WATCH_START)
			CHECK_EQ(result, sample.command == BLOOM_QUERY ? -EMSGSIZE : 0);
		close(fd);
	}
}

TEST(commands_fail_on_a_file_with_no_filter)
{
	int fd = open_device(O_RDWR);

	for_each_sample()
		if (sample.command == BLOOM_PUBLISH ||
		    (sample.command >= BLOOM_ADD && sample.command <= LAST_COMMAND &&
		     sample.command != BLOOM_SNAPSHOT_END))
			CHECK_EQ(run_ioctl(fd, sample.command, &sample.request), -ENOENT);
}

TEST(reserved_fields_and_unknown_modes)
{
	int fd = create_filter(SEEDED(IP, 10)), unbound_fd = open_device(O_RDWR);

	CHECK_EQ(try_create(unbound_fd, CONFIG(.bits = 1, .hashes = 1, .reserved[2] = 1)),
		 -EOPNOTSUPP);
	CHECK_EQ(try_create(unbound_fd, CONFIG(.bits = 1, .hashes = 1, .kind = 9)), -EOPNOTSUPP);
	CHECK_EQ(try_create(unbound_fd, CONFIG(.bits = 1, .hashes = 1, .type = 4)), -EOPNOTSUPP);
	CHECK_EQ(try_create(unbound_fd, CONFIG(.bits = 1, .hashes = 1, .layout = 2)), -EOPNOTSUPP);
	CHECK_EQ(try_create(unbound_fd, CONFIG(.bits = 1, .hashes = 1, .hash = 2)), -EOPNOTSUPP);
	CHECK_EQ(try_create(unbound_fd, CONFIG(.bits = 1, .hashes = 1, .options = 8)), -EOPNOTSUPP);
	CHECK_EQ(run_ioctl(fd, BLOOM_ADD, REQUEST(bloom_key, .reserved = 1)), -EOPNOTSUPP);
	CHECK_EQ(run_ioctl(fd, BLOOM_MERGE, REQUEST(bloom_merge, .source_fd = fd, .reserved = 1)),
		 -EOPNOTSUPP);
	for (unsigned int command = BLOOM_ADD_RANGES; command <= BLOOM_EXPORT_RANGES; command++) {
		CHECK_EQ(run_ioctl(fd, command, REQUEST(bloom_ranges, .reserved = 1)), -EOPNOTSUPP);
		CHECK_EQ(run_ioctl(fd, command, REQUEST(bloom_ranges, .table = 2)), -EOPNOTSUPP);
	}
}

TEST(limits_and_device_modes)
{
	struct bloom_limits limits = { sizeof(limits) };
	struct stat status;

	CHECK_EQ(run_ioctl(open_device(O_RDONLY), BLOOM_LIMITS, &limits), 0);
	CHECK_EQ(limits.out_features, BLOOM_FEATURE_BASE | BLOOM_FEATURE_ALLOW_LISTS |
					      BLOOM_FEATURE_EXACT | BLOOM_FEATURE_BLOCK |
					      BLOOM_FEATURE_CHAIN | BLOOM_FEATURE_LOADED_AT |
					      BLOOM_FEATURE_BLOCK_SCOPE);
	CHECK_EQ(limits.out_max_bytes, read_number(PARAMETER_DIRECTORY "max_bytes", ""));
	CHECK_EQ(limits.out_user_quota, read_number(PARAMETER_DIRECTORY "user_quota", ""));
	CHECK(!stat("/dev/bloom", &status) && (status.st_mode & 0777) == 0660);
	CHECK(!stat("/dev/bloom_path", &status) && (status.st_mode & 0777) == 0600);
}

TEST(create_errors)
{
	int fd = open_device(O_RDWR), err;

	CHECK_EQ(try_create(fd, CONFIG(.bits = 1)), -EINVAL);
	CHECK_EQ(try_create(fd, CONFIG(.bits = 1, .hashes = 1, .seed = { 1 })), -EINVAL);
	CHECK_EQ(try_create(fd, SEEDED(TEXT, UINT64_MAX)), -EOVERFLOW);
	CHECK_EQ(try_create(fd, SEEDED(TEXT, 10000000000)), -ERANGE);
	CHECK_EQ(try_create(fd, CONFIG(.elements = 1000000, .fpr = 1000)), -ERANGE);
	/* 8 GiB is within the cap, and far beyond this guest. */
	CHECK_EQ(try_create(fd, CONFIG(.bits = BLOOM_MAX_BITS, .hashes = 1)), -ENOMEM);

	write_file(PARAMETER_DIRECTORY "max_bytes", "1000");
	err = try_create(fd, CONFIG(.bits = 8001, .hashes = 1));
	write_file(PARAMETER_DIRECTORY "max_bytes", "8589934592");
	CHECK_EQ(err, -EFBIG);

	CHECK_EQ(try_create(fd, CONFIG(.elements = 100, .fpr = BLOOM_RATE_ONE / 10)), 0);
	CHECK_EQ(try_create(fd, CONFIG(.bits = 1, .hashes = 1)), -EBUSY);
	CHECK_EQ(get_info(fd).out_config.bits, 480);
	CHECK_EQ(get_info(fd).out_config.hashes, 4);
}
