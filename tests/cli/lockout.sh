# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# No command drops the SSH session that runs it, unless it is given --force.
# shellcheck source=tests/cli/connections.sh
. "$tests/cli/connections.sh"

start_sshd() {
	connect
	ssh-keygen -q -t ed25519 -N '' -f key
	mkdir -p /run/sshd
	printf '%s\n' "root:*:0:0::$PWD:/bin/bash" 'sshd:*:65534:65534::/run/sshd:/bin/false' >passwd
	mount --bind passwd /etc/passwd
	"$tests/../build/sshd" -De -f /dev/null -h "$PWD/key" -o "AuthorizedKeysFile=$PWD/key.pub" \
		-o StrictModes=no -o LoginGraceTime=0 -o KexAlgorithms=curve25519-sha256 2>sshd.log &
	wait_until grep -q 'listening on ::' sshd.log
}

# run_over_ssh ADDRESS FUNCTION: run a function of this file in a session from the far namespace.
run_over_ssh() {
	run_in far ssh -nF /dev/null -i key -o BatchMode=yes -o StrictHostKeyChecking=no \
		-o UserKnownHostsFile=/dev/null -o LogLevel=error "root@$1" \
		"$tests/cli/run" --one "$2" "$tests/cli/"{helpers,lockout.sh}
}

assert_refused() {
	assert_error 'would lock you out.*--force' "$@"
}

try_to_list_the_client() {
	local client=${SSH_CONNECTION%% *}

	printf '%s\n' 198.18.0.0/24 2001:2::/64 >networks
	bloomctl load threats --type ip networks
	assert_refused block threats
	assert_refused block threats --stateless --port tcp/22 --interface near
	assert_refused block threats --dst --port tcp/1024-65535
	bloomctl block threats --port tcp/23,udp/22
	bloomctl block threats --interface elsewhere
	bloomctl save threats networks.bloom

	bloomctl load threats --replace <<<192.0.2.1
	bloomctl block threats
	assert_refused load threats --replace networks
	assert_refused restore threats networks.bloom --replace
	assert_refused merge threats networks.bloom
	assert_refused add threats "$client"
	assert_refused add threats 198.18.0.0/24 2001:2::/64 --timeout 1h
	assert_refused dedup threats <<<"$client"
	bloomctl except threats "$client"
	bloomctl load threats --replace networks
	assert_refused except threats --remove "$client"

	bloomctl unblock threats
	bloomctl destroy threats
	echo finished
}

try_to_unlist_the_client() {
	local client=${SSH_CONNECTION%% *} command

	bloomctl load office --type ip <<<192.0.2.1
	bloomctl save office others.bloom
	assert_refused block office --unlisted --port tcp/22
	bloomctl add office "$client"
	bloomctl load threats --type ip <<<"$client"

	for command in 'block office --unlisted --port tcp/22' 'allowlist office'; do
		# shellcheck disable=SC2086 # a list of arguments
		bloomctl $command
		if [[ $command == allowlist* ]]; then
			bloomctl unblock office
			bloomctl block threats
			assert_refused allowlist office --remove
		fi
		assert_refused remove office "$client"
		assert_refused add office "$client" --timeout 1m
		assert_refused except office "$client"
		assert_refused clear office
		assert_refused load office --replace <<<192.0.2.1
		assert_refused load office --replace <<<"$client timeout 60"
		assert_refused restore office others.bloom --replace
	done

	# Another entry still covers the client.
	bloomctl add office 198.18.0.0/24 2001:2::/64 --timeout 1h
	assert_refused remove office "$client"
	bloomctl add office 198.18.0.0/24 2001:2::/64
	bloomctl remove office "$client"
	assert_refused remove office 198.18.0.0/24 2001:2::/64

	bloomctl unblock threats
	bloomctl allowlist office --remove
	bloomctl destroy threats
	bloomctl destroy office
	echo finished
}

test_listing_the_client_is_refused() {
	start_sshd
	expect 0 'finished$' run_over_ssh "${host[0]}" try_to_list_the_client
	expect 0 'finished$' run_over_ssh "${host[1]}" try_to_list_the_client
}

test_unlisting_the_client_is_refused() {
	start_sshd
	expect 0 'finished$' run_over_ssh "${host[0]}" try_to_unlist_the_client
	expect 0 'finished$' run_over_ssh "${host[1]}" try_to_unlist_the_client
}

force_a_lockout() {
	bloomctl create threats --type ip
	bloomctl block threats
	bloomctl add threats "${SSH_CONNECTION%% *}" --force
	echo output
	touch forced
}

has_matched_packets() {
	(($(get_matched_count threats)))
}

test_force_drops_the_session() {
	local session

	start_sshd
	run_over_ssh "${host[0]}" force_a_lockout &
	session=$!
	wait_until test -e forced
	wait_until has_matched_packets
	bloomctl unblock threats
	wait "$session"
}

test_the_session_is_found_in_any_form() {
	local client

	printf '%s\n' 203.0.113.0/24 fe80::/64 | bloomctl load threats --type ip --local keep
	for client in 203.0.113.9 ::ffff:203.0.113.9 fe80::9%eth0; do
		SSH_CONNECTION="$client 50000 192.0.2.1 22" assert_refused block threats
	done
	SSH_CLIENT='203.0.113.9 50000 2222' assert_refused block threats --port tcp/2222
	export SSH_CONNECTION='203.0.113.9 50000 192.0.2.1 22'
	# As under sudo, only an ancestor has the variable.
	expect 2 'except threats 203.0.113.9' sh -c 'env -u SSH_CONNECTION bloomctl block threats; exit'
	assert_info threats rules=0
	bloomctl block threats --count
	bloomctl block threats --force --interface wan0
	assert_refused block threats
	bloomctl except threats 203.0.113.9
	bloomctl block threats
}
