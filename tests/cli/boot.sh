# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# The commands that the boot units run. tests/install/units runs them under systemd.
# shellcheck source=tests/cli/packets.sh
. "$tests/cli/packets.sh"

drop='-A BLOOM -m bloom --match-bloom threats src -j DROP'
sources=(203.0.113.{5,6} 2001:db8::{5,6})
unlisted_sources='203.0.113.6 2001:db8::6'
scripts=/usr/local/libexec/bloom

# These mounts are private to the test's mount namespace.
set_up_directories() {
	local directory

	for directory in /etc/bloom /var/lib/bloom /run/bloom /run/bloom-rules "$scripts"; do
		mkdir -p "$directory"
		mount -t tmpfs none "$directory"
	done
	cp "$tests/../packaging/apply-rules" "$scripts"
}

set_up_rules() {
	set_up_directories
	connect
	printf '%s\n' 203.0.113.5 2001:db8::5 | bloomctl load threats --type ip
	echo "$drop" | tee /etc/bloom/rules.v{4,6}
}

use_legacy_back_end() {
	local tool

	mkdir -p bin
	for tool in ip{,6}tables{,-restore}; do
		ln -s "$(command -v iptables-legacy)" "bin/$tool"
	done
	PATH=$PWD/bin:$PATH
}

# Add a container behind this namespace, reachable through DNAT.
add_container() {
	require_stock_kernel NAT
	ip netns add box
	ip -batch - <<-END
		link add bridge type veth peer box address 02:00:00:00:00:02 netns box
		address add 198.19.0.1/24 dev bridge
		address add 2001:2:0:1::1/64 dev bridge nodad
		link set bridge up
		neighbour add 198.19.0.2 lladdr 02:00:00:00:00:02 dev bridge
		neighbour add 2001:2:0:1::2 lladdr 02:00:00:00:00:02 dev bridge
	END
	ip -n box -batch - <<-END
		address add 198.19.0.2/24 dev box
		address add 2001:2:0:1::2/64 dev box nodad
		link set box up
	END
	echo 1 | tee /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv6/conf/all/forwarding
	iptables -t nat -A PREROUTING -d 198.18.0.9 -j DNAT --to-destination 198.19.0.2
	ip6tables -t nat -A PREROUTING -d 2001:2::9 -j DNAT --to-destination 2001:2:0:1::2
	ip -n far -batch - <<-END
		route add default via 198.18.0.1
		route add ::/0 via 2001:2::1
		neighbour add 198.18.0.9 lladdr 02:00:00:00:00:01 dev far
		neighbour add 2001:2::9 lladdr 02:00:00:00:00:01 dev far
	END
	assert_output "${sources[*]}" get_dnat_sources
}

get_dnat_sources() {
	nsenter --net=/run/netns/box send-packets /run/netns/far 198.18.0.9 2001:2::9 "${sources[@]}"
}

# Like Docker, insert its rules at the top, and then the jump to DOCKER-USER above them.
start_docker() {
	run_iptables_both nft -N DOCKER-USER || true
	run_iptables_both nft -I FORWARD -o bridge -j ACCEPT
	run_iptables_both nft -I FORWARD -j DOCKER-USER
}

# count_jumps CHAIN: print the number of jumps from CHAIN to BLOOM.
count_jumps() {
	nft list chain ip filter "$1" | grep -c 'jump BLOOM'
}

apply_three_times() {
	for _ in 1 2 3; do
		"$scripts/apply-rules"
	done
}

test_forwarded_and_dnat_traffic_is_dropped() {
	set_up_rules
	add_container
	"$scripts/apply-rules"
	assert_output "$unlisted_sources" get_dnat_sources
	assert_output "$unlisted_sources" nsenter --net=/run/netns/box \
		send-packets /run/netns/far 198.19.0.2 2001:2:0:1::2 "${sources[@]}"
	start_docker
	assert_output "$unlisted_sources" get_dnat_sources
}

