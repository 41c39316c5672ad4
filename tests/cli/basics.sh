# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2154
# The basic commands and their error messages.

test_real_word_lists() {
	local english=/usr/share/dict/american-english-insane

	expect 0 '^words: 6[0-9]{5} keys, [34]\.[0-9]+ MB, false-positive rate 1e-09$' \
		bloomctl load words "$english"
	assert_result 1 0 bloomctl query words -vc <"$english"
	head -n 20000 /usr/share/dict/french >french
	LC_ALL=C grep -Fxf french "$english" | LC_ALL=C sort -u >both
	bloomctl query words <french | LC_ALL=C sort -u | cmp - both
	[[ -s both ]]
}

test_both_constructors() {
	bloomctl create a --bits 480 --hashes 4
	bloomctl create b --elements 100 --fpr 10%
	bloomctl create c --elements 1e6 --fpr 0.000001
	bloomctl create d --elements 1000 --fpr 1e-2 --layout blocked --hash siphash --type hex
	assert_info a bits=480 hashes=4 layout=classic capacity=none type=text
	assert_info b bits=480 hashes=4 capacity=100
	assert_info c bits=28755176 hashes=20
	assert_info d bits=10240 layout=blocked hash=siphash type=hex
}

test_counts_with_a_suffix_the_default_rate_and_singular_nouns() {
	bloomctl create a --elements 100M --fpr 0.5
	bloomctl create b --elements 1.1k
	bloomctl create c --bits 1.1M --hashes 1
	assert_info a capacity=100000000
	assert_info b capacity=1100 target_fpr=1e-09 hash=jhash
	assert_info c bits=1100000
	assert_error '--elements 1.0001k:' create d --elements 1.0001k
	assert_error '--elements M:' create d --elements M
	expect 0 '^d: 1 host, 1 network, ' bloomctl load d --type ip <<<$'192.0.2.1\n198.51.100.0/24'
	expect 0 '^e: 1 key, ' bloomctl load e <<<one
}

test_errors_name_the_invalid_value() {
	assert_error '--elements 0:' create a --elements 0 --fpr 0.1
	assert_error '--elements 18446744073709551615:' create a --elements 18446744073709551615 --fpr 0.001
	assert_error '--elements 1,000:' create a --elements 1,000 --fpr 0.1
	assert_error '--fpr 0:' create a --elements 1 --fpr 0
	assert_error '--fpr 1:' create a --elements 1 --fpr 1
	assert_error '--fpr nan:' create a --elements 1 --fpr nan
	assert_error '--bits 0:' create a --bits 0 --hashes 1
	assert_error '--hashes 0:' create a --bits 1 --hashes 0
	assert_error '--hashes 4294967295:' create a --bits 1 --hashes 4294967295
	assert_error '--seed xyz:' create a --bits 1 --hashes 1 --seed xyz
	assert_error 'one of text\|hex' create a --bits 1 --hashes 1 --type mac
	assert_error 'either --bits' create a --bits 1 --fpr 0.1
	assert_error '2\^36 bits' create a --elements 1e10 --fpr 1e-6
	assert_error 'give --fpr 1.1e-11' create a --elements 1e8 --fpr 1e-12 --layout blocked
	assert_error 'not enough memory' create a --bits 6e10 --hashes 1
	assert_error 'not a valid name' create 'a b' --bits 1 --hashes 1
	assert_error 'no option --json' create a --json
	assert_error 'no filter is named .a.' query a key
	assert_output '' bloomctl list
}

test_a_million_hosts_fit_in_six_and_a_half_megabytes() {
	bloomctl create hosts --type ip --elements 1100000 --fpr 1e-9 --layout blocked
	assert_info hosts 'bytes=6[0-4][0-9]{5}'
}

test_query_behaves_like_grep() {
	printf 'apple\npear\n-dash\n' | bloomctl load fruit
	expect 0 $'^pear\napple$' bloomctl query fruit pear stone apple
	expect 0 '^stone$' bloomctl query -v fruit pear stone
	expect 0 '^2$' bloomctl query -c fruit <<<$'pear\nstone\npear'
	expect 1 '^0$' bloomctl query -c fruit stone
	expect 1 '^$' bloomctl query fruit </dev/null
	expect 0 '^$' sh -c 'yes pear | bloomctl query -q fruit 2>&1'
	expect 0 'in the Bloom filter' bloomctl explain fruit -- -dash
	expect 1 'surely absent' bloomctl explain fruit stone
}

test_add_clear_list_destroy() {
	bloomctl create b --elements 10 --fpr 1e-9
	bloomctl create a --bits 1000 --hashes 9
	assert_error 'already exists' create a --bits 1 --hashes 1
	bloomctl add b one '' 'two words'
	echo three | bloomctl add b
	assert_present b one '' 'two words' three
	expect 0 $'NAME.*\na +text +classic +0 +none.*\nb +text +classic +4 +10 ' bloomctl list
	bloomctl clear b
	assert_absent b one
	bloomctl destroy b
	assert_error 'no filter is named' destroy b
}

test_json() {
	seq 1000 | bloomctl load numbers --fpr 0.001
	assert_output true jq '.name == "numbers" and .id > 0 and .type == "text" and .layout == "blocked" and
		.bits > 0 and .hashes == 8 and .capacity == 2024 and .count > 995 and .bytes > .bits / 8 and
		.fpr > 0 and .fpr < 0.001 and .target_fpr == 0.001' < <(bloomctl info numbers --json)
	assert_output numbers jq -r '.[].name' < <(bloomctl list --json)
	bloomctl destroy numbers
	assert_output '[]' bloomctl list --json
}

