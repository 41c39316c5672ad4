# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Address lists as they are published. The cases are in address-lines and address-files.

sort_words() {
	sort <<<"${1// /$'\n'}"
}

# "except --list" shows exactly how a line was parsed.
test_published_address_forms() {
	local line expected

	bloomctl create ./seen --type ip --bits 64 --hashes 1
	while IFS= read -r line; do
		expected=${line##* => }
		printf '%b\n' "${line% => *}" >list
		if [[ $expected == error:* ]]; then
			assert_error "${expected#error: }" load ./bad --type ip list
		else
			bloomctl except ./seen <list
			assert_output "$expected" bloomctl except ./seen --list
			bloomctl except ./seen --remove "$expected"
		fi
	done <"$tests/host/address-lines"
}

# check_address_file EXPECTED [OPTION...]: load the file "list", and compare the result with EXPECTED.
check_address_file() {
	rm -f seen
	if [[ $1 == error:* ]]; then
		assert_error "${1#error: }" load ./seen --type ip "${@:2}" list
	else
		bloomctl load ./seen --type ip "${@:2}" list
		assert_output "$(sort_words "$1")" \
			sort_words "$(bloomctl show ./seen | sed 's/timeout .*/timeout/')"
	fi
}

test_address_files_are_parsed_correctly_or_rejected() {
	local line expected options

	while IFS= read -r line; do
		echo "$line"
		expected=${line##* => } options=()
		[[ $expected != *' :: '* ]] || read -ra options <<<"${expected#* :: }"
		printf '%b\n' "${line% => *}" >list
		check_address_file "${expected% :: *}" "${options[@]}"

		# As Windows saves it: a byte order mark, and CR LF.
		{ printf '\xef\xbb\xbf' && printf '%b\n' "${line% => *}" | sed 's/\r*$/\r/'; } >list
		check_address_file "${expected% :: *}" "${options[@]}"
	done < <(grep '^[^#]' "$tests/host/address-files")
}

test_address_lists_with_any_line_ends() {
	local line form

	while IFS= read -r line; do
		[[ $line == *' => error'* || $line == '#'* ]] || printf '%b\n\n' "${line% => *}"
	done <"$tests/host/address-lines" >plain
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' plain | head -c -4; } >windows
	for form in plain windows; do
		expect 0 ': 3 hosts, [0-9] networks, [0-9.]+ kB, exact$' \
			bloomctl load "./$form.bloom" --type ip --seed 1 "$form"
	done
	assert_output "$(bloomctl show ./plain.bloom)" bloomctl show ./windows.bloom
}
