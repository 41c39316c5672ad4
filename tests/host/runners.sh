# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# The runners and the assertions fail when they should.

# run_assertion COMMAND...: in a separate shell, since a failed assertion exits.
run_assertion() {
	# shellcheck disable=SC2016 # the inner shell expands these
	bash -c '. "$0/cli/helpers"; run() { "$@"; }; call() { run "$@"; }; call "$@"' "$tests" "$@"
}

test_each_filter_must_select_a_test() {
	expect 2 "^filter 'no_such_test' selects no test$" host-test bloom_batch/ no_such_test
	expect 2 "^filter 'no_such_test' selects no test$" "$tests/cli/run" --native files/ no_such_test
	expect 2 "^filter '@concurent' selects no test$" "$tests/cli/run" @concurent
}

# run_shell_suite [FILTER...]: run the tests of ./suite.sh, which is read from standard input.
run_shell_suite() {
	sed 's/^\t//' >suite.sh
	"$tests/cli/run" --suite . "$@"
}

# Each test of the program is named after the function that it runs.
build_c_suite() {
	cat >suite.c <<-'END'
		#include <stdlib.h>
		#include <unistd.h>
		#include "runner.h"

		static void passes(const void *) {}
		static void skips(const void *) { skip_test("no device"); }
		static void fails(const void *) { fail_test("suite.c", 7, "count", "is %d", 3); }
		static void crashes(const void *) { abort(); }
		static void hangs(const void *) { pause(); }

		[[gnu::constructor]] static void register_tests(void)
		{
			register_test("skips", "", skips, nullptr);
			register_test("passes", "@quick", passes, nullptr);
			register_test("fails", "", fails, nullptr);
			register_test("crashes", "", crashes, nullptr);
			register_test("hangs", "", hangs, nullptr);
		}
	END
	gcc -std=gnu23 -D_GNU_SOURCE "-I$tests" -o suite suite.c "$tests/runner.c"
}

# format_tap TEST_COUNT LINE...
format_tap() {
	printf '%s\n' 'TAP version 13' "1..$1" "${@:2}"
}

test_c_runner_reports_each_outcome() {
	build_c_suite
	assert_result 1 "$(format_tap 4 'ok 1 - skips # SKIP no device' 'ok 2 - passes' \
		'# suite.c:7: count: is 3' 'not ok 3 - fails' '# terminated by signal 6' 'not ok 4 - crashes')" \
		./suite skips @quick fails crash
	assert_output "$(format_tap 1 'ok 1 - passes')" ./suite @quick
	BLOOM_TEST_TIMEOUT=1 expect 1 'timed out after 1 seconds.*not ok 1 - hangs$' ./suite hangs
}

test_shell_runner_reports_each_outcome() {
	assert_result 1 "$(format_tap 4 '# shown' 'ok 1 - suite/passes' 'ok 2 - suite/skips # SKIP no device' \
		'# line 8: failed: false' 'not ok 3 - suite/fails' \
		'# line 12: failed: sh -c "exit 77"' 'not ok 4 - suite/fails_with_77')" run_shell_suite <<'END'
	test_passes() {
		printf '%s\n' hidden '# shown'
	}
	test_skips() {
		skip no device
	}
	test_fails() {
		false
		echo unreachable
	}
	test_fails_with_77() {
		sh -c "exit 77"
	}
END
}

test_shell_runner_times_out_and_tears_down() {
	BLOOM_TEST_TIMEOUT=3 expect 1 $'# set up\n# timeout: sending.*# torn down\nnot ok 1 - suite/hangs$' \
		run_shell_suite <<'END'
	set_up() { echo set up; }
	tear_down() { echo torn down; }
	test_hangs() {
		sleep infinity
	}
END
}

test_selection_by_tag_and_by_name() {
	local suite=$'test_first() { # @slow\n:\n}\ntest_second() {\n:\n}'

	assert_output "$(format_tap 1 'ok 1 - suite/first')" run_shell_suite @slow <<<"$suite"
	assert_output "$(format_tap 1 'ok 1 - suite/second')" run_shell_suite suite/sec <<<"$suite"
	expect 2 'malformed test definition' run_shell_suite <<<'test_Third () {'
	expect 2 'selects no test' run_shell_suite </dev/null
}

test_install_steps_share_state_and_stop_at_a_failed_command() {
	cat >guest <<-END
		. "$tests/install/guest-helpers"
		create_file() { touch file; false; rm file; }
		find_file() { ls file; }
		add_step 'first step' create_file
		add_step 'second step' find_file
	END
	expect 0 $'^TAP version 13\n1..2\n.*# \\+ false\nnot ok 1 - first step\nok 2 - second step$' bash guest
}

test_summary_counts_the_results_of_every_stream() {
	{ format_tap 2 'ok 1 - a' 'ok 2 - b # SKIP no device' && format_tap 1 '# ok' 'ok 1 - c'; } >passing
	assert_output '2 passed, 0 failed, 1 skipped' "$tests/summarize-tap" passing
	format_tap 2 'ok 1 - a' 'not ok 2 - b' 'Bail out! status 1' >failing
	assert_result 1 $'failing: not ok 2 - b\n3 passed, 1 failed, 1 skipped' "$tests/summarize-tap" passing failing
}

# assert_log_fails PATTERN: the log on standard input fails, even after one that passes.
assert_log_fails() {
	format_tap 1 'ok 1 - a' >passing
	cat >log
	expect 1 "^log: $1.* 1 failed" "$tests/summarize-tap" passing log
}

test_summary_fails_an_incomplete_log() {
	assert_log_fails 'no test passed' </dev/null
	assert_log_fails 'planned 0 tests, but 1 ran' <<<'ok 1 - a'
	assert_log_fails 'the plan is missing' <<<$'TAP version 13\nok 1 - a'
	format_tap 1 'ok 1 - a # SKIP no device' | assert_log_fails 'no test passed'
	format_tap 1 'ok 1 - a' 'ok 2 - b' | assert_log_fails 'planned 1 tests, but 2 ran'
	format_tap 1 'ok 1 - a' 'Bail out! status 125' | assert_log_fails 'Bail out! status 125'
	{ format_tap 2 'ok 1 - a' && format_tap 1 'ok 1 - b'; } | assert_log_fails 'planned 2 tests, but 1 ran'
}

test_assertions_check_the_status_and_the_error() {
	expect 1 'expected status 0' run_assertion assert_output text sh -c 'echo text; exit 1'
	expect 1 'would accept any error' run_assertion expect 1 . sh -c 'echo text; exit 1'
	expect 1 'would accept any error' run_assertion assert_error '' no-such-command
}

test_a_kunit_log_with_missing_or_failed_cases_fails() {
	local case_count

	"$tests/kunit/parse-results" <<<'    ok 1 first # SKIP no device' >tap || true
	case_count=$(sed -n 's/^1\.\.//p' tap)
	grep -x 'ok 1 - first # SKIP no device' tap
	seq -f '    ok %g case' $((case_count - 1)) >log
	expect 1 "the log has $((case_count - 1)) of $case_count cases$" "$tests/kunit/parse-results" <log
	expect 0 $'\nok [0-9]+ - last$' "$tests/kunit/parse-results" < <(cat log - <<<'    ok 1 last')
	expect 1 $'\nnot ok [0-9]+ - last$' "$tests/kunit/parse-results" < <(cat log - <<<'    not ok 1 last')
}
