# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Saved timeouts and load times under a wall clock that is wrong or has moved.

# set_clock DATE: set the wall clock until the test ends.
set_clock() {
	: "${correct_time:=$EPOCHSECONDS}"
	trap 'date -s "@$((correct_time + SECONDS))"' EXIT
	date -s "$1" >/dev/null
}

test_a_restore_in_1970_does_not_extend_a_timeout() {
	bloomctl create bans --type ip
	bloomctl add bans 192.0.2.1 198.51.100.0/24 --timeout 10m
	bloomctl save bans - | cat >saved
	set_clock 1970-01-02
	touch saved
	bloomctl restore restored saved
	expect 0 $'^192.0.2.1 timeout [45]..\n198.51.100.0/24 timeout [45]..$' \
		sed 's/600$/599/' <(bloomctl show restored)
}

test_a_restore_in_1970_does_not_extend_a_chain_expiry() {
	bloomctl create recent --expire 20
	bloomctl add recent key
	sleep 15
	bloomctl save recent saved
	set_clock 1970-01-02
	bloomctl restore restored - < <(cat saved)
	sleep 15
	assert_absent restored key
}

test_a_timeout_saved_in_1970_does_not_expire_early() {
	set_clock 1970-01-02
	bloomctl create bans --type ip
	bloomctl add bans 192.0.2.1 --timeout 10m
	bloomctl save bans saved
	set_clock 2030-01-01
	bloomctl restore restored saved
	expect 0 '^192.0.2.1 timeout [456]..$' bloomctl show restored
}

# The file has no save time, and its entry expires on 2100-01-01.
test_the_mtime_bounds_the_timeouts_of_an_older_file() {
	cp "$tests/golden/v2-exact-timed.bloom" saved
	touch -d '2099-12-31 23:50 UTC' saved
	bloomctl restore restored saved
	expect 0 '^192.0.2.2 timeout [56]..'$'\n' bloomctl show restored
}

get_load_time() {
	bloomctl list --prometheus | sed -n "s/^bloom_last_load_timestamp_seconds{name=\"$1\".* //p"
}

test_a_restore_keeps_the_time_of_the_load() {
	local loaded_at

	echo 192.0.2.1 | bloomctl load feed --type ip
	loaded_at=$(get_load_time feed)
	bloomctl save feed first
	set_clock '+30 days'
	bloomctl restore restored first
	(($(get_load_time restored) - loaded_at < 100))

	[[ $BLOOM_KERNEL != 6.1 ]] || skip 'tmpfs has no user attributes before Linux 6.6'
	bloomctl save restored second
	bloomctl restore again second
	assert_output "$loaded_at" get_load_time again
}
