// SPDX-License-Identifier: MIT
/* Blocks and allowlists. The tests in tests/cli send the packets. */
#include <netinet/in.h>

#include "helpers.h"

static struct bloom_info get_unmeasured_info(int fd)
{
	struct bloom_info info = { sizeof(info) };

	CHECK_EQ(run_ioctl(fd, BLOOM_INFO, &info), 0);
	return info;
}

TEST(invalid_block_requests_fail)
{
	int fd = create_named("hosts", EXACT);

	CHECK_EQ(set_block(fd, BLOOM_ACTION_MARK + 1), -EOPNOTSUPP);
	CHECK_EQ(set_block(fd, BLOOM_ACTION_MARK), -EINVAL);
	CHECK_EQ(run_ioctl(fd, BLOOM_BLOCK,
			   REQUEST(bloom_block, .action = BLOOM_ACTION_DROP, .mark = 1)),
		 -EINVAL);
	CHECK_EQ(run_ioctl(fd, BLOOM_BLOCK, REQUEST(bloom_block, .flags = BLOOM_BLOCK_DST)),
		 -EINVAL);
	CHECK_EQ(set_block(create_named("words", SEEDED(TEXT, 10)), BLOOM_ACTION_DROP),
		 -EPROTOTYPE);
	CHECK_EQ(set_block(create_filter(EXACT), BLOOM_ACTION_DROP), -ENOENT);
	CHECK_EQ(get_unmeasured_info(fd).out_block_action, BLOOM_ACTION_NONE);
}

TEST(block_persists_after_close_and_pins_its_name)
{
	int fd = create_named("hosts", EXACT);

	CHECK_EQ(set_block(fd, BLOOM_ACTION_DROP), 0);
	CHECK_EQ(run_ioctl(fd, BLOOM_BLOCK,
			   REQUEST(bloom_block, .flags = BLOOM_BLOCK_DST,
				   .action = BLOOM_ACTION_MARK, .mark = 6)),
		 0);
	close(fd);

	fd = open_named("hosts", O_RDWR);
	CHECK_EQ(get_unmeasured_info(fd).out_block_action, BLOOM_ACTION_MARK);
	CHECK_EQ(get_unmeasured_info(fd).out_block_flags, BLOOM_BLOCK_DST);
	CHECK_EQ(get_unmeasured_info(fd).out_block_mark, 6);
	CHECK_EQ(get_unmeasured_info(fd).out_rules, 1);
	CHECK_EQ(send_name(fd, BLOOM_DESTROY, "hosts", 0), -EBUSY);
	CHECK_EQ(set_block(fd, BLOOM_ACTION_NONE), 0);
	CHECK_EQ(send_name(fd, BLOOM_DESTROY, "hosts", 0), 0);

	/* Blocking a destroyed filter fails, even if a new filter has its name. */
	create_named("hosts", EXACT);
	CHECK_EQ(set_block(fd, BLOOM_ACTION_DROP), -ENOENT);
}

TEST(block_count_is_limited)
{
	int fd = -1, previous_fd = -1;
	char name[BLOOM_NAME_SIZE];

	for (int i = 0; i <= BLOOM_MAX_BLOCKS; i++) {
		close(previous_fd);
		previous_fd = fd;
		snprintf(name, sizeof(name), "list%d", i);
		fd = create_named(name, EXACT);
		CHECK_EQ(set_block(fd, BLOOM_ACTION_COUNT), i < BLOOM_MAX_BLOCKS ? 0 : -ENOSPC);
	}
	CHECK_EQ(set_block(previous_fd, BLOOM_ACTION_DROP), 0);
	CHECK_EQ(set_block(previous_fd, BLOOM_ACTION_NONE), 0);
	CHECK_EQ(set_block(fd, BLOOM_ACTION_DROP), 0);
}

static int set_scoped_block(int fd, uint32_t flags, const struct bloom_block_scope *scope)
{
	return run_ioctl(fd, BLOOM_BLOCK,
			 REQUEST(bloom_block, .flags = flags, .action = BLOOM_ACTION_DROP,
				 .scope = POINTER(scope)));
}

static int set_port_block(int fd, struct bloom_port_range range)
{
	return set_scoped_block(fd, BLOOM_BLOCK_SCOPED,
				&(struct bloom_block_scope){ .port_count = 1, .ports = { range } });
}

