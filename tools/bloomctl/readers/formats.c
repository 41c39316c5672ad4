// SPDX-License-Identifier: MIT
/* Formats that the generic parser would reject or misread. docs/input.md lists them. */
#include "common/duration.h"
#include "readers/address.h"
#include "readers/address_line.h"
#include "readers/formats.h"
#include "readers/nft_set.h"

static enum entry_kind accept_unless_error(const char *error, struct entry *entry)
{
	return error ? reject_line(entry, error) : ENTRY_NETWORK;
}

/* A set's type and options: the rest of a "create" line, or a header of "ipset list". */
static enum entry_kind read_ipset_header(struct address_list *list, struct words words,
					 struct entry *entry)
{
	list->has_set_header = true;
	list->ipset.timeout_ms = 0;
	for (struct text word; (word = next_word(&words)).size;) {
		if (text_has(word, ':') && get_shape(word) == SHAPE_OTHER &&
		    (!is_in_word_list(word, " bitmap:ip hash:ip hash:net ") ||
		     text_starts_with(words.rest, ",")))
			return reject_file(
				entry,
				"the entries of this set are not plain addresses, which a filter cannot store");
		if (is_in_word_list(word, " bitmask netmask "))
			return reject_file(
				entry,
				"the set has a netmask or bitmask, so its entries are networks; list them as such");
		if (text_is(word, "timeout") &&
		    !parse_duration(next_word(&words), &list->ipset.timeout_ms))
			return reject_file(entry, "the set's timeout is not a number of seconds");
	}
	return ENTRY_NONE;
}

static bool is_ipset_list_header(struct text line)
{
	return (text_starts_with(line, "Header: ") && text_find(line, "mask ")) ||
	       text_starts_with(line, "Type: hash:") || text_starts_with(line, "Type: bitmap:") ||
	       text_starts_with(line, "Type: list:") || text_starts_with(line, "Header: family ") ||
	       text_starts_with(line, "Header: range ");
}

/* "create NAME TYPE ..." and "add NAME ENTRY ...", or "Type: ..." and "Header: ..." */
static enum entry_kind read_ipset(struct address_list *list, struct text line, struct entry *entry)
{
	struct words words = { line };
	struct text name;
	enum entry_kind kind;

	if (text_starts_with(line, "create ")) {
		next_word(&words);
		name = next_word(&words);
		if (!text_has(peek_word(words), ':') || get_shape(peek_word(words)) != SHAPE_OTHER)
			return ENTRY_OTHER_FORMAT;
		snprintf(list->ipset.name, sizeof(list->ipset.name), "%.*s", (int)name.size,
			 name.data);
		return read_ipset_header(list, words, entry);
	}
	if (!list->past_headers && is_ipset_list_header(line)) {
		next_word(&words);
		return read_ipset_header(list, words, entry);
	}

	if (!list->ipset.timeout_ms || !text_is(next_word(&words), "add") ||
	    !text_is(next_word(&words), list->ipset.name) || text_find(words.rest, " timeout "))
		return ENTRY_OTHER_FORMAT;
	kind = read_address_line(list, line, 0, entry);
	entry->timeout_ms = list->ipset.timeout_ms;
	return kind;
}

/* REGISTRY|COUNTRY|ipv4|FIRST|COUNT|DATE|STATUS, with a prefix length for ipv6. */
static enum entry_kind read_delegation(struct address_list *list, struct text line,
				       struct entry *entry)
{
	enum {
		VERSION,
		SOURCE,
		TYPE,
		FIRST,
		SIZE,
		DATE,
		FIELD_COUNT
	};
	struct text fields[FIELD_COUNT], rest = line;

	if (!text_has(line, '|'))
		return ENTRY_OTHER_FORMAT;
	for (int i = 0; i < FIELD_COUNT; i++) {
		fields[i] = text_head(rest, text_until(rest, "|"));
		if (fields[i].size == rest.size && i < DATE)
			return ENTRY_OTHER_FORMAT;
		rest = text_after(rest, fields[i].size + (fields[i].size < rest.size));
	}

