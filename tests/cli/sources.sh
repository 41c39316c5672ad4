# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# The cache of a sources file, and the options of its URLs. tests/refresh runs a whole week.
# shellcheck source=tests/cli/server.sh
. "$tests/cli/server.sh"

cache=/var/cache/bloom/sources/threats
refresh=(bloomctl load threats --replace --sources sources)

# write_list NAME PREFIX COUNT [HEADERS]
write_list() {
	write_response "$1" "200 OK${4+$'\r\n'$4}" "$(seq -f "$2.%g" "$3")"
}

# load_two_feeds [OPTIONS-OF-A]
load_two_feeds() {
	start_server
	write_list a 11.0.0 20 'ETag: "a1"'
	write_list b 12.0.0 20
	printf '%s\n' "$server_url/a ${1-}" "$server_url/b" >sources
	"${refresh[@]}"
}

list_copies() {
	find "$cache" -name '*.*' -printf '%i %T@ %f\n' | sort
}

test_a_failed_source_keeps_its_entries_while_the_others_refresh() {
	local count=20 failure

	load_two_feeds
	for failure in 500 notice cut shrunk closed; do
		case $failure in
		500) write_response b '500 Oops' '' ;;
		notice) write_response b '200 OK' 'Rate limit exceeded' ;;
		cut) write_response b '200 OK' "$(seq -f 13.0.0.%g 20)" 999 ;;
		shrunk) write_list b 13.0.0 1 ;;
		*) rm b.http ;;
		esac
		count=$((count + 1))
		write_list a 11.0.0 "$count"
		expect 2 'sources:2\) failed, so its 20 cached entries stay' "${refresh[@]}"
		assert_info threats "count=$((count + 20))"
		assert_present threats 12.0.0.20
	done

	write_list b 13.0.0 1
	"${refresh[@]}" --force
	assert_absent threats 12.0.0.20
}

