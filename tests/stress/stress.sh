# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# In a guest: run tests/stress/workload for BLOOM_TEST_SECONDS, and check that its memory is freed.

cgroup=/sys/fs/cgroup/stress

# Every filter, however small, is charged to the cgroup, and so is its namespace.
is_memory_freed() {
	local slab_bytes

	echo 3 >/proc/sys/vm/drop_caches
	slab_bytes=$(sed -n 's/^slab_unreclaimable //p' "$cgroup/memory.stat")
	has_no_bitmaps && ((slab_bytes < 256 * 1024))
}

test_workload_loses_no_key_and_leaks_no_memory() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$cgroup"
	unshare --net --mount "$tests/stress/workload" "${BLOOM_TEST_SECONDS:-5}" "$cgroup"
	wait_until is_memory_freed
}
