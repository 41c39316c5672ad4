// SPDX-License-Identifier: MIT
/*
 * Usage: jhash-collisions COUNT
 *
 * Print COUNT pairs of lines, which are also valid file names. The two lines of
 * a pair have the same jhash for about one seed in 125.
 */
#include <endian.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORD_COUNT 7

/* For those seeds, the difference in the second 12-byte block cancels that in the first. */
static const uint32_t difference[WORD_COUNT] = { 0x1d8,	   0x80000020,	0x7fffffe0, 0,
						 -0x40000, -0x80440000, 0 };

static int is_valid_line(const uint32_t line[WORD_COUNT])
{
	for (const char *forbidden = "\n\r/"; *forbidden; forbidden++)
		if (memchr(line, *forbidden, WORD_COUNT * sizeof(*line)))
			return 0;
	return !memchr(line, '\0', WORD_COUNT * sizeof(*line));
}

int main(int argc, char **argv)
{
	for (long remaining = argc == 2 ? strtol(argv[1], nullptr, 10) : 0; remaining > 0;) {
		uint32_t line[WORD_COUNT], collision[WORD_COUNT];

		for (int i = 0; i < WORD_COUNT; i++) {
			uint32_t word = (uint32_t)random() << 16 ^ (uint32_t)random();

			line[i] = htole32(word);
			collision[i] = htole32(word + difference[i]);
		}
		if (is_valid_line(line) && is_valid_line(collision)) {
			printf("%.*s\n%.*s\n", (int)sizeof(line), (char *)line,
			       (int)sizeof(collision), (char *)collision);
			remaining--;
		}
	}
	return argc != 2;
}
