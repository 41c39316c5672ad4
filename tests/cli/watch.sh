# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016
# Watches, with real opens and execs.

# Create dir/{listed,unlisted} and the filter "paths".
create_tree() {
	mkdir -p dir outside
	cp /bin/true dir/listed
	cp /bin/true dir/unlisted
	touch outside/file
	echo dir/listed | bloomctl load paths --type path
}

# start_watch LOG ARGUMENT...: sets $watcher.
start_watch() {
	bloomctl watch paths "${@:2}" >"$1" 2>"$1.err" &
	watcher=$!
	wait_until grep -q 'in place' "$1.err"
}

stop_watch() {
	kill -TERM "$watcher"
	wait "$watcher"
}

assert_allowed() {
	local file

	for file; do
		true <"$file" || fail "cannot open $file"
	done
}

assert_denied() {
	local file

	for file; do
		[[ $({ true <"$file"; } 2>&1) == *'not permitted' ]] || fail "$file was not denied"
	done
}

get_logged_paths() {
	cut -d ' ' -f 5- "$1"
}

test_each_mode() {
	local which exec deny selected verdict expected

	create_tree
	for which in listed unlisted; do for exec in '' --exec; do for deny in '' --deny; do
		start_watch log dir "--$which" $exec $deny
		[[ $which == listed ]] && selected=listed other=unlisted || selected=unlisted other=listed
		[[ $deny ]] && verdict=denied || verdict=allowed

		assert_allowed "dir/$other" outside/file dir
		"dir/$other"
		if [[ $deny && ! $exec ]]; then assert_denied "dir/$selected"; else assert_allowed "dir/$selected"; fi
		if [[ $deny ]]; then expect 126 'not permitted' env "dir/$selected"; else "dir/$selected"; fi
		stop_watch

		expected="$verdict $PWD/dir/$selected"
		[[ $exec ]] || expected+=$'\n'$expected
		assert_output "$expected" get_logged_paths log
	done; done; done
}

test_lines_and_json_keep_any_name_as_text() {
	local odd=$'dir/a\nb\e[2J\\ \xc3\xa9' binary=$'dir/\xff' pid

	create_tree
	touch "$odd" "$binary"
	find dir -type f ! -name unlisted -print0 | bloomctl add paths -0
	start_watch json dir --listed --json
	json_watcher=$watcher
	start_watch log dir --listed
	setpriv --reuid 65534 --regid 65534 --clear-groups cat "$odd" "$binary" dir/unlisted >/dev/null &
	pid=$!
	wait "$pid"
	stop_watch
	watcher=$json_watcher stop_watch

	assert_output "$pid 65534 cat allowed $PWD/dir/a\\x0ab\\x1b[2J\\x5c é
$pid 65534 cat allowed $PWD/dir/\\xff" cut -d ' ' -f 2- log
	expect 0 '^20[0-9-]{8}T[0-9:]{8}\.[0-9]{3}Z ' cat log
	assert_output true jq -s --arg odd "$PWD/$odd" --argjson pid "$pid" 'length == 2 and .[0].path == $odd and
		(.[0] | .pid == $pid and .uid == 65534 and .command == "cat" and .verdict == "allowed") and
		(.[1].path_hex | endswith("2fff"))' json
}

test_every_alias_of_a_deep_path_matches() {
	local deep

	create_tree
	deep=dir$(printf '/%s' {1..25})
	mkdir -p "$deep"
	touch "$deep/file"
	ln -s "$deep/file" link
	bloomctl add paths "$deep/file"
	start_watch log dir --listed --deny
	assert_denied "$PWD/$deep/file" "$deep/file" "$deep/../25/file" link
	(cd "$deep" && assert_denied file)
}

