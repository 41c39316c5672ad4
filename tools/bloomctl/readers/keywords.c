// SPDX-License-Identifier: MIT
/* Keywords of firewalls and access lists. docs/input.md describes their effect. */
#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

#include "readers/keywords.h"

constexpr size_t MAX_TOKEN_COUNT = 256;
constexpr size_t MAX_TOKEN_SIZE = 15;

/* All but the case-sensitive tokens match in any case. */
static const struct token_group {
	const char *tokens;
	unsigned int flags;
	bool is_case_sensitive;
} vocabulary[] = {
	{ "add ban blackhole block deny discard drop reject", KEYWORD_RULE },
	{ "accept allow pass permit", KEYWORD_RULE | KEYWORD_ALLOW },
	{ "accepted allowed allowlist allowlisted benign bypass dunno exclude excluded",
	  KEYWORD_ALLOW },
	{ "exempt ignore ignored ignoreip ok permitted return safelist trusted", KEYWORD_ALLOW },
	{ "whitelist whitelisted", KEYWORD_ALLOW },
	{ "good not safe skip trust white", KEYWORD_ALLOW | KEYWORD_WEAK },
	{ "delete deleted delist delisted disabled except nomatch remove removed", KEYWORD_REMOVE },
	{ "revoke revoked unban unbanned unblock unblocked unlist withdraw withdrawn",
	  KEYWORD_REMOVE },
	{ "del rem rm undo", KEYWORD_REMOVE | KEYWORD_WEAK },
	{ "dport dports eq icmp port ports proto protocol sport sports tcp udp", KEYWORD_SCOPE },
	{ "dev eno enp ens eth iface iif iifname interface oif oifname wlan", KEYWORD_SCOPE },
	{ "mask masklen netmask prefixlen wildcard", KEYWORD_MASK },
	{ "jan feb mar apr may jun jul aug sep oct nov dec", KEYWORD_LABEL },
	{ "mon tue wed thu fri sat sun exitaddress", KEYWORD_LABEL },
	{ "-A -I", KEYWORD_RULE, true },
	{ "LOG RELAY", KEYWORD_ALLOW, true },
	{ "-D ! !=", KEYWORD_REMOVE, true },
	{ "-i -o -p on", KEYWORD_SCOPE, true },
};

struct token {
	char text[MAX_TOKEN_SIZE + 1];
	const struct token_group *group;
};

static int compare_tokens(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b ?: strcmp(a, b);
}

static size_t sort_tokens(struct token tokens[static MAX_TOKEN_COUNT])
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(vocabulary); i++)
		for (struct words words = { to_text(vocabulary[i].tokens) }; words.rest.size;) {
			struct text word = next_word(&words);

			assert(count < MAX_TOKEN_COUNT && word.size <= MAX_TOKEN_SIZE);
			memcpy(tokens[count].text, word.data, word.size);
			tokens[count++].group = &vocabulary[i];
		}
	qsort(tokens, count, sizeof(*tokens), compare_tokens);
	return count;
}

static unsigned int find_token(struct text text, bool is_case_sensitive)
{
	static struct token tokens[MAX_TOKEN_COUNT];
	static size_t count;
	const struct token *token;
	struct token key = {};

	if (!text.size || text.size > MAX_TOKEN_SIZE)
		return 0;
	count = count ?: sort_tokens(tokens);
	for (size_t i = 0; i < text.size; i++)
		key.text[i] = (char)(is_case_sensitive ? text.data[i] :
							 tolower((unsigned char)text.data[i]));
	token = bsearch(&key, tokens, count, sizeof(key), compare_tokens);
	return token && token->group->is_case_sensitive == is_case_sensitive ? token->group->flags :
									       0;
}

unsigned int get_keywords(struct text word, bool is_identifier)
{
	struct text digits = text_after(word, text_starts_with(word, "0x") ? 2 : 0);
	unsigned int flags = word.size <= strlen("RELAY") ? find_token(word, true) : 0;

	/* As ifconfig prints a mask: 0xffffff00. */
	if (digits.size == 8 && text_span(digits, "fF") >= 2 && text_is_all(digits, "fFeEcC80"))
		return KEYWORD_MASK;
	/* A path is a value, but 22/tcp is not. */
	if (flags || text_is_all(word, DIGITS ".:-") || text_ends_with(word, "=no") ||
	    (text_has(word, '/') && !text_span(word, DIGITS) &&
	     !text_span(text_after(word, text_until(word, "/") + 1), DIGITS)))
		return flags;

	/* The tokens of "--dport", "action=allow", "(removed)" and "udp:53". */
	while (word.size) {
		struct text token = text_head(word, is_identifier ? text_until(word, "=:/_-") :
								    text_until(word, "=:/"));

		word = text_after(word, token.size + (token.size < word.size));
		token = text_trim(token, "-.!*()[]{}<>");
		/* An interface's name has a number, as in eth0. */
		flags |= find_token(text_head(token, text_until(token, DIGITS)), false) &
			 (text_until(token, DIGITS) < token.size ? KEYWORD_SCOPE : ~0U);
	}
	return flags;
}