	if (is_in_word_list(fields[VERSION], " 2 2.1 2.2 2.3 ") &&
	    text_is_all(fields[FIRST], DIGITS) && !resembles_address(line))
		return ENTRY_NONE;
	if (!is_in_word_list(fields[TYPE], " asn ipv4 ipv6 "))
		return ENTRY_OTHER_FORMAT;
	if (text_is(fields[TYPE], "asn") || text_is(fields[DATE], "summary"))
		return ENTRY_NONE;
	if (fields[DATE].size && !rest.size)
		return reject_line(entry, "the row has no status; it may be truncated");
	return accept_unless_error(
		text_is(fields[TYPE], "ipv6") ?
			address_parse_network(fields[FIRST], fields[SIZE], &entry->range) :
			address_parse_count(fields[FIRST], to_number(fields[SIZE]), &entry->range),
		entry);
}

/* FIRST LAST LENGTH ..., where the length confirms that the two are a network's ends. */
static enum entry_kind read_netblock(struct address_list *list, struct text line,
				     struct entry *entry)
{
	struct words words = { line };
	struct bloom_range ends;
	struct text first, last;

	/* Fast path: most lines are too short for this format. */
	if (line.size < strlen("1.0.0.0 1.0.0.3 30") || !text_span(line, HEX_DIGITS "\""))
		return ENTRY_OTHER_FORMAT;
	first = next_word(&words);
	last = next_word(&words);
	if (last.size < first.size || address_parse_pair(first, last, &ends) ||
	    address_parse_network(first, next_word(&words), &entry->range) ||
	    memcmp(&ends, &entry->range, sizeof(ends)) != 0)
		return ENTRY_OTHER_FORMAT;
	return ENTRY_NETWORK;
}

/* NAME:FIRST-LAST, where the name may be anything. */
static enum entry_kind read_p2p(struct address_list *list, struct text line, struct entry *entry)
{
	const char *colon = memrchr(line.data, ':', line.size);
	struct text range;

	if (!colon)
		return ENTRY_OTHER_FORMAT;
	range = text_trim(text_between(colon + 1, text_end(line)), BLANKS);
	/* If the line starts with an address, a range at its end is a comment. */
	if (range.data != colon + 1 || !text_is_all(range, DIGITS ".-") || !text_has(range, '-') ||
	    get_shape(range) != SHAPE_ADDRESS ||
	    get_shape(peek_word((struct words){ line })) == SHAPE_ADDRESS)
		return ENTRY_OTHER_FORMAT;
	return accept_unless_error(address_parse(range, &entry->range), entry);
}

/* An ad blocker's hosts file maps each name to an unroutable address. */
static enum entry_kind reject_hosts_file(struct address_list *list, struct text line,
					 struct entry *entry)
{
	struct words words = { line };
	struct text name;

	if (list->is_lookup || !(is_one_of(*line.data, "0:") || text_starts_with(line, "127.")) ||
	    !is_in_word_list(next_word(&words), " 0 0.0.0.0 127.0.0.1 :: ::1 "))
		return ENTRY_OTHER_FORMAT;
	name = next_word(&words);
	if (!is_host_name(name) || text_starts_with(name, "localhost"))
		return ENTRY_OTHER_FORMAT;
	return reject_file(
		entry,
		"this is a hosts file, which lists names and not addresses; give --type text --column 2");
}

static enum entry_kind (*const formats[])(struct address_list *, struct text, struct entry *) = {
	read_ipset, read_nft_set, read_delegation, read_netblock, read_p2p, reject_hosts_file,
};

enum entry_kind read_named_format(struct address_list *list, struct text line, struct entry *entry)
{
	enum entry_kind kind = ENTRY_OTHER_FORMAT;

	for (size_t i = 0; i < ARRAY_SIZE(formats) && kind == ENTRY_OTHER_FORMAT; i++)
		kind = formats[i](list, line, entry);
	return kind;
}
