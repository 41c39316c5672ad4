# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# File-backed filters. These tests need no module and no privilege.

test_load_query_and_explain() {
	seq 5000 | xargs printf '%040x\n' >hashes
	expect 0 '^\./pwned.bloom: 5000 keys' bloomctl load ./pwned.bloom --type hex hashes
	assert_output 5000 bloomctl query -c ./pwned.bloom <hashes
	assert_absent ./pwned.bloom abcd
	assert_info ./pwned.bloom name=./pwned.bloom type=hex count=5000
	expect 0 'matches: it is in the Bloom' bloomctl explain ./pwned.bloom "$(head -n 1 hashes)"
	assert_output 1 bloomctl query -c <(cat pwned.bloom) "$(tail -n 1 hashes)"
	[[ $(stat -c %a pwned.bloom) == 600 ]]
}

test_golden_files_open_and_are_saved_the_same() {
	local file

	for file in "$tests"/golden/v1-*.bloom "$tests"/golden/v2-exact.bloom; do
		bloomctl save "$file" - | cmp - "$file"
	done
}

test_create_add_clear_and_destroy() {
	bloomctl create ./f --bits 4096 --hashes 5
	assert_error 'already exists' create ./f --elements 10
	bloomctl add ./f apple
	assert_present ./f apple
	bloomctl clear ./f
	assert_absent ./f apple
	bloomctl destroy ./f
	assert_error 'cannot open ./f: No such file' query ./f apple
}

test_exact_sets() {
	printf '%s\n' 192.0.2.1 198.51.100.0/24 | bloomctl load ./ips --type ip
	bloomctl add ./ips 2001:db8::1 --timeout 1h
	bloomctl except ./ips 198.51.100.7
	bloomctl remove ./ips 192.0.2.1
	expect 1 'no such entry' bloomctl remove ./ips 192.0.2.1
	expect 0 $'^2001:db8::1 timeout 3[56][0-9][0-9]\n198.51.100.0/24$' bloomctl show ./ips
	assert_absent ./ips 192.0.2.1 198.51.100.7
	assert_present ./ips 198.51.100.8

	echo 198.51.100.0/25 | bloomctl load ./ips --replace
	assert_output 198.51.100.7 bloomctl except ./ips --list
	assert_absent ./ips 198.51.100.7 198.51.100.200
}

test_a_replace_keeps_the_settings_and_runs_the_safety_checks() {
	seq 100 | bloomctl load ./f --fpr 1e-4 --hash siphash
	assert_error 'already exists' load ./f <<<x
	assert_error 'under a tenth' load ./f --replace <<<x
	assert_error 'never changes the type' load ./f --replace --type hex <<<ab
	seq 101 200 | bloomctl load ./f --replace
	assert_info ./f hash=siphash target_fpr=0.0001 count=100
	echo 192.0.2.1 | bloomctl load ./ips --type ip
	assert_error 'different key type' restore ./f ips --replace --force
	bloomctl restore ./copy f
	cmp copy f
}

test_merge() {
	local part

	for part in a b c; do
		echo "$part" | bloomctl load "./$part" --elements 10 --seed 1
	done
	echo d | bloomctl load ./d
	cp a before
	assert_error 'geometry, hash or seed' merge ./a b d
	cmp a before
	bloomctl merge ./a b c
	assert_present ./a a b c
}

test_other_files_are_never_overwritten() {
	echo precious >notes
	assert_error 'not a saved filter' load ./notes --replace --type text <<<x
	assert_error 'not a saved filter' add ./notes x
	assert_error 'not a saved filter' destroy ./notes
	[[ $(<notes) == precious ]]
	mkfifo pipe
	assert_error 'not a regular file' load ./pipe <<<x
	assert_error 'not a regular file' add ./pipe x
}

test_a_failed_change_leaves_the_file_intact() {
	bloomctl create ./f --elements 5000 --type hex
	cp f before
	assert_error 'not an even number' add ./f abcd xyz
	assert_error 'so it was not modified' add ./f < <(seq 100000 109999)
	(ulimit -f 8 && assert_error 'not modified: File too large' add ./f abcd)
	cmp f before
	[[ $(ls -A) == $'before\nf' ]]
}

test_a_killed_change_leaves_the_file_intact() {
	bloomctl create ./f --elements 100
	cp f before
	mkfifo keys
	bloomctl add ./f <keys &
	exec 3>keys
	echo apple >&3
	kill -KILL $!
	wait $! || true
	cmp f before
	bloomctl add ./f pear
}

test_racing_writers_lose_nothing() {
	local writer writers=()

	bloomctl create ./f --elements 1000
	for writer in {1..12}; do
		bloomctl add ./f "$writer" &
		writers+=($!)
	done
	for writer in "${writers[@]}"; do wait "$writer"; done
	assert_present ./f {1..12}
}

test_a_change_keeps_the_mode_and_the_link() {
	bloomctl create ./f --elements 10
	chmod 644 f
	ln -s f link
	bloomctl add ./link apple
	[[ -L link && $(stat -c %a f) == 644 ]]
	assert_present ./f apple
}

