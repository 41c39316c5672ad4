# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2034
# Stateful blocks: replies pass, and nothing that a listed address starts does.
# shellcheck source=tests/cli/connections.sh
. "$tests/cli/connections.sh"

test_the_host_reaches_a_listed_server_that_cannot_connect_in() { # @concurrent
	start_servers
	assert_reachable far peer host
	bloomctl block threats
	assert_info threats block_stateful=true
	# The neighbour advertisement comes from the listed address.
	ip neighbour flush dev near
	assert_reachable host host peer
	assert_info threats matched_packets=0
	assert_unreachable far peer host
	assert_reachable far other host

	bloomctl block threats --stateless
	assert_unreachable host host peer
	expect 0 'no longer matches replies' bloomctl block threats
	ip neighbour flush dev near
	assert_reachable host host peer
}

test_a_client_behind_nat_reaches_a_listed_server() {
	local box=(198.19.0.2 2001:2:0:1::2) published=(198.18.0.9 2001:2::9)

	start_servers
	add_container
	ip -n box route add default via 198.19.0.1
	ip -n box route add ::/0 via 2001:2:0:1::1
	run_iptables_both nft -t nat -A POSTROUTING -o near -j MASQUERADE
	run_in box echo-peer serve "${box[@]}"
	bloomctl block threats
	assert_reachable box box peer
	assert_unreachable far peer published
	assert_unreachable far peer box
	assert_reachable far other published
}

test_a_bare_ack_is_dropped() {
	local tcp_ack='3039 0007 00000001 00000001 5010 ffff 0000 0000'

	start_servers
	bloomctl block threats
	echo 0 >/proc/sys/net/netfilter/nf_conntrack_checksum
	assert_matched_count 4 "$(ipv4_packet 06 0000 "$tcp_ack")"{,} "$(ipv6_packet 06 "$tcp_ack")"{,}
	assert_output 0 get_snmp_counter TcpInSegs
}

get_snmp_counter() {
	nstat -asz "$1" | awk -v name="$1" '$1 == name { print $2 }'
}

# open_inbound_connection ADDRESS PORT: fd 3 writes as the server, and fd 4 as the client.
open_inbound_connection() {
	rm -f to_{client,server} at_{client,server}
	mkfifo to_{client,server}
	exec 3<>to_client 4<>to_server
	busybox nc -l -p "$2" <to_client >at_server &
	wait_until grep -qi ":$(printf %04x "$2") " /proc/net/tcp{,6}
	run_in far busybox nc "$1" "$2" <to_server >at_client &
	echo before >&4
	wait_until grep -q before at_server
}

# Without earlier tracking, the server's packet is the first that is seen, as if it had connected.
test_a_connection_from_before_the_block_ends() {
	local address port=9000 is_tracked count

	start_servers
	bloomctl add threats "${other[@]}"
	bloomctl create tracker --type ip
	for is_tracked in no yes; do
		[[ $is_tracked == no ]] || bloomctl block tracker
		for address in "${host[@]}"; do
			port=$((port + 1))
			open_inbound_connection "$address" "$port"
			bloomctl block threats
			echo push >&3
			wait_until grep -q push at_client
			count=$(get_matched_count threats)
			echo after >&4
			wait_until has_matched_more "$((count + 1))"
			assert_output before cat at_server
			bloomctl unblock threats
			wait_until grep -q after at_server
		done
	done
}

has_matched_more() {
	(($(get_matched_count threats) > $1))
}

test_a_tracked_outbound_connection_survives_a_new_block() {
	local reply

	start_servers
	bloomctl create tracker --type ip
	bloomctl block tracker
	exec 3<>"/dev/tcp/${peer[0]}/7"
	bloomctl block threats
	echo hello >&3
	read -r -t 30 reply <&3
	[[ $reply == hello ]]
}

test_a_flood_adds_no_tracked_connection() {
	local count=/proc/sys/net/netfilter/nf_conntrack_count flood

	start_servers
	bloomctl add threats 203.0.113.0/24 2001:db8::/64
	bloomctl block threats
	get_received_sources --until stop 203.0.113.{1..30} 2001:db8::{1..30} >arrived &
	flood=$!
	assert_unreachable far peer host
	wait_until has_matched_more 1000
	touch stop
	wait "$flood"
	assert_output '' cat arrived
	wait_until grep -qx 0 "$count"
	assert_output 192.0.2.1 get_received_sources 192.0.2.1
	assert_output 1 cat "$count"
}

