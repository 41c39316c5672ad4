# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# The default settings must resist keys that are crafted to collide under jhash.

test_dedup_keeps_crafted_lines() {
	jhash-collisions 5000 >lines
	bloomctl dedup <lines >printed
	cmp printed lines
	# Verify that the lines collide: jhash drops about 40 of them.
	(($(bloomctl dedup --hash jhash <lines | wc -l) < 9995))
}

test_dedup_on_a_created_name_keeps_crafted_lines() {
	jhash-collisions 5000 >lines
	bloomctl create seen --expire 1h
	bloomctl dedup seen <lines >printed
	cmp printed lines
}

test_a_path_filter_does_not_match_crafted_collisions() {
	local directory=$PWD/d name opened=0

	# The difference must start on one of jhash's 12-byte blocks.
	while (((${#directory} + 1) % 12)); do directory+=d; done
	mkdir "$directory"
	cd "$directory" || exit
	jhash-collisions 2000 | LC_ALL=C sed 's,^,./,' >../pairs
	LC_ALL=C sed -n 1~2p ../pairs >../listed
	LC_ALL=C sed -n 2~2p ../pairs >../collisions
	xargs -d '\n' touch <../collisions

	bloomctl load weak --type path --hash jhash --fpr 1e-9 ../listed
	(($(bloomctl query -c weak <../collisions) > 1))

	bloomctl load paths --type path ../listed
	assert_info paths hash=siphash target_fpr=1e-12
	bloomctl watch paths . --unlisted --deny >/dev/null 2>../err &
	wait_until grep -q 'in place' ../err
	while LC_ALL=C IFS= read -r name; do
		if true <"$name"; then opened=$((opened + 1)); fi
	done <../collisions 2>/dev/null
	((opened == 0))

	expect 124 'weak uses jhash' timeout 5 bloomctl watch weak . --unlisted
}

test_path_filters_get_the_lowest_rate_that_their_size_allows() {
	bloomctl create small --type path --elements 1000
	assert_info small hash=siphash target_fpr=1e-12
	echo /a | bloomctl load large --type path --elements 10M
	assert_info large target_fpr=1.1e-12
	echo /a | bloomctl load small --replace --elements 10M
	assert_info small target_fpr=1.1e-12
	assert_error 'give --fpr 1.1e-12' load asked --type path --elements 10M --fpr 1e-12 /dev/null
}
