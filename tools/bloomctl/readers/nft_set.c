// SPDX-License-Identifier: MIT
/* The output of "nft list set", and a script's "define" or "add element". */
#include "readers/address_line.h"
#include "readers/keywords.h"
#include "readers/nft_set.h"

#define NOT_PLAIN "the elements of this set are not plain addresses, which a filter cannot store"

/* Concatenations have a dot between their parts, and maps a colon. */
static bool has_several_parts(struct text text)
{
	struct words words = { text };

	for (struct text word; (word = next_word(&words)).size;)
		if (is_in_word_list(word, " . : "))
			return true;
	return false;
}

/* Returns @text up to the first unquoted comma, closing brace or comment. */
static struct text get_first_element(struct text text)
{
	bool quoted = false;
	size_t size = 0;

	for (; size < text.size && (quoted || !is_one_of(text.data[size], ",}#")); size++)
		quoted ^= text.data[size] == '"';
	return text_head(text, size);
}

enum entry_kind read_nft_elements(struct address_list *list, struct text line, struct entry *entry)
{
	struct text element = get_first_element(line), rest = text_after(line, element.size);
	enum entry_kind kind;

	if (has_several_parts(element))
		return reject_file(entry, NOT_PLAIN);
	list->past_headers = true;
	kind = read_address_line(list, skip_blanks(element), list->nft.keywords | KEYWORD_RULE,
				 entry);

	if (text_starts_with(rest, ",")) {
		list->rest = text_after(rest, 1);
	} else if (text_starts_with(rest, "}")) {
		list->nft.in_elements = false;
		if (text_until(text_after(rest, text_span(rest, "};" BLANKS)), "#"))
			return reject_file(entry, "text follows the set's closing brace");
	}
	return kind;
}

enum entry_kind read_nft_set(struct address_list *list, struct text line, struct entry *entry)
{
	struct words words = { line };
	struct text first, head = line;
	const char *brace;

	if (!list->nft.has_started && !text_has(line, '{'))
		return ENTRY_OTHER_FORMAT;
	first = next_word(&words);
	if (is_in_word_list(first, " add create ") &&
	    is_in_word_list(peek_word(words), " element set table "))
		first = next_word(&words);
	if (is_in_word_list(first, " chain map "))
		return reject_file(
			entry,
			"nft chains and maps are not supported; list one with: nft list set FAMILY TABLE SET");
	if (!is_in_word_list(first, " define element elements set table ") &&
	    !(list->nft.has_started &&
	      is_in_word_list(
		      first,
		      " } auto-merge comment counter flags gc-interval policy size timeout type typeof ")))
		return ENTRY_OTHER_FORMAT;

	/* The elements start at the first opening brace after this position. */
	brace = is_in_word_list(first, " define element ") ? line.data :
							     text_find(line, "elements");
	brace = brace ? memchr(brace, '{', text_end(line) - brace) : nullptr;
	if (brace)
		head = text_between(line.data, brace);
	if (!text_is(first, "comment") && resembles_address(head))
		return ENTRY_OTHER_FORMAT;
	if (has_several_parts(head))
		return reject_file(entry, NOT_PLAIN);

	list->nft.has_started = true;
	list->has_set_header = true;
	if (is_in_word_list(first, " define element set ")) {
		list->nft.keywords = 0;
		words = (struct words){ head };
		for (struct text word; (word = next_word(&words)).size;)
			list->nft.keywords |= get_keywords(word, true) & KEYWORD_ALLOW;
	}
	list->nft.in_elements = brace;
	if (brace)
		list->rest = text_between(brace + 1, text_end(line));
	return ENTRY_NONE;
}
