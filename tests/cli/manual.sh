# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# The commands in the manual, run as they are written.

# get_shell_examples PAGE: print its shell examples, except those that tests/install and the XDP test run.
get_shell_examples() {
	# shellcheck disable=SC2016 # backquotes in Markdown
	sed -n '/^```sh$/,/^```$/{/^```/d; p}' "$tests/../docs/$1" | grep -vE 'systemctl|/etc/|/var/lib/bloom|save threats *(#|$)|xdp|bloom_bpf'
}

create_feeds() {
	echo 192.0.2.0/24 >feed.txt
	printf '%s\n' 192.0.2.0/24 203.0.113.1 >today.txt
}

test_firewall_page() {
	create_feeds
	bash -e <(get_shell_examples firewall.md | sed 's|https://example.org/||')
	assert_info threats networks=1 block=mark
	expect 0 bloom_entries cat bloom.prom
}

test_readme() {
	create_feeds
	assert_output 'probably present' readme-client
	assert_output 'probably present' readme-client by-shape
	expect 1 'No such file' unshare --mount sh -c 'mount -t tmpfs none /dev && readme-client'
	get_shell_examples ../README.md | sed '/^make/d; /^sudo apt/d; s|build/bin/||; s|https://example.org/||' >commands
	expect 0 $'\n42\n.*\nonce$' bash -ec 'producer() { echo once; echo once; }; consumer() { cat; }; . ./commands'
	assert_info threats count=1 block=drop
}

test_paths_and_sizing_pages() {
	mkdir -p app/cache
	touch app/listed
	get_shell_examples paths.md | sed "/^journalctl/d; s|/srv|$PWD|g" | bash -e >log 2>&1 &
	wait_until grep -q 'in place' log
	touch app/cache/new app/new
	wait_until grep -q "allowed $PWD/app/new" log
	assert_output 1 grep -c allowed log

	bash -e <(get_shell_examples sizing.md)
	assert_info recent expire=3600
}

test_rules_page() {
	create_feeds
	bash -e <(get_shell_examples rules.md)
	assert_info threats count=1 rules=2
}

test_addresses_page() {
	bash -e <(get_shell_examples addresses.md)
	assert_present bans 198.51.100.7 2001:db8::1
	assert_absent bans 192.0.2.7 198.51.100.9
	assert_info rough exact=false count=100
}

test_operating_page() {
	create_feeds
	bloomctl load threats --type ip feed.txt
	echo abcd | tee hashes.txt >candidates.txt
	bash -e <(get_shell_examples operating.md)
	assert_present pwned abcd
	assert_present seen abcd
	assert_present ./seen.bloom abcd
	assert_present copy 203.0.113.1
	assert_present all 1 2000
}

test_input_page() {
	local listed='{"client":{"ip":"192.0.2.1"},"user":{"id":7}}'
	local unlisted='{"client":{"ip":"198.51.100.1"},"user":{"id":7}}'

	cat >ip-ranges.json <<-'END'
		{"prefixes": [{"ip_prefix": "192.0.2.0/24", "region": "eu-west-1"},
		  {"ip_prefix": "198.51.100.0/24", "region": "us-east-1"}],
		 "ipv6_prefixes": [{"ipv6_prefix": "2001:db8::/32", "region": "eu-west-1"}]}
	END
	printf '%s\n' start_ip,end_ip,country 192.0.2.0,192.0.2.127,CL 192.0.2.128,192.0.2.255,US >countries.csv
	printf '%s\n' '# ads, trackers' '0.0.0.0 bad.example' >hosts.txt
	printf '%s\n' "$listed" 'panic: oops' "$unlisted" >access.jsonl
	bash -e <(get_shell_examples input.md) >output
	assert_output "$listed"$'\n'"$listed" grep '^{' output
	assert_output $'192.0.2.0/24\n2001:db8::/32' bloomctl show cloud
	assert_output 192.0.2.0/25 bloomctl show countries
	assert_present ads bad.example
}
