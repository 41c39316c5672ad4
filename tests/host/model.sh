# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Random changes to an exact set in the process, compared with the model of tests/stress/model.c.

test_exact_set_matches_the_model() {
	ASAN_OPTIONS=detect_leaks=1 model 150 process
}
