// SPDX-License-Identifier: MIT
/* Tokenizes a line of an address list, and classifies its words. */
#include <ctype.h>

#include "readers/fields.h"
#include "readers/words.h"

#define SEPARATORS " \r\"'" DELIMITERS

/* Spreadsheets and web pages often contain no-break spaces instead of spaces. */
static __always_inline size_t get_separator_size(struct text text, const char *separators)
{
	if (text_starts_with(text, "\xc2\xa0"))
		return 2;
	if (text_starts_with(text, "\xef\xbb\xbf"))
		return 3;
	return text.size && is_one_of(*text.data, separators);
}

static __always_inline bool ends_word(struct text rest)
{
	/* Fast path: most bytes are digits and dots. */
	return (*rest.data < '-' || *rest.data > ':') &&
	       (*rest.data == '#' || get_separator_size(rest, SEPARATORS));
}

struct text skip_blanks(struct text text)
{
	for (size_t gap; (gap = get_separator_size(text, BLANKS));)
		text = text_after(text, gap);
	return text;
}

/* Firewalls print a comment as comment "..." or comment="...". */
static void skip_quoted_comment(struct text word, struct text *rest)
{
	size_t open = text_ends_with(word, "comment") ? text_span(*rest, " ") : 0;
	const char *close;

	if ((!open && !text_is(word, "comment=")) ||
	    !text_starts_with(text_after(*rest, open), "\""))
		return;
	close = memchr(rest->data + open + 1, '"', rest->size - open - 1);
	if (close)
		*rest = text_between(close + 1, text_end(*rest));
}

struct text next_word(struct words *words)
{
	struct text rest = words->rest, word;
	size_t size = 0;

	for (size_t gap; (gap = get_separator_size(rest, SEPARATORS));
	     rest = text_after(rest, gap)) {
		words->quotes += *rest.data == '"';
		words->delimiters += !is_in_quotes(words) && is_one_of(*rest.data, DELIMITERS);
	}
	if (!text_starts_with(rest, "//"))
		while (size < rest.size && !ends_word(text_after(rest, size)))
			size++;

	word = text_head(rest, size);
	words->rest = text_after(rest, size);
	skip_quoted_comment(word, &words->rest);
	return word;
}

bool is_in_word_list(struct text word, const char *list)
{
	if (!word.size)
		return false;
	for (const char *at = list; (at = strchr(at + 1, *word.data)) && *at;)
		if (at[-1] == ' ' && strcspn(at, " ") == word.size &&
		    !memcmp(at, word.data, word.size))
			return true;
	return false;
}

uint64_t to_number(struct text word)
{
	uint64_t number = 0;

	if (word.size > 18 || !text_is_all(word, DIGITS))
		return UINT64_MAX;
	for (size_t i = 0; i < word.size; i++)
		number = number * 10 + (word.data[i] - '0');
	return number;
}

static __always_inline size_t count_bytes(struct text text, const char *set)
{
	size_t count = 0;

	for (size_t i = 0; i < text.size; i++)
		count += is_one_of(text.data[i], set);
	return count;
}

bool is_host_name(struct text word)
{
	size_t letters = 0;

	word.size -= text_ends_with(word, ".");
	while (letters < word.size && isalpha((unsigned char)word.data[word.size - 1 - letters]))
		letters++;
	if (letters < 2 || letters == word.size || word.data[word.size - 1 - letters] != '.')
		return false;
	for (size_t i = 0; i < word.size; i++)
		if (!isalnum((unsigned char)word.data[i]) && !is_one_of(word.data[i], ".-_"))
			return false;
	return true;
}

enum shape get_shape(struct text word)
{
	struct text quad = text_head(word, text_span(word, DIGITS ".")), groups;
	size_t dots = count_bytes(quad, "."), colons;

	if (dots >= 3 && isdigit((unsigned char)*quad.data))
		return quad.size < word.size && is_host_name(word) ? SHAPE_OTHER : SHAPE_ADDRESS;
	/* Three numbers, but not a date with its year; or two and a prefix length. */
	if (dots && text_span(quad, DIGITS) - 1 < 3 &&
	    text_end(quad) - (const char *)memrchr(quad.data, '.', quad.size) <= 4 &&
	    (dots == 2 || text_starts_with(text_after(word, quad.size), "/")))
		return SHAPE_FRAGMENT;

	word = text_after(word, text_starts_with(word, "["));
	groups = text_head(word, text_span(word, HEX_DIGITS ":."));
	colons = count_bytes(groups, ":");
	if (colons >= 7 || (colons >= 2 && text_find(groups, "::") &&
			    !text_until(text_after(word, groups.size), "]/-%")))
		return SHAPE_ADDRESS;
	/* Two colons after one or two digits are a time of day. */
	return colons >= 3 || (colons && text_until(groups, ":") == 4 && groups.size == word.size &&
			       isdigit((unsigned char)*groups.data)) ?
		       SHAPE_FRAGMENT :
		       SHAPE_OTHER;
}

const char *find_embedded_address(struct text word)
{
	struct text run;

	if (text_until(word, ".:") == word.size)
		return nullptr;
	for (struct text rest = word; rest.size; rest = text_after(rest, run.size)) {
		rest = text_after(rest, text_until(rest, DIGITS));
		run = text_head(rest, text_span(rest, DIGITS "."));
		if (count_bytes(run, ".") >= 3)
			return run.data;
	}
	/* Require digits, to distinguish an IPv6 address from a C++ qualified name. */
	for (struct text rest = word; rest.size; rest = text_after(rest, run.size)) {
		rest = text_after(rest, text_until(rest, HEX_DIGITS ":"));
		run = text_head(rest, text_span(rest, HEX_DIGITS ":"));
		if (count_bytes(run, ":") >= 7 ||
		    (text_find(run, "::") && count_bytes(run, DIGITS) >= 3))
			return run.data;
	}
	return nullptr;
}

static bool is_dot_notation(struct text gap)
{
	return text_has(gap, '.') || text_find(gap, "dot");
}

/* Four short numbers with equal separators, as in "192-0-2-1" or "192 dot 0 . 2 . 1". */
static bool has_four_octets(struct text line)
{
	struct text gap, previous_gap = {}, number;
	unsigned int octets = 0;

	for (; line.size; line = text_after(line, number.size)) {
		gap = text_head(line, text_until(line, DIGITS));
		line = text_after(line, gap.size);
		number = text_head(line, text_span(line, DIGITS));

		if (!number.size || number.size > 3)
			octets = 0;
		else if (!octets || gap.size > strlen(" [dot] "))
			octets = 1;
		else if (octets > 1 && (text_equals(gap, previous_gap) ||
					(is_dot_notation(gap) && is_dot_notation(previous_gap))))
			octets++;
		else
			octets = 2;
		if (octets == 4)
			return true;
		previous_gap = gap;
	}
	return false;
}

/* As 3221225985 or 0xc0000201. */
static bool is_address_as_number(struct text word)
{
	if (text_starts_with(word, "0x") && word.size == 10)
		return text_is_all(text_after(word, 2), HEX_DIGITS);
	return word.size >= 9 && to_number(word) <= UINT32_MAX;
}

bool resembles_address(struct text line)
{
	struct words words = { line };

	if (is_address_as_number(peek_word(words)))
		return true;
	for (struct text word; (word = next_word(&words)).size;)
		if (get_shape(word) != SHAPE_OTHER || find_embedded_address(word))
			return true;
	return has_four_octets(text_between(line.data, words.rest.data));
}
