# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Real packets, over veth, from a second namespace to this one.

# Any source may be used: the far side owns every address, and is the route to all.
connect() {
	mount -t tmpfs none /run/netns 2>/dev/null || mkdir /run/netns
	ip netns add far
	ip -batch - <<-END
		link set lo up
		link add near address 02:00:00:00:00:01 type veth peer far netns far
		address add 198.18.0.1/24 dev near
		address add 2001:2::1/64 dev near nodad
		link set near up
		route add default dev near
		route add ::/0 dev near
	END
	ip -n far -batch - <<-END
		address add 198.18.0.2/24 dev far
		address add 2001:2::2/64 dev far nodad
		link set far up
		neighbour add 198.18.0.1 lladdr 02:00:00:00:00:01 dev far
		neighbour add 2001:2::1 lladdr 02:00:00:00:00:01 dev far
	END
}

# get_received_sources [OPTION...] SOURCE...: send a datagram from each SOURCE, and print those received.
get_received_sources() {
	send-packets /run/netns/far 198.18.0.1 2001:2::1 "$@"
}

listed=(203.0.113.5 2001:db8::5 192.0.2.{0,255} 198.51.100.{3,77} 2001:db8:1::{,ff})
unlisted=(203.0.113.6 2001:db8::6 192.0.1.255 192.0.3.0 198.51.100.{2,78} 2001:db8:1::100
	192.0.2.7 2001:db8:1::7)

load_list() {
	printf '%s\n' 203.0.113.5 2001:db8::5 192.0.2.0/24 192.0.2.9/32 198.51.100.3-198.51.100.77 \
		2001:db8:1::/120 >list
	bloomctl load list --type ip list
	bloomctl except list 192.0.2.7 2001:db8:1::7
}

# run_iptables_both BACK-END ARGUMENT...
run_iptables_both() {
	"iptables-$1" "${@:2}"
	"ip6tables-$1" "${@:2}"
}

check_back_end() {
	local rule=(INPUT -p udp -m bloom --match-bloom list src -j DROP) family
	local negated=(INPUT -p udp -m bloom ! --match-bloom list src -j DROP)
	local by_destination=(INPUT -p udp -m bloom --match-bloom list dst -j DROP)

	connect
	load_list
	assert_output "${listed[*]}" get_received_sources "${listed[@]}"

	run_iptables_both "$1" -A "${rule[@]}"
	assert_output "${unlisted[*]}" get_received_sources "${listed[@]}" "${unlisted[@]}"
	assert_output "${unlisted[*]}" get_received_sources --size 4000 "${listed[@]}" "${unlisted[@]}"
	assert_info list rules=2
	assert_error 'in use' destroy list

	run_iptables_both "$1" -A "${negated[@]}"
	for family in iptables ip6tables; do
		"$family-$1-save" >rules
		grep -qx -- "-A ${rule[*]}" rules
		"$family-$1" -F
		"$family-$1-restore" <rules
	done
	run_iptables_both "$1" -C "${rule[@]}"
	expect 1 'Bad rule' "iptables-$1" -C "${by_destination[@]}"
	expect 0 '! match-bloom list src' "iptables-$1" -nL
	run_iptables_both "$1" -D "${rule[@]}"
	assert_output "${listed[*]}" get_received_sources "${listed[@]}" "${unlisted[@]}"
	run_iptables_both "$1" -D "${negated[@]}"

	run_iptables_both "$1" -A "${by_destination[@]}"
	assert_output "${listed[*]}" get_received_sources "${listed[@]}"
	bloomctl add list 198.18.0.1 2001:2::1
	assert_output '' get_received_sources "${unlisted[@]}"
	run_iptables_both "$1" -F
	bloomctl destroy list
}

test_nft_back_end() {
	check_back_end nft
}

test_legacy_back_end() {
	check_back_end legacy
}

test_invalid_rules_report_the_cause() {
	local tool

	echo a | bloomctl load words
	for tool in iptables-nft ip6tables-legacy; do
		expect 1 "no filter is named 'missing'" "$tool" -A INPUT -m bloom --match-bloom missing src
		expect 1 "'words' has the wrong type" "$tool" -A INPUT -m bloom --match-bloom words src
	done
	expect 2 'src or dst' iptables -A INPUT -m bloom --match-bloom words -j DROP
	expect 2 required iptables -A INPUT -m bloom -j DROP

	# If the extension cannot open the device, the kernel rejects the rule.
	for name in missing:'No chain/target/match' words:'Protocol wrong type'; do
		expect 1 "${name#*:}" setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +net_admin,+net_raw \
			--ambient-caps +net_admin,+net_raw env XTABLES_LOCKFILE=/dev/null \
			iptables-legacy -A INPUT -m bloom --match-bloom "${name%:*}" src
	done
	assert_output '-P INPUT ACCEPT' iptables-legacy -S INPUT
}

test_a_larger_list_and_exceptions_under_a_live_rule() {
	connect
	echo 192.0.2.0/24 | bloomctl load list --type ip
	bloomctl except list 192.0.2.7
	iptables -A INPUT -m bloom --match-bloom list src -j DROP
	assert_output '192.0.2.7 11.0.99.99' get_received_sources 192.0.2.{6,7,8} 11.0.99.99

	printf '%s\n' 192.0.2.0/24 11.0.{0..99}.{0..99} | bloomctl load list --replace
	assert_info list count=10000 rules=1
	assert_output 192.0.2.7 get_received_sources 192.0.2.{6,7,8} 11.0.99.99
}

