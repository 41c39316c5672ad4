# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# "bloomctl block", with real packets.
# shellcheck source=tests/cli/boot.sh
. "$tests/cli/boot.sh"

block_threats() {
	connect
	printf '%s\n' 203.0.113.5 2001:db8::5 | bloomctl load threats --type ip
	bloomctl block threats "$@"
}

# Send datagrams to the far namespace, and print the sources that it receives.
get_outbound_sources() {
	ip neighbour replace 2001:2::2 lladdr "$(ip -n far -json link show far | jq -r '.[].address')" dev near
	nsenter --net=/run/netns/far send-packets "/proc/$$/ns/net" 198.18.0.2 2001:2::2 198.18.0.1 2001:2::1
}

test_local_traffic_and_fragments() {
	local options

	connect
	for options in '' '--fpr 1e-9'; do
		load_list
		# shellcheck disable=SC2086 # a list of options
		bloomctl load list --replace $options list
		bloomctl block list --stateless
		assert_output "${unlisted[*]}" get_received_sources "${listed[@]}" "${unlisted[@]}"
		assert_info list block=drop "matched_packets=${#listed[@]}"
		# All three fragments are counted, which shows that the hook runs before reassembly.
		assert_output "${unlisted[*]}" get_received_sources --size 4000 "${listed[@]}" "${unlisted[@]}"
		assert_info list "matched_packets=$((4 * ${#listed[@]}))"
		assert_error 'block' destroy list
		bloomctl unblock list
		assert_output "${listed[*]}" get_received_sources "${listed[@]}"
		assert_output null jq .block <(bloomctl info list --json)
		bloomctl destroy list
	done
}

test_forwarded_and_dnat_traffic() {
	block_threats --count
	add_container
	bloomctl block threats
	start_docker
	assert_output "$unlisted_sources" get_dnat_sources
	assert_output "$unlisted_sources" nsenter --net=/run/netns/box \
		send-packets /run/netns/far 198.19.0.2 2001:2:0:1::2 "${sources[@]}"

	# The block matches the destination address after DNAT.
	bloomctl add threats 198.19.0.2 2001:2:0:1::2
	assert_output "$unlisted_sources" get_dnat_sources
	bloomctl block threats --dst
	assert_output '' get_dnat_sources
}

# Make the device "box" reachable from the far namespace without routing through this one.
configure_container_addresses() {
	ip -n box -batch - <<-END
		address add 198.18.0.3/24 dev box
		address add 2001:2::3/64 dev box nodad
		link set box address 02:00:00:00:00:03 up
		route add default dev box
	END
	ip -n far neighbour add 198.18.0.3 lladdr 02:00:00:00:00:03 dev far
	ip -n far neighbour add 2001:2::3 lladdr 02:00:00:00:00:03 dev far
}

get_container_sources() {
	nsenter --net=/run/netns/box send-packets /run/netns/far 198.18.0.3 2001:2::3 "${sources[@]}"
}

test_a_macvlan_container_has_its_own_block() {
	require_stock_kernel macvlan
	block_threats
	ip netns add box
	ip link add box link near netns box type macvlan
	configure_container_addresses
	assert_output "${sources[*]}" get_container_sources
	bloomctl save threats - | nsenter --net=/run/netns/box bloomctl restore threats -
	nsenter --net=/run/netns/box bloomctl block threats
	assert_output "$unlisted_sources" get_container_sources
}

# These are the steps of docs/firewall.md, on a host whose FORWARD policy is DROP, as with Docker.
test_a_bridged_guest_is_covered_with_br_netfilter() {
	require_stock_kernel bridges
	block_threats --count
	ip netns add box
	ip -batch - <<-END
		link add switch up type bridge
		link add port type veth peer box netns box
		link set port master switch up
		link set near master switch
	END
	configure_container_addresses
	run_iptables_both nft -P FORWARD DROP
	grep -E '^(ip6?tables .*physdev|modprobe br_netfilter|sysctl .*bridge)' "$tests/../docs/firewall.md" | bash -e
	wait_until assert_output "${sources[*]}" get_container_sources
	bloomctl block threats
	assert_output "$unlisted_sources" get_container_sources

	ip -n far link add link far name tagged up type vlan id 7
	ip -n box link add link box name tagged up type vlan id 7
	ip -n box -batch - <<<$'address add 198.18.7.3/24 dev tagged\naddress add 2001:2:7::3/64 dev tagged nodad'
	ip -n far -batch - <<-END
		route add 198.18.7.3 dev tagged
		route add 2001:2:7::3 dev tagged
		neighbour add 198.18.7.3 lladdr 02:00:00:00:00:03 dev tagged
		neighbour add 2001:2:7::3 lladdr 02:00:00:00:00:03 dev tagged
	END
	assert_output "$unlisted_sources" nsenter --net=/run/netns/box \
		send-packets /run/netns/far 198.18.7.3 2001:2:7::3 "${sources[@]}"
}