test_dpkg_lists_match_on_merged_usr() {
	[[ -L /bin ]] || skip '/bin is no link on this machine'
	grep -qx /bin/bash /var/lib/dpkg/info/bash.list || echo /bin/bash >extra
	cat /var/lib/dpkg/info/{bash,coreutils,grep,libc6:amd64}.list extra 2>/dev/null |
		bloomctl load paths --type path
	cp /bin/true /usr/bin/unlisted
	start_watch log /usr --exec --unlisted
	bash -c true
	unlisted
	stop_watch
	rm /usr/bin/unlisted
	assert_output 'allowed /usr/bin/unlisted' get_logged_paths log
}

test_chroots_bind_mounts_and_namespaces_change_nothing() {
	create_tree
	mkdir bound dir/sub dir/alias
	cp /bin/busybox dir/busybox
	touch dir/sub/listed dir/sub/unlisted
	bloomctl add paths dir/busybox dir/sub/listed
	mount --bind dir/sub dir/alias
	start_watch log dir --unlisted --deny

	mount --bind dir bound
	assert_allowed bound/listed dir/alias/listed
	assert_denied bound/unlisted dir/alias/unlisted
	chroot dir /busybox cat /listed >/dev/null
	expect 1 'not permitted' chroot dir /busybox cat /unlisted
	expect 1 'not permitted' unshare --user --map-root-user --mount sh -c \
		'mount --rbind dir outside && cat outside/listed >/dev/null && cat outside/sub/unlisted'
	stop_watch
	assert_output "$(printf "denied $PWD/dir/%s\n" unlisted sub/unlisted unlisted sub/unlisted)" get_logged_paths log
}

test_mounts_below_are_covered_and_can_be_unmounted() {
	create_tree
	mkdir 'dir/a mount' dir/proc
	mount -t tmpfs inner 'dir/a mount'
	mount -t proc proc dir/proc
	touch 'dir/a mount'/{listed,unlisted} dir/file-mount
	mount --bind outside/file dir/file-mount
	bloomctl add paths 'dir/a mount/listed'
	start_watch log dir --unlisted --deny
	assert_allowed 'dir/a mount/listed'
	assert_denied 'dir/a mount/unlisted' dir/file-mount

	umount 'dir/a mount'
	assert_denied dir/unlisted
}

is_denied() {
	[[ $({ true <"$1"; } 2>&1) == *'not permitted' ]]
}

is_allowed() {
	{ true <"$1"; } 2>/dev/null
}

# mount_new_filesystem DIRECTORY: mount a tmpfs, and create listed and unlisted without opening them.
mount_new_filesystem() {
	mount -t tmpfs new "$1"
	mknod "$1/listed" c 1 3
	mknod "$1/unlisted" c 1 3
}

test_later_mounts_are_covered_repeatedly() {
	create_tree
	mkdir 'dir/user 1' dir/bound
	bloomctl add paths 'dir/user 1/listed'
	start_watch log dir --unlisted --deny
	for _ in 1 2 3; do
		mount_new_filesystem 'dir/user 1'
		wait_until is_denied 'dir/user 1/unlisted'
		assert_allowed 'dir/user 1/listed'
		umount 'dir/user 1'
	done

	# A new filesystem reuses the old one's id and device, with no rescan in between.
	mount_new_filesystem 'dir/user 1'
	wait_until is_denied 'dir/user 1/unlisted'
	kill -STOP "$watcher"
	umount 'dir/user 1'
	mount_new_filesystem 'dir/user 1'
	kill -CONT "$watcher"
	wait_until is_denied 'dir/user 1/unlisted'

	mount --bind outside dir/bound
	wait_until is_denied dir/bound/file
	umount dir/bound
	wait_until is_allowed outside/file
	assert_output 1 grep -c . log.err
}

test_a_mount_over_the_directory_or_above_it() {
	create_tree
	mkdir -p top/watched top/lost other/watched
	touch other/watched/unlisted
	start_watch log dir top/watched top/lost --unlisted --deny
	mount_new_filesystem dir
	wait_until is_denied dir/unlisted
	assert_allowed dir/listed

	mount --bind other top
	wait_until is_denied top/watched/unlisted
	wait_until grep -q "not covered: $PWD/top " log.err
}

