// SPDX-License-Identifier: MIT
/* The generic line parser: one entry, and no other text that could change its meaning. */
#include <ctype.h>

#include "common/duration.h"
#include "readers/address.h"
#include "readers/address_line.h"
#include "readers/fields.h"

/* In words, as in "deny from host 192.0.2.1". */
constexpr int MAX_VERB_DISTANCE = 3;

/* The result of scanning a line. Each text is a slice of the line, or empty. */
struct line_scan {
	struct text line; /* without its comment */
	struct text entry;
	struct words after_entry;
	unsigned int words_before;
	bool has_words, has_embedded_address;
	struct text numbers[NUMBER_POSITIONS];
	unsigned int numbers_after;
	struct text timeout;
	bool timeout_follows_entry;
};

/* Parse the entry that starts with @word. It may continue with " - 192.0.2.9" or with a mask. */
static const char *parse_entry(struct text word, struct words *words, struct bloom_range *range)
{
	bool dash_ends_word = text_ends_with(word, "-");
	struct words lookahead = *words;
	struct text next;

	lookahead.rest = skip_blanks(lookahead.rest);
	if (dash_ends_word || text_starts_with(lookahead.rest, "-")) {
		lookahead.rest = text_after(lookahead.rest, !dash_ends_word);
		next = next_word(&lookahead);
		if (get_shape(next) != SHAPE_OTHER) {
			*words = lookahead;
			return address_parse_pair(text_head(word, word.size - dash_ends_word), next,
						  range);
		}
		/*
		 * A log has "192.0.2.1 - user". A truncated range has nothing or digits after the
		 * dash.
		 */
		if (text_span(next, DIGITS ".") == next.size)
			return "the range has no valid end";
		return address_parse(word, range);
	}
	if (text_starts_with(lookahead.rest, "/") &&
	    text_span(skip_blanks(text_after(lookahead.rest, 1)), DIGITS))
		return "whitespace separates the address from its prefix length";

	next = next_word(&lookahead);
	if (text_is(next, "netmask") || text_is(next, "mask"))
		next = next_word(&lookahead);
	if (address_parse_mask(next) && text_is_all(word, DIGITS ".")) {
		*words = lookahead;
		return address_parse_network(word, next, range);
	}
	return address_parse(word, range);
}

/* The advice depends on whether @second looks like a mask or like an address. */
static enum entry_kind reject_two_addresses(struct address_list *list, struct text line,
					    struct text first, struct text second,
					    struct entry *entry)
{
	unsigned int a = find_column_number(line, first), b = find_column_number(line, second);

	if (!a || !b)
		return reject_line(
			entry,
			"two addresses in one column; put each on a line of its own, and write a range as FIRST-LAST");
	if (text_starts_with(second, "255.") || text_starts_with(second, "0.") ||
	    text_ends_with(second, ".0.0.0"))
		snprintf(list->error, sizeof(list->error),
			 "column %u looks like the address's mask; if it is, give --column %u/%u",
			 b, a, b);
	else
		snprintf(
			list->error, sizeof(list->error),
			"two columns hold addresses; give --column %u-%u if they are the ends of a range, --column %u --column %u if both are entries, or one of those alone",
			a, b, a, b);
	return reject_line(entry, list->error);
}

/* Returns the digits of "24", "(24)", "24.0" or "length=24", or else an empty text. */
static struct text extract_number(struct text word)
{
	size_t label = isalpha((unsigned char)*word.data) ? text_until(word, "=:") : 0;

	word = text_trim(text_after(word, label), "=:()[]");
	word.size -= text_ends_with(word, ".0") ? 2 : 0;
	return text_head(word, text_is_all(word, DIGITS) ? word.size : 0);
}

/* Matches "timeout 600" or "timeout=600". In nft, "expires" gives the remaining time. */
static bool scan_timeout(struct line_scan *scan, struct text word, struct words *words, bool in_nft)
{
	bool follows_entry = scan->entry.size && peek_word(scan->after_entry).data == word.data;
	struct words lookahead = *words;
	struct text value, next;

	if (text_starts_with(word, "timeout="))
		value = text_after(word, strlen("timeout="));
	else if (text_is(word, "timeout") || (in_nft && text_is(word, "expires")))
		value = next_word(&lookahead);
	else
		return false;
	if (!text_span(value, DIGITS))
		return false;

	*words = lookahead;
	next = text_starts_with(skip_blanks(lookahead.rest), ";") ? (struct text){} :
								    next_word(&lookahead);
	scan->timeout = value;
	scan->timeout_follows_entry =
		follows_entry && (!next.size || is_in_word_list(next, " comment packets skbmark "));
	return true;
}

