// SPDX-License-Identifier: MIT
/* UTF-8 decoding and terminal-safe printing of byte slices. */
#include <wchar.h>
#include <wctype.h>

#include "common/text.h"

/* Returns the size of the first character, or 0 if it is invalid. main() sets a UTF-8 locale. */
static size_t decode_character(struct text text, wchar_t *character)
{
	size_t size = mbrtowc(character, text.data, text.size, &(mbstate_t){});

	if (size > text.size || *character > 0x10ffff)
		return 0;
	return size ?: 1;
}

bool text_is_utf8(struct text text)
{
	wchar_t character;
	size_t size;

	while (text.size && (size = decode_character(text, &character)))
		text = text_after(text, size);
	return !text.size;
}

/* Removes the first character of @text. A byte that is not valid UTF-8 equals only itself. */
static long next_lowercase(struct text *text)
{
	unsigned char byte = *text->data;
	wchar_t character = 0;
	size_t size = byte < 0x80 ? 0 : decode_character(*text, &character);

	*text = text_after(*text, size ?: 1);
	if (size)
		return towlower(character);
	if (byte >= 0x80)
		return -(long)byte;
	return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

bool text_equals_ignoring_case(struct text a, struct text b)
{
	while (a.size && b.size)
		if (next_lowercase(&a) != next_lowercase(&b))
			return false;
	return !a.size && !b.size;
}

/* iswprint() accepts these characters, but they reorder the text that follows. */
static bool is_bidi_control(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

void text_print(FILE *out, struct text text, const char *extra_escapes)
{
	while (text.size) {
		wchar_t character;
		size_t size = decode_character(text, &character);

		if (size && (iswprint(character) || character == '\t') &&
		    !is_bidi_control(character) && !is_one_of(*text.data, extra_escapes)) {
			fwrite_unlocked(text.data, 1, size, out);
		} else {
			fprintf(out, "\\x%02x", (unsigned char)*text.data);
			size = 1;
		}
		text = text_after(text, size);
	}
}

char *text_escape(struct text text)
{
	char *escaped;
	size_t size;
	FILE *out = open_memstream(&escaped, &size);

	if (!out)
		return nullptr;
	text_print(out, text, "\\");
	return fclose(out) ? nullptr : escaped;
}
