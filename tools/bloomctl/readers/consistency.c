// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <sys/param.h>
#include <zlib.h>

#include "readers/address.h"
#include "readers/consistency.h"
#include "readers/fields.h"

/* One strongly matching line reaches this score, unless another line contradicts it. */
constexpr int SCORE_THRESHOLD = 4;

unsigned int consistency_add_field(struct consistency *consistency, unsigned int index,
				   struct text value, unsigned int flags)
{
	struct column_values *column =
		&consistency->columns[MIN(index, ARRAY_SIZE(consistency->columns) - 1)];
	unsigned int known = 0;
	uint32_t hash;

	if (column->count > MAX_VERBS)
		return 0;
	hash = crc32_z(0, (const void *)value.data, value.size);
	while (known < column->count && column->hashes[known] != hash)
		known++;
	if (known == column->count && ++column->count > MAX_VERBS)
		return 0;
	column->hashes[known] = hash;

	/* In a column that has known verbs, any other word counts as an unknown verb. */
	column->has_rule |= (flags & KEYWORD_RULE) != 0;
	column->has_other |= !(flags & KEYWORD_RULE) && isalpha((unsigned char)*value.data);
	consistency->has_unknown_verb |= column->has_rule && column->has_other;
	return flags;
}

const char *consistency_check_line(struct consistency *consistency, bool allows, struct text verb)
{
	verb.size = MIN(verb.size, sizeof(consistency->verb) - 1);
	if (!consistency->has_line) {
		consistency->has_line = true;
		consistency->allows = allows;
		if (verb.size)
			memcpy(consistency->verb, verb.data, verb.size);
	}

	if (allows != consistency->allows)
		return "the lines disagree: some allow their address and some do not; make a list of each kind";
	if (consistency->has_unknown_verb ||
	    !text_equals_ignoring_case(to_text(consistency->verb), verb))
		return "the lines disagree in their first word or their action; keep only the addresses that should match";
	return nullptr;
}

static int score_as_length(uint64_t number, unsigned int bits, unsigned int zero_bits)
{
	if (number == bits)
		return 0;
	return number && number < bits && bits - number <= zero_bits ? SCORE_THRESHOLD :
								       -SCORE_THRESHOLD;
}

/* Registries allocate any multiple of 256. Small counts often match by chance. */
static int score_as_count(uint64_t number, unsigned int zero_bits)
{
	if (!number || (!powerof2(number) && number % 256) ||
	    zero_bits < MIN(8, (unsigned int)__builtin_ctzll(number)))
		return -SCORE_THRESHOLD;
	return number >= 16 ? SCORE_THRESHOLD : number >= 4;
}

void consistency_add_number(struct consistency *consistency, unsigned int position,
			    struct text line, struct text address, const struct bloom_range *host,
			    struct text number)
{
	struct number_evidence *evidence = &consistency->numbers[position];
	unsigned int zero_bits = address_count_trailing_zeros(host);
	uint64_t value = to_number(number);

	if (!evidence->as_length && !evidence->column) {
		evidence->address_column = find_column_number(line, address);
		evidence->column = find_column_number(line, number);
	}
	evidence->as_length += score_as_length(value, 8 * host->address_size, zero_bits);
	/* IPv6 networks are too large to be listed with a count. */
	evidence->as_count += host->address_size == 4 ? score_as_count(value, zero_bits) : 0;
}

const char *consistency_end(struct consistency *consistency)
{
	for (size_t i = 0; i < NUMBER_POSITIONS; i++) {
		const struct number_evidence *evidence = &consistency->numbers[i];
		bool is_length = evidence->as_length > evidence->as_count;
		char advice[64] = "write the entries as networks or ranges";

		if (MAX(evidence->as_length, evidence->as_count) < SCORE_THRESHOLD)
			continue;
		if (is_length && evidence->column && evidence->address_column)
			snprintf(advice, sizeof(advice), "give --column %u/%u",
				 evidence->address_column, evidence->column);
		snprintf(
			consistency->error, sizeof(consistency->error),
			"the numbers next to the addresses look like a %s; if they are, %s, and if not, give --column %u",
			is_length ? "prefix length" : "count", advice,
			evidence->address_column ?: 1);
		return consistency->error;
	}
	return nullptr;
}
