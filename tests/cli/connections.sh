# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Helpers for the tests of blocks that use real connections and crafted packets.
# shellcheck source=tests/cli/boot.sh
. "$tests/cli/boot.sh"

# Each is an IPv4 and an IPv6 address. "peer" and "other" are in the far namespace.
host=(198.18.0.1 2001:2::1) peer=(198.18.0.2 2001:2::2) other=(198.18.0.4 2001:2::4)

# run_in NAMESPACE COMMAND...: "host" is the test's own namespace.
run_in() {
	if [[ $1 == host ]]; then "${@:2}"; else nsenter "--net=/run/netns/$1" "${@:2}"; fi
}

# Start echo servers on both sides, and list the peer in "threats".
start_servers() {
	connect
	ip -n far -batch - <<-END
		link set lo up
		address add ${other[0]}/24 dev far
		address add ${other[1]}/64 dev far nodad
	END
	echo-peer serve "${host[@]}"
	run_in far echo-peer serve "${peer[@]}" "${other[@]}"
	printf '%s\n' "${peer[@]}" | bloomctl load threats --type ip
}

# try_connections NAMESPACE SOURCES DESTINATIONS PORT MILLISECONDS: SOURCES and DESTINATIONS are the
# names of arrays, as above.
try_connections() {
	local -n from=$2 to=$3

	run_in "$1" echo-peer connect "$5" "$4" "${from[0]}" "${to[0]}" "${from[1]}" "${to[1]}"
}

# count_pings NAMESPACE SOURCES DESTINATIONS SECONDS: print how many families get a reply.
count_pings() {
	local -n from=$2 to=$3
	local family count=0

	for family in 0 1; do
		! run_in "$1" ping -c 1 -W "$4" -I "${from[family]}" "${to[family]}" >/dev/null || count=$((count + 1))
	done
	echo "$count"
}

# assert_reachable NAMESPACE SOURCES DESTINATIONS: by TCP, UDP and ICMP, in both families.
assert_reachable() {
	assert_output 'tcp udp tcp udp' try_connections "$@" 7 30000
	assert_output 2 count_pings "$@" 30
}

assert_unreachable() {
	assert_output '' try_connections "$@" 7 400
	assert_output 0 count_pings "$@" 0.4
}

get_matched_count() {
	bloomctl info "$1" | sed -n 's/^matched_packets *//p'
}

# ipv4_packet PROTOCOL FRAGMENT-FIELD PAYLOAD: in hexadecimal, from the peer to the host.
ipv4_packet() {
	echo "4500 0000 0001 $2 40$1 0000 c6120002 c6120001 $3"
}

# ipv6_packet NEXT-HEADER PAYLOAD [HOP-LIMIT]: likewise.
ipv6_packet() {
	local payload=${2// /} prefix=200100020000000000000000000000

	printf '60000000 %04x %s%s %s02 %s01 %s\n' $((${#payload} / 2)) "$1" "${3-40}" "$prefix" "$prefix" "$payload"
}

# assert_matched_count COUNT PACKET...: the block of "threats" must match COUNT of these packets.
assert_matched_count() {
	local before

	before=$(get_matched_count threats)
	run_in far send-raw "${@:2}"
	# This waits for packets whose softirq was deferred. The sources are local addresses.
	get_received_sources 10.0.0.1 fd00::1 >/dev/null
	assert_output $((before + $1)) get_matched_count threats
}
