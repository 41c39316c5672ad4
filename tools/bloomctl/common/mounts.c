// SPDX-License-Identifier: MIT
/* A parser for mountinfo. getmntent() does not provide mount ids. */
#include <stdlib.h>
#include <string.h>

#include "common/mounts.h"
#include "common/report.h"

/* The kernel writes blanks and backslashes as three octal digits. */
static char *unescape_field(const char *field)
{
	char *text = check_alloc(strdup(field)), *next = text;

	while (*field) {
		if (*field == '\\' && strspn(field + 1, "01234567") >= 3) {
			*next++ = (char)((field[1] - '0') << 6 | (field[2] - '0') << 3 |
					 (field[3] - '0'));
			field += 4;
		} else {
			*next++ = *field++;
		}
	}
	*next = '\0';
	return text;
}

bool mount_read(FILE *mountinfo, struct mount *mount)
{
	enum {
		ID,
		PARENT,
		DEVICE,
		ROOT,
		PATH,
		FIELD_COUNT
	};
	char *line = nullptr, *rest, *fields[FIELD_COUNT];
	size_t capacity = 0;

	if (getline(&line, &capacity, mountinfo) <= 0) {
		free(line);
		return false;
	}
	rest = line;
	for (int i = 0; i < FIELD_COUNT; i++)
		fields[i] = check_alloc(strsep(&rest, " "));
	rest = (char *)check_alloc(strstr(check_alloc(rest), " - ")) + strlen(" - ");

	mount->id = strtoul(fields[ID], nullptr, 10);
	if (asprintf(&mount->source, "%s %s", fields[DEVICE], fields[ROOT]) < 0)
		check_alloc(nullptr);
	mount->path = unescape_field(fields[PATH]);
	mount->type = unescape_field(strsep(&rest, " "));
	free(line);
	return true;
}

void mount_free(struct mount *mount)
{
	free(mount->source);
	free(mount->path);
	free(mount->type);
}
