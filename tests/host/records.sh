# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# --column and --where for text and hex keys, and the records that query and dedup print.

md5=d41d8cd98f00b204e9800998ecf8427e
sha256=e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855

# assert_keys FILE-CONTENT 'KEY...' OPTION...: the file has exactly these keys, in both line ends.
assert_keys() {
	local keys file

	read -ra keys <<<"$2"
	printf '%b\n' "$1" >unix
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' unix | head -c -2; } >windows
	for file in unix windows; do
		rm -f keys
		bloomctl load ./keys "${@:3}" "$file"
		assert_info ./keys "count=${#keys[@]}"
		assert_present ./keys "${keys[@]}"
	done
}

# assert_advice_works FILE-CONTENT KEY OPTION...: the error or warning suggests options that load KEY.
assert_advice_works() {
	local message advice

	printf '%b\n' "$1" >list
	message=$(bloomctl load ./first "${@:3}" list 2>&1) || true
	[[ $message =~ (--(column|delimiter)\ [^[:space:],]+)+ ]] || fail "no advice in: $message"
	read -ra advice <<<"${BASH_REMATCH[0]//\'/}"
	rm -f first second
	bloomctl load ./second "${@:3}" "${advice[@]}" list
	assert_present ./second "$2"
}

test_a_comment_chooses_no_delimiter() {
	assert_keys '# ads, trackers\n0.0.0.0 bad.example\n0.0.0.0\tworse.example # a, b' \
		'bad.example worse.example' --column 2
	assert_keys '; zone\nbad.example CNAME .' bad.example --column 1
	assert_keys '#Fields: date host\n2025-01-05 bad.example' bad.example --column host
	assert_keys 'tag,n\n#1,a\n#two,b' '#1 #two' --column tag
}

test_a_known_format_loaded_as_text_prints_a_warning() {
	expect 0 'hosts file.*--column 2' bloomctl load ./hosts <<<$'# ads\n0.0.0.0 bad.example'
	assert_present ./hosts '0.0.0.0 bad.example'
	expect 0 'adblock' bloomctl load ./adblock <<<$'! Title\n||bad.example^'
	expect 0 'JSON.*--column \.' bloomctl load ./json <<<'["bad.example","worse.example"]'
	assert_keys '["bad.example","worse.example"]' 'bad.example worse.example' --column .
	expect 0 '^\./plain: 1 key, [^;]*$' bloomctl load ./plain <<<bad.example
}

test_every_type_reads_a_spreadsheet() {
	local above key type

	for type in hex ip text; do
		key=$md5
		[[ $type != ip ]] || key=192.0.2.1
		for above in '' 'Export of January\n' 'Export of January,,\n,,\n' 'sep=,\n'; do
			assert_keys "${above}key,note,n\n\"$key\",\"a, \"\"b\"\"\nc\",1\n,," "$key" \
				--type "$type" --column key
			[[ $type == text ]] ||
				assert_keys "${above}key,note,n\n$key,\"a\nb\",1\n,," "$key" --type "$type"
		done
		assert_keys "sep=;\nn;key\n1,5;$key" "$key" --type "$type" --column key
	done
}

test_a_comment_among_digests_is_not_a_key() {
	assert_error ':2: ' load ./sums --type hex <<<"$sha256"$'\n12 files\n'"$sha256"
	assert_error ':3: ' load ./sums --type hex <<<"$sha256  a"$'\n'"$sha256  b"$'\n12 files'
}

test_several_columns() {
	assert_keys "md5,sha256\n$md5,$sha256" "$md5 $sha256" --type hex --column md5 --column sha256
	assert_keys '{"a":"x","b":["y","z"]}' 'x y z' --column a --column .b
	bloomctl load ./set --type ip <<<$'192.0.2.1\n192.0.2.2\n192.0.2.3'
	bloomctl remove ./set --column 1 --column 2 <<<192.0.2.1,192.0.2.3
	assert_output 192.0.2.2 bloomctl show ./set
	assert_error 'one --column' query ./keys --column 1 --column 2 <<<'x,y'
	assert_output $'a,bc,1\nab,c,2' bloomctl dedup --column 1 --column 2 <<<$'a,bc,1\nab,c,2\na,bc,3'
	assert_output $'{"a":1}\n{"b":1}' bloomctl dedup --column a --column b <<<$'{"a":1}\n{"b":1}'
}

test_dedup_loses_no_record() {
	local records=$'{"url":null}\n{"url":null}\n{"url":""}\n{"n":3}\n{"n":3}'

	assert_output $'id,url\n1,a\n2,' bloomctl dedup --column url <<<$'id,url\n1,a\n2,\n3,\n4,a'
	assert_output $'id,url\n1,a\n2\n3' bloomctl dedup --column url <<<$'id,url\n1,a\n2\n3'
	assert_output "$records" bloomctl dedup --column url <<<"$records"$'\n{"url":""}'
	assert_output $'1,"a\r\n\r\nb"\r' bloomctl dedup --column 2 <<<$'1,"a\r\n\r\nb"\r\n2,"a\r\n\r\nb"\r'

	records=$'{"id":1,"user":{"id":7}}\n{"id":7}'
	assert_error '\.id.*\.user\.id' dedup --column id <<<"$records"
	assert_output "$records" bloomctl dedup --column .id <<<"$records"
}

test_query_prints_whole_records() {
	local records=$'{"user": "ada", "n": 1.50}\n{"user":null}\n{"n":3}\n{"user":["bob","ada"]}'

	bloomctl load ./users <<<ada
	assert_output "$(sed -n '1p;4p' <<<"$records")" bloomctl query ./users --column user <<<"$records"
	assert_output "$(sed -n 2,3p <<<"$records")" bloomctl query -v ./users --column user <<<"$records"
	assert_output $'2,\n3' bloomctl query -v ./users --column 2 <<<$'1,ada\n2,\n3'
	assert_output 'b,ada' bloomctl query ./users --column 2 --where 1=B <<<$'a,ada\nb,ada\nb,bob'
}

test_invalid_json_lines_are_counted() {
	expect 0 'skipped 2 invalid lines' bloomctl load ./users --column user --skip-invalid \
		<<<$'{"user":"ada"}\npanic: oops\n{"user":"eve","n\n{"user":"bob"}'
	assert_info ./users count=2
	assert_present ./users ada bob
}

test_advice_works() {
	assert_advice_works '{"prefixes":[{"cidr":"192.0.2.0/24","n":1}]}' 192.0.2.9 --type ip
	assert_advice_works '192.0.2.0,192.0.2.77,ZZ' 192.0.2.9 --type ip
	assert_advice_works '192.0.2.0\t24\n198.51.100.128\t25' 192.0.2.9 --type ip
	assert_advice_works "1001,$md5" "$md5" --type hex
	assert_advice_works '0.0.0.0 bad.example' bad.example
}

test_no_repeated_option_is_dropped() {
	echo a >list
	assert_error '--type .*twice' load ./keys --type ip --type text list
	assert_error '--fpr .*twice' load ./keys --fpr 1e-3 --fpr 1e-9 list
	assert_error '--delimiter .*twice' load ./keys --delimiter , --delimiter ';' list
	bloomctl load ./keys --type text --type text list
	assert_error 'FIELD=VALUE' load ./other --where region list
}

test_an_open_quote_is_refused_at_the_limit() {
	local options

	for options in '--column 2' '--column b' '--type ip' '--type hex' '--type ip --where 1=a'; do
		# shellcheck disable=SC2086 # a list of options
		assert_error 'limit of 1 MiB' load ./keys $options < <(printf 'key,b\nab,"b\n' && yes)
	done
}
