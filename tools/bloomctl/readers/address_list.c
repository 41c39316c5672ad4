// SPDX-License-Identifier: MIT
/* Dispatches each line of an address list to a format-specific parser, or to the generic one. */
#include "readers/address.h"
#include "readers/address_line.h"
#include "readers/address_list.h"
#include "readers/formats.h"
#include "readers/nft_set.h"

static const char *detect_unsupported_format(struct text line)
{
	struct text after = text_after(line, 1);

	if (*line.data == '<')
		return "this is HTML or XML, not a list; did the download fail?";
	if (*line.data == '{' || (*line.data == '[' && get_shape(line) != SHAPE_ADDRESS &&
				  !text_until(skip_blanks(after), "\"{[]")))
		return "unexpected JSON after non-JSON lines";
	if (text_has(line, '\0'))
		return "a NUL byte: this is UTF-16 or binary, or needs -0";
	return nullptr;
}

/* Undo defanged notation such as 192[.]0[.]2[.]1, and replace Unicode dashes with "-". */
static struct text normalize_line(struct address_list *list, struct text line)
{
	static const struct {
		const char *pattern;
		char replacement;
	} replacements[] = {
		{ "[.]", '.' },		 { "(.)", '.' },	  { "{.}", '.' },
		{ "[dot]", '.' },	 { "(dot)", '.' },	  { "[:]", ':' },
		{ "\xe2\x80\x93", '-' }, { "\xe2\x80\x94", '-' }, { "\xe2\x88\x92", '-' },
	};
	size_t size = 0;

	if (line.size > sizeof(list->normalized) || text_until(line, "[({\xe2") == line.size)
		return line;

	while (line.size) {
		size_t i = is_one_of(*line.data, "[({\xe2") ? 0 : ARRAY_SIZE(replacements);

		while (i < ARRAY_SIZE(replacements) &&
		       !text_starts_with(line, replacements[i].pattern))
			i++;
		list->normalized[size++] =
			*(i < ARRAY_SIZE(replacements) ? &replacements[i].replacement : line.data);
		line = text_after(line, i < ARRAY_SIZE(replacements) ?
						strlen(replacements[i].pattern) :
						1);
	}
	return (struct text){ list->normalized, size };
}

static enum entry_kind read_any_line(struct address_list *list, struct text line,
				     struct entry *entry)
{
	enum entry_kind kind;

	if (list->nft.in_elements)
		return read_nft_elements(list, line, entry);

	line = skip_blanks(line);
	if (!line.size || is_one_of(*line.data, "#;") || text_starts_with(line, "//"))
		return ENTRY_NONE;
	entry->error = detect_unsupported_format(line);
	if (entry->error)
		return list->past_headers ? ENTRY_INVALID : ENTRY_FATAL;

	kind = read_named_format(list, line, entry);
	return kind != ENTRY_OTHER_FORMAT ?
		       kind :
		       read_address_line(list, normalize_line(list, line), 0, entry);
}

bool address_list_read_plain(struct address_list *list, struct text line, struct bloom_range *range)
{
	struct text host, score;

	if (!consistency_allows_bare_line(&list->consistency) || list->nft.in_elements)
		return false;
	*range = (struct bloom_range){ .address_size = 4 };
	if (!address_parse_ipv4(line, range->first)) {
		host = text_head(line, text_until(line, " \t,"));
		if (host.size == line.size)
			return !address_parse(line, range);
		score = text_after(line, host.size + 1);
		if (!text_is_all(score, DIGITS) || !address_parse_ipv4(host, range->first))
			return false;
		if (!list->is_lookup)
			consistency_add_number(&list->consistency, 1, line, host, range, score);
	}
	memcpy(range->last, range->first, 4);
	return true;
}

enum entry_kind address_list_read(struct address_list *list, struct text line, struct entry *entry)
{
	enum entry_kind kind;

	entry->timeout_ms = 0;
	list->rest.size = 0;
	if (address_list_read_plain(list, line, &entry->range))
		return ENTRY_NETWORK;

	kind = read_any_line(list, line, entry);
	list->past_headers |= kind == ENTRY_NETWORK;
	return kind;
}

const char *address_list_end(struct address_list *list)
{
	if (list->nft.in_elements)
		return "the set's { is not closed; the file may be truncated";
	return consistency_end(&list->consistency);
}