test_outbound_traffic() {
	block_threats
	bloomctl add threats 198.18.0.2 2001:2::2
	assert_output '198.18.0.1 2001:2::1' get_outbound_sources
	bloomctl block threats --dst
	expect 1 'not permitted' bash -c 'echo >/dev/udp/198.18.0.2/9999'
	expect 1 'not permitted' bash -c 'echo >/dev/udp/2001:2::2/9999'
	expect 0 'no longer matches destination' bloomctl block threats
	assert_output '198.18.0.1 2001:2::1' get_outbound_sources
}

test_loopback_is_never_blocked() {
	local address

	block_threats --dst
	for address in 127.0.0.1 ::1 198.18.0.1 2001:2::1; do
		bloomctl load threats --replace --local keep <<<"$address"
		ping -c 1 "$address"
	done
}

test_a_block_survives_a_ruleset_flush() {
	require_stock_kernel nftables
	block_threats
	assert_output '' nft list ruleset
	run_iptables_both nft -A INPUT -j ACCEPT
	nft flush ruleset
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
}

test_counting_drops_nothing() {
	block_threats
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
	expect 0 'no longer drops' bloomctl block threats --count
	assert_output "${sources[*]}" get_received_sources "${sources[@]}"
	assert_output '["count",4]' jq -c '[.block, .matched_packets]' <(bloomctl info threats --json)
}

test_a_mark_drives_an_nft_rule() {
	require_stock_kernel nftables
	block_threats --mark 0x10
	echo 203.0.113.0/24 | bloomctl load near --type ip
	bloomctl block near --mark 1
	assert_output "${sources[*]}" get_received_sources "${sources[@]}"
	nft 'table inet mine { chain in { type filter hook input priority 0; meta mark & 0x10 != 0 drop; }; }'
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
}

test_no_gap_in_a_thousand_replaces_or_a_change() { # @concurrent
	local flood

	block_threats
	send-packets /run/netns/far 198.18.0.1 2001:2::1 --until stop "${sources[@]}" >arrived &
	flood=$!
	bloomctl save threats a.bloom
	bloomctl add threats 192.0.2.0/24
	bloomctl save threats b.bloom
	replace-repeatedly threats 1000 a.bloom b.bloom
	for _ in 1 2 3; do
		bloomctl block threats --dst
		bloomctl block threats
	done
	touch stop
	wait "$flood"
	assert_output "$unlisted_sources" cat arrived
}

test_namespace_exit_frees_its_block() {
	# shellcheck disable=SC2016 # the inner shell expands this
	unshare --net sh -ec 'bloomctl create hosts --type ip --fpr 1e-9 --elements 1000000
		bloomctl block hosts --dst
		rmmod bloom_block 2>&1 | grep "in use"'
	wait_until has_no_bitmaps
	wait_until rmmod bloom_block

	block_threats
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
	bloomctl unblock threats
	rmmod bloom_block
	assert_output "${sources[*]}" get_received_sources "${sources[@]}"
	bloomctl destroy threats
}

test_a_block_stays_in_its_namespace() {
	block_threats --count
	bloomctl add threats 198.18.0.1 2001:2::1
	assert_output '198.18.0.1 2001:2::1' get_outbound_sources
	assert_info threats matched_packets=0
}

test_invalid_block_arguments() {
	echo apple | bloomctl load words
	bloomctl create hosts --type ip
	assert_error 'only a filter of --type ip' block words
	assert_error 'either --count or --mark' block hosts --count --mark 1
	assert_error mark block hosts --mark 0
	assert_error mark block hosts --mark 0x100000000
	assert_error nothing block nothing
	expect 2 'bloomctl: ' run_as_user bloomctl block hosts
	assert_info hosts rules=0
	expect 0 'had no block' bloomctl unblock hosts
}

test_prometheus() {
	local before=$EPOCHSECONDS

	block_threats
	get_received_sources "${sources[@]}"
	echo apple | bloomctl load words
	bloomctl list --prometheus >metrics
	expect 0 'bloom_entries\{name="threats",type="ip"\} 2' cat metrics
	expect 0 'bloom_matched_packets_total\{name="threats",type="ip"\} 2' cat metrics
	expect 0 'bloom_false_positive_ratio\{name="threats",type="ip"\} 0'$'\n' cat metrics
	expect 0 'bloom_memory_bytes\{name="words",type="text"\} [1-9]' cat metrics
	(($(sed -n 's/^bloom_last_load_timestamp_seconds{name="threats".*} //p' metrics) >= before - 1))
	assert_result 1 '' grep -vE '^(# (HELP|TYPE) bloom_.*|bloom_[a-z_]+\{name="[a-z]+",type="[a-z]+"\} [0-9.e+-]+)$' metrics
	assert_output '' uniq -d <(sort metrics)
}
