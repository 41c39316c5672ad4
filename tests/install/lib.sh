# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# A clean Debian system that boots under systemd, with no network card. Needs root.
# shellcheck source=tests/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

# Every package that the tests need, since the guest has no network. Debian 12 has no GCC 16, so the
# guest compiles user space with clang 22. The packages of 2.0.0 need liburcu8.
installed_packages=(systemd-sysv udev linux-image-amd64 linux-headers-amd64 dkms iproute2 iputils-ping
	iptables-persistent nftables firewalld procps ucf fail2ban curl busybox
	ccache git gcc clang-22 libc6-dev pkgconf libcsv-dev libjson-c-dev libsodium-dev libsystemd-dev libyajl-dev
	libxtables-dev zlib1g-dev liburcu8)
# These conflict with the above, so they are only downloaded, to /root/spare.
downloaded_packages=(ufw)

# run_in_chroot DIRECTORY COMMAND...
run_in_chroot() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount sh -c 'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"' "$1" \
		env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "${@:2}"
}

create_clean_system() {
	local recipe="${installed_packages[*]}; ${downloaded_packages[*]}"

	[[ $(cat "$system.ready" 2>/dev/null) != "$recipe" ]] || return 0
	log_message "creating a clean Debian system; this takes several minutes, and is cached"
	rm -rf "$system" "$system.ready"
	run_quietly debootstrap --variant=minbase bookworm "$system" "$(get_mirror_url Debian)"
	print_apt_sources bookworm >"$system/etc/apt/sources.list"
	run_quietly run_in_chroot "$system" apt-get update
	# No package may start a service, or load a rule, on this machine.
	install -m755 <(printf '#!/bin/sh\nexit 101\n') "$system/usr/sbin/policy-rc.d"
	run_quietly run_in_chroot "$system" apt-get install -y --no-install-recommends "${installed_packages[@]}"
	rm "$system/usr/sbin/policy-rc.d"
	run_quietly run_in_chroot "$system" systemctl disable firewalld fail2ban
	mkdir "$system/root/spare"
	run_quietly run_in_chroot "$system" env -C /root/spare apt-get download "${downloaded_packages[@]}"
	run_quietly run_in_chroot "$system" apt-get clean
	echo "$recipe" >"$system.ready"
}

# Set root to a temporary copy of the clean system, and release to its kernel release.
copy_clean_system() {
	work_directory=$(mktemp -d -p /var/tmp)
	trap 'rm -rf "$work_directory"' EXIT
	root=$work_directory/root
	run_locked "$system.lock" create_clean_system
	cp -a "$system" "$root"
	release=$(ls "$root/lib/modules")
}

# precompile_modules PACKAGE: DKMS takes over 20 minutes in an emulated guest. Run the same build here
# first, through ccache, and undo all but the compiler's cache. The guest then still runs DKMS.
precompile_modules() {
	local version

	version=$(dpkg-deb --field "$1" Version)
	ln -sf ../../bin/ccache "$root/usr/local/bin/gcc-12"
	printf '%s\n' cache_dir=/var/cache/ccache sloppiness=locale >"$root/etc/ccache.conf"
	dpkg-deb --extract "$1" "$root/tmp/package"
	run_quietly run_in_chroot "$root" PATH=/usr/local/bin:/usr/sbin:/usr/bin sh -ec "
		dkms build --sourcetree /tmp/package/usr/src -k $release bloom/$version
		dkms remove --all bloom/$version"
	rm -r "$root/tmp/package"
}

# create_disk_image SCRIPT [ARGUMENT...]: SCRIPT, a path in this tree, runs at the end of each boot.
create_disk_image() {
	mkdir "$root/opt/bloom"
	cp -r "$top"/{tests,docs} "$root/opt/bloom"
	cat >"$root/etc/systemd/system/test.service" <<-END
		[Unit]
		After=multi-user.target
		SuccessAction=reboot
		FailureAction=reboot
		[Service]
		Type=oneshot
		Environment=HOME=/root
		WorkingDirectory=/root
		ExecStart=/bin/sh -c '/opt/bloom/tests/vm/second-cpu && echo "# booted"'
		ExecStart=-/opt/bloom/$*
		ExecStart=/bin/echo "# done"
		StandardOutput=file:/dev/ttyS1
		[Install]
		WantedBy=multi-user.target
	END
	run_quietly run_in_chroot "$root" systemctl enable test.service
	run_quietly mkfs.ext4 -q -d "$root" "$work_directory/disk" 5G
}

# boot_system NUMBER: the script finds bloom_test=NUMBER in /proc/cmdline. Fails unless the TAP
# that it prints is complete and has no failure.
boot_system() {
	set_x86_options Nehalem
	: >"$work_directory/output"
	(
		# systemd takes longer to boot than the minimal guest.
		kill_on_boot_timeout 6 grep -q '^# booted' "$work_directory/output"
		# An emulated DKMS build prints nothing, and takes over 20 minutes on a busy machine.
		kill_when_idle 3600 "$work_directory/output"
		exec "${qemu[@]}" -m 2048 -drive "file=$work_directory/disk,format=raw,if=virtio,cache=unsafe" \
			-kernel "$root/boot/vmlinuz-$release" -initrd "$root/boot/initrd.img-$release" \
			-append "root=/dev/vda rw $x86_arguments $panic_arguments bloom_test=$1" \
			-serial "file:$work_directory/console" -serial stdio </dev/null
	) | sed -u 's/\r//' | tee "$work_directory/output" || true
	grep -q '^# done' "$work_directory/output" || { tail -n 40 "$work_directory/console" && die "boot $1 did not finish"; }
	"$top/tests/summarize-tap" "$work_directory/output" | sed 's/^/# /'
}

((EUID == 0)) || die "debootstrap needs root"
require_packages tools guest install
unset MAKEFLAGS MFLAGS MAKELEVEL
system=$cache/debian-system
