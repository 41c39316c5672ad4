# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Exact address sets: removal, timeouts and listing.

# shellcheck source=tests/cli/packets.sh
. "$tests/cli/packets.sh"

print_lines() {
	printf '%s\n' "$@"
}

test_an_ip_filter_is_exact_unless_it_is_given_a_rate_or_bits() {
	bloomctl create empty --type ip
	bloomctl create hinted --type ip --elements 10
	print_lines 11.0.{0..9}.{0..9} | bloomctl add hinted
	assert_info empty exact=true count=0 capacity=none fpr=0
	assert_info hinted exact=true count=100 'bytes=[12]?[0-9]{4}'
	assert_output true jq '.exact and .fpr == 0 and .capacity == null' < <(bloomctl info empty --json)

	bloomctl create by_bits --type ip --bits 1000 --hashes 3
	bloomctl load coarse --type ip --fpr 1e-3 <<<192.0.2.1
	bloomctl load fine --type ip --fpr 1e-9 <<<192.0.2.1
	assert_info by_bits exact=false
	assert_info fine exact=false
	bloomctl load coarse --replace <<<192.0.2.1
	bloomctl load fine --replace <<<192.0.2.1
	assert_info coarse exact=false target_fpr=0.001
	assert_info fine exact=true

	assert_error 'plain Bloom filter, and remove needs an exact set' remove coarse 192.0.2.1
	assert_error 'show needs an exact set' show coarse
	assert_error '--timeout needs an exact set' add coarse 192.0.2.1 --timeout 5
	assert_error 'it has a timeout' add coarse '192.0.2.1 timeout 5'
	assert_error 'it has a timeout' except fine '192.0.2.1 timeout 5'
	echo a | bloomctl load words
	assert_error 'has type text' show words
}

test_remove_never_unlists_what_another_entry_covers() {
	print_lines 192.0.2.1 192.0.2.0/24 192.0.2.0/25 2001:db8::1 2001:db8::/32 203.0.113.5 |
		bloomctl load s --type ip
	expect 0 '^$' bloomctl remove s 203.0.113.5
	assert_absent s 203.0.113.5
	expect 1 'no such entry' bloomctl remove s 203.0.113.5

	expect 0 '192.0.2.0 still matches: it is in the network 192.0.2.0/25' bloomctl remove s 192.0.2.0/24
	assert_present s 192.0.2.127
	assert_absent s 192.0.2.128
	expect 1 'still matches.*192.0.2.0/25.*no such entry' bloomctl remove s 192.0.2.9
	bloomctl remove s 192.0.2.0/25
	assert_present s 192.0.2.1
	assert_absent s 192.0.2.2

	expect 0 'still matches.*2001:db8::/32.*only 1 of these 2' bloomctl remove s <<<$'2001:db8::1\n::2'
	assert_output $'192.0.2.1\n2001:db8::/32' bloomctl show s
	assert_error 'no address' remove s nonsense
}

test_show_prints_what_load_and_add_read_back() {
	print_lines 203.0.113.9 2001:db8::1 192.0.2.1 198.51.100.0/24 198.51.100.3-198.51.100.77 >list
	bloomctl load s --type ip list
	bloomctl add s 192.0.2.7 2001:db8:5::/48 --timeout 1.5d
	bloomctl show s >shown
	expect 0 "^$(print_lines 192.0.2.1 203.0.113.9 2001:db8::1 '192.0.2.7 timeout 129[56]..' 198.51.100.0/24 \
		198.51.100.3-198.51.100.77 '2001:db8:5::/48 timeout 129[56]..')$" cat shown

	bloomctl load loaded --type ip shown
	bloomctl create added --type ip
	bloomctl add added <shown
	for name in loaded added; do
		cmp <(bloomctl show "$name" | sed 's/129[0-9]*$//') <(sed 's/129[0-9]*$//' shown)
	done
	bloomctl remove added <shown
	assert_output '' bloomctl show added
}

