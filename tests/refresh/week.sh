# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Long runs of refreshes. They set the clock and mount filesystems, so they need a guest of their own.
# shellcheck source=tests/cli/server.sh
. "$tests/cli/server.sh"

# print_list SOURCE VERSION: its first address is in every version.
print_list() {
	printf '%s\n' "11.$1.255.255" "11.$1.$2."{1..20}
}

# publish_list SOURCE VERSION
publish_list() {
	write_response "$1" $'200 OK\r\n'"ETag: \"$2\"" "$(print_list "$1" "$2")"
}

# break_source SOURCE FAULT HOUR: a cut or stalled body has the start of a new version.
break_source() {
	case $2 in
	429) write_response "$1" $'429 Too Many Requests\r\nRetry-After: 5400' '' ;;
	500) write_response "$1" '500 Internal Server Error' '' ;;
	notice) write_response "$1" '200 OK' 'Rate limit exceeded, try again later' ;;
	cut | stall) write_response "$1" '200 OK' "$(print_list "$1" "$3")" 9999 ;;
	esac
	[[ $2 != stall ]] || : >"$1.stall"
}

# Each hour one source has a fault, and some of the others change. A 304 is not a failure.
test_a_week_of_hourly_refreshes() {
	local faults=(304 429 500 notice cut stall) versions=(0 0 0 0 0) start=$EPOCHSECONDS
	local hour source fault faulty waiting=none expected_status expected_requests=0

	start_server
	for hour in {0..168}; do
		faulty=$((hour % 5)) fault=${faults[hour % 6]} expected_status=2
		[[ $fault != 304 ]] || expected_status=0
		rm -f ./*.stall
		for source in {0..4}; do
			[[ $source == @($faulty|$waiting) ]] || (((hour + source) % 3)) || versions[source]=$hour
			publish_list "$source" "${versions[source]}"
			[[ $source == "$waiting" ]] || expected_requests=$((expected_requests + 1))
			if [[ $source == "$faulty" && $fault == stall ]]; then
				echo "$server_url/$source --fetch-timeout 1s"
			else
				echo "$server_url/$source"
			fi
		done >sources
		break_source "$faulty" "$fault" "$hour"

		date -s "@$((start + hour * 3600))" >/dev/null
		expect "$expected_status" 'threats: 105 hosts' bloomctl load threats --replace --sources sources
		((hour)) || bloomctl block threats --stateless
		for source in {0..4}; do print_list "$source" "${versions[source]}"; done >expected
		assert_output 105 bloomctl query -c threats <expected
		[[ $fault == 429 ]] && waiting=$faulty || waiting=none
	done

	assert_output "$expected_requests" grep -cx GET <(cat {0..4}.requests)
	assert_info threats block=drop
	assert_output 10 grep -c . <(ls /var/cache/bloom/sources/threats)
	bloomctl unblock threats
	bloomctl destroy threats
}

# Five downloads a day are enough, and a wrong clock causes no long wait.
test_an_interval_follows_the_clock() {
	local start=$EPOCHSECONDS hour

	start_server
	echo "$server_url/feed --interval 330m" >sources
	for hour in {0..23}; do
		date -s "@$((start + hour * 3600))" >/dev/null
		bloomctl load limited --replace --sources sources
	done
	assert_output 4 count_requests feed
	date -s "@$((start - 365 * 86400))"
	bloomctl load limited --replace --sources sources
	assert_output 5 count_requests feed
}

test_a_source_over_the_size_limit_loads_but_is_not_cached() {
	start_server
	echo "$server_url/feed" >sources
	bloomctl load large --sources sources
	mount -o remount,size=600m /var/cache/bloom
	# shellcheck disable=SC2016 # the server expands this
	sed -i 's/^.*cat "$path.http"/cat "$path.http"; yes "# $(seq -s " " 200)" | head -c 257M/' answer
	printf 'HTTP/1.0 200 OK\r\n\r\n11.0.0.1\n' >feed.http
	expect 0 'is not cached.*256 MiB' bloomctl load large --replace --sources sources
	assert_output 11.0.0.1 bloomctl show large
	assert_output 1 grep -c . <(ls /var/cache/bloom/sources/large)
}