test_stalled_output_does_not_delay_new_mounts() {
	local name

	create_tree
	printf -v name 'dir/%0200d' 0
	touch "$name"
	mkdir -p dir/new dir/top/hidden
	mkfifo pipe
	exec 3<>pipe
	bloomctl watch paths dir --unlisted --deny &>pipe &
	watcher=$!
	read -r _ <&3
	for _ in {1..700}; do true <"$name" || true; done 2>/dev/null
	# A full pipe may still accept a short message.
	dd if=/dev/zero of=pipe bs=1 oflag=nonblock 2>/dev/null || true

	kill -STOP "$watcher"
	mount_new_filesystem dir/top/hidden
	mount_new_filesystem dir/top
	kill -CONT "$watcher"
	wait_until is_denied dir/top/unlisted
	mount_new_filesystem dir/new
	wait_until is_denied dir/new/unlisted
	grep -aq 'not covered: .*hidden' <&3
}

test_a_mount_renamed_into_the_directory_is_covered() {
	create_tree
	mkdir -p outside/parent/mounted
	mount_new_filesystem outside/parent/mounted
	start_watch log dir --unlisted --deny
	mv outside/parent dir
	wait_until is_denied dir/parent/mounted/unlisted
}

test_exclude() {
	create_tree
	mkdir -p dir/free/{deep,bound,early,late,kept} dir/freedom
	touch dir/free/{,deep/,kept/}unlisted dir/freedom/unlisted
	mount_new_filesystem dir/free/early
	mount --bind dir/freedom dir/free/bound
	start_watch log dir dir/free/kept --unlisted --deny --exclude dir/free
	mount_new_filesystem dir/free/late
	mkdir dir/last
	mount_new_filesystem dir/last
	wait_until is_denied dir/last/unlisted

	assert_allowed dir/free/{,deep/,early/,late/}unlisted
	assert_denied dir/unlisted dir/freedom/unlisted dir/free/kept/unlisted
	mv dir/free/deep dir/out
	assert_denied dir/out/unlisted
	mv dir/free dir/moved
	wait_until grep -q 'free was renamed; it is still excluded' log.err

	assert_error 'cannot exclude missing' watch paths dir --listed --exclude missing
	assert_error 'both watched and excluded' watch paths dir --listed --exclude ./dir/
}

create_overlay() {
	mkdir -p dir "$1"
	mount -t tmpfs layers dir
	mkdir -p dir/{lower,upper,work} "$1"
	cp /bin/true dir/lower/listed
	cp /bin/true dir/lower/unlisted
	echo old >dir/lower/notes
	mount -t overlay -o lowerdir=dir/lower,upperdir=dir/upper,workdir=dir/work overlay "$1"
	printf '%s\n' "$1"/{listed,notes} | bloomctl load paths --type path
}

test_an_overlay_is_matched_by_the_opened_path() {
	create_overlay dir/merged
	start_watch log dir --unlisted --deny
	dir/merged/listed
	echo new >>dir/merged/notes
	assert_output $'old\nnew' cat dir/merged/notes
	chmod 700 dir/merged/listed
	dir/merged/listed
	assert_denied dir/merged/unlisted dir/lower/listed dir/upper/notes
	stop_watch
	assert_output "$(printf "denied $PWD/dir/%s\n" merged/unlisted lower/listed upper/notes)" get_logged_paths log
}

test_an_excluded_overlay_is_not_matched_by_its_layers() {
	create_overlay dir/free/merged
	start_watch log dir --unlisted --deny --exclude dir/free
	dir/free/merged/unlisted
	echo new >>dir/free/merged/notes
	assert_denied dir/lower/unlisted
}

test_an_outside_overlay_does_not_bypass_the_watch() {
	[[ $BLOOM_KERNEL != 6.1 ]] || skip 'this kernel raises no event for a layer'
	create_overlay outside
	start_watch log dir --unlisted --deny
	assert_denied outside/unlisted
}

