// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "readers/keywords.h"
#include "readers/source_check.h"

#define ERROR_WORDS                                                                         \
	" denied error exceeded expired forbidden invalid limit limited maintenance quota " \
	"requests retry throttled try unauthorized unavailable you your "

static size_t count_letters(struct text text)
{
	size_t count = 0;

	while (count < text.size && isalpha((unsigned char)text.data[count]))
		count++;
	return count;
}

static bool has_error_word(struct text line)
{
	struct words words = { line };

	for (struct text word; (word = next_word(&words)).size;) {
		char lowercase[16];
		size_t size = count_letters(word);

		if (size > sizeof(lowercase) || is_host_name(word))
			continue;
		for (size_t i = 0; i < size; i++)
			lowercase[i] = (char)tolower((unsigned char)word.data[i]);
		if (is_in_word_list((struct text){ lowercase, size }, ERROR_WORDS))
			return true;
	}
	return false;
}

/* Whether @line has an address, and starts with two alphabetic words that are not keywords. */
static bool is_sentence_with_address(struct text line)
{
	struct words words = { line };

	for (int i = 0; i < 2; i++) {
		struct text word = text_trim(next_word(&words), ":.!");

		if (!word.size || count_letters(word) < word.size || words.delimiters ||
		    get_keywords(word, false) & (KEYWORD_RULE | KEYWORD_ALLOW | KEYWORD_LABEL))
			return false;
	}
	return resembles_address(line) && !text_has(line, '{');
}

static bool starts_html(struct text line)
{
	return (line.size >= 14 && !strncasecmp(line.data, "<!doctype html", 14)) ||
	       (line.size >= 5 && !strncasecmp(line.data, "<html", 5));
}

void source_check_line(struct source_check *check, struct text line)
{
	line = skip_blanks(line);
	check->has_text |= line.size > 0;
	if (!line.size || is_one_of(*line.data, "#;") || text_starts_with(line, "//"))
		return;

	check->is_html |= !check->has_content && starts_html(line);
	check->has_content = true;
	check->has_error_text |= has_error_word(line) || is_sentence_with_address(line);
}
