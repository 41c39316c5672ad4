# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The boot rules beside Debian's firewalls.

set_up() {
	printf '%s\n' 203.0.113.5 2001:db8::5 | bloomctl load threats --type ip --replace
	echo '-A BLOOM -m bloom --match-bloom threats src -j DROP' | tee /etc/bloom/rules.v{4,6}
	systemctl reset-failed
	systemctl restart bloom-rules
	is_blocking
}

tear_down() {
	systemctl stop bloom-rules firewalld nftables
	nft flush ruleset
	rm -f /etc/iptables/rules.v{4,6}
}

is_blocking() {
	[[ $(get_received_sources 203.0.113.{5,6} 2001:db8::{5,6}) == '203.0.113.6 2001:db8::6' ]]
}

is_flushed() {
	[[ $(iptables -S INPUT) != *witness* ]]
}

# survives COMMAND...: it flushes the rules, perhaps after it has returned, and ours come back.
survives() {
	iptables -A INPUT -m comment --comment witness
	"$@"
	wait_until is_flushed
	wait_until is_blocking
}

stop_then_start() {
	systemctl stop "$1"
	systemctl start "$1"
}

test_nftables() {
	survives systemctl start nftables
	survives systemctl reload nftables
	survives systemctl restart nftables
	survives systemctl stop nftables
	survives systemctl start nftables
	survives nft -f /etc/nftables.conf
	expect 0 'BLOOM lacks rules or a jump' journalctl -u bloom-rules-guard
	wait_until systemctl is-active bloom-rules
}

test_netfilter_persistent() {
	printf '%s\n' '*filter' ':INPUT ACCEPT' COMMIT | tee /etc/iptables/rules.v{4,6}
	survives stop_then_start netfilter-persistent
	survives netfilter-persistent reload

	# Saved as the manual says, the base rules have the jumps and an empty chain.
	wait_until systemctl is-active bloom-rules
	grep -- '-save .*/etc/iptables/' "${tests:?}/../docs/rules.md" | sh -e
	survives systemctl restart netfilter-persistent
	assert_output 1 grep -c -- '-A INPUT -j BLOOM' <(iptables -S)
}

# firewalld flushes after systemd has called it started, or reloaded.
and_settle() {
	"$@"
	wait_until firewall-cmd --state
}

test_firewalld() {
	sed -i 's/^DefaultZone=.*/DefaultZone=trusted/' /etc/firewalld/firewalld.conf
	survives and_settle systemctl start firewalld
	survives and_settle systemctl reload firewalld
	survives firewall-cmd --reload
	survives and_settle stop_then_start firewalld
}

test_a_failed_unit_still_keeps_its_good_rules() {
	echo '-A BLOOM -m bloom --match-bloom missing src -j DROP' >>/etc/bloom/rules.v4
	expect 1 'Job for bloom-rules.service failed' systemctl restart bloom-rules
	survives systemctl start nftables
	survives systemctl reload nftables
	wait_until systemctl is-failed bloom-rules
}

test_many_restarts_meet_no_limit() {
	for _ in {1..8}; do
		systemctl restart bloom-rules
	done
	survives nft flush ruleset
}

test_stopping_leaves_the_rules_and_ends_the_guard() {
	systemctl is-active bloom-rules-guard
	systemctl stop bloom-rules
	assert_output inactive sh -c 'systemctl is-active bloom-rules-guard || true'
	is_blocking
}

# An upgrade starts the unit, which is active, and so applies nothing itself.
test_an_upgrade_starts_the_guard() {
	systemctl stop bloom-rules-guard
	rm -r /run/bloom-rules
	systemctl start bloom-rules
	survives nft flush ruleset
}

test_private_devices() {
	systemd-run --wait --pipe -p PrivateDevices=yes \
		iptables -A INPUT -m bloom --match-bloom threats dst
	iptables -C INPUT -m bloom --match-bloom threats dst
}

# Last, since ufw conflicts with the package that it removes.
test_ufw() {
	dpkg --purge iptables-persistent netfilter-persistent
	DEBIAN_FRONTEND=noninteractive dpkg -i /root/spare/ufw_*.deb
	trap 'set +e; ufw disable; tear_down' EXIT
	ufw allow 9999/udp
	ufw --force enable
	wait_until is_blocking

	sed -i 's/^MANAGE_BUILTINS=.*/MANAGE_BUILTINS=yes/' /etc/default/ufw
	survives ufw reload
}
