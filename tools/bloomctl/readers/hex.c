// SPDX-License-Identifier: MIT
/* Lists of digests: the key is a line's first field, decoded. */
#include "readers/fields.h"
#include "readers/hex.h"

#define SEPARATORS BLANKS ":,;|\""
/* The lengths of a 64-bit hash, and of MD5, the shortest common digest. */
constexpr int SHORT_HASH_DIGITS = 16;
constexpr int MIN_DIGEST_DIGITS = 32;
/* Longer than a timestamp of the form YYYYMMDDhhmmss. */
constexpr int MIN_PARTIAL_DIGEST_DIGITS = 15;

/* Matches AB:CD:EF, whose first field would otherwise parse as a one-byte key. */
static bool is_fingerprint(struct text line)
{
	return line.size > 5 && line.data[2] == ':' && line.data[5] == ':';
}

/* Returns the first field of at least @digits hexadecimal digits, or an empty text. */
static struct text find_hash(struct text rest, size_t digits)
{
	while (rest.size >= digits) {
		struct text field = text_head(rest, text_until(rest, SEPARATORS));

		if (field.size >= digits && text_is_all(field, HEX_DIGITS))
			return field;
		rest = text_after(rest, field.size + (field.size < rest.size));
	}
	return (struct text){};
}

bool is_hex_key(struct text field)
{
	field = text_after(field,
			   text_starts_with(field, "0x") || text_starts_with(field, "0X") ? 2 : 0);
	return field.size % 2 == 0 && text_is_all(field, HEX_DIGITS);
}

bool resembles_digest(struct text line)
{
	size_t run = 0;

	for (size_t i = 0; i < line.size && run < MIN_PARTIAL_DIGEST_DIGITS; i++)
		run = parse_hex_digit(line.data[i]) < 0 ? 0 : run + 1;
	return run == MIN_PARTIAL_DIGEST_DIGITS || is_fingerprint(line);
}

/* @rest follows a key of @size bytes on its line. */
static enum entry_kind check_comment(struct hex_list *list, size_t size, struct text rest,
				     struct entry *entry)
{
	struct text words = text_trim(rest, BLANKS);
	bool is_comment = 2 * size < SHORT_HASH_DIGITS && text_starts_with(rest, " ") &&
			  words.size && *words.data != '#';

	if (is_comment && list->has_digest)
		return reject_line(
			entry,
			"a line with a short number and words is not a digest; start a comment with #");
	list->has_comment |= is_comment;
	list->has_digest |= 2 * size >= MIN_DIGEST_DIGITS;
	if (list->has_comment && list->has_digest)
		return reject_file(
			entry,
			"a line above this digest has a short number and words; start a comment with #");
	return ENTRY_KEY;
}

enum entry_kind hex_list_read(struct hex_list *list, struct text line, bool may_be_truncated,
			      char *key, struct entry *entry)
{
	struct text digits = text_trim(line, BLANKS);
	struct text hash = {};
	enum entry_kind kind;
	size_t size = 0;

	if (text_span(digits, DELIMITERS " \"") == digits.size || *digits.data == '#')
		return ENTRY_NONE;

	/* sha256sum starts with a backslash where it has escaped the file's name. */
	digits = text_after(digits, text_span(digits, "\"\\"));
	if (text_starts_with(digits, "0x") || text_starts_with(digits, "0X"))
		digits = text_after(digits, 2);
	if (is_fingerprint(digits))
		return reject_line(entry, "colons split the digits; remove them with: tr -d :");

	for (; digits.size >= 2; digits = text_after(digits, 2)) {
		int high = parse_hex_digit(digits.data[0]), low = parse_hex_digit(digits.data[1]);

		if (high < 0 || low < 0)
			break;
		if (size == BLOOM_MAX_KEY_SIZE)
			return reject_line(entry, KEY_TOO_LONG);
		key[size++] = (char)(high << 4 | low);
	}

	/* If a digest follows, the first field is a row number, a size or a date. */
	if (2 * size < MIN_DIGEST_DIGITS)
		hash = find_hash(text_head(digits, text_until(digits, "#")),
				 2 * size < SHORT_HASH_DIGITS ? SHORT_HASH_DIGITS :
								MIN_DIGEST_DIGITS);
	if (hash.size) {
		unsigned int column = find_column_number(line, hash);

		if (column)
			snprintf(list->error, sizeof(list->error),
				 "the digest is not the first field; give --column %u", column);
		return reject_line(entry,
				   column ? list->error : "the digest is not the first field");
	}
	if (!size || text_until(digits, SEPARATORS))
		return reject_line(entry,
				   "the first field is not an even number of hexadecimal digits");
	if (may_be_truncated && !digits.size && !list->sizes_differ && size < list->key_size &&
	    2 * list->key_size >= SHORT_HASH_DIGITS)
		return reject_line(
			entry,
			"the last key is shorter than all the others, and has no newline; the file may be truncated");

	kind = check_comment(list, size, digits, entry);
	if (kind != ENTRY_KEY)
		return kind;

	list->key_size = list->key_size ?: size;
	list->sizes_differ |= size != list->key_size;
	entry->key = (struct text){ key, size };
	return ENTRY_KEY;
}
