# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# URLs and lists of sources, against a server in the test's own namespace.
# shellcheck source=tests/cli/server.sh
. "$tests/cli/server.sh"

test_urls_mixed_with_files() {
	start_server
	echo 2001:db8::1 >mine
	write_response moved $'302 Found\r\nLocation: /other' ''
	write_response other '200 OK' 198.51.100.0/24
	bloomctl load threats --type ip "$server_url/feed" mine "$server_url/moved"
	assert_output $'192.0.2.1\n192.0.2.2\n198.51.100.0/24\n2001:db8::1' sort <(bloomctl show threats)
}

# assert_replace_fails PATTERN URL [OPTION...]
assert_replace_fails() {
	assert_error "$1" load threats --replace "$server_url/feed" "${@:2}"
	assert_output 203.0.113.5 bloomctl show threats
}

test_any_failed_source_preserves_the_old_list() {
	start_server
	echo 203.0.113.5 | bloomctl load threats --type ip
	write_response missing '404 Not Found' $'192.0.2.9\n'
	write_response partial '206 Partial Content' $'192.0.2.9\n'
	write_response short '200 OK' $'192.0.2.9\n192.0.2.1' 100
	write_response stalled '200 OK' $'192.0.2.9\n' 100
	touch stalled.stall
	write_response empty '200 OK' ''
	write_response portal '200 OK' '<html>Log in</html>'
	write_response local $'302 Found\r\nLocation: file://'"$PWD/mine" ''
	echo 192.0.2.9 >mine
	printf 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\na\r\n192.0.2.9\n\r\n' >chunks.http

	assert_replace_fails 'source 2.*404' "$server_url/missing"
	assert_replace_fails 'source 2.*206' "$server_url/partial"
	assert_replace_fails 'source 2.*bytes remaining' "$server_url/short"
	assert_replace_fails 'source 2.*closed' "$server_url/chunks"
	assert_replace_fails 'timed out' "$server_url/stalled" --fetch-timeout 10s
	assert_replace_fails empty "$server_url/empty"
	assert_replace_fails 'source 2\):1' "$server_url/portal"
	assert_replace_fails 'source 2.*file' "$server_url/local"
	assert_replace_fails 'connect' http://127.0.0.1:8081/
	expect 2 'cannot run curl' env PATH=/usr/local/bin bloomctl load threats --replace "$server_url/feed"
}

# write_encoded_response NAME ENCODING FILE
write_encoded_response() {
	write_response "$1" $'200 OK\r\nContent-Encoding: '"$2" '' "$(stat -c %s "$3")"
	cat "$3" >>"$1.http"
}

test_a_gzip_encoding_is_checked_to_its_end() {
	start_server
	echo 203.0.113.5 | bloomctl load threats --type ip
	seq -f 198.51.100.%g 1 9 | gzip >whole.gz
	head -c -8 whole.gz >cut.gz
	gzip <whole.gz >twice.gz
	write_encoded_response cut gzip cut.gz
	write_encoded_response twice gzip twice.gz
	write_encoded_response brotli br /dev/null

	assert_replace_fails 'truncated' "$server_url/cut"
	assert_replace_fails 'Content-Encoding is not gzip' "$server_url/brotli"
	bloomctl load threats --replace "$server_url/twice"
	assert_info threats count=9
}

test_an_error_page_with_status_200_is_rejected() {
	start_server
	echo 203.0.113.5 | bloomctl load threats --type ip
	write_response limit '200 OK' 'Rate limit exceeded'
	write_response client '200 OK' 'ERROR: Too many requests from 203.0.113.1'
	write_response json '200 OK' '{"error": "quota exceeded", "ip": "203.0.113.1"}'
	write_response portal '200 OK' $'<!DOCTYPE html>\n<p>Log in</p>\n'

	assert_replace_fails 'text but no entry' "$server_url/limit"
	assert_replace_fails 'looks like an error message' "$server_url/client"
	assert_error 'looks like an error message' load new --type ip --column ip "$server_url/json"
	assert_error 'is HTML' load words "$server_url/portal"
}

test_https_without_a_length_needs_force() {
	local url=https://127.0.0.1:8443

	start_server
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
	export CURL_CA_BUNDLE=$PWD/certificate.pem
	printf 'HTTP/1.0 200 OK\r\n\r\n192.0.2.9\n' >unframed.http
	openssl s_server -quiet -HTTP -accept 127.0.0.1:8443 -key key.pem -cert certificate.pem &
	wait_until curl -so /dev/null "$url/feed.http"

	bloomctl load threats --type ip "$url/feed.http"
	assert_error 'no Content-Length.*--force' load threats --replace "$url/unframed.http"
	bloomctl load threats --replace --force "$url/unframed.http"
	assert_output 192.0.2.9 bloomctl show threats
}

test_messages_keep_a_feeds_key_secret() {
	start_server
	write_response hushhush '403 Forbidden' ''
	printf '# Feeds\n%s\n' 'http://me:hushhush@127.0.0.1:8080/hushhush?key=hushhush' >sources
	expect 2 "^bloomctl: cannot fetch $server_url \(sources:2\): [^/]*403$" bloomctl load threats --sources sources

	write_response hushhush '200 OK' $'192.0.2.1\nno list named /hushhush\n'
	expect 2 "^bloomctl: $server_url \(sources:2\):2: no address on this line[^/]*$" bloomctl load threats --sources sources
}

test_a_list_of_sources() {
	start_server
	echo 2001:db8::1 >'my list'
	printf '\xef\xbb\xbf# Feeds\r\n\r\n  %s  # hourly\r\n--fetch-timeout 1m\r\nmy list' "$server_url/feed" >sources
	bloomctl load threats --sources sources
	assert_info threats type=ip count=3

	echo '# none' >sources
	assert_error 'lists no file or URL' load threats --replace --sources sources
	echo --frobnicate >sources
	assert_error sources:1 load threats --replace --sources sources
	assert_info threats count=3
}
