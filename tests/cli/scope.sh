# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2034
# The scope of a block, --unlisted, allowlists, --log and explain --all.
# shellcheck source=tests/cli/connections.sh
. "$tests/cli/connections.sh"

test_ports() {
	local mode

	start_servers
	for mode in --stateful --stateless; do
		bloomctl block threats "$mode" --port tcp/7
		assert_output 'udp udp' try_connections far peer host 7 2000
		assert_output 'tcp udp tcp udp' try_connections far peer host 8 30000
		assert_output 2 count_pings far peer host 30
		bloomctl block threats "$mode" --port tcp/1,8-9 --port UDP/6-8
		assert_output 'tcp tcp' try_connections far peer host 7 2000
		assert_output '' try_connections far peer host 8 400
	done
	assert_output '["tcp/1","tcp/8-9","udp/6-8"]' jq -c .block_ports <(bloomctl info threats --json)
}

test_the_port_is_the_one_before_nat() {
	require_stock_kernel NAT
	start_servers
	iptables -t nat -A PREROUTING -p udp --dport 9999 -j DNAT --to-destination "${host[0]}:7"
	ip6tables -t nat -A PREROUTING -p udp --dport 9999 -j DNAT --to-destination "[${host[1]}]:7"
	bloomctl block threats --port udp/7
	assert_output 'udp udp' try_connections far peer host 9999 2000
	bloomctl block threats --port udp/9999
	assert_output '' try_connections far peer host 9999 400
}

test_fragments_and_extension_headers_do_not_hide_the_port() {
	local mode to_7='3039 0007 0008 0000' to_8='3039 0008 0008 0000' options='1100 0104 0000 0000'

	start_servers
	bloomctl add threats 203.0.113.5 2001:db8::5
	for mode in --stateful --stateless; do
		bloomctl block threats "$mode" --port udp/9999
		assert_output "$unlisted_sources" get_received_sources --size 4000 "${sources[@]}"
		bloomctl block threats "$mode" --port udp/7
		assert_output "${sources[*]}" get_received_sources --size 4000 "${sources[@]}"

		# Hop-by-hop options, two destination options, and an atomic fragment.
		assert_matched_count 3 "$(ipv6_packet 00 "$options $to_7")" "$(ipv6_packet 3c "3c${options:2} $options $to_7")" \
			"$(ipv6_packet 2c "1100 0000 0000 0001 $to_7")"
		assert_matched_count 0 "$(ipv6_packet 00 "$options $to_8")" "$(ipv6_packet 2c "1100 0000 0000 0001 $to_8")"
		# IPv4 options.
		assert_matched_count 1 "46$(ipv4_packet 11 0000 "01010101 $to_7" | cut -c 3-)"
	done

	# First fragments that end before the port, or within the extension headers.
	assert_matched_count 3 "$(ipv4_packet 11 2000 3039)" "$(ipv6_packet 2c "3c00 0001 0000 0002 $options")" \
		"$(ipv6_packet 2c "3c00 0001 0000 0003 3c${options:2}")"
	# The payload of a later fragment is not a header.
	assert_matched_count 0 "$(ipv4_packet 11 0001 "$to_7")" "$(ipv6_packet 2c "1100 0008 0000 0004 $to_7")"
}

test_an_interface_may_appear_later() {
	start_servers
	expect 0 'interface wan0 is absent' bloomctl block threats --interface wan0 --interface wan1
	assert_reachable far peer host
	ip link set near name wan1 2>/dev/null || {
		# Before Linux 6.2, a device must be down to be renamed.
		echo 1 >/proc/sys/net/ipv6/conf/near/keep_addr_on_down
		ip -batch - <<<$'link set near down\nlink set near name wan1\nlink set wan1 up'
	}
	assert_unreachable far peer host
	assert_reachable far other host
	assert_output '["wan0","wan1"]' jq -c .block_interfaces <(bloomctl info threats --json)
}

test_the_scope_applies_to_destinations() {
	start_servers
	bloomctl block threats --dst --interface near --port udp/8
	expect 1 'not permitted' bash -c "echo >/dev/udp/${peer[0]}/8"
	expect 1 'not permitted' bash -c "echo >/dev/udp/${peer[1]}/8"
	assert_reachable host host peer
	bloomctl block threats --dst --interface elsewhere --port udp/8
	assert_output 'tcp udp tcp udp' try_connections host host peer 8 30000
}

test_an_interface_that_would_match_nothing_is_refused() {
	require_stock_kernel bridges
	start_servers
	ip link property add dev near altname uplink
	assert_error 'give --interface near' block threats --interface uplink
	ip -batch - <<<$'link add switch type bridge\nlink set near master switch'
	assert_error 'give --interface switch' block threats --interface near
	assert_error 'no list or pattern' block threats --interface 'eth+'
	assert_error 'no list or pattern' block threats --interface eth0,eth1
	assert_error 'never blocked' block threats --interface lo
	assert_info threats rules=0
}