test_a_ruleset_flush_and_a_reload_change_nothing() {
	require_stock_kernel nftables
	start_servers
	echo 'flush ruleset; table inet wall { chain in { type filter hook input priority 0; ct state new accept; }; }' >wall.nft
	nft -f wall.nft
	bloomctl block threats
	nft flush ruleset
	assert_reachable host host peer
	assert_unreachable far peer host
	nft -f wall.nft
	assert_reachable host host peer
	assert_unreachable far peer host
	expect 1 'in use' rmmod nf_conntrack
}

# The far namespace routes to "remote" over a link whose MTU is too small for the echoed messages.
test_a_listed_router_can_report_the_path_mtu() {
	local remote=(198.19.0.2 2001:2:0:1::2) router=(198.19.0.1 2001:2:0:1::1)

	start_servers
	ip netns add remote
	ip -n far -batch - <<-END
		link add uplink mtu 1280 type veth peer remote mtu 1280 netns remote
		address add ${router[0]}/24 dev uplink
		address add ${router[1]}/64 dev uplink nodad
		link set uplink up
	END
	ip -n remote -batch - <<-END
		address add ${remote[0]}/24 dev remote
		address add ${remote[1]}/64 dev remote nodad
		link set remote up
		route add default via ${router[0]}
		route add ::/0 via ${router[1]}
	END
	ip route add 198.19.0.0/24 via "${peer[0]}"
	ip route add 2001:2:0:1::/64 via "${peer[1]}"
	run_in far tee /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv6/conf/all/forwarding <<<1
	bloomctl add threats "${other[@]}" "${router[@]}"

	# The remote peer starts these connections, so the errors are not replies to the host.
	bloomctl block threats
	assert_reachable remote remote host
	expect 0 'mtu 1280' ip route get "${remote[0]}"
	expect 0 'mtu 1280' ip route get "${remote[1]}"

	# An error about no tracked connection is dropped.
	echo 0 >/proc/sys/net/netfilter/nf_conntrack_checksum
	assert_matched_count 1 "$(ipv4_packet 01 0000 '0304 0000 0000 0500 4500 0020 0001 0000 4011 0000 c6120001 c6130002 0007 0001 000c 0000')"
}

test_count_counts_the_same_packets() {
	start_servers
	bloomctl block threats --count
	assert_reachable host host peer
	assert_info threats matched_packets=0
	assert_output 2 count_pings far peer host 30
	assert_info threats matched_packets=2
}

test_no_gap_between_stateful_and_stateless() { # @concurrent
	local flood

	start_servers
	bloomctl add threats 203.0.113.5 2001:db8::5
	bloomctl block threats
	get_received_sources --until stop "${sources[@]}" >arrived &
	flood=$!
	for _ in {1..10}; do
		bloomctl block threats --stateless
		bloomctl block threats
	done
	touch stop
	wait "$flood"
	assert_output "$unlisted_sources" cat arrived
}

test_a_feed_that_lists_its_own_server_is_refreshed() {
	start_servers
	mkdir www
	printf '%s\n' "${peer[0]}" 192.0.2.1 >www/feed
	run_in far busybox httpd -f -p 80 -h www &
	bloomctl block threats
	wait_until bloomctl load threats --replace "http://${peer[0]}/feed"
	echo 192.0.2.2 >>www/feed
	bloomctl load threats --replace "http://${peer[0]}/feed"
	assert_present threats 192.0.2.2 "${peer[0]}"
}

test_without_conntrack_only_a_stateless_block_starts() {
	[[ $BLOOM_KERNEL == uml-debug ]] || skip 'this kernel has connection tracking'
	bloomctl create threats --type ip
	assert_error 'no connection tracking.*--stateless' block threats
	assert_error 'nf_log_syslog' block threats --stateless --log
	assert_info threats rules=0
	bloomctl block threats --stateless
	assert_error 'no connection tracking' block threats --count
	assert_info threats block=drop block_stateful=false
}
