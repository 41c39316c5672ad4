# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Growing and expiring filters in the kernel. tests/host/chains.sh tests them in files.

test_a_chain_is_the_same_in_the_kernel_and_in_a_file() {
	local name

	for name in kernel ./file; do
		bloomctl create "$name" --elements 50 --grow --seed 7
		seq 3000 | bloomctl add "$name"
	done
	bloomctl save kernel - | cmp - file

	bloomctl restore back file
	seq 9000 | bloomctl add back
	seq 9000 | bloomctl add ./file
	bloomctl save back - | cmp - file
	expect 0 'back +text +blocked +9000 +grows' bloomctl list
	bloomctl restore golden "$tests/golden/v2-chain.bloom"
	assert_present golden a b c d e
}

test_replace_clear_and_merge() {
	seq 5000 | bloomctl load seen --expire 1h --seed 1
	seq 5001 9000 | bloomctl load seen --replace --seed 1
	assert_info seen expire=3600 count=4000
	echo x | bloomctl load ./more --expire 1h --seed 1
	bloomctl merge seen more
	assert_present seen x 9000
	assert_absent seen 1
	bloomctl clear seen
	assert_info seen expire=3600 count=0
	bloomctl add seen y
	assert_present seen y
}

is_small() {
	(($(bloomctl info "$1" --json | jq .bytes) < 80000))
}

test_an_idle_restored_chain_expires_and_frees_its_links() {
	seq 100000 | bloomctl load ./f --expire 6
	bloomctl restore brief f
	wait_until is_small brief
	assert_absent brief 1 100000
}

test_two_dedups_on_one_name_print_each_line_once() { # @concurrent
	seq 150000 >lines
	bloomctl dedup seen <lines >first &
	bloomctl dedup seen <lines >second
	wait $!
	sort -n first second | cmp - lines
	assert_output 150001 bloomctl dedup seen < <(seq 149000 150001)
	assert_info seen grow=true hash=siphash
}
