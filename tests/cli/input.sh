# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2154
# Real-world input formats, for each key type.

test_text_line_ends() {
	printf '\xef\xbb\xbfone\r\n\r\n# two\n three \nlast' | bloomctl load words
	assert_info words count=4
	assert_present words one '# two' ' three ' last
	assert_absent words three ''
	printf 'a\nb\0c\r\0' | bloomctl load nul -0
	assert_present nul $'a\nb' $'c\r'
}

test_non_list_files_are_rejected() {
	assert_error empty load a /dev/null
	assert_error UTF-16 load a <(printf '\xff\xfea\0\n\0')
	assert_error compressed load a <(echo a | xz)
	assert_error compressed load a <(echo a | busybox bzip2)
	assert_error archive load a <(touch x && tar -cz x)
	assert_error 'CR alone' load a <(printf 'a\rb\rc\r')
	assert_error 'cannot open missing' load a missing
	assert_error 'Is a directory' load a .
	assert_output '' bloomctl list
}

test_hex() {
	local sum

	touch 'back\slash'
	sum=$(sha256sum </dev/null)
	{ sha256sum 'back\slash' && printf '# note\nABCDEF01:42\r\n"00ff",x\n0x1234\n'; } |
		bloomctl load sums --type hex
	assert_info sums count=4
	assert_present sums "${sum%% *}" abcdef01 00FF 1234
	assert_absent sums ff
	assert_error 'standard input:2: .abc.: .*even number' add sums <<<$'ab\nabc'
	assert_error 'tr -d' add sums AB:CD:EF
	expect 0 'skipped 2 invalid lines' bloomctl add sums --skip-invalid <<<$'sha256\nzz\n99'
	assert_present sums ab 99
}

test_columns() {
	printf '1,"a, ""b""",x\r\n2, c ,y\n  \n3,,z\n' | bloomctl load csv --column 2
	assert_info csv count=2
	assert_present csv 'a, "b"' c
	assert_output $'9\tc' bloomctl query csv --column 2 <<<$'9\tc\n8\td'
	assert_output '9  c' bloomctl query csv --column 2 <<<'9  c'
	assert_output '1,5;c' bloomctl query csv --column 2 --delimiter ';' <<<'1,5;c'
	assert_error --delimiter query csv --column 2 <<<'1,5;c'
	assert_error ':2: .*fewer columns' add csv --column 2 <<<$'1,a\n2'
	assert_error 'not closed' add csv --column 2 <<<'1,"a'
	printf 'Flows\nfrom,to\n192.0.2.1,192.0.2.2\n' | bloomctl load to --type ip --column 2
	assert_present to 192.0.2.2
	assert_absent to 192.0.2.1
}

test_a_truncated_last_line_is_rejected() {
	local sum=d41d8cd98f00b204e9800998ecf8427e

	assert_error 'truncated' load a --type ip --local skip <(printf '192.0.2.1\n192.0.0.0/2')
	assert_error 'truncated' load a --type ip <(printf '2001::/16\n2000::/4')
	assert_error 'truncated' load a --type hex <(printf '%s\n%s' $sum "${sum::20}")
	printf '192.0.2.1\n32.0.0.0/3\n198.0.0.0/8' | bloomctl load ranges --type ip
	printf '%s\n%s\nabcd' $sum "${sum::20}" | bloomctl load sums --type hex
	assert_info ranges networks=2
	assert_info sums count=3
}

test_digests_among_columns() {
	local sum=d41d8cd98f00b204e9800998ecf8427e column

	assert_error '--column 2' load a --type hex <<<"1001,$sum"
	assert_error '--column 3' load a --type hex <<<"101 abc $sum"
	assert_error ':1: ' load a --type hex <<<"z${sum:1},x"
	printf '%s\r' '"SHA-1","MD5"' "\"${sum}00112233\",\"$sum\"" >list
	bloomctl load first --type hex list
	assert_present first "${sum}00112233"
	for column in 2 md5; do
		bloomctl load "by-$column" --type hex --column "$column" list
		assert_present "by-$column" "$sum"
		assert_info "by-$column" count=1
	done
}

test_gzip() {
	seq 100000 | gzip >list.gz
	echo last | gzip | cat list.gz - >two.gz
	bloomctl load numbers two.gz
	assert_info numbers count=100001
	assert_output 100000 bloomctl query -c numbers <list.gz
	assert_error 'truncated' load a <(head -c -1 list.gz)
	assert_error damaged load a <(head -c -8 list.gz && echo checksum)
	assert_error damaged load a <(cat list.gz && echo more text)
}

