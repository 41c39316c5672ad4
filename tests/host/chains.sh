# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Growing and expiring filters in files, and dedup.

test_with_no_size_a_filter_grows() {
	bloomctl create ./f
	assert_info ./f grow=true expire=none capacity=none target_fpr=1e-09 links=0
	seq 30000 | bloomctl add ./f
	seq 30001 60000 | bloomctl add ./f
	assert_output 60000 bloomctl query -c ./f < <(seq 70000)
	assert_info ./f count=60000 links=5
	bloomctl info ./f --json | jq -e '.fpr > 0 and .fpr < 1e-9 and .hashes == null'
	bloomctl clear ./f
	assert_info ./f grow=true count=0
}

test_each_key_type() {
	echo ab | bloomctl load ./hex --type hex --grow
	echo /nowhere/a | bloomctl load ./path --type path --expire 1h
	printf '%08x\n' {1..5000} | bloomctl add ./hex
	assert_present ./hex AB 00001388
	assert_present ./path /nowhere//a
	assert_info ./path expire=3600 hash=siphash target_fpr=1e-12
	assert_error 'neither --grow nor --expire' create ./ip --type ip --expire 1h
	assert_error 'neither --grow nor --expire' load ./ip --type ip --grow <<<192.0.2.1
}

test_a_filter_that_grows_or_expires_defaults_to_siphash() {
	bloomctl create ./grows
	bloomctl create ./expires --expire 1h
	bloomctl load ./loaded --grow <<<a
	assert_info ./grows hash=siphash
	assert_info ./expires hash=siphash
	assert_info ./loaded hash=siphash

	bloomctl create ./chosen --hash jhash
	bloomctl load ./chosen --replace <<<a
	assert_info ./chosen hash=jhash
}

test_conflicting_options() {
	assert_error 'takes no --bits' create ./f --grow --bits 64 --hashes 2
	assert_error 'takes no --bits' create ./f --overfill
	assert_error 'takes no --bits' create ./f --layout classic
	assert_error 'whole number of seconds' create ./f --expire 1.5
	assert_error 'must be from 1s' create ./f --expire 0
	assert_error 'too low for a growing filter' create ./f --fpr 1e-18
	bloomctl create ./f --fpr 1e-15 --elements 10 --grow
	assert_error 'cannot grow further' add ./f < <(seq 10000)
}

test_a_replace_keeps_growth_and_expiry() {
	echo a | bloomctl load ./f --expire 2d
	seq 9000 | bloomctl load ./f --replace
	assert_info ./f expire=172800 count=9000
	assert_absent ./f a
}

test_saved_keys_expire_by_the_wall_clock() {
	bloomctl create ./brief --expire 1
	bloomctl create ./long --expire 1h
	bloomctl add ./brief a
	bloomctl add ./long a
	sleep 1.5
	assert_absent ./brief a
	assert_info ./brief links=0
	assert_present ./long a
}

test_merges() {
	local part

	for part in 1 2 3; do
		seq "${part}000" "${part}999" | bloomctl load "./$part" --grow --elements 100 --seed 1
	done
	echo x | bloomctl load ./plain --seed 1
	echo x | bloomctl load ./other --grow
	assert_error 'one is a filter that grows, and the other a plain' merge ./1 plain
	assert_error 'hash, seed or expiry differs' merge ./1 other
	assert_error 'would not keep the false-positive rate' merge ./1 2 3
	bloomctl merge ./1 2
	assert_output 2000 bloomctl query -c ./1 < <(seq 4000)
}

test_golden_chains() {
	local golden=$tests/golden size offset

	bloomctl create ./new --grow --elements 2 --fpr 1e-6 --hash jhash --seed 000102030405060708090a0b0c0d0e0f
	bloomctl add ./new a b c d e
	cmp new "$golden/v2-chain.bloom"
	bloomctl save ./new - | cmp - new

	# Its first link expired in 2001, and its second expires in 2100.
	assert_absent "$golden/v2-chain-timed.bloom" a b
	assert_present "$golden/v2-chain-timed.bloom" c

	size=$(stat -c %s new)
	for ((offset = 16; offset < size; offset += 23)); do
		assert_error 'truncated' info <(head -c "$offset" new)
		{ head -c "$offset" new && printf '\252' && tail -c "+$((offset + 2))" new; } >bad
		assert_error 'damaged|truncated' info ./bad
	done
}

