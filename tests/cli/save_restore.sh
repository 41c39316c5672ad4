# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Replace, save, restore and merge.

test_replace_keeps_the_settings() {
	seq 100 >list
	assert_error 'give --type' load a --replace list
	bloomctl load a --replace --type text --fpr 1e-4 --hash siphash --readable --seed 1 list
	assert_error 'already exists' load a list
	assert_error 'never changes the type' load a --replace --type hex list
	bloomctl save a before
	bloomctl load a --replace list
	assert_info a target_fpr=0.0001 hash=siphash readable=true
	assert_error 'seed differs' merge a before

	seq 100 9999 | bloomctl load a --replace --no-readable --fpr 1e-9
	assert_info a target_fpr=1e-09 readable=false capacity=10924
	assert_absent a 99
}

test_a_failed_replace_leaves_the_old_filter() {
	seq 1000 1099 | bloomctl load a --type hex
	assert_error 'input:2:' load a --replace <<<$'ab\nxyz'
	assert_error empty load a --replace --force /dev/null
	assert_error 'under a tenth.*--force' load a --replace <<<ab
	assert_present a 1000 1099
	assert_absent a ab
	bloomctl load a --replace --force <<<ab
	assert_absent a 1000
}

test_a_replace_refuses_an_empty_file_among_others() {
	echo 192.0.2.1 >a.txt
	echo 192.0.2.2 >b.txt
	echo 192.0.2.3 >feed
	bloomctl load s --type ip a.txt feed b.txt
	: >feed
	assert_error 'feed is empty.*--force' load s --replace a.txt feed b.txt
	printf ' \r\n' >feed
	assert_error 'feed is empty.*--force' load s --replace a.txt feed b.txt
	assert_present s 192.0.2.3

	expect 0 'feed has no entry' bloomctl load s --replace --force a.txt feed b.txt
	assert_absent s 192.0.2.3
	echo '# none today' >feed
	expect 0 'feed has no entry' bloomctl load s --replace a.txt feed b.txt
}

test_a_restore_has_the_safety_checks_of_a_replace() {
	echo one | bloomctl load small --readable
	bloomctl save small small.bloom
	seq 30000 | bloomctl load s
	bloomctl save s closed.bloom
	assert_error '1 entry, under a tenth.*--force' restore s small.bloom --replace
	assert_present s 30000

	bloomctl restore s small.bloom --replace --force
	assert_info s count=1 readable=false
	bloomctl restore small closed.bloom --replace
	assert_info small count=30000 readable=true
	bloomctl restore small closed.bloom --replace --no-readable
	assert_info small readable=false
	bloomctl restore new small.bloom
	assert_info new readable=true
}

test_a_killed_load_frees_its_memory() {
	wait_until has_no_bitmaps
	bloomctl create a --bits 1000 --hashes 9
	bloomctl add a old
	mkfifo input
	bloomctl load a --replace --elements 1e6 input &
	exec 3>input
	echo new >&3
	wait_until has_bitmaps
	kill -KILL $!
	wait_until has_no_bitmaps
	assert_present a old
	assert_absent a new
}

test_binary_keys_survive_a_module_reload() {
	printf 'a\nb\0\xff\0' | bloomctl load bytes -0
	printf 'a\0b\n' | bloomctl add bytes
	bloomctl save bytes saved
	[[ $(stat -c %a saved) == 600 ]]

	reload_modules

	bloomctl restore bytes saved
	assert_present bytes $'a\nb' $'\xff'
	assert_output 1 bloomctl query -c bytes < <(printf 'a\0b\n')
	assert_absent bytes a
}

# create_golden NAME: the filter that tests/golden/NAME.bloom holds.
create_golden() {
	local type layout hash size=(--elements 40 --fpr 1e-9)

	IFS=- read -r _ type layout hash <<<"$1"
	[[ $type$layout != textclassic ]] || size=(--bits 100 --hashes 3)
	bloomctl create "$1" --type "$type" --layout "$layout" --hash "$hash" "${size[@]}" \
		--seed 000102030405060708090a0b0c0d0e0f
	bloomctl add "$1" "${keys[@]}"
	if [[ $type == ip ]]; then
		bloomctl add "$1" 198.51.100.0/24 2001:db8:1::/120
		bloomctl except "$1" 198.51.100.7
	fi
}