test_a_mount_that_cannot_be_covered_is_reported() {
	create_tree
	mkdir -p dir/over/hidden
	mount -t tmpfs hidden dir/over/hidden
	mount -t tmpfs over dir/over
	start_watch log dir --listed
	grep "not covered: $PWD/dir/over/hidden" log.err
}

test_ext4_and_btrfs_subvolumes() {
	require_stock_kernel btrfs
	create_tree
	modprobe loop
	truncate -s 120M btrfs.img ext4.img
	mkfs.btrfs -q btrfs.img >/dev/null
	mkfs.ext4 -q ext4.img
	mkdir whole dir/{volume,ext4}
	mount -o loop btrfs.img whole
	mount -o loop ext4.img dir/ext4
	btrfs -q subvolume create whole/volume
	btrfs -q subvolume create whole/volume/nested
	mount --bind whole/volume dir/volume
	touch whole/other whole/volume/nested/{listed,unlisted} dir/ext4/{listed,unlisted}
	bloomctl add paths dir/volume/nested/listed dir/ext4/listed

	start_watch log dir --unlisted --deny
	assert_allowed whole/other {whole,dir}/volume/nested/listed dir/ext4/listed
	assert_denied {whole,dir}/volume/nested/unlisted dir/ext4/unlisted
	umount whole dir/volume dir/ext4
}

test_a_renamed_directory_stays_watched() {
	create_tree
	start_watch log dir --unlisted --deny
	mv dir moved
	assert_allowed moved/listed
	assert_denied moved/unlisted
	wait_until grep -q 'dir was renamed' log.err
	mv moved/unlisted outside
	assert_allowed outside/unlisted
}

# enter_deep_directory DIRECTORY: descend 25 directories with 200-byte names, to exceed PATH_MAX.
enter_deep_directory() {
	local name

	printf -v name %0200d 0
	cd "$1" || exit
	for _ in {1..25}; do
		[[ -d $name ]] || mkdir "$name"
		cd "$name" || exit
	done
}

test_paths_too_long_to_name() {
	create_tree
	(enter_deep_directory dir && : >file)
	(enter_deep_directory outside && : >file)
	start_watch log dir --listed --deny
	(enter_deep_directory dir && assert_allowed file)
	stop_watch
	start_watch log dir --unlisted --deny
	(enter_deep_directory dir && assert_denied file)
	(enter_deep_directory outside && assert_allowed file)
	stop_watch
	assert_output "denied $PWD/dir/... (too long to name)" get_logged_paths log
}

