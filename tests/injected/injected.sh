# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2154
# The debug guest detects the faults of bloom_injected.c.

# inject_fault none|free|leak
inject_fault() {
	"$tests/vm/run" --kernel debug -- \
		sh -c 'insmod $BLOOM_MODULES/tests/injected/bloom_injected.ko fault=$0 && rmmod bloom_injected' "$1"
}

test_no_fault_gives_no_report() {
	expect 0 '^$' inject_fault none
}

test_use_after_free_is_detected() {
	expect 125 'KASAN: slab-use-after-free in bloom_query' inject_fault free
}

test_leak_is_detected() {
	expect 125 'unreferenced object' inject_fault leak
}
