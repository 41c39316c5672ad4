# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Shared by the benchmark scripts. They print one sample per line:
#
#	GROUP CELL NAME METRIC VALUE

round_count=${BLOOM_TEST_REPEATS:-5}

run_rounds() {
	local round

	for ((round = 0; round < round_count; round++)); do "$@"; done
}

# time_command NAME METRIC COMMAND...: print milliseconds, and set peak_bytes to the peak RSS.
time_command() {
	local start

	rm -f output
	start=${EPOCHREALTIME/./}
	/usr/bin/time -o peak -f %M "${@:3}" >output
	echo "$1 $2 $(((${EPOCHREALTIME/./} - start) / 1000))"
	peak_bytes=$(($(tail -n 1 peak) * 1024))
}

# assert_line_count COUNT: the last command must have printed COUNT lines, plus or minus 2.
assert_line_count() {
	local difference=$(($(wc -l <output) - $1))

	((difference * difference <= 4))
}

# label_samples GROUP CELL: prefix these to each "NAME METRIC VALUE" on standard input.
label_samples() {
	local line

	while read -r line; do
		echo "$1 $2 $line"
	done
}

# get_bpf_hash_count ELEMENTS DIGITS: the fewest hashes with which the BPF map meets the rate.
# The map takes 1.4 bits per key for each hash, rounded up to a power of two.
get_bpf_hash_count() {
	mawk -v n="$1" -v digits="$2" 'BEGIN {
		for (k = 1; k < 15; k++) {
			for (m = 64; m < n * k * 1.4; m *= 2)
				;
			if ((1 - exp(-k * n / m)) ^ k <= 10 ^ -digits)
				break
		}
		print k
	}'
}