test_a_stopped_watcher_blocks_no_open_and_drops_are_counted() {
	local name count

	create_tree
	printf -v name 'dir/%0200d' 0
	mkdir -p "$name/${name#dir/}"
	name=$name/${name#dir/}/${name#dir/}
	touch "$name"
	start_watch log dir --unlisted
	kill -STOP "$watcher"
	for _ in {1..2000}; do assert_allowed "$name"; done
	kill -CONT "$watcher"
	stop_watch
	count=$(sed -n 's/^bloomctl: \([0-9]*\) events dropped.*/\1/p' log.err | tail -n 1)
	((count > 0 && count + $(wc -l <log) == 2000))
}

test_denial_survives_a_full_log() {
	local status=0

	create_tree
	mkdir disk
	mount -t tmpfs -o size=8k small disk
	head -c 4096 /dev/zero >disk/filler
	head -c 4090 /dev/zero >disk/log
	bloomctl watch paths dir --unlisted --deny >>disk/log 2>errors &
	watcher=$!
	wait_until grep -q 'in place' errors
	assert_output -1000 cat "/proc/$watcher/oom_score_adj"

	assert_denied dir/unlisted
	wait_until grep -q 'No space left.*continues to deny' errors
	rm disk/filler
	assert_denied dir/unlisted
	wait_until grep -q '1 event could not be written' errors
	expect 0 "^20[^ ]* [0-9]+ 0 [a-z]+ denied $PWD/dir/unlisted$" tail -n 1 disk/log

	stop_watch || status=$?
	((status == 2))
	grep 'the watch has ended' errors
}

test_denial_survives_a_closed_pipe() {
	create_tree
	mkfifo pipe
	bloomctl watch paths dir --unlisted --deny >pipe 2>errors &
	watcher=$!
	true <pipe
	wait_until grep -q 'in place' errors
	assert_denied dir/unlisted
	wait_until grep -q 'Broken pipe.*continues to deny' errors
	assert_denied dir/unlisted dir/unlisted
	stop_watch || true
	grep '3 events could not be written' errors
}

test_an_empty_allow_list_needs_force() {
	create_tree
	start_watch log dir --unlisted --deny
	assert_error 'allow list.*--force' clear paths
	assert_allowed dir/listed
	bloomctl clear paths --force
	assert_denied dir/listed
	stop_watch

	assert_error 'paths is empty.*--force' watch paths dir --unlisted --deny
	start_watch log dir --unlisted --deny --force
	assert_denied dir/listed
	stop_watch
	start_watch log dir --unlisted
	bloomctl clear paths
}

test_killing_the_watcher_stops_the_watch() {
	create_tree
	start_watch log dir --unlisted --deny
	assert_denied dir/unlisted
	assert_error 'in use' destroy paths
	kill -KILL "$watcher"
	wait "$watcher" || true
	assert_allowed dir/unlisted
	bloomctl destroy paths
}

test_a_replace_leaves_no_gap() { # @concurrent
	create_tree
	bloomctl save paths a.bloom
	printf '%s\n' dir/{listed,unlisted} | bloomctl load paths --replace
	bloomctl save paths b.bloom
	start_watch /dev/shm/log dir --listed --deny
	replace-repeatedly paths 300 a.bloom b.bloom &
	while kill -0 $! 2>/dev/null; do assert_denied dir/listed; done
	wait $!
	assert_denied dir/unlisted
	bloomctl restore paths a.bloom --replace
	assert_allowed dir/unlisted
}

test_several_watches_at_once() {
	create_tree
	start_watch first dir --listed
	start_watch second dir outside --unlisted --deny
	assert_info paths watches=2
	assert_allowed dir/listed
	assert_denied dir/unlisted outside/file
	stop_watch
	assert_allowed dir/unlisted outside/file
	wait_until test -s first
	assert_output "allowed $PWD/dir/listed" get_logged_paths first
}

test_teardown_during_concurrent_opens() { # @concurrent
	create_tree
	mkdir dir/mount
	for _ in 1 2; do
		while :; do true <dir/unlisted || true; true <dir/mount/file || true; done 2>/dev/null &
	done
	for signal in TERM KILL TERM KILL; do
		mount -t tmpfs inner dir/mount
		touch dir/mount/file
		start_watch log dir --unlisted --deny
		wait_until test -s log
		kill "-$signal" "$watcher"
		umount --lazy dir/mount
		wait "$watcher" || true
	done
	rmmod bloom_path
	modprobe bloom_path
	assert_allowed dir/unlisted
}

test_invalid_watch_arguments() {
	create_tree
	echo a | bloomctl load words
	assert_error 'one of --listed' watch paths dir
	assert_error 'needs a filter of --type path' watch words dir --listed
	assert_error 'cannot watch missing' watch paths missing --listed
	assert_error 'not a directory' watch paths dir/listed --listed
	assert_error 'cannot reach the journal' watch paths dir --listed --journal
	expect 2 CAP_SYS_ADMIN run_as_user bloomctl watch paths dir --listed
	expect 2 CAP_SYS_ADMIN unshare --user --map-root-user --net sh -c \
		'echo /a | bloomctl load mine --type path && bloomctl watch mine dir --listed'
}

test_without_permission_events_deny_is_refused() {
	[[ $BLOOM_KERNEL == uml-debug ]] || skip 'this kernel has permission events'
	create_tree
	assert_error 'cannot deny' watch paths dir --listed --deny
	start_watch log dir --listed
	assert_allowed dir/listed
	stop_watch
	assert_output "allowed $PWD/dir/listed" get_logged_paths log
}
