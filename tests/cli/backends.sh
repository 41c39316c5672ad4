# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A filter in a file and one in the kernel are the same, byte for byte.

# assert_backends_match LIST OPTION...
assert_backends_match() {
	bloomctl load kernel "$@" >/dev/null
	bloomctl load ./file "$@" >/dev/null
	bloomctl save kernel - | cmp - file
	bloomctl restore back file
	bloomctl save back - | cmp - file

	bloomctl save kernel saved
	bloomctl query back <queries >answers
	[[ $(wc -l <answers) -ge $(wc -l <"$1") ]]
	bloomctl query ./saved <queries | cmp - answers
	bloomctl destroy kernel
	bloomctl destroy back
	rm file
}

test_words_and_hashes() {
	sed -n '1~100p' /usr/share/dict/american-english-insane >words
	sed -n '1~50p' /usr/share/dict/american-english-insane >queries
	assert_backends_match words --seed 1 --fpr 0.1
	assert_backends_match words --seed 2 --hash siphash

	printf '%040x\n' {1..6000} >queries
	head -n 3000 queries >hashes
	assert_backends_match hashes --seed 3 --type hex --fpr 1e-3
}

test_paths() {
	printf '/nowhere/%s\n' {1..200} >queries
	head -n 100 queries >paths
	assert_backends_match paths --seed 4 --type path
}

test_addresses() {
	printf '%s\n' 192.0.2.{1..200} 2001:db8::{1..200} 198.51.100.{1..9} >queries
	printf '%s\n' 192.0.2.{1..99} 2001:db8::{1..99} 198.51.100.0/29 >addresses
	assert_backends_match addresses --type ip
	assert_backends_match addresses --type ip --seed 5 --fpr 0.01
}

test_the_classic_layout() {
	local name

	for name in kernel ./file; do
		bloomctl create "$name" --bits 100001 --hashes 5 --seed 6
		seq 3000 | bloomctl add "$name"
	done
	bloomctl save kernel - | cmp - file
}

test_a_file_needs_no_device_and_keeps_its_owner() {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	mkdir -m 777 home
	expect 2 'no permission to open /dev/bloom' "${nobody[@]}" bloomctl list
	echo apple | "${nobody[@]}" bloomctl load home/f
	bloomctl add home/f pear
	assert_output 2 "${nobody[@]}" bloomctl query -c home/f apple pear

	chown root home/f
	chmod 644 home/f
	assert_output 1 "${nobody[@]}" bloomctl query -c home/f apple
	expect 2 'cannot open home/f: Permission denied' "${nobody[@]}" bloomctl add home/f plum
}

test_a_full_disk_leaves_the_file_intact() {
	mkdir disk
	mount -t tmpfs -o size=100k disk disk
	bloomctl create disk/f --bits 500000 --hashes 3
	cp disk/f before
	assert_error 'not modified: No space left' add disk/f apple
	cmp disk/f before
}
