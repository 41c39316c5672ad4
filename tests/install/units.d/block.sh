# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A block beside Debian's firewalls, and the timer that refreshes its list.

set_up() {
	printf '%s\n' 203.0.113.5 2001:db8::5 >feed.txt
	busybox httpd -f -p 127.0.0.1:8080 &
	server=$!
	wait_until bloomctl load feed --type ip http://127.0.0.1:8080/feed.txt
	bloomctl block feed
}

tear_down() {
	kill "$server"
	systemctl stop nftables firewalld bloom-refresh@feed.timer
	systemctl reset-failed
	rm -rf /var/lib/bloom/feed.* /etc/bloom/{feed.sources,feed.key,refresh.env} /var/cache/bloom/*
	bloomctl unblock feed
	bloomctl destroy feed
}

sources=(203.0.113.{5,6} 2001:db8::{5,6})

test_no_packet_passes_while_firewalls_reload() {
	local flood

	sed -i 's/^DefaultZone=.*/DefaultZone=trusted/' /etc/firewalld/firewalld.conf
	get_received_sources --until stop "${sources[@]}" >arrived &
	flood=$!
	systemctl start nftables
	systemctl reload nftables
	nft flush ruleset
	systemctl restart netfilter-persistent
	systemctl start firewalld
	wait_until firewall-cmd --state
	firewall-cmd --reload
	touch stop
	wait "$flood"
	assert_output '203.0.113.6 2001:db8::6' cat arrived
	assert_output '203.0.113.6 2001:db8::6' get_received_sources --size 4000 "${sources[@]}"
}

test_a_refresh_is_saved_and_a_failure_shows() {
	echo http://127.0.0.1:8080/feed.txt >/etc/bloom/feed.sources
	bloomctl save feed

	printf '%s\n' 203.0.113.6 2001:db8::6 >feed.txt
	systemctl start bloom-refresh@feed
	assert_output '203.0.113.5 2001:db8::5' get_received_sources "${sources[@]}"
	bloomctl restore copy /var/lib/bloom/feed.bloom
	assert_present copy 203.0.113.6
	bloomctl destroy copy

	rm feed.txt
	expect 1 'Job for bloom-refresh@feed.service failed' systemctl start bloom-refresh@feed
	systemctl is-failed bloom-refresh@feed
	expect 0 'feed.sources:1.*404' journalctl -u bloom-refresh@feed
	assert_output '203.0.113.5 2001:db8::5' get_received_sources "${sources[@]}"
}

get_timer_property() {
	systemctl show --value -p "$1" bloom-refresh@feed.timer
}

test_the_timer_waits_an_hour_after_each_refresh() {
	echo http://127.0.0.1:8080/feed.txt >/etc/bloom/feed.sources
	systemctl start bloom-refresh@feed.timer
	expect 0 'bloom-refresh@feed.service' systemctl list-timers
	expect 0 'OnUnitInactiveUSec=1h ' get_timer_property TimersMonotonic
	assert_output '' get_timer_property TimersCalendar
}

has_refreshed() {
	[[ $(journalctl -u bloom-refresh@feed --after-cursor "$cursor") == *"$1"* ]]
}

# The timer fires every few seconds here. Its service is confined as installed.
test_the_timer_keeps_a_failed_source_and_refreshes_the_others() {
	local override=/run/systemd/system/bloom-refresh@feed.timer.d cursor

	mkdir -p "$override"
	printf '%s\n' '[Timer]' OnActiveSec= OnBootSec= OnUnitInactiveSec= OnActiveSec=1 OnUnitInactiveSec=3 \
		RandomizedDelaySec=0 AccuracySec=1 >"$override/often.conf"
	systemctl daemon-reload
	install -m 600 <(echo 'X-Key: s3cr3t-k3y') /etc/bloom/feed.key
	printf 'a\t192.0.2.77\n' | gzip >table.gz
	cat >/etc/bloom/feed.sources <<-END
		http://127.0.0.1:8080/feed.txt --header-file /etc/bloom/feed.key
		http://127.0.0.1:8080/table.gz --pipe "zcat | cut -f 2"
	END
	bloomctl save feed
	cursor=$(journalctl -n 0 --show-cursor | sed -n 's/^-- cursor: //p')
	systemctl start bloom-refresh@feed.timer
	wait_until has_refreshed '3 hosts'
	wait_until has_refreshed unchanged

	rm feed.txt
	printf 'a\t192.0.2.178\n' | gzip >new.gz
	mv new.gz table.gz
	wait_until has_refreshed '2 cached entries stay active'
	wait_until bloomctl query /var/lib/bloom/feed.bloom 192.0.2.178
	assert_output '203.0.113.6 2001:db8::6' get_received_sources "${sources[@]}"
	expect 0 'bloom_source_entries\{name="feed",source="http://127.0.0.1:8080",line="1"\} 2' bloomctl list --prometheus
	assert_output 700 stat -c %a /var/cache/bloom/sources/feed
	systemctl stop bloom-refresh@feed.{timer,service}
	rm -r "$override"
	systemctl daemon-reload
}

test_the_confined_refresh_reads_any_file_and_uses_a_proxy() {
	install -d -o 65534 -m 700 /home/private
	install -o 65534 -m 600 <(echo 203.0.113.6) /home/private/list
	printf '%s\n' /home/private/list http://feeds.invalid/feed.txt >/etc/bloom/feed.sources
	echo http_proxy=http://127.0.0.1:8081 >/etc/bloom/refresh.env
	printf '#!/bin/sh\nsed "/^.$/q" >/dev/null; printf "HTTP/1.0 200 OK\\r\\n\\r\\n2001:db8::6\\n"\n' >proxy
	chmod +x proxy
	busybox nc -l -p 8081 -e ./proxy &
	bloomctl save feed
	systemctl start bloom-refresh@feed
	assert_output $'203.0.113.6\n2001:db8::6' bloomctl show /var/lib/bloom/feed.bloom
	rm -r /home/private
}

test_the_refresh_is_confined() {
	local override=/run/systemd/system/bloom-refresh@feed.service.d

	mkdir -p "$override"
	cat >"$override/probe.conf" <<-'END'
		[Service]
		ExecStart=
		ExecStart=/bin/sh -c '! touch /etc/probe && ! touch /root/probe && ! systemctl is-active bloom && \
			! ip link show && ! mount -t tmpfs none /mnt && touch /var/lib/bloom/feed.probe'
	END
	systemctl daemon-reload
	systemctl start bloom-refresh@feed
	rm -r "$override" /var/lib/bloom/feed.probe
	systemctl daemon-reload
}

test_a_network_mount_makes_no_ordering_cycle() {
	local units=/run/systemd/system

	printf '[Mount]\nWhat=none\nWhere=/var/lib/bloom\nType=tmpfs\nOptions=_netdev\n' >"$units/var-lib-bloom.mount"
	systemd-analyze verify --man=no multi-user.target >report 2>&1
	rm "$units/var-lib-bloom.mount"
	assert_result 1 '' grep -i cycle report
}
