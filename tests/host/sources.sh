# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016
# Sources files, --pipe, --dry-run and the output of load. tests/cli/sources.sh has the URLs.

refresh=(bloomctl load ./set --replace --sources sources)

set_up() {
	export XDG_CACHE_HOME=$PWD/cache
}

show_sorted() {
	bloomctl show ./set | sort | xargs
}

test_a_sources_file_of_version_2_means_what_it_did() {
	printf 'IP Address,x\n11.0.0.1,a\n' >'my list'
	printf 'IP Address\n11.0.0.2\n' >'odd --column 2'
	printf 'IP Address\n11.0.0.3\n' >"it's \"mine\"#1"
	printf '%s\r\n' $'\xef\xbb\xbf  my list  # first' 'odd --column 2' "it's \"mine\"#1" '--column IP Address # title' >sources
	"${refresh[@]}"
	assert_output '11.0.0.1 11.0.0.2 11.0.0.3' show_sorted
}

test_the_last_column_line_counts() {
	printf 'a,b\n11.0.0.1,12.0.0.1\n' >table
	printf '%s\n' table '--column a' '--column b' >sources
	expect 0 'column b in sources overrides --column a' "${refresh[@]}"
	assert_output 12.0.0.1 show_sorted
}

test_the_options_of_a_source_override_those_for_all() {
	printf 'a,b,kind\n11.0.0.1,12.0.0.1,x\n11.0.0.2,12.0.0.2,y\n' >'my table'
	printf 'a,kind\n10.0.0.1,x\n' >private
	cat >sources <<-'END'
		my table
		my table --column=b
		my table	--where "kind=y"   # the column is inherited
		private --local keep
		--column a
		--where kind=x
	END
	"${refresh[@]}"
	assert_output '10.0.0.1 11.0.0.1 11.0.0.2 12.0.0.1' show_sorted
	assert_info ./set local=refuse
}

# assert_line_fails PATTERN LINE
assert_line_fails() {
	printf '%s\n' list "$2" >sources
	expect 2 "^bloomctl: sources:2: .*$1" "${refresh[@]}"
}

test_invalid_lines() {
	echo 11.0.0.1 >list
	assert_line_fails 'quote is not closed' 'list --pipe "cat'
	assert_line_fails 'neither an option nor its value' 'list --pipe cut -f 2'
	assert_line_fails "'--type' is not a valid option of one source" 'list --type ip'
	assert_line_fails "'--column' is not a valid option.*missing" 'list --column'
	assert_line_fails 'apply only to a URL' 'list --interval 1h'
	assert_line_fails 'text follows the quoted value' '--pipe "cat" | cat'
	assert_line_fails "'--dry-run' is not a valid option" --dry-run
	assert_error 'needs --sources' load ./set --type ip list --interval 1h
	[[ ! -e set ]]
}

test_pipe() {
	printf 'x #11.0.0.1\n' >list
	cat >sources <<-'END'
		list --pipe "tr -d ' #' | awk -F x \"{ print \\$2 }\""  # a comment
		list --pipe 'awk -F "#" "{ print \$2 0 }"'
	END
	"${refresh[@]}"
	assert_output '11.0.0.1 11.0.0.10' show_sorted

	printf '%s\n' list "--pipe \"sed 's/x #1/2/'\" # for all" >sources
	"${refresh[@]}"
	assert_output 21.0.0.1 show_sorted
	bloomctl load ./set --replace --pipe 'cut -d "#" -f 2' <list
	assert_output 11.0.0.1 show_sorted
}

test_a_pipe_fails_if_any_stage_does() {
	local command

	echo 11.0.0.1 >list
	bloomctl load ./set --type ip <<<12.0.0.1
	for command in '(cat; false) | cat' 'false; cat' 'cat | no-such-program | cat' 'cat; kill -9 $$'; do
		assert_error 'pipe command failed with status' load ./set --replace list --pipe "$command"
	done
	assert_error 'status 3: oops\\x1b' load ./set --replace list --pipe 'printf "oops\e\n" >&2; exit 3'
	assert_error 'timed out' load ./set --replace list --pipe 'sleep 100 | cat' --fetch-timeout 1s
	assert_output 12.0.0.1 show_sorted
}

test_sources_together_cannot_cover_every_address() {
	seq -f %g.0.0.0/8 1 120 >low
	seq -f %g.0.0.0/8 121 223 >high
	printf '%s\n' low high '--local skip' >sources
	expect 2 'high:.*every address' "${refresh[@]}"
}

get_file_identity() {
	stat -c '%i %y' set
}