test_dedup_grows_unless_it_has_a_size() {
	{ seq 200000 && seq 300000; } | bloomctl dedup | cmp - <(seq 300000)
	expect 2 $'^1\n2\nbloomctl: dedup is full after 2 ' bloomctl dedup --elements 2 < <(seq 5)
	seq 500 | bloomctl dedup --elements 2 --grow | cmp - <(seq 500)
	assert_output $'ab\ncd' bloomctl dedup --type hex <<<$'ab\nAB\ncd'
	assert_output $'192.0.2.1\n2001:db8::1' bloomctl dedup --type ip <<<$'192.0.2.1\n2001:db8::1\n2001:db8:0::1'
}

test_dedup_expires_keys() {
	local line

	coproc bloomctl dedup --expire 1
	echo a >&"${COPROC[1]}"
	read -r line <&"${COPROC[0]}"
	sleep 1.5
	printf '%s\n' a b >&"${COPROC[1]}"
	read -r line <&"${COPROC[0]}"
	[[ $line == a ]]
}

test_dedup_resumes_from_a_file() {
	assert_output $'a\nb' bloomctl dedup ./seen --expire 1h <<<$'a\nb\na'
	assert_output c bloomctl dedup ./seen --expire 1h <<<$'b\nc'
	assert_output d bloomctl dedup ./seen <<<$'c\nd'
	assert_info ./seen hash=siphash expire=3600 count=4
	assert_error 'not created with this --expire' dedup ./seen --expire 2h
	assert_error 'not created with this --fpr' dedup ./seen --fpr 0.1

	echo a | bloomctl load ./loaded
	expect 0 $'uses jhash.*\nb$' bloomctl dedup ./loaded <<<$'a\nb'
}

test_dedup_saves_on_a_signal_and_after_a_bad_line() {
	local signal status

	mkfifo lines
	for signal in INT TERM HUP; do
		env --default-signal bloomctl dedup ./seen <lines >"$signal" &
		exec 3>lines
		printf '%s\nhalf a li' "$signal" >&3
		wait_until test -s "$signal"
		kill "-$signal" $!
		wait $! && status=0 || status=$?
		exec 3>&-
		[[ $(kill -l "$status") == "$signal" && $(<"$signal") == "$signal" ]]
	done
	assert_present ./seen INT TERM HUP
	assert_absent ./seen 'half a li'

	expect 2 'exceeds the limit' bloomctl dedup ./seen < <(echo before && printf '%070000d\n' 1)
	assert_present ./seen before
}

test_dedup_does_not_save_lines_that_it_could_not_write() {
	expect 2 'No space left.*was not updated' bash -c 'bloomctl dedup ./seen <<<a >/dev/full'
	assert_output a bloomctl dedup ./seen <<<a
}

test_a_file_does_not_reuse_a_closed_standard_fd() {
	assert_output a bloomctl dedup ./seen <<<a
	expect 2 'Bad file descriptor' bash -c 'bloomctl dedup ./seen <<<b >&-'
	expect 2 'Bad file descriptor' bash -c 'bloomctl dedup ./seen <&-'
	expect 2 '^$' bash -c 'bloomctl add ./seen --file missing 2>&-'
	assert_present ./seen a
	assert_absent ./seen b
}

test_two_dedups_on_one_file_print_each_line_once() {
	seq 50000 | bloomctl dedup ./seen >first &
	seq 50000 | bloomctl dedup ./seen >second
	wait $!
	sort -n first second | cmp - <(seq 50000)
}

test_two_dedups_on_one_pipe_write_whole_lines() {
	seq -f 'first %0100g' 50000 >first
	seq -f 'second %0100g' 50000 >second
	{ bloomctl dedup <first & bloomctl dedup <second; wait; } | { sleep 0.2 && sort; } | cmp - <(sort first second)
}