test_unlisted() {
	local mode

	start_servers
	for mode in --stateful --stateless; do
		bloomctl block threats "$mode" --unlisted --interface near
		ip neighbour flush dev near
		assert_reachable far peer host
		assert_unreachable far other host
		assert_output '10.1.2.3 172.31.0.1 192.168.1.1 100.64.0.1 fd00::1' \
			get_received_sources 10.1.2.3 172.{15,31,32}.0.1 192.168.1.1 100.{63,64}.0.1 fd00::1 fe00::1
	done
	bloomctl block threats --unlisted --interface near
	assert_reachable host host other
	bloomctl except threats "${peer[@]}"
	assert_unreachable far peer host
}

test_dhcp_and_neighbour_discovery_work_under_unlisted() {
	start_servers
	bloomctl load threats --replace <<<192.0.2.1
	bloomctl block threats --stateless --unlisted --interface near

	ip neighbour flush dev near
	ip -n far neighbour flush dev far nud all
	count_pings far other host 1
	expect 0 lladdr ip -n far neighbour show "${host[1]}"
	ip neighbour flush dev near
	count_pings host host other 1
	expect 0 lladdr ip neighbour show "${other[1]}"
	# A solicitation that has crossed a router is not neighbour discovery.
	assert_matched_count 1 "$(ipv6_packet 3a '8700 0000 0000 0000' fe)" "$(ipv6_packet 3a '8700 0000 0000 0000' ff)"

	touch leases
	printf '%s\n' 'interface near' 'start 198.18.0.50' 'end 198.18.0.50' "lease_file $PWD/leases" >udhcpd.conf
	busybox udhcpd -f -a 1 udhcpd.conf &
	expect 0 'lease of 198.18.0.50' run_in far busybox udhcpc -i far -fnq -t 20 -T 1 -s /bin/true
	# A server's reply passes, and other datagrams to or from those ports do not.
	assert_matched_count 0 "$(ipv4_packet 11 0000 '0043 0044 0008 0000')"
	assert_matched_count 2 "$(ipv4_packet 11 0000 '0043 0007 0008 0000')" "$(ipv4_packet 11 0000 '3039 0044 0008 0000')"
}

test_an_allowlist_passes_present_and_future_blocks() { # @concurrent
	start_servers
	bloomctl block threats
	printf '%s\n' "${peer[@]}" | bloomctl load office --type ip
	bloomctl allowlist office
	assert_reachable far peer host

	printf '%s\n' 198.18.0.2-198.18.0.9 2001:2::2-2001:2::9 | bloomctl load wide --type ip
	bloomctl block wide --dst
	assert_reachable far peer host
	assert_unreachable far other host
	assert_info office allowlist=true rules=1 block=none
	assert_info threats matched_packets=0
	assert_error 'an allowlist' destroy office

	bloomctl allowlist office --remove
	assert_unreachable far peer host
	expect 0 'was not an allowlist' bloomctl allowlist office --remove
	bloomctl destroy office
}

test_one_set_is_an_allowlist_and_has_an_unlisted_block() {
	start_servers
	bloomctl allowlist threats
	assert_error 'is an allowlist' block threats
	bloomctl block threats --unlisted --port tcp/7,udp/7
	assert_reachable far peer host
	assert_output '' try_connections far other host 7 400
	bloomctl unblock threats
	assert_info threats allowlist=true

	bloomctl allowlist threats --remove
	bloomctl block threats
	assert_error 'has a block' allowlist threats
}

test_an_allowlist_stays_in_its_namespace_and_ends_with_it() {
	start_servers
	bloomctl block threats
	run_in far bloomctl load office --type ip <<<"${peer[0]}"
	run_in far bloomctl allowlist office
	assert_unreachable far peer host
	bloomctl unblock threats
	unshare --net sh -ec 'bloomctl create office --type ip; bloomctl allowlist office'
	run_in far bloomctl allowlist office --remove
	wait_until rmmod bloom_block
}

count_log_lines() {
	dmesg | grep -c "bloom $1: IN=near .*SRC=$2" || true
}

test_log() {
	local start=$SECONDS flood

	require_stock_kernel nf_log_syslog
	start_servers
	printf '%s\n' 203.0.113.5 2001:db8::5 | bloomctl load logged --type ip
	expect 0 nf_log_all_netns bloomctl block logged --log
	nsenter --net=/proc/1/ns/net tee /proc/sys/net/netfilter/nf_log_all_netns <<<1
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
	assert_output 1 count_log_lines 'logged drop' 203.0.113.5
	assert_output 1 count_log_lines 'logged drop' 2001:0db8:0000:0000:0000:0000:0000:0005

	get_received_sources --until stop 203.0.113.5 &
	flood=$!
	wait_until sh -c 'bloomctl info logged | grep -q "^matched_packets *[0-9]\{4\}"'
	touch stop
	wait "$flood"
	(($(count_log_lines 'logged drop' '') <= 10 * ((SECONDS - start) / 5 + 2)))
	expect 1 'in use' rmmod nf_log_syslog
	bloomctl block logged
	rmmod nf_log_syslog
}