set_golden_keys() {
	case $1 in
	*-text-*) keys=('' a 'twelve bytes' 'thirteen byte' 'forty bytes, which take four of 12 bytes') ;;
	*-hex-*) keys=(d41d8cd98f00b204e9800998ecf8427e 00ff) absent_keys=(00) ;;
	*-ip-*) keys=(192.0.2.1 2001:db8::1) absent_keys=(192.0.2.2 198.51.100.7) ;;
	*-path-*) keys=(/nowhere/a '/nowhere/b c') ;;
	esac
}

test_golden_files() {
	local file name keys absent_keys

	for file in "$tests"/golden/v1-*.bloom; do
		name=$(basename "$file" .bloom) absent_keys=(b /nowhere)
		set_golden_keys "$name"
		bloomctl restore old "$file" --replace
		assert_present old "${keys[@]}"
		assert_absent old "${absent_keys[@]}"
		bloomctl save old - | cmp - "$file"
		bloomctl destroy old

		create_golden "$name"
		bloomctl save "$name" - | cmp - "$file"
	done
}

# patch_byte FILE OFFSET XOR
patch_byte() {
	printf %b "\\x$(printf %x $(($(od -An -tu1 -j "$2" -N 1 "$1") ^ $3)))" |
		dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# gzip's trailer starts with the CRC-32 of its input.
fix_header_checksum() {
	head -c 68 "$1" | gzip | tail -c 8 | dd of="$1" bs=1 seek=68 count=4 conv=notrunc status=none
}

test_damaged_files_are_refused_before_any_allocation() {
	local limit_file=/sys/module/bloom/parameters/max_bytes size offset

	seq 1000 | bloomctl load good
	bloomctl save good saved
	size=$(stat -c %s saved)

	# With this limit, any allocation fails with a different message.
	echo 100 >"$limit_file"
	trap 'echo 8589934592 >/sys/module/bloom/parameters/max_bytes' EXIT
	assert_error 'size exceeds the limit' restore a saved
	for offset in 0 3 40 72 500 $((size - 1)); do
		head -c "$offset" saved >bad
		assert_error 'truncated' restore a bad
	done
	for offset in 12 16 45 70 72 5000 $((size - 12)) $((size - 1)); do
		cp saved bad
		patch_byte bad "$offset" 4
		assert_error 'is damaged' restore a bad
	done
	cp saved bad
	patch_byte bad 23 16
	fix_header_checksum bad
	assert_error 'is damaged' restore a bad
	cp saved bad
	patch_byte bad 8 3
	assert_error 'format version' restore a bad
	cat saved saved >bad
	assert_error 'more data follows' restore a bad
	assert_error 'not a saved filter' restore a /etc/passwd
}

test_pipes() {
	seq 1000 | bloomctl load a
	bloomctl save a - | bloomctl restore b -
	bloomctl save b /dev/stdout | bloomctl merge a -
	assert_info a count=1000
	assert_output 1000 bloomctl query -c b < <(seq 2000)
	assert_error 'already exists' restore b <(bloomctl save a -)
	assert_error 'truncated' restore b - --replace < <(bloomctl save a - | head -c 3000)
	assert_present b 1000
}

test_save_writes_to_a_descriptor() {
	echo a | bloomctl load s
	bloomctl save s - >expected

	exec 5<>unlinked
	rm unlinked
	bloomctl save s /dev/fd/5
	cmp expected /dev/fd/5

	echo first >log
	bloomctl save s /dev/stdout >>log
	cmp log <(echo first && cat expected)
	assert_output $'expected\nlog' ls
}

test_save_reports_the_error_of_the_file() {
	echo a | bloomctl load s
	touch locked
	chattr +i locked
	trap 'chattr -i locked' EXIT
	assert_error 'cannot save to locked: Operation not permitted$' save s locked
	ln -s loop loop
	assert_error 'Too many levels' save s loop
	assert_error 'cannot read \.: Is a directory' restore b .
}

test_a_full_disk_or_a_kill_leaves_the_previous_file() {
	local free

	mkdir disk
	mount -t tmpfs -o size=64k small disk
	echo a | bloomctl load small
	bloomctl save small disk/file
	ln -s disk/file link
	cp disk/file before
	bloomctl create large --bits 8e8 --hashes 1
	assert_error 'No space left' save large link
	cmp before disk/file

	mount -o remount,size=200m disk
	free=$(stat -fc %f disk)
	bloomctl save large link &
	while (($(stat -fc %f disk) == free)); do :; done
	kill -KILL $!
	wait $! || [[ $? == 137 ]]
	cmp before disk/file
	assert_output file ls -A disk
	[[ -L link ]]
}

test_merge() {
	local same=(--bits=1000 --hashes=5 --seed=7) changed others

	bloomctl create a "${same[@]}" && bloomctl add a a
	bloomctl create b "${same[@]}" && bloomctl add b b && bloomctl save b b.bloom
	bloomctl create both "${same[@]}" && bloomctl add both a b
	bloomctl save a a.bloom
	for changed in --bits=1001 --hashes=6 --seed=8 --hash=siphash --type=hex; do
		mapfile -t others < <(printf '%s\n' "${same[@]}" | grep -v -- "^${changed%=*}=")
		bloomctl create other "${others[@]}" "$changed"
		bloomctl save other other.bloom
		assert_error differs merge a other.bloom
		assert_error differs merge a b.bloom other.bloom
		bloomctl destroy other
	done
	bloomctl save a - | cmp - a.bloom
	bloomctl merge a b.bloom
	cmp <(bloomctl save a -) <(bloomctl save both -)
}

test_fleet_recipe() {
	local shard options=(--elements 30000 --seed 5eed)

	for shard in 0 1 2 3; do
		seq $((shard * 10000)) $((shard * 10000 + 9999)) |
			bloomctl load shard --replace --type text "${options[@]}"
		bloomctl save shard "$shard.bloom"
	done
	bloomctl restore all 0.bloom
	bloomctl merge all 1.bloom 2.bloom
	seq 0 29999 | bloomctl load whole "${options[@]}"
	# Compare everything except the count, which is now an estimate, and the checksum.
	cmp <(bloomctl save all - | head -c -12) <(bloomctl save whole - | head -c -12)
	assert_error 'exceed the capacity of 30000' merge all 3.bloom
	assert_absent all 30000
}

test_ranges_transfer_but_exceptions_do_not_in_an_exact_set() {
	check_range_transfer
}

test_ranges_transfer_but_exceptions_do_not_in_a_plain_filter() {
	check_range_transfer --fpr 1e-9 --elements 100 --seed 1
}

check_range_transfer() {
	local options=(--type ip "$@")

	echo 192.0.2.0/24 | bloomctl load a "${options[@]}"
	bloomctl except a 192.0.2.7
	bloomctl save a a.bloom
	bloomctl restore copy a.bloom
	assert_info copy networks=1 exceptions=1

	echo 2001:db8::/32 | bloomctl load b "${options[@]}"
	bloomctl except b 192.0.2.8
	bloomctl merge b a.bloom
	assert_present b 2001:db8::1 192.0.2.7
	assert_absent b 192.0.2.8
	bloomctl restore b a.bloom --replace
	assert_present b 192.0.2.7
	assert_absent b 192.0.2.8 2001:db8::1

	echo a | bloomctl load text
	assert_error 'cannot change the type' restore text a.bloom --replace
}

test_two_to_the_32_bits() {
	bloomctl create classic --bits 4294967296 --hashes 8
	bloomctl add classic one
	assert_output one bloomctl query classic < <(seq 10000 && echo one)
	bloomctl destroy classic
}

test_every_command_above_two_to_the_32_bits() {
	local bounded=(prlimit --as=100000000 bloomctl)

	[[ $BLOOM_KERNEL == 6.12 ]] || skip 'slow, so it runs on 6.12 alone'
	seq 2000 | bloomctl load big --elements 96e6 --seed 1
	assert_info big 'bits=43[0-9]{8}'
	"${bounded[@]}" save big - | "${bounded[@]}" restore copy -
	bloomctl clear big
	bloomctl add big more
	assert_absent big 1
	"${bounded[@]}" save big - | "${bounded[@]}" merge copy -
	assert_output 2001 bloomctl query -c copy < <(seq 10000 && echo more)
	assert_info copy count=2001
	bloomctl destroy big
	bloomctl destroy copy
}