test_csv_records() {
	printf 'item,user\r\n5" disk,abc\r\n"two\r\n\r\nlines",def\r\nx,"g\r\nh"' | bloomctl load users --column user
	assert_info users count=3
	assert_present users abc def $'g\nh'
	assert_output $'"a\nb",def' bloomctl query users --column 2 <<<$'x,y\n"a\nb",def'
	assert_error 'follows a closing quote' add users --column 2 <<<$'"a"b,1\n"c",2'
	assert_error ':2: .*not closed' add users --column 2 --skip-invalid <<<$'a,1\n"b,2\nc,3'
	assert_error 'limit of 1 MiB' add users --column 2 < <(echo 'a,"b' && yes)
	assert_error 'no header' add users --column user <<<'a,b'
}

test_json() {
	bloomctl load users --column user <<<$'{"user":"ad\\u0061"}\n[{"user":\n7}]'
	assert_info users count=2
	assert_present users ada 7
	assert_output '{"user": "ada"}' bloomctl query users --column user <<<$'{"user": "ada"}\n{"user":"bob"}'
	assert_output '{"user":["ada",8]}' bloomctl query users --column user <<<$'{"user":["ada",8]}\n{"user":[8,9]}'
	assert_output $'ada\n7' bloomctl query users --column user <<<$'{"user":\n["ada",8,7]}'

	# One line, of several times the limit on a line.
	{ echo '{"user":[' && seq -s , 400000 && echo ']}'; } | tr -d '\n' >long
	bloomctl load numbers --column user long
	assert_info numbers count=400000
	assert_error 'limit of 32' load a --column user <<<"$(printf '[%.0s' {1..40})"
	expect 2 'limit of 16 MiB' run_with_memory_limit load a --column user < <(printf '["' && yes | tr -d '\n')
	assert_error 'objects and arrays' load a --column user < <(echo '[' && yes '[],[],[],[],[],[],[],[],')
	bloomctl add users --column user <<<'{"user":123456789012345678901}'
	assert_present users 123456789012345678901
}

test_a_large_json_array_needs_little_memory() {
	{ echo '{"other":[' && yes 1, | head -n 2000000 | tr -d '\n' && echo '1],"user":"ada"}'; } >numbers
	run_with_memory_limit load users --column user numbers
	assert_present users ada
}

test_query_ignores_text_around_the_address() {
	local log=$'allow 192.0.2.0 24\nUnban 192.0.2.0\ndeny 192.0.2.0 port 22'

	bloomctl load list --type ip <<<192.0.2.0
	assert_output "$log" bloomctl query list <<<"$log"
	assert_error 'prefix length' add list '198.51.100.0 24'
	assert_info list count=1
}

test_local_addresses() {
	printf '%s\n' 10.0.0.1 127.0.0.0/8 192.0.0.0/8 fe80::1 203.0.113.1 >list
	assert_error --local load a --type ip --skip-invalid list
	expect 0 'skipped .* on 4 lines' bloomctl load a --type ip --local skip list
	assert_present a 203.0.113.1 192.167.255.255 192.169.0.0
	assert_absent a 10.0.0.1 127.0.0.1 192.168.0.0 192.168.255.255 fe80::1
	bloomctl load b --type ip --local keep list
	assert_present b 10.0.0.1 127.0.0.1 192.168.0.0 fe80::1
}

test_networks_exceptions_and_explain() {
	check_networks_exceptions_and_explain 'listed as a host$'
	bloomctl destroy list
	bloomctl destroy text
	check_networks_exceptions_and_explain 'Bloom filter.*rate is now [0-9.e-]+$' --fpr 1e-9
}

