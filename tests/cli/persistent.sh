# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Persistent filters, with simulated reboots. tests/install/guest tests a real reboot.
# shellcheck source=tests/cli/boot.sh
. "$tests/cli/boot.sh"

saved_file=/var/lib/bloom/threats.bloom

# The host's namespace is that of PID 1, so mount a link to this test's namespace over /proc/1.
create_persistent_filter() {
	set_up_directories
	mkdir -p init/ns
	ln -s "/proc/$$/ns/net" init/ns/net
	mount --bind init /proc/1
	echo 192.0.2.0/24 | bloomctl load threats --type ip
	bloomctl save threats
}

simulate_power_loss() {
	umount /proc/1
	bloomctl unblock threats
	bloomctl allowlist threats --remove
	bloomctl destroy threats
	rm -f /run/bloom/*
	mount --bind init /proc/1
}

crash_and_boot() {
	simulate_power_loss
	bloomctl restore --all
}

test_an_unchanged_refresh_repeats_a_save_that_failed() {
	local inode

	create_persistent_filter
	mkdir -p /var/cache/bloom
	mount -t tmpfs none /var/cache/bloom
	echo 198.51.100.0/24 >list
	echo list >sources
	touch -d '1 minute ago' "$saved_file"
	mount -o remount,ro /var/lib/bloom
	assert_error 'Read-only' load threats --replace --sources sources
	mount -o remount,rw /var/lib/bloom
	expect 0 unchanged bloomctl load threats --replace --sources sources
	assert_present "$saved_file" 198.51.100.1

	inode=$(stat -c %i "$saved_file")
	bloomctl load threats --replace --sources sources
	assert_output "$inode" stat -c %i "$saved_file"
}

get_rule_fields() {
	bloomctl info threats | grep -E '^(block|allowlist)'
}

test_every_option_and_the_allowlist_are_restored() {
	local options expected

	create_persistent_filter
	for options in '' --stateless '--count --port tcp/22,80-90,udp/53 --interface wan0 --interface=-odd' \
		'--dst --mark 0x10 --port sctp/1' '--unlisted --interface wan0'; do
		# shellcheck disable=SC2086 # a list of options
		bloomctl block threats $options
		[[ $options != --unlisted* ]] || bloomctl allowlist threats
		expected=$(get_rule_fields)
		crash_and_boot
		assert_output "$expected" get_rule_fields
	done
	assert_info threats allowlist=true block_unlisted=true persistent=true

	# An unlisted block comes back even if its entries have all expired.
	bloomctl clear threats --force
	bloomctl allowlist threats --remove
	crash_and_boot
	assert_info threats allowlist=false block_unlisted=true count=0
}

test_a_block_file_of_version_2_is_stateless() {
	local text

	create_persistent_filter
	for text in $'--force\n' $'--force --count\n' $'\xef\xbb\xbf--force\r\n' ''; do
		printf %s "$text" >/var/lib/bloom/threats.block
		crash_and_boot
		assert_info threats rules=1 block_stateful=false
	done
	echo --force >/var/lib/bloom/threats.block
	crash_and_boot
	assert_output --force cat /var/lib/bloom/threats.block
}

test_restoring_a_block_does_not_drop_the_ssh_session() {
	create_persistent_filter
	bloomctl block threats
	simulate_power_loss
	export SSH_CONNECTION='192.0.2.9 50000 198.51.100.1 22'
	assert_error 'would lock you out' restore --all
	assert_info threats block=none

	# The allowlist starts first, though its name sorts later.
	bloomctl load trusted --type ip <<<192.0.2.9
	bloomctl allowlist trusted
	bloomctl save trusted
	umount /proc/1
	bloomctl allowlist trusted --remove
	mount --bind init /proc/1
	bloomctl restore --all
	assert_info threats block=drop
}

test_list_shows_the_state_of_each_filter() {
	create_persistent_filter
	connect
	bloomctl add threats 203.0.113.5
	bloomctl block threats
	get_received_sources 203.0.113.5 192.0.2.{1,2}
	bloomctl load office --type ip --readable <<<198.51.100.1
	bloomctl allowlist office
	bloomctl list >table
	expect 0 'ENTRIES .* BLOCK +MATCHED +AGE PERSISTENT' cat table
	expect 0 $'\noffice +ip +exact +1 [^\n]* allow +- +[0-9ms]+ no\n' cat table
	expect 0 $'\nthreats +ip +exact +2 .* drop +3 +[0-9ms]+ yes$' cat table
	chmod 700 /var/lib/bloom
	expect 0 'office .* \?$' run_as_user bloomctl list
}

test_changes_are_saved_immediately() {
	create_persistent_filter
	bloomctl except threats 192.0.2.7
	crash_and_boot
	assert_absent threats 192.0.2.7
	printf '%s\n' 192.0.2.0/24 198.51.100.1 | bloomctl load threats --replace
	crash_and_boot
	assert_present threats 198.51.100.1 192.0.2.8
	assert_absent threats 192.0.2.7
	bloomctl clear threats
	crash_and_boot
	assert_info threats count=0 networks=0
}

test_a_block_is_restored_with_its_options() {
	create_persistent_filter
	bloomctl block threats --dst --mark 0x10
	crash_and_boot
	assert_output '["mark",true,16]' jq -c '[.block, .block_dst, .block_mark]' <(bloomctl info threats --json)
	bloomctl block threats
	crash_and_boot
	assert_info threats block=drop
	bloomctl unblock threats
	crash_and_boot
	assert_info threats rules=0
}

test_an_existing_block_becomes_persistent_on_save() {
	create_persistent_filter
	rm "$saved_file"
	expect 0 'ends at the next boot' bloomctl block threats
	bloomctl save threats
	crash_and_boot
	assert_info threats block=drop

	simulate_power_loss
	bloomctl restore threats "$saved_file"
	assert_info threats rules=0
}

test_a_ban_is_saved_at_shutdown() {
	create_persistent_filter
	bloomctl add threats 203.0.113.5 --timeout 1h
	bloomctl save --all
	crash_and_boot
	assert_present threats 203.0.113.5
}

test_a_file_that_was_not_restored_is_never_overwritten() {
	create_persistent_filter
	simulate_power_loss
	truncate -s -1 "$saved_file"
	cp "$saved_file" damaged
	expect 2 'truncated' bloomctl restore --all
	expect 0 'is not overwritten' bloomctl load threats --type ip --replace <(echo 203.0.113.5)
	bloomctl except threats 203.0.113.6
	bloomctl block threats
	bloomctl save --all
	cmp damaged "$saved_file"

	bloomctl save threats
	bloomctl except threats 203.0.113.5
	crash_and_boot
	assert_info threats exceptions=2 block=drop
}

test_a_refresh_fails_while_a_persistent_block_is_missing() {
	create_persistent_filter
	bloomctl block threats
	simulate_power_loss
	truncate -s -1 "$saved_file"
	expect 2 'truncated' bloomctl restore --all
	echo 203.0.113.5 >feed
	assert_error 'its block in .* is not active' load threats --type ip --replace feed
	assert_error "'bloomctl block threats --stateful'" load threats --replace feed
	assert_error 'is not active' restore --all
	assert_info threats block=none
	bloomctl block threats
	bloomctl load threats --replace feed
}

test_a_streaming_except_does_not_block_other_saves() { # @concurrent
	create_persistent_filter
	bloomctl create other --type ip
	bloomctl block other
	bloomctl save other
	coproc bloomctl except threats
	echo 192.0.2.7 >&"${COPROC[1]}"
	wait_until has_saved_exceptions 1
	timeout 100 bloomctl save other
	timeout 100 bloomctl unblock other
	[[ ! -e /var/lib/bloom/other.block ]]
}

has_saved_exceptions() {
	[[ $(bloomctl except "$saved_file" --list | wc -l) == "$1" ]]
}

test_a_streaming_except_leaks_no_descriptor() {
	local host

	create_persistent_filter
	coproc prlimit --nofile=16 bloomctl except threats
	for host in {1..12}; do
		echo "192.0.2.$((2 * host))" >&"${COPROC[1]}"
		wait_until has_saved_exceptions "$host"
	done
}

test_exceptions_that_fill_whole_requests_are_saved() {
	create_persistent_filter
	awk 'BEGIN { for (i = 0; i < 32768; i++) print "11.0." int(i / 128) "." i % 128 * 2 }' >hosts
	bloomctl except threats <hosts
	assert_info "$saved_file" exceptions=32768
}

test_add_and_remove_warn_that_a_refresh_undoes_them() {
	create_persistent_filter
	expect 0 '^$' bloomctl add threats 203.0.113.5
	touch /etc/bloom/threats.sources
	expect 0 'next refresh.*undoes.*separate set' bloomctl add threats 203.0.113.6
	expect 0 'next refresh.*undoes.*bloomctl except threats' bloomctl remove threats 203.0.113.5
}

test_a_late_mount_is_restored_and_never_overwritten() {
	create_persistent_filter
	bloomctl block threats
	cp /var/lib/bloom/* .
	cp threats.bloom clash.bloom
	simulate_power_loss
	rm /var/lib/bloom/*
	bloomctl restore --all
	assert_result 1 '' bloomctl restore --all --is-late-mount

	bloomctl create clash --type ip
	mount -t tmpfs late /var/lib/bloom
	cp threats.* clash.bloom /var/lib/bloom
	bloomctl restore --all --is-late-mount
	expect 2 "'clash' already exists" bloomctl restore --all
	assert_info threats networks=1 block=drop
	bloomctl save --all
	cmp clash.bloom /var/lib/bloom/clash.bloom
}

test_another_namespace_never_writes_the_hosts_file() {
	create_persistent_filter
	cp "$saved_file" before
	unshare --net sh -ec 'bloomctl create threats --type ip; bloomctl except threats 192.0.2.7
		bloomctl block threats; bloomctl save threats 2>&1 | grep "network namespace can be persistent"'
	cmp before "$saved_file"
	assert_output "$saved_file" find /var/lib/bloom /run/bloom -type f
}

test_a_full_disk_is_an_error_that_loses_nothing() {
	create_persistent_filter
	cp "$saved_file" before
	mount -o remount,size=4k /var/lib/bloom
	assert_error 'was updated, but writing .* failed: No space' except threats 192.0.2.7
	assert_absent threats 192.0.2.7
	cmp before "$saved_file"
}

test_restore_all_keeps_a_newer_filter_and_starts_its_block() {
	create_persistent_filter
	bloomctl add threats 203.0.113.5
	echo --force --count >/var/lib/bloom/threats.block
	expect 0 '^$' bloomctl restore --all
	assert_present threats 203.0.113.5
	assert_info threats block=count
}

test_restore_all_continues_after_an_invalid_block_file() {
	local name

	create_persistent_filter
	bloomctl block threats
	simulate_power_loss
	for name in a b c 'invalid name'; do
		cp "$saved_file" "/var/lib/bloom/$name.bloom"
	done
	echo --unknown >/var/lib/bloom/a.block
	echo --force word >/var/lib/bloom/b.block
	printf -- '--force %.0s' {1..200} >/var/lib/bloom/c.block
	expect 2 "no option --unknown.*'word' is not an option.*too many options.*not a valid name" \
		bloomctl restore --all
	assert_info a rules=0
	assert_info threats block=drop
}

test_save_all_continues_after_a_failure() {
	create_persistent_filter
	bloomctl create broken --type ip
	mkdir /var/lib/bloom/broken.bloom
	cp "$saved_file" /var/lib/bloom/unloaded.bloom
	bloomctl create transient --type ip
	bloomctl add threats 203.0.113.5
	assert_error 'broken.bloom failed: Is a directory' save --all
	assert_present "$saved_file" 203.0.113.5
	assert_absent /var/lib/bloom/unloaded.bloom 203.0.113.5
	[[ ! -e /var/lib/bloom/transient.bloom ]]
}

test_all_rejects_operands_and_other_options() {
	assert_error 'takes no name or file' save --all threats
	assert_error 'takes no other option' save --all --force
	assert_error 'takes no other option' restore --all --replace
	assert_error 'needs --all' restore --is-late-mount
}