test_an_unchanged_refresh_says_so_and_keeps_the_file() {
	local options identity

	for options in '--type ip' '--type ip --fpr 0.5' '--type text' '--type text --grow' '--type text --seed 1'; do
		rm -f set
		seq -f 11.0.0.%g 200 >list
		echo list >sources
		# shellcheck disable=SC2086 # a list of options
		set -- $options
		"${refresh[@]}" "$@"
		[[ $2 != ip ]] || bloomctl except ./set 99.0.0.1
		identity=$(get_file_identity)
		expect 0 '; unchanged$' "${refresh[@]}" "$@"
		assert_output "$identity" get_file_identity

		sed -i s/11.0.0.7$/11.0.1.7/ list
		[[ $("${refresh[@]}" "$@") != *unchanged ]]
		assert_present ./set 11.0.1.7
		[[ $("${refresh[@]}" "$@" --readable) != *unchanged ]]
	done
}

test_a_refresh_renews_timeouts() {
	echo list >sources
	echo 11.0.0.1 >list
	"${refresh[@]}"
	echo '11.0.0.1 timeout 100' >list
	[[ $("${refresh[@]}") != *unchanged && $("${refresh[@]}") != *unchanged ]]
	echo 11.0.0.1 >list
	"${refresh[@]}"
	assert_output 11.0.0.1 show_sorted
}

get_dry_run_geometry() {
	bloomctl "$@" --dry-run | sed -E 's/.*\(([0-9]+) bits\), with ([0-9]+) hash.*/bits=\1 hashes=\2/'
}

test_a_dry_run_predicts_the_geometry() {
	local command geometry

	seq 5000 >list
	for command in 'create ./set --bits 1001 --hashes 1' 'create ./set --elements 12345 --fpr 1%' \
		'create ./set --elements 1M --layout blocked' 'load ./set list' 'load ./set list --fpr 0.01 --elements 9999'; do
		# shellcheck disable=SC2086 # lists of arguments
		{
			geometry=$(get_dry_run_geometry $command)
			[[ ! -e set ]]
			bloomctl $command
			assert_info ./set $geometry
		}
		rm set
	done

	geometry=$(get_dry_run_geometry create ./set --elements 5000 --grow)
	bloomctl create ./set --elements 5000 --grow
	bloomctl add ./set key
	assert_info ./set "${geometry% *}"
}

test_a_dry_run_allocates_no_bitmap_and_needs_no_module() {
	export ASAN_OPTIONS=$ASAN_OPTIONS:hard_rss_limit_mb=200
	expect 0 '^huge: would take 5.39 GB \([0-9]+ bits\), with 30 hashes, for 1000000000 keys, at a false-positive rate of 1e-09$' \
		bloomctl create huge --elements 1G --dry-run
	expect 0 'would take 5\.[0-9]+ GB' bloomctl load huge --elements 1G --dry-run <<<key
	expect 0 'exact set' bloomctl create hosts --type ip --dry-run
	assert_error 'exceed the limit' create huge --elements 10G --fpr 1e-6 --dry-run
	assert_error 'cannot reach' create huge --elements 1G --fpr 1e-18 --dry-run
}

test_a_dry_run_counts_the_changes_of_an_exact_set() {
	local identity

	printf '%s\n' 11.0.0.{1,2,3} 12.0.0.0/24 2001:db8::1 >list
	expect 0 '4 hosts, 1 network, .*exact; would add 5 and remove 0 entries$' bloomctl load ./set --type ip list --dry-run
	bloomctl load ./set --type ip list
	identity=$(get_file_identity)
	printf '%s\n' 11.0.0.{1,4,4} 12.0.0.0/23 12.0.0.5 2001:db8::1 >list
	expect 0 'would add 3 and remove 3 entries$' bloomctl load ./set --replace list --dry-run
	echo list >sources
	expect 0 'would add 3 and remove 3 entries$' "${refresh[@]}" --dry-run
	assert_output "$identity" get_file_identity
	[[ ! -e cache ]]
}

test_the_summary_does_not_hide_keys_that_were_false_positives() {
	expect 0 '^./set: 100000 keys with any repeats, ' bloomctl load ./set --fpr 0.1 <(seq 100000)
	expect 0 '^./few: 2 keys, ' bloomctl load ./few <<<$'a\nb\na'
}

# The load is stopped while it reads, so that it is long enough on any machine.
test_a_long_load_on_a_terminal_shows_the_time_left() {
	seq 3000000 >list
	cat >load.sh <<-'END'
		bloomctl load ./set list &
		while kill -STOP $! 2>/dev/null; do sleep 0.1; kill -CONT $! 2>/dev/null; sleep 0.01; done
	END
	script -qc 'bash load.sh' output >/dev/null
	expect 0 $'\r(read|added) [0-9]+ keys, [0-9]+%, [0-9ms]+ left.*\r.\\[K./set: 3000000 keys' cat output
}
