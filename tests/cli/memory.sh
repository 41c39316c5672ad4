# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016
# Large input under a memory limit must load or fail with an error, without an OOM kill.

# run_in_cgroup LIMIT ARGUMENT...: run bloomctl in a cgroup whose memory.max is LIMIT.
run_in_cgroup() {
	local cgroup=/sys/fs/cgroup/confined-$BASHPID status=0

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$cgroup"
	echo "$1" >"$cgroup/memory.max"
	sh -c 'echo $$ >"$0/cgroup.procs" && exec bloomctl "$@"' "$cgroup" "${@:2}" || status=$?
	rmdir "$cgroup"
	return "$status"
}

test_a_file_larger_than_the_memory_is_read_twice() {
	seq -f %0999.0f 100000 >large
	expect 0 '^a: 100000 keys' run_in_cgroup 64M load a large
	assert_result 1 0 bloomctl query -vc a <large

	# The second pass starts at the same offset as the first, and repeats no warning.
	{ echo ab && echo xy && head -n 20000 large | sed s/^/0/; } >hex
	expect 0 $'^bloomctl: skipped 1 invalid line\nb: 20000 keys' bash -c \
		'read -r && bloomctl load b --type hex --skip-invalid' <hex
	assert_absent b ab
}

test_a_saved_filter_larger_than_the_memory_is_an_error() {
	bloomctl create ./large --bits 320M --hashes 1
	expect 2 './large: not enough memory' run_in_cgroup 32M query ./large apple
	expect 2 './new: not enough memory' run_in_cgroup 32M create ./new --elements 100M
	expect 1 '^$' run_in_cgroup 64M query ./large apple
	[[ ! -e new ]]
}

test_growth_stops_with_a_message_and_keeps_its_keys() {
	local added_count

	bloomctl create seen --fpr 1e-9 --elements 300000 --grow
	run_in_cgroup 10M add seen < <(seq 3000000) 2>message && fail "it grew past the limit"
	grep 'seen: not enough memory' message
	added_count=$(sed -n 's/.*accepted only the first \([0-9]*\) keys.*/\1/p' message)
	assert_output "$added_count" bloomctl query -c seen < <(seq "$added_count")

	run_in_cgroup 16M dedup ./seen < <(seq 3000000) 2>message >printed && fail "it grew past the limit"
	grep './seen: not enough memory' message
	assert_result 1 0 bloomctl query -vc ./seen <printed
}

test_a_pipe_is_spooled_and_gives_the_same_filter() {
	{ seq -f %0399.0f 30000 && seq 30000; } >list
	bloomctl load file --seed 1 list
	mkdir spool
	TMPDIR=spool bloomctl load pipe --seed 1 <(cat list)
	cmp <(bloomctl save file -) <(bloomctl save pipe -)
	assert_output '' ls -A spool

	TMPDIR=missing assert_error 'cannot buffer the input in missing.*TMPDIR' load a <(cat list)
	echo few | TMPDIR=missing bloomctl load a
}

test_unbounded_input_is_an_error() {
	local line

	printf -v line %0999d 0
	expect 2 'not enough memory.*--elements' run_in_cgroup 64M load a < <(yes "$line")
	mkdir disk
	mount -t tmpfs -o size=30m small disk
	TMPDIR=disk assert_error 'half of the free space' load a < <(yes "$line")
}

test_a_million_networks_load_in_32_megabytes() {
	local kind

	[[ $BLOOM_KERNEL == 6.* ]] || skip "the checkers' own memory is charged to the cgroup too"
	mawk 'BEGIN { for (i = 0; i < 1000000; i++) printf "%d.%d.%d.0/25\n", 11 + i % 16, i / 16 % 256, i / 4096 }' >networks
	for kind in '' --fpr=1e-9; do
		expect 0 '0 hosts, 1000000 networks' run_in_cgroup 32M load a --type ip $kind networks
		assert_present a 11.0.0.1 26.255.243.127
		assert_absent a 11.0.0.128
		bloomctl destroy a
	done
}
