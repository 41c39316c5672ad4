# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Our action, under Debian's fail2ban.

set_up() {
	: >/var/log/service.log
	: >/var/log/fail2ban.log
	cat >/etc/fail2ban/jail.local <<-END
		[sshd]
		enabled = false
		[service]
		enabled = true
		banaction = bloom
		filter =
		failregex = refused <ADDR>
		logpath = /var/log/service.log
		maxretry = 1
		bantime = 1h
	END
	rm -f /etc/fail2ban/jail.d/*
	systemctl start fail2ban
	wait_until fail2ban-client status service
}

tear_down() {
	systemctl stop fail2ban
	tail -n 8 /var/log/fail2ban.log
	rm /var/lib/fail2ban/*
}

lets_in() {
	[[ $(get_received_sources 203.0.113.{5,6} 2001:db8::{5,6}) == "$*" ]]
}

test_ban_restart_unban_and_expiry() {
	printf '%(%F %T)T refused %s\n' -1 203.0.113.5 -1 2001:db8::5 >>/var/log/service.log
	wait_until lets_in 203.0.113.6 2001:db8::6

	systemctl restart fail2ban
	wait_until fail2ban-client status service
	wait_until lets_in 203.0.113.6 2001:db8::6

	fail2ban-client set service unbanip 203.0.113.5 2001:db8::5
	wait_until lets_in 203.0.113.{5,6} 2001:db8::{5,6}

	fail2ban-client set service bantime 30
	fail2ban-client set service banip 203.0.113.6 2001:db8::6
	wait_until lets_in 203.0.113.5 2001:db8::5
	wait_until lets_in 203.0.113.{5,6} 2001:db8::{5,6}

	systemctl stop fail2ban
	assert_error f2b-service info f2b-service
	assert_result 1 '' grep ERROR /var/log/fail2ban.log
}

# fail2ban extends a ban for a new ticket, and runs no action for that.
test_a_ban_that_fail2ban_extends_stays_in_force() {
	fail2ban-client set service bantime 20
	fail2ban-client set service banip 203.0.113.5
	fail2ban-client set service bantime 3600
	fail2ban-client set service banip 203.0.113.5
	sleep 25
	expect 0 203.0.113.5 fail2ban-client status service
	lets_in 203.0.113.6 2001:db8::{5,6}
}

test_an_exception_outlasts_a_restart() {
	bloomctl except f2b-service 203.0.113.5
	systemctl restart fail2ban
	wait_until fail2ban-client status service
	fail2ban-client set service banip 203.0.113.{5,6}
	wait_until lets_in 203.0.113.5 2001:db8::{5,6}
	bloomctl except f2b-service --remove 203.0.113.5
}

test_a_lost_block_is_repaired_with_its_bans() {
	fail2ban-client set service banip 203.0.113.5
	wait_until lets_in 203.0.113.6 2001:db8::{5,6}
	bloomctl unblock f2b-service
	fail2ban-client set service banip 2001:db8::5
	wait_until lets_in 203.0.113.6 2001:db8::6
}