test_a_change_keeps_the_acl() {
	mkdir directory
	bloomctl create directory/f --elements 10
	bloomctl create directory/plain --elements 10
	setfacl -m u:12345:rw,g:54321:r directory/f
	setfacl -dm u:999:rw directory
	chmod 640 directory/plain
	getfacl directory/* >before
	bloomctl add directory/f apple
	bloomctl add directory/plain apple
	getfacl directory/* | cmp - before
}

# run_as UID COMMAND...
run_as() {
	((EUID == 0)) || skip 'only root can act as other users'
	cp "$(command -v bloomctl)" .
	PATH=$PWD:$PATH setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"
}

test_a_change_by_another_user_keeps_everyones_access() {
	mkdir -m 777 shared
	run_as 1001 bloomctl create shared/f --elements 10
	setfacl -m u:1002:rw,g::r shared/f
	run_as 1002 bloomctl add shared/f apple
	run_as 1001 bloomctl add shared/f pear
	assert_output $'apple\npear' run_as 1002 bloomctl query shared/f apple pear
	expect 2 'Permission denied' setpriv --reuid 1003 --regid 1002 --clear-groups ./bloomctl query shared/f apple
}

test_dedup_refuses_a_file_that_it_could_not_save() {
	local mode

	mkdir directory
	bloomctl create directory/seen
	chmod 666 directory/seen
	run_as 1001 true
	for mode in 755 1777; do
		chmod "$mode" directory
		expect 2 '^bloomctl: cannot change directory/seen' run_as 1001 bloomctl dedup directory/seen <<<line
	done
}

test_save_overwrites_only_saved_filters() {
	echo a | bloomctl load ./f
	echo precious >list.txt
	ln -s list.txt link
	assert_error 'list.txt exists and is not a saved filter.*--force' save ./f list.txt
	assert_error 'link exists and is not a saved filter' save ./f link
	assert_output precious cat list.txt
	bloomctl save ./f list.txt --force
	bloomctl save ./f list.txt
	: >empty
	bloomctl save ./f empty
	cmp f empty
}

test_an_idle_pipe_does_not_hold_the_lock() {
	local command

	bloomctl create ./set --type ip
	echo 203.0.113.1 | bloomctl load ./other --type ip
	mkfifo input
	for command in add except remove; do
		bloomctl "$command" ./set <input &
		exec 3>input
		echo 192.0.2.1 >&3
		sleep 0.5
		timeout 60 bloomctl merge ./set other
		exec 3>&-
		wait $!
	done
	assert_output 203.0.113.1 bloomctl show ./set
	assert_output 192.0.2.1 bloomctl except ./set --list
}

test_a_classic_filter_rejects_a_rate_below_the_hash_limit() {
	assert_error 'cannot reach a rate of 1e-15; give --fpr 1.1e-13' create ./f --elements 1M --fpr 1e-15
	bloomctl create ./f --elements 1M --fpr 1.1e-13
}

test_a_merge_error_names_the_differing_setting() {
	local options=(--elements 100 --seed 1)

	bloomctl create ./created "${options[@]}"
	bloomctl load ./loaded "${options[@]}" <<<a
	bloomctl load ./siphash "${options[@]}" --hash siphash <<<a
	assert_error 'its layout differs.*blocked against classic.*--layout blocked' merge ./created loaded
	assert_error 'its hash differs' merge ./loaded siphash
}

test_a_restore_warns_that_it_ignores_the_files_exceptions() {
	local advice

	echo 192.0.2.0/24 | bloomctl load ./set --type ip
	cp set file
	bloomctl except ./set 192.0.2.1
	expect 0 '^$' bloomctl restore ./set file --replace
	bloomctl except ./file 192.0.2.2
	advice=$(bloomctl restore ./set file --replace 2>&1)
	assert_output 192.0.2.1 bloomctl except ./set --list

	[[ $advice =~ run\ \'(.*)\'\ and\ then\ \'(.*)\'$ ]]
	bash -ec "${BASH_REMATCH[1]}; ${BASH_REMATCH[2]}"
	assert_output 192.0.2.2 bloomctl except ./set --list
	expect 0 '^$' bloomctl restore ./set file --replace
}

test_each_value_of_a_repeated_json_member_counts() {
	bloomctl load ./set --type ip --column ip <<<'{"ip":"192.0.2.1","ip":"192.0.2.2"}'
	assert_present ./set 192.0.2.1 192.0.2.2
}

test_kernel_only_commands_reject_a_file() {
	echo 192.0.2.1 | bloomctl load ./f --type ip
	assert_error 'bloomctl restore NAME ./f' block ./f
	assert_error 'a watch needs a filter in the kernel' watch ./f . --listed
	assert_error 'needs a filter in the kernel' save ./f
}

test_a_file_name_is_escaped_in_output() {
	local name=$'./a\e[31m"\xff'

	[[ $(bloomctl load "$name" <<<x) == './a\x1b[31m"\xff: 1 key'* ]]
	[[ $(bloomctl info "$name") != *$'\e'* ]]
	bloomctl info "$name" --json | jq -e '.name_hex == "2e2f611b5b33316d22ff"'
}
