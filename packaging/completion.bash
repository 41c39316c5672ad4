# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Bash completion for bloomctl. Commands, options and their values come from --help.

_bloomctl() {
	local word=$2 previous=$3 command=${COMP_WORDS[1]} help choices

	help=$("$1" "$command" --help 2>/dev/null)
	if ((COMP_CWORD == 1)); then
		choices=$("$1" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
	elif [[ $word == -* ]]; then
		choices=$(sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p' <<<"$help")
	elif [[ $previous == --* && $help =~ \ $previous\ ([a-z]+(\|[a-z]+)+) ]]; then
		choices=${BASH_REMATCH[1]//|/ }
	elif ((COMP_CWORD == 2)) && [[ $help =~ \]\ \[?NAME ]]; then
		choices=$("$1" list 2>/dev/null | sed '1d; s/ .*//')
	fi
	mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _bloomctl bloomctl