test_a_jump_on_one_path_does_not_count_for_the_other() {
	local chain

	set_up_rules
	add_container
	for chain in FORWARD DOCKER-USER INPUT; do
		run_iptables_both nft -F
		run_iptables_both nft -N BLOOM || true
		[[ $chain != DOCKER-USER ]] || start_docker
		run_iptables_both nft -A "$chain" -j BLOOM
		"$scripts/apply-rules"
		assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
		assert_output "$unlisted_sources" get_dnat_sources
		assert_output 1 count_jumps "$chain"
	done
}

test_a_jump_in_the_base_rules_keeps_its_position() {
	set_up_rules
	iptables-restore <<-END
		*filter
		:BLOOM -
		:mine -
		:unused -
		-A INPUT -s 203.0.113.5 -j ACCEPT
		-A INPUT -j mine
		-A mine -j BLOOM
		-A unused -j BLOOM
		COMMIT
	END
	"$scripts/apply-rules"
	assert_result 1 0 count_jumps INPUT
	assert_output "203.0.113.5 $unlisted_sources" get_received_sources "${sources[@]}"

	iptables -F mine
	"$scripts/apply-rules"
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
}

test_a_jump_in_the_file_is_added_once() {
	set_up_rules
	printf '%s\n' '-A INPUT -j BLOOM' '-I FORWARD 1 -i near -j BLOOM' ':mine - [0:0]' '-A mine -j BLOOM' \
		>>/etc/bloom/rules.v4
	apply_three_times
	echo '-A BLOOM -j MISSING' >>/etc/bloom/rules.v4
	expect 1 'skipped rule' "$scripts/apply-rules"
	assert_output 1 count_jumps INPUT
	assert_output 1 count_jumps FORWARD
	assert_output 1 count_jumps mine
}

test_one_jump_in_a_native_table() {
	local native='flush ruleset; table ip filter {
		chain INPUT { type filter hook input priority 0; ct state established accept; }; }'

	require_stock_kernel 'connection tracking'
	set_up_rules
	nft "$native"
	expect 1 incompatible iptables -S
	apply_three_times
	assert_output 1 count_jumps INPUT
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"

	nft "$native"
	echo '-A INPUT -j BLOOM' >>/etc/bloom/rules.v4
	apply_three_times
	assert_output 1 count_jumps INPUT
}

check_no_gap() {
	set_up_rules
	printf '%s\n' ':mine - [0:0]' '-A BLOOM -j mine' "${drop/BLOOM/mine}" >/etc/bloom/rules.v6
	"$scripts/apply-rules"
	sed -i '1i -A BLOOM -m bloom --match-bloom missing src -j DROP' /etc/bloom/rules.v{4,6}
	send-packets /run/netns/far 198.18.0.1 2001:2::1 --until stop "${sources[@]}" >arrived &
	wait_until grep -q ':270F ' /proc/net/udp6
	expect 1 'rules.v4: skipped rule: .* missing .*rules.v6: skipped rule' "$scripts/apply-rules"
	touch stop
	wait $!
	assert_output "$unlisted_sources" cat arrived
	assert_output $'-N BLOOM\n'"$drop" iptables -S BLOOM
}

test_no_gap_with_a_bad_rule() { # @concurrent
	check_no_gap
}

test_no_gap_with_a_bad_rule_in_legacy() { # @concurrent
	use_legacy_back_end
	check_no_gap
}

test_a_file_that_cannot_be_read_keeps_the_chain() {
	local make

	set_up_rules
	"$scripts/apply-rules"
	for make in 'ln -s nowhere' mkfifo mkdir; do
		rm -r /etc/bloom/rules.v4
		$make /etc/bloom/rules.v4
		expect 1 'rules.v4: not a readable file' timeout 60 "$scripts/apply-rules"
		assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
	done

	rmdir /etc/bloom/rules.v4
	install -m 0 /dev/null /etc/bloom/rules.v4
	expect 1 'rules.v4: not a readable file' \
		setpriv --bounding-set -dac_override,-dac_read_search "$scripts/apply-rules"
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
}

