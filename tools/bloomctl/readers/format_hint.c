// SPDX-License-Identifier: MIT
#include "readers/format_hint.h"
#include "readers/words.h"

bool is_hosts_line(struct text line)
{
	struct words words = { line };
	struct text name;

	if (!text_until(line, "#") ||
	    !is_in_word_list(next_word(&words), " 0 0.0.0.0 127.0.0.1 :: ::1 ") ||
	    !words.rest.size || !is_one_of(*words.rest.data, " \t"))
		return false;
	name = next_word(&words);
	return is_host_name(name) || is_in_word_list(name, " localhost ");
}

const char *get_format_hint(struct text line, bool is_first_line)
{
	if (is_hosts_line(line))
		return "a hosts file; to take the names, give --column 2";
	if (text_starts_with(line, "||") && text_has(line, '^'))
		return "an adblock list; to take the names, pipe it through: sed -n 's/^||\\([^/*^]*\\)^\\r*$/\\1/p'";
	if (is_first_line && text_starts_with(line, "[") &&
	    !text_until(skip_blanks(text_after(line, 1)), "\"{"))
		return "a JSON array; to take its strings, give --column . or the name of a member";
	return nullptr;
}