test_capacity() {
	bloomctl create small --elements 5000 --fpr 1e-9
	yes same | head -n 100000 | bloomctl add small
	seq 100000 >numbers
	assert_error 'full at its capacity of 5000 keys, and accepted only the first 4999' add small <numbers
	assert_error 'full at its capacity of 10 keys' load streamed --elements 10 numbers
	bloomctl load over --elements 10 --overfill numbers
	assert_result 1 0 bloomctl query over -vc <numbers
}

test_networks_before_a_capacity_error_are_added() {
	bloomctl create small --type ip --elements 1024 --fpr 1e-9
	printf '%s\n' 198.51.100.0/24 11.0.{0..39}.{0..255} >list
	assert_error 'accepted only the first 1024' add small <list
	assert_present small 198.51.100.7 11.0.3.255
}

# assert_fails_after_destroy ARGUMENT...: bloomctl gets its second line after a destroy and a new load.
assert_fails_after_destroy() {
	local command status=0

	echo 192.0.2.1 | bloomctl load s --replace --type ip
	rm -f input
	mkfifo input
	bloomctl "$@" <input 2>errors &
	command=$!
	exec 3>input
	wait_until grep -q pipe_ "/proc/$command/wchan"
	bloomctl destroy s
	echo 192.0.2.1 | bloomctl load s --type ip
	echo 192.0.2.2 >&3
	exec 3>&-
	wait "$command" || status=$?
	((status == 2))
	grep 's was destroyed while this command ran' errors
}

test_a_command_whose_filter_is_destroyed_fails() {
	assert_fails_after_destroy add s
	assert_fails_after_destroy except s
	assert_fails_after_destroy query s
}

test_batches_use_the_vector_path_in_this_guest() {
	[[ $BLOOM_KERNEL != 6.12 ]] || skip 'this guest covers the plain code'
	grep -qw avx2 /proc/cpuinfo
	grep -q 'hash_keys.*\[bloom\]' /proc/kallsyms
}

test_saturation_is_reported() {
	bloomctl create tiny --bits 64 --hashes 3
	[[ $(bloomctl info tiny) != *saturated* ]]
	seq 10000 | bloomctl add tiny
	expect 0 'fpr +1.*saturated' bloomctl info tiny
	expect 0 '"saturated":true' bloomctl info tiny --json
}

test_dedup() {
	assert_output $'b\n\na\nlast' bloomctl dedup < <(printf 'b\n\na\nb\n\na\r\nlast')
	assert_output $'1,x\n3,y' bloomctl dedup --column 2 <<<$'1,x\n2,x\n3,y'
	printf 'a\nb\0a\0a\nb\0' | bloomctl dedup -0 | cmp - <(printf 'a\nb\0a\0')
	{ seq 30000 && seq 20000 50000; } | bloomctl dedup | cmp - <(seq 50000)
	expect 2 $'^1\n2\n3\nbloomctl: dedup is full after 3 ' bloomctl dedup --elements 3 < <(seq 5)
	assert_output a run_as_user bloomctl dedup <<<$'a\na'
}

test_slow_pipes_are_processed_without_delay() {
	local line

	echo a | bloomctl load letters
	coproc { bloomctl dedup | bloomctl query letters; }
	echo a >&"${COPROC[1]}"
	read -rt 30 -u "${COPROC[0]}" line
	[[ $line == a ]]
}

test_help_has_examples() {
	local command

	for command in create load add remove show query dedup info list clear destroy save restore merge \
		except explain block unblock watch; do
		expect 0 "^Usage: bloomctl $command .*Example:.*bloomctl $command" bloomctl "$command" --help
	done
	expect 0 "^bloomctl $(<"$tests/../VERSION")$" bloomctl --version
	expect 2 Usage bloomctl
	assert_error 'no command' frobnicate
	assert_error usage restore only-a-name
}

test_no_module_and_no_permission() {
	echo a | bloomctl load public --readable
	echo a | bloomctl load closed
	assert_output a run_as_user bloomctl query public a
	expect 2 CAP_NET_ADMIN run_as_user bloomctl query closed a
	expect 2 CAP_NET_ADMIN run_as_user bloomctl add public b
	expect 2 CAP_NET_ADMIN run_as_user bloomctl save public -
	expect 2 'your quota of 268 MB' run_as_user unshare -Urn bloomctl create big --elements 1e8
	expect 2 "join the group 'bloom'" setpriv --reuid 65534 --regid 65534 --clear-groups bloomctl list
	mount -t tmpfs none /dev
	assert_error 'not loaded; use a file.* or run: sudo modprobe bloom$' list
	assert_error 'modprobe bloom_path' watch public . --listed
}

test_a_terminal_gets_progress_and_no_control_bytes() {
	expect 0 'read [0-9]+ keys.*slow: 3 keys' script -qec \
		'for i in 1 2 3; do echo $i; sleep 1; done | bloomctl load slow' /dev/null
	printf 'a\033[2Jb\n' >escape
	expect 0 '^a\\x1b\[2Jb' script -qec 'bloomctl query -v slow <escape' /dev/null
	assert_error "'a.x1b.2Jb'" load bad --type hex escape
	expect 2 'not text' script -qec 'bloomctl save slow -' /dev/null
}

test_examples() {
	assert_output $'apple: probably present\npear: absent' example-client
	echo quince | bloomctl load words
	assert_output $'quince: probably present\nfig: absent' example-library words quince fig
	insmod "$BLOOM_MODULES/examples/module/bloom_example.ko" word=quince
	rmmod bloom_example
	expect 0 'own filter: apple probably present, pear absent.*words: quince probably present' \
		sh -c 'dmesg | tail -n 5'
}
