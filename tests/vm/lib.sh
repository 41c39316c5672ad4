# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Shared by the scripts that run on the host: locations, messages and set-up.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${BLOOM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bloom}
PATH=$PATH:/usr/sbin:/sbin

log_message() {
	echo "${0##*/}: $*" >&2
}

die() {
	log_message "$@"
	exit 125
}

# run_quietly COMMAND...: show the command's output only if it fails.
run_quietly() {
	local output

	output=$("$@" 2>&1) && return
	tail -n 60 <<<"$output" | cut -c -400 >&2
	die "failed: $*"
}

run_as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "run this as root, then try again: $*"
		sudo "$@"
	fi
}

install_missing() {
	local group package probe_path missing=()

	while read -r group package probe_path; do
		[[ " $* " == *" $group "* ]] || continue
		command -v "$probe_path" >/dev/null || compgen -G "$probe_path" >/dev/null ||
			[[ " ${missing[*]} " == *" $package "* ]] || missing+=("$package")
	done <"$top/tests/vm/packages"
	((${#missing[@]})) || return 0

	grep -qx 'ID=debian' /etc/os-release ||
		die "install your distribution's equivalents of: ${missing[*]}"
	log_message "installing missing packages: ${missing[*]}"
	run_quietly run_as_root apt-get update
	run_quietly run_as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y --no-install-recommends "${missing[@]}"
}

# require_packages GROUP...: install the missing packages of these groups in tests/vm/packages. The lock is
# needed because suites run in parallel, and apt fails if another instance is running.
require_packages() {
	run_locked "$cache/apt.lock" install_missing "$@"
}

# get_mirror_url LABEL: print the configured URL of the Debian archive LABEL.
get_mirror_url() {
	# shellcheck disable=SC2016 # apt expands this
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n '1s,/$,,p'
}

# print_apt_sources SUITE: sources.list lines for SUITE on this machine's mirror.
print_apt_sources() {
	local main security

	grep -qx 'ID=debian' /etc/os-release ||
		die "Debian's kernels are needed: copy $cache from a Debian machine"
	[[ $(get_mirror_url Debian) ]] || run_locked "$cache/apt.lock" run_quietly run_as_root apt-get update
	main=$(get_mirror_url Debian)
	security=$(get_mirror_url Debian-Security)
	echo "deb $main $1 main"
	[[ $1 == *-backports ]] || echo "deb ${security:-$main-security} $1-security main"
}

# run_locked FILE COMMAND...: run COMMAND with an exclusive lock on FILE.
run_locked() {
	mkdir -p "${1%/*}"
	(
		flock 9
		"${@:2}"
	) 9>"$1"
}

# /dev/kvm can exist and still hang a guest, where the CPU's extensions are hidden.
has_kvm() {
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# set_x86_options CPU: set qemu to the common QEMU arguments, with no network card, and
# x86_arguments to the common kernel arguments. tests/vm/second-cpu brings up the second CPU.
set_x86_options() {
	qemu=(qemu-system-x86_64 -nodefaults -display none -no-reboot -nic none -smp 2)
	# A kernel patches its own code as it boots. QEMU before 8.1 can then leave
	# another CPU with a stale breakpoint.
	x86_arguments='console=ttyS0 maxcpus=1 noreplace-smp'
	if has_kvm; then
		qemu+=(-accel kvm -cpu host)
	else
		qemu+=(-accel tcg -cpu "$1")
		# Disable ASLR, since QEMU retranslates a library for each load address.
		x86_arguments+=' norandmaps mitigations=off'
	fi
}

# kill_on_boot_timeout FACTOR COMMAND...: kill the calling subshell, which then execs the guest,
# unless COMMAND succeeds within FACTOR times BLOOM_TEST_BOOT_SECONDS.
kill_on_boot_timeout() {
	local guest_pid=$BASHPID timeout_seconds=$(($1 * ${BLOOM_TEST_BOOT_SECONDS:-60}))
	local deadline=$((SECONDS + timeout_seconds))

	until "${@:2}" || ! kill -0 "$guest_pid" 2>/dev/null; do
		if ((SECONDS > deadline)); then
			log_message "the guest did not boot in $timeout_seconds seconds"
			kill "$guest_pid"
			break
		fi
		sleep 0.5
	done </dev/null >/dev/null &
}

# kill_when_idle SECONDS FILE...: kill the calling subshell, which then execs the guest, if no FILE
# grows for SECONDS. Each test prints a line, so a slow suite does not time out.
kill_when_idle() {
	local guest_pid=$BASHPID last_growth=$SECONDS sizes previous_sizes=

	while kill -0 "$guest_pid" 2>/dev/null; do
		sizes=$(stat -c %s "${@:2}" 2>/dev/null) || break
		[[ $sizes == "$previous_sizes" ]] || previous_sizes=$sizes last_growth=$SECONDS
		if ((SECONDS - last_growth > $1)); then
			log_message "the guest made no progress for $1 seconds"
			kill "$guest_pid"
			break
		fi
		sleep 0.5
	done </dev/null >/dev/null &
}

# Any warning stops the guest before it can report success.
panic_arguments='panic=-1 panic_on_warn=1 oops=panic softlockup_panic=1 hung_task_panic=1'

# pack_initramfs DIRECTORY: write a cpio archive to standard output.
pack_initramfs() {
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}