test_removing_all_rules_prints_a_warning() {
	set_up_rules
	expect 0 '^$' "$scripts/apply-rules"
	rm /etc/bloom/rules.v6
	expect 0 'rules.v6: no rules, so .* emptied.*IPv6 addresses pass' "$scripts/apply-rules"
	assert_output '203.0.113.6 2001:db8::5 2001:db8::6' get_received_sources "${sources[@]}"
}

test_a_rejected_jump_is_an_error_that_the_guard_ignores() {
	require_stock_kernel 'socket match'
	set_up_rules
	use_legacy_back_end
	# The kernel accepts this match only for packets addressed to the host.
	echo '-A BLOOM -m socket' >>/etc/bloom/rules.v4
	expect 1 'no jump from FORWARD' "$scripts/apply-rules"
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
	expect 124 '^$' timeout 4 "$scripts/apply-rules" --guard
}

test_with_no_rules_nothing_is_modified_or_monitored() {
	set_up_directories
	cp "$tests/../packaging/rules" /etc/bloom/rules.v4
	expect 0 '^$' "$scripts/apply-rules"
	expect 0 '^$' timeout 60 "$scripts/apply-rules" --guard
	assert_output '' nft list ruleset
}

is_blocking() {
	[[ $(get_received_sources "${sources[@]}") == "$unlisted_sources" ]]
}

test_the_guard_detects_a_lost_rule_or_jump_in_legacy() {
	local chain

	set_up_rules
	use_legacy_back_end
	printf '#!/bin/sh\n%s\n' "$scripts/apply-rules; echo >>restarts" >bin/systemctl
	chmod +x bin/systemctl
	"$scripts/apply-rules"
	"$scripts/apply-rules" --guard &
	sleep 3
	[[ ! -e restarts ]]
	for chain in BLOOM INPUT; do
		ip6tables -F "$chain"
		wait_until test -e restarts
		is_blocking
		rm restarts
	done
}

test_restore_all_continues_after_non_regular_files() {
	set_up_directories
	echo apple | bloomctl load words
	bloomctl save words /var/lib/bloom/z.bloom
	ln -s z.bloom /var/lib/bloom/linked.bloom
	ln -s nowhere /var/lib/bloom/a.bloom
	expect 2 'a.bloom: not restored' bloomctl restore --all
	assert_present linked apple

	bloomctl destroy z
	mkfifo /var/lib/bloom/b.bloom
	mkdir /var/lib/bloom/c.bloom
	expect 2 'b.bloom: not restored.*c.bloom: not restored' timeout 60 bloomctl restore --all
	assert_present z apple
}

test_a_dangling_directory_is_an_error() {
	set_up_directories
	mount -t tmpfs none /var/lib
	expect 0 '^$' bloomctl restore --all
	ln -s nowhere /var/lib/bloom
	expect 2 'cannot read the directory /var/lib/bloom' bloomctl restore --all
}

test_the_manuals_recipe_covers_both_families() {
	set_up_rules
	rm /etc/bloom/*
	# shellcheck disable=SC2016 # backquotes in Markdown
	sed -n '/^## At boot/,/^```$/p' "$tests/../docs/rules.md" | sed '1,/^```sh/d; $d; /^systemctl/d' | sh -e
	bloomctl destroy threats
	bloomctl restore --all
	"$scripts/apply-rules"
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"
}

test_a_rule_needs_no_device() {
	set_up_rules
	mount -t tmpfs none /dev
	run_iptables_both nft -A INPUT -m bloom --match-bloom threats src -j DROP
	expect 1 'No chain/target/match by that name' iptables-legacy -A INPUT -m bloom --match-bloom missing src
	assert_output "$unlisted_sources" get_received_sources "${sources[@]}"

	mount -t tmpfs none /sys/module
	expect 1 'module is not loaded' iptables -A INPUT -m bloom --match-bloom threats src
}