test_durations_and_timeouts_in_lists() {
	local duration

	bloomctl create s --type ip
	for duration in 7200 7200s 120m 2h; do
		bloomctl add s 192.0.2.1 --timeout "$duration"
		expect 0 '^192.0.2.1 timeout 7[12]..$' bloomctl show s
	done
	for duration in 0 -1 5w m 1.2.3 3651d; do
		assert_error "--timeout $duration: must be" add s 192.0.2.1 --timeout "$duration"
	done
	bloomctl add s 192.0.2.1
	assert_output 192.0.2.1 bloomctl show s

	print_lines 'add x 192.0.2.1 timeout 7200 comment "a"' 'add x 192.0.2.2 timeout 0' '192.0.2.3 timeout 2h # b' \
		'192.0.2.4 timeout 30 connecting' '192.0.2.5 timeout 60' 192.0.2.5 | bloomctl load s --replace
	expect 0 "^$(print_lines 192.0.2.{2,4,5} '192.0.2.1 timeout 7[12]..' '192.0.2.3 timeout 7[12]..')$" \
		bloomctl show s
	assert_error 'the timeout must be' add s '192.0.2.1 timeout 5w'
}

test_a_change_is_seen_by_the_next_packet() {
	connect
	bloomctl create bans --type ip
	run_iptables_both nft -A INPUT -p udp -m bloom --match-bloom bans src -j DROP
	bloomctl add bans 203.0.113.5 2001:db8::5 192.0.2.0/24 --timeout 1h
	assert_output 203.0.113.6 get_received_sources 203.0.113.{5,6} 2001:db8::5 192.0.2.9
	bloomctl remove bans 203.0.113.5
	assert_output 203.0.113.5 get_received_sources 203.0.113.5 2001:db8::5 192.0.2.9

	bloomctl add bans 2001:db8::5 192.0.2.0/24 --timeout 1
	sleep 1
	assert_output '2001:db8::5 192.0.2.9' get_received_sources 2001:db8::5 192.0.2.9
	assert_info bans count=0 networks=0
}

test_a_saved_entry_expires_by_the_wall_clock() {
	bloomctl create s --type ip
	bloomctl add s 192.0.2.1 198.51.100.0/24 --timeout 1h
	bloomctl add s 192.0.2.2 --timeout 3h
	bloomctl save s saved

	trap 'date -s "-2 hours"' EXIT
	date -s '+2 hours'
	assert_present s 192.0.2.1 198.51.100.1
	bloomctl restore later saved
	expect 0 '^192.0.2.2 timeout 3[56]..$' bloomctl show later
}

test_add_warns_when_an_exception_overlaps_an_entry() {
	bloomctl create s --type ip
	bloomctl except s 192.0.2.0/25
	expect 0 '^$' bloomctl add s 192.0.2.200
	expect 0 'exception 192.0.2.0/25 overrides 192.0.2.7$' bloomctl add s 192.0.2.7 --timeout 1h
	expect 0 'exception 192.0.2.0/25 overrides part of 192.0.2.0/24$' bloomctl add s 192.0.2.0/24
	expect 0 'override all or part of 20 more entries$' bloomctl add s 192.0.2.{1..30}
	assert_absent s 192.0.2.7
	bloomctl except s --remove 192.0.2.0/25
	assert_present s 192.0.2.7
}

test_merge_needs_no_common_seed_and_keeps_the_later_expiry() {
	print_lines 192.0.2.1 '192.0.2.2 timeout 1h' '198.51.100.0/24 timeout 3h' | bloomctl load a --type ip
	print_lines '192.0.2.1 timeout 1h' '192.0.2.2 timeout 2h' '198.51.100.0/24 timeout 1h' 2001:db8::1 |
		bloomctl load b --type ip
	bloomctl save b b.bloom
	bloomctl merge a b.bloom
	expect 0 "^$(print_lines 192.0.2.1 2001:db8::1 '192.0.2.2 timeout 7...' '198.51.100.0/24 timeout 10...')$" \
		bloomctl show a

	bloomctl load plain --type ip --fpr 1e-3 <<<192.0.2.9
	assert_error 'one is an exact set' merge plain b.bloom
	bloomctl clear a
	assert_output '' bloomctl show a
}