test_without_a_usable_copy_the_old_list_stays_whole() {
	local file

	load_two_feeds
	write_list a 11.0.0 30 'ETag: "a2"'
	write_response b '500 Oops' ''
	cp -a "$cache" intact
	for file in $(cd intact && grep -l 12.0.0.20 ./*); do
		printf 9 | dd "of=$cache/$file" conv=notrunc
		expect 2 'threats is unchanged, since .*sources:2.* no usable cached copy' "${refresh[@]}"
		cp "intact/$file" "$cache"
		printf 9 | dd "of=$cache/${file%.*}" bs=1 seek=300 conv=notrunc
		expect 2 'no usable cached copy' "${refresh[@]}"
	done
	assert_info threats count=40

	# The copy of the first source was updated meanwhile, and is now loaded after a 304.
	write_list b 12.0.0 20
	"${refresh[@]}"
	assert_info threats count=50
}

test_a_damaged_copy_is_requested_unconditionally() {
	load_two_feeds '--interval 1d'
	truncate -s 5 "$cache"/*.*
	"${refresh[@]}"
	assert_output 2 count_requests a
	assert_result 1 '' grep If- a.requests
	assert_info threats count=40
}

test_an_unchanged_refresh_rewrites_nothing() {
	local copies loaded_at

	load_two_feeds
	copies=$(list_copies)
	loaded_at=$(bloomctl info threats | grep loaded_at)
	sleep 1
	expect 0 '^threats: 40 hosts.*; unchanged$' "${refresh[@]}"
	expect 0 'If-None-Match: "a1"' cat a.requests
	assert_output "$copies" list_copies
	assert_output "$loaded_at" grep loaded_at <(bloomctl info threats)

	# A change by hand is a difference too, even if the counts are equal.
	bloomctl remove threats 11.0.0.1
	bloomctl add threats 99.0.0.1
	expect 0 'exact$' "${refresh[@]}"
	assert_absent threats 99.0.0.1
	assert_info threats count=40
}

test_last_modified_is_sent_back_unless_it_is_the_current_second() {
	local old='Sun, 06 Nov 1994 08:49:37 GMT'

	start_server
	printf '%s\n' "$server_url/"{a,b} >sources
	write_list a 11.0.0 2 "Last-Modified: $old"
	write_list b 12.0.0 2 "Last-Modified: $old"$'\r\n'"Date: $old"
	"${refresh[@]}"
	"${refresh[@]}"
	expect 0 "If-Modified-Since: $old" cat a.requests
	assert_result 1 '' grep If- b.requests
}

test_interval_and_retry_after_are_obeyed() {
	load_two_feeds '--interval 6h'
	write_list a 11.0.0 30
	write_response b $'429 Too Many Requests\r\nDate: Sun, 06 Nov 1994 08:00:00 GMT\r\nRetry-After: Sun, 06 Nov 1994 10:00:30 GMT' ''
	expect 2 'sources:1\) is not requested for another [56]h.*--interval.*429' "${refresh[@]}"
	expect 0 'sources:2\) is not requested for another (2h|1h59m).*Retry-After.*unchanged' "${refresh[@]}"
	assert_output 1 count_requests a
	assert_output 2 count_requests b
	assert_info threats count=40
}

test_new_options_end_the_interval_after_a_rejected_download() {
	start_server
	echo "$server_url/a --interval 1d" >sources
	write_response a '200 OK' $'10.0.0.1\n11.0.0.1\n' 999
	expect 2 'bytes remaining' "${refresh[@]}"
	write_response a '200 OK' $'10.0.0.1\n11.0.0.1\n'
	expect 2 'give --local skip' "${refresh[@]}"
	expect 2 'not requested for another' "${refresh[@]}"
	"${refresh[@]}" --local skip
	assert_output 3 count_requests a
}

test_a_copy_that_was_forced_stays_usable() {
	load_two_feeds
	write_response b '200 OK' ''
	"${refresh[@]}" --force
	write_list a 11.0.0 30
	expect 2 'body is empty.*0 cached entries stay' "${refresh[@]}"
	assert_info threats count=30
}

test_each_source_has_its_own_options() {
	start_server
	write_response cloud '200 OK' '{"prefixes": [{"ip_prefix": "11.0.0.0/24", "region": "eu-west-1"},
		{"ip_prefix": "11.0.1.0/24", "region": "us-east-1"}, {"ipv6_prefix": "2001:db8::/32", "region": "eu-west-1"}]}'
	write_response table '200 OK' $'name;IP Address\nx;12.0.0.1\ny;10.0.0.1\n'
	printf 'x\t13.0.0.1\n' | gzip >bundle.gz
	write_response bundle '200 OK' '' "$(stat -c %s bundle.gz)"
	cat bundle.gz >>bundle.http
	cat >sources <<-END
		$server_url/feed
		$server_url/cloud --column ip_prefix --column ipv6_prefix --where region=eu-west-1
		$server_url/table --column 'IP Address'   # a comment
		$server_url/bundle --pipe "zcat | cut -f 2"
		--local skip
	END
	"${refresh[@]}"
	assert_output $'11.0.0.0/24\n12.0.0.1\n13.0.0.1\n192.0.2.1\n192.0.2.2\n2001:db8::/32' sort <(bloomctl show threats)
	assert_result 1 '' grep Accept-Encoding bundle.requests

	# The cached copy goes through the command too.
	write_response bundle '200 OK' 'not gzip'
	expect 2 'pipe command failed with status 1: .*cached entry stays' "${refresh[@]}"
	assert_present threats 13.0.0.1
}

test_a_server_cannot_reach_the_pipe_command() {
	local hostile="\$(touch hacked)\"; touch hacked #"

	start_server
	write_response a "200 OK"$'\r\n'"ETag: $hostile"$'\r\n'"Content-Disposition: $hostile" "$hostile"
	echo "$server_url/a --pipe 'cat >input; env >environment; echo \"\$0 \$*\" >arguments; echo 11.0.0.1'" >sources
	"${refresh[@]}"
	"${refresh[@]}"
	assert_output "$hostile" cat input
	assert_result 1 '' grep hacked environment arguments
	[[ ! -e hacked ]]
	expect 0 'If-None-Match: .*hacked #' cat a.requests
}

test_a_header_stays_secret() {
	local secret=s3cr3t-k3y

	start_server
	printf '\xef\xbb\xbf# Our key\r\nX-Key: %s \r\n\r\nX-Quoted: a"b\\c' "$secret" >key
	write_response a $'302 Found\r\nLocation: /b' ''
	write_response b $'302 Found\r\nLocation: http://127.0.0.1:8082/c' ''
	write_response c $'302 Found\r\nLocation: '"$server_url/feed" ''
	echo "$server_url/a --header-file key" >sources

	mkdir bin
	printf '#!/bin/sh\necho "$*" >>curl.log; env >>curl.log; exec %s "$@"\n' "$(command -v curl)" >bin/curl
	chmod +x bin/curl
	PATH=$PWD/bin:$PATH "${refresh[@]}"
	assert_info threats count=2
	assert_output $'a.requests\nb.requests' grep -lx "X-Key: $secret" {a,b,c,feed}.requests
	grep -Fx 'X-Quoted: a"b\c' a.requests
	assert_result 1 '' grep -r "$secret" curl.log "$cache" <(find "$cache")

	write_response a '200 OK' $'192.0.2.1\n'"1.2.3 is no key: $secret"
	"${refresh[@]}" >messages 2>&1 || true
	echo "$server_url/a --header-file key --pipe 'tail -n 1 >&2; false'" >sources
	"${refresh[@]}" >>messages 2>&1 || true
	echo "$secret" >key
	"${refresh[@]}" >>messages 2>&1 || true
	expect 0 "cached entries stay.*status 1[^:].*key:1: a header must have the form" cat messages
	assert_result 1 '' grep "${secret::5}" messages
}

test_a_header_file_is_not_shared_between_servers() {
	start_server
	echo 'X-Key: s3cr3t' >key
	printf '%s\n' '--header-file key' "$server_url/feed" http://127.0.0.1:8082/feed >sources
	expect 2 'would be sent to both' "${refresh[@]}"
	write_response loop $'302 Found\r\nLocation: /loop' ''
	write_response local $'302 Found\r\nLocation: file:///etc/hosts' ''
	assert_error 'more than 10 redirects' load threats --type ip "$server_url/loop" --header-file key
	assert_error 'another protocol' load threats --type ip "$server_url/local" --header-file key
	bloomctl load threats --type ip "$server_url/feed" --header-file key
	grep -x 'X-Key: s3cr3t' feed.requests
	[[ ! -e $cache ]]
}

test_the_cache_is_private_and_drops_old_sources() {
	umask 0
	load_two_feeds
	assert_output $'600\n700' sort -u <(find /var/cache/bloom/sources -printf '%m\n')
	assert_output 4 grep -c . <(ls "$cache")
	write_list a 11.0.0 21
	echo "$server_url/a" >sources
	"${refresh[@]}"
	assert_output 2 grep -c . <(ls "$cache")

	chown 65534 "$cache"
	expect 0 'cannot use the cache.*another user' "${refresh[@]}"
	assert_result 1 '' grep 12.0.0.1 "$cache"/*
}

test_a_full_cache_loses_no_entry() {
	load_two_feeds
	mount -o remount,size=64k /var/cache/bloom
	cat /dev/zero >/var/cache/bloom/filler || true
	expect 2 'free disk space.*cached entries stay' "${refresh[@]}"
	assert_info threats count=40
}

test_a_dry_run_leaves_the_cache() {
	local before

	load_two_feeds
	before=$(cksum "$cache"/*)
	write_list b 12.0.0 25
	write_list a 11.0.0 18
	expect 0 'would add 5 and remove 2 entries' "${refresh[@]}" --dry-run
	assert_output "$before" cksum "$cache"/*
	assert_info threats count=40
}

get_source_metric() {
	bloomctl list --prometheus | sed -n "s/^bloom_source_$1{name=\"threats\",.*,line=\"$2\"} //p"
}

test_prometheus_shows_each_source() {
	local start=$EPOCHSECONDS first_success

	load_two_feeds
	first_success=$(get_source_metric last_success_timestamp_seconds 2)
	((first_success >= start - 1))
	sleep 2
	echo 14.0.0.1 >$'my "own\\ \xff list'
	echo $'my "own\\ \xff list' >>sources
	write_list a 11.0.0 30
	write_response b '500 Oops' ''
	expect 2 500 "${refresh[@]}"
	assert_output 30 get_source_metric entries 1
	assert_output 20 get_source_metric entries 2
	assert_output "$first_success" get_source_metric last_success_timestamp_seconds 2
	(($(get_source_metric last_success_timestamp_seconds 1) > first_success))
	bloomctl list --prometheus | grep -Fx 'bloom_source_entries{name="threats",source="my \"own\\x5c \\xff list",line="3"} 1'

	echo "$server_url/new?key=s3cr3t" >>sources
	expect 2 'no usable cached copy' "${refresh[@]}"
	assert_output 0 get_source_metric last_success_timestamp_seconds 4
	assert_result 1 '' grep s3cr3t <(bloomctl list --prometheus)
}