# Only table 7 has a route to the listed addresses that works.
test_a_destination_mark_selects_the_route() {
	local box=(198.19.0.2 2001:2:0:1::2) family

	require_stock_kernel 'policy routing'
	start_servers
	add_container
	ip -batch - <<-END
		link add void up type dummy
		route add ${peer[0]} dev void
		route add ${peer[1]} dev void
		route add ${peer[0]} dev near table 7
		route add ${peer[1]} dev near table 7
	END
	ip -n box route add default via 198.19.0.1
	ip -n box route add ::/0 via 2001:2:0:1::1
	for family in -4 -6; do
		ip "$family" rule add fwmark 0x10/0x10 table 7
	done
	assert_unreachable host host peer
	bloomctl block threats --dst --mark 0x10
	assert_reachable host host peer
	assert_reachable box box peer

	# A packet for this host is not marked by its destination.
	bloomctl load threats --replace <<<"${host[0]}"$'\n'"${host[1]}"
	nft 'table inet mine { chain in { type filter hook input priority 0; meta mark 0x10 drop; }; }'
	assert_reachable far other host
}

test_a_narrower_block_is_reported() {
	bloomctl load threats --type ip <<<192.0.2.1
	bloomctl block threats --port tcp/22,80-90
	assert_output '' bash -c 'bloomctl block threats --port tcp/20-85,86-99,udp/1 2>&1'
	expect 0 'no longer matches on every' bloomctl block threats --port tcp/20-98,udp/1
	assert_output '' bash -c 'bloomctl block threats 2>&1'
	expect 0 'no longer matches on every' bloomctl block threats --interface wan0
	expect 0 'no longer matches listed' bloomctl block threats --interface wan0 --unlisted
	assert_error 'every address' clear threats
	bloomctl clear threats --force
}

test_invalid_scopes() {
	local ports

	bloomctl create threats --type ip
	for ports in 22 tcp tcp/ icmp/8 tcp/ssh tcp/65536 tcp/9-8 'tcp/1,' tcp/1-2-3 tcp/-1 tcp/+1 \
		tcp/18446744073709551638 22/tcp; do
		assert_error 'must be tcp, udp or sctp' block threats --port "$ports"
	done
	assert_error 'at most 32' block threats --port "tcp/$(seq -s , 33)"
	assert_error 'at most 16' block threats --interface=eth{0..16}
	assert_error 'must be a device name' block threats --interface 'eth0 --count'
	assert_error 'must be a device name' block threats --interface sixteen-letters1
	assert_error 'needs --port or --interface' block threats --unlisted
	assert_error 'is empty' block threats --unlisted --port tcp/22
	assert_error 'cannot be combined' block threats --stateful --dst
	assert_info threats rules=0
	bloomctl block threats --port "sctp/$(seq -s , 32)" --interface=eth{0..15}
}

test_explain_all() {
	bloomctl load threats --type ip <<<203.0.113.0/24
	bloomctl create bans --type ip
	bloomctl add bans 203.0.113.5 2001:db8::/32 --timeout 10h30m30s
	bloomctl load country --type ip <<<198.51.100.0/24
	bloomctl load office --type ip <<<203.0.113.9
	bloomctl load words <<<203.0.113.5
	assert_result 1 '192.0.2.1 is in no set, and no block acts on it' bloomctl explain --all 192.0.2.1

	bloomctl block threats
	bloomctl block bans --dst --mark 0x10
	bloomctl block country --unlisted --port tcp/22,80-90 --interface wan0
	bloomctl allowlist office
	bloomctl explain --all 203.0.113.5 | sed 's/10h[0-9]*m/10h/' >actual
	diff - actual <<-END
		bans matches: it is listed as a host, with 10h left
		  The block marks packets from and to it with 0x10.
		country does not match: it is surely absent
		  The block drops packets from it for port tcp/22,tcp/80-90 on wan0, except replies.
		threats matches: it is in the network 203.0.113.0/24, with no timeout
		  The block drops packets from it, except replies.
	END
	expect 0 'network 2001:db8::/32, with 10h[0-9]+m left' bloomctl explain --all 2001:db8::1
	expect 0 'threats matches.*lets it pass, since it is in the allowlist office' bloomctl explain --all 203.0.113.9
	expect 1 '^country does not match.*lets it pass.$' bloomctl explain --all 10.0.0.1
	bloomctl except threats 203.0.113.7
	expect 0 'threats does not match: it is in the exception' bloomctl explain --all ::ffff:203.0.113.7
	assert_error 'no address' explain --all threats
	assert_error usage explain --all threats 192.0.2.1
	expect 1 'only the sets created with --readable' run_as_user bloomctl explain --all 203.0.113.5
}