# check_networks_exceptions_and_explain HOW-A-HOST-MATCHES [OPTION...]
check_networks_exceptions_and_explain() {
	printf '%s\n' 192.0.2.0/24 192.0.2.9/32 203.0.113.1 | bloomctl load list --type ip "${@:2}"
	bloomctl add list 2001:db8::/32 198.51.100.3-198.51.100.77 203.0.113.2
	bloomctl except list 192.0.2.7 203.0.113.2 2001:db8:5::/48
	assert_info list count=3 networks=3 exceptions=3
	assert_present list 192.0.2.{0,6,8,255} 198.51.100.{3,77} ::ffff:192.0.2.1 2001:db8:ffff::1
	assert_absent list 192.0.1.255 192.0.2.7 192.0.3.0 198.51.100.{2,78} 203.0.113.2 2001:db8:5::1

	expect 0 'network 192.0.2.0/24' bloomctl explain list 192.0.2.9
	expect 0 'network 198.51.100.3-198.51.100.77' bloomctl explain list 198.51.100.50
	expect 0 "$1" bloomctl explain list 203.0.113.1
	expect 1 'exception 2001:db8:5::/48' bloomctl explain list 2001:db8:5::1
	expect 1 absent bloomctl explain list 203.0.113.9
	assert_error 'no address' explain list localhost
	assert_error 'single addresses' query list 192.0.2.0/24

	bloomctl except list --remove 203.0.113.2
	assert_present list 203.0.113.2
	bloomctl clear list
	assert_info list count=0 networks=0 exceptions=2
	echo a | bloomctl load text
	assert_error 'only ip filters' except text 192.0.2.1
}

test_a_network_from_a_slow_pipe_is_added_immediately() {
	bloomctl create list --type ip --elements 10 --fpr 1e-9
	coproc bloomctl add list
	echo 192.0.2.0/24 >&"${COPROC[1]}"
	wait_until bloomctl query -q list 192.0.2.1
}

test_paths_are_resolved_as_far_as_they_exist() {
	mkdir -p real/deep
	touch real/file
	ln -s real link
	ln -s real/deep shortcut
	ln -s "$PWD/link/later" dangling
	ln -s loop loop
	printf '%s\n' link/file shortcut/../up dangling ./real//missing/../x/ loop/y /. |
		bloomctl load paths --type path
	assert_info paths count=6
	assert_present paths "$PWD"/real/{file,up,later,x} /
	expect 0 "^$PWD/real/file matches" bloomctl explain paths link/./file
	assert_absent paths up
	assert_error -0 add paths < <(find . -print0)
}

# The directory cache of one line must not affect how the next line resolves.
test_paths_in_any_order_resolve_as_realpath_does() {
	mkdir -p real/deep/er other/deep
	ln -s other rea
	ln -s ../other real/de
	ln -s ../../real other/deep/er
	printf '%s\n' {real,rea,other,gone}{,/{deep,de,gone,..}{,/{er,..}{,/file}}} >spellings
	awk '{ all[NR] = $0 } END { for (i in all) for (j in all) print all[i] "\n" all[j] }' spellings >pairs
	xargs realpath -m <spellings | sort -u >resolved

	bloomctl load paths --type path pairs
	assert_info paths "count=$(wc -l <resolved)"
	assert_result 1 0 bloomctl query -vc paths <resolved
}

run_with_memory_limit() {
	(ulimit -v 100000 && exec timeout 120 bloomctl "$@")
}

test_huge_and_endless_input_in_little_memory() {
	bloomctl create any --elements 10 --fpr 1e-9
	truncate -s 1G gigabyte
	expect 2 'gigabyte:1: .*too long' run_with_memory_limit load a gigabyte
	expect 2 'too long' run_with_memory_limit query any </dev/zero
	expect 2 'too long' run_with_memory_limit dedup --elements 10 </dev/zero
	printf '\nafter\n' >>gigabyte
	expect 0 'skipped 1 invalid line' run_with_memory_limit add any --skip-invalid <gigabyte
	assert_present any after

	head -c 65536 /dev/zero | tr '\0' k >longest
	bloomctl add any <longest
	echo k >>longest
	assert_error '65536 bytes' add any <longest

	expect 2 'is full' run_with_memory_limit load a --elements 1000 < <(seq inf)
	expect 2 'not a saved filter' run_with_memory_limit restore a /dev/zero
}

test_closed_pipe_and_full_disk() {
	bloomctl create none --elements 10 --fpr 1e-9
	yes | run_with_memory_limit query none -v | head -n 1
	[[ ${PIPESTATUS[1]} == 141 ]]
	expect 2 'cannot write.*Broken pipe' bash -c \
		'trap "" PIPE; set -o pipefail; seq inf 2>&- | (timeout 60 bloomctl dedup) | head -n 1; exit ${PIPESTATUS[1]}'
	expect 2 'No space left' sh -c 'yes | timeout 60 bloomctl query none -v >/dev/full'
	expect 2 'No space left' sh -c 'bloomctl info none >/dev/full'
	assert_error 'No space left' save none /dev/full
}
