# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Timeouts of entries, in files. tests/cli/clock.sh sets the clock.

# The file was saved in 2099, with 10 minutes left.
test_a_restore_gives_at_most_the_remaining_time() {
	expect 0 '^192.0.2.1 timeout (59.|600)$' bloomctl show "$tests/golden/v2-exact-save-time.bloom"
}

test_a_duration_may_have_several_parts() {
	local duration

	bloomctl create ./set --type ip
	for duration in 3h59m49s 3h59m48.912345678s 14388s500ms; do
		bloomctl add ./set 192.0.2.1 --timeout "$duration"
		expect 0 '^192.0.2.1 timeout 143[678].$' bloomctl show ./set
	done
	for duration in 1h30 h30m 1h-5m 3650d1s; do
		assert_error "--timeout $duration: must be" add ./set 192.0.2.1 --timeout "$duration"
	done
}

test_the_last_duplicate_in_an_add_wins() {
	local entry

	for entry in 192.0.2.1 2001:db8::1 198.51.100.0/24; do
		rm -f set
		bloomctl create ./set --type ip
		printf '%s\n' "$entry" "$entry timeout 600" | bloomctl add ./set
		expect 0 "^$entry timeout [56]..$" bloomctl show ./set
		printf '%s\n' "$entry timeout 9000" "$entry timeout 600" | bloomctl add ./set
		expect 0 "^$entry timeout [56]..$" bloomctl show ./set
		bloomctl add ./set "$entry timeout 600" "$entry"
		assert_output "$entry" bloomctl show ./set
	done
}

test_the_last_duplicate_wins_across_requests() {
	bloomctl create ./set --type ip
	{ echo 192.0.2.1 && printf '%s timeout 9000\n' 11.0.{0..139}.{0..255} && echo '192.0.2.1 timeout 600' &&
		echo 11.0.0.0; } | bloomctl add ./set
	expect 0 $'^11.0.0.0\n192.0.2.1 timeout [56]..$' grep -E '^(11.0.0.0|192)' <(bloomctl show ./set)
}