test_duplicate_entries_use_no_memory() {
	[[ $BLOOM_KERNEL == 6.12 ]] || skip 'slow, so it runs on 6.12 alone'
	expect 0 '^a: 1 host, 0 networks, [12]?[0-9.]+ kB' bloomctl load a --type ip \
		<(yes 192.0.2.1 | head -n 3000000)
	expect 0 '^b: 0 hosts, 1 network, [12]?[0-9.]+ kB' bloomctl load b --type ip \
		<(yes 11.0.0.0/8 | head -n 4200000)
}

test_a_set_stores_its_local_option() {
	print_lines 10.0.0.1 192.0.2.1 >feed
	bloomctl load skipping --type ip --local skip feed
	bloomctl load keeping --type ip --local keep feed
	bloomctl save skipping - | bloomctl restore restored -
	for name in skipping keeping restored; do
		bloomctl load "$name" --replace feed
	done
	assert_info restored local=skip
	assert_absent skipping 10.0.0.1
	assert_present keeping 10.0.0.1
	assert_error 'give --local' load keeping --replace --local refuse feed
}

test_saved_bytes_are_independent_of_insertion_order() {
	print_lines {11..14}.{0..30}.0.{0..9} 2001:db8::{1..300} 15.{0..200}.0.0/16 >list
	bloomctl load whole --type ip list
	bloomctl create batched --type ip
	bloomctl add batched 192.0.2.1 198.51.100.0/24
	tac list | xargs -n 400 bloomctl add batched
	bloomctl remove batched 192.0.2.1 198.51.100.0/24
	cmp <(bloomctl save whole -) <(bloomctl save batched -)
}

test_golden_files() {
	local golden=$tests/golden

	bloomctl restore old "$golden/v2-exact.bloom"
	assert_info old exact=true readable=true local=skip count=3 networks=3 exceptions=1
	bloomctl save old - | cmp - "$golden/v2-exact.bloom"
	print_lines 192.0.2.1 203.0.113.9 2001:db8::1 198.51.100.0/24 198.51.100.3-198.51.100.77 2001:db8:1::/120 >list
	bloomctl show old | cmp - list
	bloomctl load new --type ip --readable --local skip list
	bloomctl except new 198.51.100.7
	bloomctl save new - | cmp - "$golden/v2-exact.bloom"

	# This file has entries that expired in 2001 and that expire in 2100, and a section of an unknown
	# type.
	bloomctl restore timed "$golden/v2-exact-timed.bloom"
	expect 0 $'^192.0.2.2 timeout [0-9]{8,9}\n2001:db8::/32 timeout [0-9]{8,9}$' bloomctl show timed
}

test_damaged_files_of_version_2() {
	local golden=$tests/golden/v2-exact.bloom offset size

	size=$(stat -c %s "$golden")
	for offset in 9 14 20 36 $((size - 20)) $((size - 1)); do
		assert_error 'truncated' restore a <(head -c "$offset" "$golden")
	done
	for offset in 13 14 24 33 100 $((size - 1)); do
		{ head -c "$offset" "$golden" && printf '\7' && tail -c "+$((offset + 2))" "$golden"; } >bad
		assert_error 'is damaged' restore a bad
		assert_error 'is damaged' restore a <(cat bad)
	done
	{ head -c 16 "$golden" && printf '\77' && tail -c +18 "$golden"; } >bad
	assert_error 'newer, or damaged' restore a bad
	assert_error 'more data follows' restore a <(cat "$golden" "$golden")
	assert_output '' bloomctl list
}

test_the_model() { # @concurrent
	model 400
}
