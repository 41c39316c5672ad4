# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2154
# The guest harness and the C runner detect hangs.

# With -S, QEMU never starts the guest's CPU.
test_a_guest_that_hangs_at_boot_fails() {
	printf '#!/bin/sh\nexec %s -S "$@"\n' "$(command -v qemu-system-x86_64)" >qemu-system-x86_64
	chmod +x qemu-system-x86_64
	PATH=$PWD:$PATH BLOOM_TEST_BOOT_SECONDS=2 \
		expect 125 'did not boot in 2 seconds' "$tests/vm/run" -- true
}

test_a_guest_without_progress_fails() {
	expect 125 'no progress for 5 seconds' \
		"$tests/vm/run" --kernel uml --timeout 0 --idle-timeout 5 -- sleep infinity
}

test_a_guest_with_progress_runs_past_the_idle_timeout() {
	expect 0 $'\n25$' "$tests/vm/run" --kernel uml --timeout 0 --idle-timeout 20 -- \
		bash -c 'for second in {1..25}; do sleep 1; echo "$second"; done'
}

test_an_abi_test_that_exceeds_its_timeout_fails() {
	BLOOM_TEST_TIMEOUT=0 expect 1 $'timed out after 0 seconds\n# terminated by signal 9\nnot ok 1 - ' \
		"$tests/vm/run" --kernel uml -- abi-test @concurrent
}

test_an_abi_filter_that_selects_nothing_fails() {
	expect 2 "^filter 'no_such_test' selects no test$" \
		"$tests/../build/bin/abi-test" @concurrent no_such_test
}