TEST(invalid_flags_and_scopes_fail)
{
	struct bloom_block_scope scope = {};
	int fd = create_named("hosts", EXACT);

	CHECK_EQ(set_scoped_block(fd, BLOOM_BLOCK_STATEFUL | BLOOM_BLOCK_DST, nullptr), -EINVAL);
	CHECK_EQ(run_ioctl(fd, BLOOM_BLOCK,
			   REQUEST(bloom_block, .flags = BLOOM_BLOCK_STATEFUL,
				   .action = BLOOM_ACTION_MARK, .mark = 1)),
		 -EINVAL);
	CHECK_EQ(set_scoped_block(fd, BLOOM_BLOCK_UNLISTED, nullptr), -EINVAL);
	CHECK_EQ(set_scoped_block(fd, BLOOM_BLOCK_SCOPED, nullptr), -EFAULT);
	CHECK_EQ(set_scoped_block(fd, BLOOM_BLOCK_SCOPED, &scope), -EINVAL);

	scope = (struct bloom_block_scope){ .interface_count = 1, .interfaces = { "eth0" } };
	CHECK_EQ(set_scoped_block(fd, 0, &scope), -EINVAL);
	scope.interface_count = BLOOM_MAX_INTERFACES + 1;
	CHECK_EQ(set_scoped_block(fd, BLOOM_BLOCK_SCOPED, &scope), -EINVAL);
	scope.interface_count = 1;
	memset(scope.interfaces, 'a', sizeof(scope.interfaces));
	CHECK_EQ(set_scoped_block(fd, BLOOM_BLOCK_SCOPED, &scope), -EINVAL);
	scope = (struct bloom_block_scope){ .port_count = BLOOM_MAX_PORTS + 1 };
	CHECK_EQ(set_scoped_block(fd, BLOOM_BLOCK_SCOPED, &scope), -EINVAL);

	CHECK_EQ(set_port_block(fd, (struct bloom_port_range){ IPPROTO_ICMP }), -EOPNOTSUPP);
	CHECK_EQ(set_port_block(fd, (struct bloom_port_range){ IPPROTO_TCP, .reserved = 1 }),
		 -EOPNOTSUPP);
	CHECK_EQ(set_port_block(fd, (struct bloom_port_range){ IPPROTO_TCP, .first = 1 }), -EINVAL);
	CHECK_EQ(get_unmeasured_info(fd).out_rules, 0);
}

TEST(get_block_returns_what_was_set)
{
	const struct bloom_block_scope scope = { 2,
						 1,
						 { "eth0", "wan" },
						 { { IPPROTO_UDP, 0, 53, 54 } } };
	const uint32_t flags = BLOOM_BLOCK_SCOPED | BLOOM_BLOCK_UNLISTED | BLOOM_BLOCK_DST;
	struct bloom_block_scope actual;
	struct bloom_block *request = REQUEST(bloom_block, .scope = POINTER(&actual));
	int fd = create_named("hosts", EXACT);

	CHECK_EQ(set_scoped_block(fd, flags, &scope), 0);
	CHECK_EQ(run_ioctl(open_named("hosts", O_RDONLY), BLOOM_GET_BLOCK, request), 0);
	CHECK_EQ(request->action, BLOOM_ACTION_DROP);
	CHECK_EQ(request->flags, flags);
	CHECK_EQ(memcmp(&actual, &scope, sizeof(scope)), 0);

	CHECK_EQ(set_block(fd, BLOOM_ACTION_NONE), 0);
	request->flags = 0;
	CHECK_EQ(run_ioctl(fd, BLOOM_GET_BLOCK, request), 0);
	CHECK_EQ(request->action, BLOOM_ACTION_NONE);
	CHECK_EQ(actual.interface_count + actual.port_count, 0);
}

static int set_allowlist(int fd, uint32_t flags)
{
	return run_ioctl(fd, BLOOM_ALLOWLIST, REQUEST(bloom_plain, .flags = flags));
}

TEST(allowlist_pins_its_name_independently_of_a_block)
{
	int fd = create_named("hosts", EXACT);

	CHECK_EQ(set_allowlist(create_named("words", SEEDED(TEXT, 10)), 0), -EPROTOTYPE);
	CHECK_EQ(set_allowlist(create_filter(EXACT), 0), -ENOENT);
	CHECK_EQ(set_allowlist(fd, 0), 0);
	CHECK_EQ(set_allowlist(fd, 0), 0);
	CHECK_EQ(set_block(fd, BLOOM_ACTION_COUNT), 0);
	CHECK_EQ(get_unmeasured_info(fd).out_rules, 2);
	CHECK_EQ(set_block(fd, BLOOM_ACTION_NONE), 0);
	CHECK_EQ(get_unmeasured_info(fd).out_is_allowlist, 1);
	CHECK_EQ(send_name(fd, BLOOM_DESTROY, "hosts", 0), -EBUSY);
	CHECK_EQ(set_allowlist(fd, BLOOM_ALLOWLIST_REMOVE), 0);
	CHECK_EQ(get_unmeasured_info(fd).out_is_allowlist, 0);
	CHECK_EQ(send_name(fd, BLOOM_DESTROY, "hosts", 0), 0);
}