/* An address inside a URL, a version, a host name or quotes is not a second entry. */
static bool embeds_another_address(const struct line_scan *scan, struct text word, bool quoted)
{
	const char *start = find_embedded_address(word);

	if (!start || is_host_name(word))
		return false;
	if (!scan->entry.size)
		return true;
	return !quoted && !text_has(text_between(word.data, start), '/') &&
	       !text_equals(text_trim(text_between(start, text_end(word)), ")]"), scan->entry);
}

static void scan_other_word(struct line_scan *scan, struct text word, struct words *words,
			    bool in_nft)
{
	struct text number = extract_number(word);

	scan->words_before += !scan->entry.size;
	if (!scan->entry.size)
		scan->numbers[0] = number;
	else if (number.size && scan->numbers_after + 1 < NUMBER_POSITIONS)
		scan->numbers[++scan->numbers_after] = number;
	if (number.size == word.size)
		return;

	scan->has_words = true;
	scan->has_embedded_address |= embeds_another_address(scan, word, is_in_quotes(words));
	if (scan_timeout(scan, word, words, in_nft))
		return;
	/* A number after one of these labels cannot be a prefix length. */
	if (is_in_word_list(word, " bytes packets port ") && text_is_all(peek_word(*words), DIGITS))
		next_word(words);
}

/* A semicolon starts a comment, unless only a number follows: that is the next field. */
static bool is_at_semicolon_comment(struct text rest)
{
	struct text lookahead = skip_blanks(rest);

	if (lookahead.size == rest.size || !text_starts_with(lookahead, ";"))
		return false;
	lookahead = text_after(lookahead, 1);
	return !text_is_all(text_trim(text_head(lookahead, text_until(lookahead, ";")), BLANKS),
			    DIGITS);
}

static enum entry_kind scan_line(struct address_list *list, struct line_scan *scan,
				 struct entry *entry)
{
	struct words words = { scan->line };
	struct bloom_range other;

	for (struct text word; !(scan->entry.size && is_at_semicolon_comment(words.rest)) &&
			       (word = next_word(&words)).size;) {
		/* RouterOS syntax. With any other key, the value could be the end of a range. */
		if (text_starts_with(word, "address=") && word.size > strlen("address="))
			word = text_after(word, strlen("address="));

		if (get_shape(word) != SHAPE_ADDRESS) {
			scan_other_word(scan, word, &words, list->nft.in_elements);
		} else if (scan->entry.size) {
			if (parse_entry(word, &words, &other) ||
			    memcmp(&other, &entry->range, sizeof(other)) != 0)
				return reject_two_addresses(list, scan->line, scan->entry, word,
							    entry);
		} else {
			entry->error = parse_entry(word, &words, &entry->range);
			if (entry->error)
				return ENTRY_INVALID;
			scan->entry = text_between(word.data, words.rest.data);
			scan->after_entry = words;
		}
	}
	scan->line = text_between(scan->line.data, words.rest.data);
	return scan->entry.size ? ENTRY_NETWORK : ENTRY_NONE;
}

/* GeoIP databases give both ends of a range as decimal integers. */
static bool explain_range_of_numbers(struct address_list *list, struct text line)
{
	struct words words = { line };
	struct text previous = {};

	for (struct text word; (word = next_word(&words)).size; previous = word) {
		if (previous.size < 8 || !text_is_all(previous, DIGITS) ||
		    word.size < previous.size || !text_is_all(word, DIGITS))
			continue;
		snprintf(
			list->error, sizeof(list->error),
			"no address on this line; if two numbers are the ends of a range, give --column %u-%u",
			find_column_number(line, previous), find_column_number(line, word));
		return true;
	}
	return false;
}

/* As in "bogus-nxdomain=192.0.2.1" or a URL, where the byte before the address can be a delimiter. */
static bool explain_embedded_address(struct address_list *list, struct text line)
{
	const char *start = find_embedded_address(line);
	struct bloom_range range;
	unsigned int column = 1;
	size_t size = 0;

	if (!start || start == line.data || !ispunct((unsigned char)start[-1]) ||
	    is_one_of(start[-1], "\"'"))
		return false;
	for (const char *byte = line.data; byte < start; byte++)
		column += *byte == start[-1];
	while (start + size < text_end(line) && start[size] != start[-1])
		size++;
	if (address_parse((struct text){ start, size }, &range))
		snprintf(list->error, sizeof(list->error),
			 "not a valid address: it is part of a longer word");
	else
		snprintf(
			list->error, sizeof(list->error),
			"not a valid address: it is part of a longer word; give --delimiter '%c' --column %u",
			start[-1], column);
	return true;
}

