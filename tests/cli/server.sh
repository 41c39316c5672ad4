# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# An HTTP server in the test's own namespace.

server_url=http://127.0.0.1:8080

# The response to GET /NAME is the file NAME.http, including its headers. It is 304 instead if the
# request has that file's ETag. If NAME.stall exists, the connection then stays open. Each request
# is appended to NAME.requests. Port 8082 is a second server for the same files.
start_server() {
	unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
	ip link set lo up
	mkdir -p /var/cache/bloom
	mount -t tmpfs none /var/cache/bloom
	cat >answer <<-'END'
		#!/bin/bash
		read -r _ path _
		path=.${path%%\?*} request=GET$'\n' etag=
		while read -r line && [[ $line != $'\r' ]]; do
			request+=${line%$'\r'}$'\n'
			[[ $line != If-None-Match:* ]] || etag=${line#*: }
		done
		printf %s "$request" >>"$path.requests"
		if [[ $etag && $(<"$path.http") == *"ETag: $etag"* ]]; then
			printf 'HTTP/1.1 304 Not Modified\r\n\r\n'
		else
			cat "$path.http"
		fi
		[[ ! -e $path.stall ]] || sleep 100
	END
	chmod +x answer
	busybox nc -ll -p 8080 -e ./answer &
	busybox nc -ll -p 8082 -e ./answer &
	write_response feed '200 OK' $'192.0.2.1\n192.0.2.2\n'
	wait_until curl -so /dev/null "$server_url/feed"
	wait_until curl -so /dev/null http://127.0.0.1:8082/feed
	rm feed.requests
}

# write_response NAME STATUS BODY [LENGTH]: STATUS may be followed by more headers.
write_response() {
	printf 'HTTP/1.1 %s\r\nContent-Length: %s\r\n\r\n%s' "$2" "${4-${#3}}" "$3" >"$1.http"
}

count_requests() {
	grep -cx GET "$1.requests"
}
