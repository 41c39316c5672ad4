# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# The build, the installed tools and the public headers.

run_make() {
	env -u MAKEFLAGS -u MAKELEVEL make -s -C "$tests/.." "$@"
}

test_old_compiler_gets_a_one_line_error() {
	expect 2 $'^[^\n]*needs GCC 16[^\n]*CC=gcc-12[^\n]*$' run_make -j4 "O=$PWD/build" CC=gcc-12 tools
}

test_kbuild_does_not_inherit_the_user_space_compiler() {
	mkdir kernel
	# shellcheck disable=SC2016 # make expands this
	printf 'CC = pinned\nmodules:\n\t@echo $(CC) $(CONFIG_BLOOM_PATH)\n' >kernel/Makefile
	assert_output 'pinned n' run_make "KDIR=$PWD/kernel" CC=clang-22 CONFIG_BLOOM_PATH=n modules
	assert_output custom run_make "KDIR=$PWD/kernel" CC=clang-22 KERNEL_CC=custom modules
}

test_public_headers_compile_as_c11_and_as_cpp() {
	local header flags=(-Wall -Wextra -Wpedantic -Werror -fsyntax-only "-I$tests/../uapi")

	for header in "$tests"/../{tools/libkbloom/kbloom.h,uapi/linux/*.h,uapi/linux/*/*.h}; do
		printf '#include "%s"\nextern int unused;\n' "$header" >source
		gcc-12 -x c -std=c11 "${flags[@]}" source
		gcc -x c -std=c11 "${flags[@]}" source
		# C++ has flexible array members only as an extension.
		g++ -x c++ -std=c++11 "${flags[@]}" -Wno-pedantic source
		g++ -x c++ -std=c++23 "${flags[@]}" -Wno-pedantic source
	done
}

test_install_tools_stays_inside_its_prefix() {
	local prefix=$PWD/stage/opt/bloom options=(KDIR=/nonexistent "DESTDIR=$PWD/stage" PREFIX=/opt/bloom)

	run_make -j2 "${options[@]}" install-tools
	assert_output '' find stage ! -type d ! -path 'stage/opt/bloom/*'
	assert_output "bloomctl $(<"$tests/../VERSION")" "$prefix/bin/bloomctl" --version
	ls "$prefix"/share/man/man{3/libkbloom.3,4/bloom.4,8/bloomctl.8}
	assert_result 1 '' grep -v '^kbloom_' <(nm -gj --defined-only "$prefix/lib/libkbloom.a")

	cat >program.c <<-END
		#include <kbloom.h>
		int main(void)
		{
			struct bloom_config config = { .bits = 480, .hashes = 4 };
			struct kbloom *filter;

			return kbloom_create_in(&filter, &config, KBLOOM_IN_PROCESS) ||
			       kbloom_add(filter, "a", 1) != 1 || kbloom_query(filter, "a", 1) != 1;
		}
	END
	export PKG_CONFIG_PATH=$prefix/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$PWD/stage
	# shellcheck disable=SC2046 # lists of flags
	gcc -o shared program.c $(pkg-config --cflags --libs kbloom)
	# shellcheck disable=SC2046
	gcc -static -o static program.c $(pkg-config --static --cflags --libs kbloom)
	LD_LIBRARY_PATH=$prefix/lib ./shared
	./static

	run_make "${options[@]}" uninstall-tools
	assert_output '' find stage ! -type d
}

test_a_thread_may_exit_after_dlclose() {
	local build=$tests/../build

	run_make -j2 tools build/bin/unload-library
	"$build/bin/unload-library" "$build/lib/libkbloom.so.1"
	gcc -shared -o plugin.so -Wl,--whole-archive "$build/lib/libkbloom.a" -Wl,--no-whole-archive -lsodium -lz
	"$build/bin/unload-library" ./plugin.so
}

# shellcheck disable=SC2317 # the README's commands call these functions
test_the_readme_names_the_header_packages_of_each_flavour() {
	local release

	uname() { echo "${release%:*}"; }
	sudo() { echo "${@:3:2}"; }
	make() { :; }
	for release in 6.1.0-28-amd64:amd64 6.1.0-28-cloud-arm64:cloud-arm64 6.1.0-28-686-pae:686-pae \
		6.12.43+deb13-cloud-amd64:cloud-amd64 7.3.1+deb13-rt-amd64:rt-amd64; do
		assert_output "linux-headers-${release%:*} linux-headers-${release#*:}" \
			eval "$(grep -E '^(flavour=|sudo apt install)' "$tests/../README.md")"
	done
}

test_dkms_gets_every_source_of_the_modules() {
	local top=$tests/..

	# shellcheck disable=SC2016 # make expands this
	make -s --no-print-directory -C "$top" --eval 'print-sources: ; @printf "%s\n" $(MODULE_SOURCES)' \
		print-sources | sort >installed
	(cd "$top" && find Kbuild VERSION ./*.[ch] src -type f) | sed 's,^\./,,' |
		grep -E '^Kbuild$|^VERSION$|/Kbuild$|\.[ch]$' | grep -v '^src/compat/userspace\|\.mod\.c$' |
		sort | diff - installed
}