static enum entry_kind read_line_without_entry(struct address_list *list, struct text line,
					       struct entry *entry)
{
	if (explain_range_of_numbers(list, line) || explain_embedded_address(list, line))
		return reject_line(entry, list->error);
	if (resembles_address(line))
		return reject_line(entry, "not a valid address; the line may be truncated");
	if (list->past_headers && peek_word((struct words){ line }).size)
		return reject_line(entry, "no address on this line");
	return ENTRY_NONE;
}

/* As in "192.0.2.3 to 77", "192.0.2.0 +256" or "192.0.2.0,/24". */
static bool is_continued(const struct line_scan *scan)
{
	struct words words = scan->after_entry;
	struct text next = next_word(&words);
	size_t signs = text_span(next,
				 words.delimiters == scan->after_entry.delimiters ? "+~./" : "/");

	if (text_end(next) > text_end(scan->line))
		return false;
	if (signs && signs < next.size)
		return text_is_all(text_after(next, signs), DIGITS);
	return (signs || is_in_word_list(next, " through thru to ")) &&
	       text_is_all(next_word(&words), DIGITS ".");
}

static bool has_port(struct text entry)
{
	size_t colon = text_until(entry, ":");

	return text_find(entry, "]:") || (colon < entry.size && text_until(entry, ".") < colon);
}

static bool is_scoped_rule(const struct line_scan *scan, unsigned int keywords)
{
	struct text rest = scan->after_entry.rest, next = peek_word(scan->after_entry);

	/* ipset joins the parts of an entry with commas. */
	if (text_starts_with(rest, ",") && next.data == rest.data + 1 && next.size &&
	    ((keywords & KEYWORD_RULE && scan->words_before && !scan->after_entry.delimiters) ||
	     (text_has(next, ':') && isdigit((unsigned char)next.data[next.size - 1]) &&
	      get_keywords(next, false) & KEYWORD_SCOPE)))
		return true;
	if (keywords & KEYWORD_RULE)
		return keywords & KEYWORD_SCOPE || has_port(scan->entry);
	/* If the address starts the line, these words are not part of a log message. */
	return !scan->words_before && text_starts_with(rest, " ") &&
	       (is_in_word_list(next, " dev dport iface interface ") ||
		(text_starts_with(rest, " port ") &&
		 text_span(text_after(rest, strlen(" port ")), DIGITS)));
}

static bool is_country_code(struct text word)
{
	return word.size == 2 && isupper((unsigned char)word.data[0]) &&
	       isupper((unsigned char)word.data[1]);
}

static bool is_same_phrase(struct words a, struct words b)
{
	return a.delimiters == b.delimiters && a.quotes == b.quotes;
}

/*
 * Collect the keywords that apply to the entry: those in its phrase, the next word, and one-word
 * fields or quotations. Other text is ignored, since a name or a comment may contain any word, as
 * in "Banco del Sur".
 */
static unsigned int collect_keywords(struct consistency *consistency, const struct line_scan *scan)
{
	unsigned int keywords = text_starts_with(scan->line, "no ") ? KEYWORD_REMOVE : 0;
	struct words words = { scan->line }, previous = { .delimiters = ~0U };
	unsigned int words_after = 0, ignored = 0;

	for (struct text word; (word = next_word(&words)).size; previous = words) {
		struct words next = words;
		bool is_alone = !is_same_phrase(words, previous) &&
				(!next_word(&next).size || !is_same_phrase(words, next));
		bool is_in_entry_phrase = words.delimiters == scan->after_entry.delimiters &&
					  is_in_quotes(&words) == is_in_quotes(&scan->after_entry);
		bool is_name = word.size > 1 && isupper((unsigned char)word.data[0]) &&
			       islower((unsigned char)word.data[1]);
		unsigned int flags;

		if (text_end(word) > scan->entry.data && word.data < text_end(scan->entry))
			continue;
		words_after += word.data > scan->entry.data;
		if (!is_alone && !is_in_entry_phrase && (words_after != 1 || is_name))
			continue;
		flags = get_keywords(word,
				     is_in_entry_phrase && (!words_after || text_has(word, '=')));
		if (words_after > 1 &&
		    (is_country_code(word) || (!is_alone && (is_name || flags & KEYWORD_WEAK))))
			flags = 0;
		if (is_alone && words.delimiters != scan->after_entry.delimiters)
			flags = consistency_add_field(consistency, words.delimiters, word, flags);
		keywords |= flags & ~ignored;
		/* In "192.0.2.1 REJECT not allowed here", the rest is the message. */
		if (words_after == 1 && flags & KEYWORD_RULE)
			ignored = KEYWORD_ALLOW;
	}
	return keywords;
}

