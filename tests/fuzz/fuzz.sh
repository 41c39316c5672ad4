# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Each fuzzer builds, and runs for two seconds without a report.

test_lists() {
	"$tests/fuzz/run" 2 lists
}

test_addresses() {
	"$tests/fuzz/run" 2 addresses
}

test_saved() {
	"$tests/fuzz/run" 2 saved
}
