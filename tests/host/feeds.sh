# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Failed downloads that look like lists. tests/cli/fetch.sh has the tests that need a server.

load_two_sources() {
	seq -f 192.0.2.%g 1 20 >a
	seq -f 198.51.100.%g 1 20 >b
	bloomctl load ./set --type ip a b
	cp set before
}

# assert_source_fails PATTERN BODY [OPTION...]
assert_source_fails() {
	printf '%b' "$2" >b
	assert_error "$1" load ./set --replace a b "${@:3}"
	cmp set before
}

test_a_source_with_text_but_no_entry_has_failed() {
	local body

	load_two_sources
	for body in 'Rate limit exceeded' '# feed\nDown for maintenance\r\n' 'error,message\nquota,exceeded\n'; do
		assert_source_fails 'b has text but no entry' "$body"
	done
	assert_source_fails 'b has text but no entry' 'Rate limit exceeded\n' --column 1
	assert_source_fails 'b has text but no entry' '192.0.2\n' --skip-invalid
	assert_error 'b has text but no entry' load ./new --type ip --skip-invalid a b

	expect 0 'b has no entry' bloomctl load ./set --replace --force --skip-invalid a b
	echo 'Too many requests, try later' >b
	assert_error 'b has text but no entry' load ./hashes --type hex <(echo abcd) b
}

test_an_empty_list_with_a_header_has_not_failed() {
	load_two_sources
	echo 'create empty hash:ip family inet' >b
	expect 0 'b has no entry' bloomctl load ./set --replace a b
	echo 'seen,ip' >b
	expect 0 'b has no entry' bloomctl load ./set --replace --force --column ip <(printf 'ip\n192.0.2.1\n') b
	bloomctl load ./set --replace --column ip <(printf 'ip\n192.0.2.1\n') b
}

test_an_error_message_with_an_address_is_refused() {
	local body

	load_two_sources
	for body in 'ERROR: Too many requests from 203.0.113.1' '203.0.113.1 has been rate limited.' \
		'Access denied\n203.0.113.1\n' 'Slow down please 2001:db8::1' '429: retry later, 203.0.113.1'; do
		assert_source_fails 'b looks like an error message' "$body"
	done
	bloomctl load ./set --replace --force a b
	assert_present ./set 203.0.113.1
}

test_a_short_list_is_not_an_error_message() {
	local body

	load_two_sources
	for body in 203.0.113.1 '203.0.113.1 # error: too many requests' 'deny from 203.0.113.1' \
		'ip,seen\n203.0.113.1,today' '203.0.113.1 office printer'; do
		printf '%b\n' "$body" >b
		bloomctl load ./set --replace a b
		assert_present ./set 203.0.113.1
	done
}

test_a_very_wide_network_needs_force() {
	local network

	for network in 2000::/3 2000::/4 ::/2 128.0.0.0/1 64.0.0.0/2 1.0.0.0-99.0.0.0; do
		assert_error ':1: .*large part.*--force' load ./set --type ip --local skip <<<"$network"
		bloomctl load ./set --type ip --local skip --force <<<"$network"
		rm set
	done
	printf '%s\n' 3000::/4 4000::/2 240.0.0.0/4 28.0.0.0/6 224.0.0.0/3 | bloomctl load ./set --type ip --local keep
	assert_info ./set networks=5
}

test_gzip_with_zero_padding_or_two_layers() {
	seq 1000 | gzip >list.gz
	{ cat list.gz && head -c 200000 /dev/zero; } >padded.gz
	bloomctl load ./padded padded.gz
	assert_info ./padded count=1000
	assert_error 'follows its zero padding' load ./bad <(cat padded.gz list.gz)

	gzip <list.gz | bloomctl load ./twice
	assert_info ./twice count=1000
	assert_error 'truncated' load ./bad <(head -c -4 list.gz | gzip)
}

test_a_misspelled_url_does_not_show_its_key() {
	export XDG_CACHE_HOME=$PWD
	echo 'htps://example.org/s3cr3tkey/list' >sources
	expect 2 '^bloomctl: cannot open htps://example.org \(sources:1\): No such file or directory$' \
		bloomctl load ./set --sources sources
}

test_the_timer_does_not_refresh_twice_within_an_hour_of_a_reboot() {
	local check=(env "CACHE_DIRECTORY=$PWD" "$tests/../packaging/check-refresh-interval" feed)

	export TRIGGER_UNIT=bloom-refresh@feed.timer
	"${check[@]}"
	"${check[@]}"
	echo earlier-boot >feed.refreshed
	expect 1 'this run is skipped' "${check[@]}"
	touch -d '61 minutes ago' feed.refreshed
	"${check[@]}"
	echo earlier-boot >feed.refreshed
	touch -d 'next year' feed.refreshed
	"${check[@]}"
	echo earlier-boot >feed.refreshed
	TRIGGER_UNIT='' "${check[@]}"
}