/* Returns the line's first word if it could be an unknown verb, or else an empty text. */
static struct text get_unknown_verb(const struct line_scan *scan, unsigned int keywords)
{
	struct text word = peek_word((struct words){ scan->line }), none = {};

	/* A separate field is data, unless it is a single character. */
	if (!scan->words_before || scan->words_before > MAX_VERB_DISTANCE ||
	    (scan->after_entry.delimiters && word.size > 1) || text_until(word, DIGITS) < word.size)
		return none;
	if (text_is_all(word, "+-*~<>=!@"))
		return word;
	if (is_country_code(word) || text_until(word, ".:=") < word.size ||
	    keywords & (KEYWORD_RULE | KEYWORD_ALLOW | KEYWORD_LABEL))
		return none;
	return word;
}

/* Set @error, and append the --column option that selects only the entry. */
static enum entry_kind reject_with_advice(struct address_list *list, const struct line_scan *scan,
					  enum entry_kind kind, const char *error,
					  struct entry *entry)
{
	unsigned int column = find_column_number(scan->line, scan->entry);

	snprintf(list->error, sizeof(list->error),
		 "%s; if the other text is only data, give --column %u", error, column);
	entry->error = column ? list->error : error;
	return kind;
}

static enum entry_kind validate_line(struct address_list *list, const struct line_scan *scan,
				     unsigned int keywords, struct entry *entry)
{
	bool is_host = address_is_host(&entry->range);
	const char *error;

	if (keywords & KEYWORD_REMOVE)
		return reject_with_advice(
			list, scan, ENTRY_FATAL,
			"removal keywords are not supported in an address list; list only what should match, and use 'bloomctl remove' or 'bloomctl except' for the rest",
			entry);
	if (scan->has_embedded_address)
		return reject_with_advice(list, scan, ENTRY_INVALID,
					  "a second address is part of a word", entry);
	if (scan->has_words && is_scoped_rule(scan, keywords))
		return reject_with_advice(
			list, scan, ENTRY_INVALID,
			"the rule is limited to one port, protocol or interface, but a filter matches all of an address's traffic",
			entry);
	if (is_host && scan->has_words && (is_continued(scan) || keywords & KEYWORD_MASK))
		return reject_with_advice(
			list, scan, ENTRY_INVALID,
			"the text after the address could be a mask or the end of a range; write a network as ADDRESS/LENGTH, or a range as FIRST-LAST",
			entry);
	error = consistency_check_line(&list->consistency, keywords & KEYWORD_ALLOW,
				       get_unknown_verb(scan, keywords));
	if (error)
		return reject_with_advice(list, scan, ENTRY_FATAL, error, entry);

	for (unsigned int i = 0; is_host && i <= scan->numbers_after; i++)
		if (scan->numbers[i].size)
			consistency_add_number(&list->consistency, i, scan->line, scan->entry,
					       &entry->range, scan->numbers[i]);
	return ENTRY_NETWORK;
}

enum entry_kind read_address_line(struct address_list *list, struct text line, unsigned int context,
				  struct entry *entry)
{
	struct line_scan scan = { .line = line };
	unsigned int keywords = context;
	enum entry_kind kind = scan_line(list, &scan, entry);

	if (kind != ENTRY_NETWORK)
		return kind == ENTRY_NONE ? read_line_without_entry(list, line, entry) : kind;
	if (list->is_lookup) {
		list->consistency.has_line = true;
		return ENTRY_NETWORK;
	}

	if (scan.has_words)
		keywords |= collect_keywords(&list->consistency, &scan);
	/* Elsewhere, as in a log, the word is only part of a message. */
	if (scan.timeout.size && (scan.timeout_follows_entry || keywords & KEYWORD_RULE) &&
	    !parse_duration(scan.timeout, &entry->timeout_ms))
		return reject_line(
			entry, "the timeout must be up to 3650d, in seconds or with s, m, h or d");
	return validate_line(list, &scan, keywords, entry);
}