test_no_gap_in_a_thousand_replaces() { # @concurrent
	local flood

	connect
	printf '%s\n' 203.0.113.{5,10} | bloomctl load list --type ip
	iptables -A INPUT -m bloom --match-bloom list src -j DROP
	send-packets /run/netns/far 198.18.0.1 2001:2::1 --until stop 203.0.113.{5,6} >arrived &
	flood=$!

	bloomctl save list a.bloom
	printf '%s\n' 203.0.113.{5,20,21} | bloomctl load list --replace
	bloomctl save list b.bloom
	replace-repeatedly list 1000 a.bloom b.bloom

	mkfifo input
	bloomctl load list --replace --elements 1000 input &
	exec 3>input
	echo 203.0.113.6 >&3
	kill -KILL $!
	bloomctl load list --replace <<<203.0.113.5

	touch stop
	wait "$flood"
	assert_output 203.0.113.6 cat arrived
}

test_ipset_save_and_an_exact_set_behind_the_match() {
	connect
	ipset create exact hash:net timeout 0
	ipset add exact 192.0.2.0/25
	ipset add exact 203.0.113.5
	ipset save exact | bloomctl load list --type ip
	bloomctl add list 203.0.113.6
	iptables -A INPUT -m bloom --match-bloom list src -m set --match-set exact src -j DROP
	assert_output '192.0.2.128 203.0.113.6' get_received_sources 192.0.2.{127,128} 203.0.113.{5,6}
}

test_a_mark_carries_the_verdict_to_nftables() {
	connect
	load_list
	iptables-legacy -t raw -A PREROUTING -m bloom --match-bloom list src -j MARK --or-mark 0x100000
	nft 'add table inet guard; add chain inet guard input { type filter hook input priority 0; }'
	nft add rule inet guard input meta mark and 0x100000 != 0 drop
	assert_output 203.0.113.6 get_received_sources 203.0.113.{5,6}
}

require_kfuncs() {
	[[ $BLOOM_KERNEL != @(6.1|kcsan) ]] || skip 'this kernel gives modules no BTF'
}

test_without_btf_only_bloom_bpf_fails_and_logs_the_cause() {
	[[ $BLOOM_KERNEL == @(6.1|kcsan) ]] || skip 'this kernel gives modules BTF'
	expect 1 'not supported' insmod "$BLOOM_MODULES/src/hooks/bloom_bpf.ko"
	expect 0 'bloom_bpf: built without BTF' sh -c 'dmesg | tail -n 3'
}

test_xdp_example() {
	require_kfuncs
	connect
	load_list
	make -s -C "$tests/../examples/xdp" attach FILTER=list DEV=near MODE=xdpgeneric "OUTPUT=$PWD/blocklist.o"
	assert_output "${unlisted[*]}" get_received_sources "${listed[@]}" "${unlisted[@]}"

	echo 203.0.113.6 | bloomctl load list --replace
	assert_output 203.0.113.5 get_received_sources 203.0.113.{5,6}

	bloomctl destroy list
	echo 203.0.113.6 | bloomctl load list --type ip
	assert_output '203.0.113.5 203.0.113.6' get_received_sources 203.0.113.{5,6}
}

test_an_id_from_an_earlier_module_load_names_no_filter() {
	local id

	require_kfuncs
	reload_modules
	echo 0.0.0.1 | bloomctl load list --type ip
	id=$(bloomctl info list --json | jq .id)
	reload_modules
	echo 0.0.0.1 | bloomctl load other --type ip
	assert_output '-2 -2 -2 -2' run-kfunc "$tests/../build/bpf/kfunc.bpf.o" "$id" xdp
	expect 0 "no filter has id $id" dmesg
}

test_kfunc_results() {
	local id object=$tests/../build/bpf/kfunc.bpf.o

	require_kfuncs
	echo 0.0.0.1 | bloomctl load list --type ip
	id=$(bloomctl info list --json | jq .id)
	# Present, absent, a wrong size, and an unknown id.
	assert_output '1 0 -90 -2' run-kfunc "$object" "$id" xdp
	assert_output '1 0 -90 -2' run-kfunc "$object" "$id" tc
	assert_output '1 0 -90 -2' run-kfunc "$object" "$id" lsm
}

test_kfunc_keys_that_are_null_or_constant() {
	local id object=$tests/../build/bpf/kfunc.bpf.o

	require_kfuncs
	echo 0.0.0.1 | bloomctl load list --type ip
	id=$(bloomctl info list --json | jq .id)
	# The verifier of later kernels refuses the program instead.
	[[ $(run-kfunc "$object" "$id" failed_lookup 2>&1) == @('-14 0 0 0'|*'Possibly NULL pointer'*) ]]
	expect 2 'write into map forbidden' run-kfunc "$object" "$id" rodata
	assert_output '1 0 0 0' run-kfunc "$object" "$id" copy_of_rodata
}
