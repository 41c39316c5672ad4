// SPDX-License-Identifier: MIT
/*
 * Resolves a path as the kernel reports it: absolute, with symbolic links resolved as far as it
 * exists. realpath() is not used: it fails on a missing component, and does not cache directories.
 */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "readers/path.h"

/* The kernel's MAXSYMLINKS. A path with more links cannot be opened, so it stays unresolved. */
constexpr int MAX_LINKS = 40;
#define TOO_LONG "the path exceeds the limit of 65536 bytes"

/* @path has no trailing slash, so the root is the empty string. */
struct walk {
	char *path;
	size_t size;
	size_t missing_from; /* the size past which nothing exists, or SIZE_MAX */
	int links;
};

/* A one-entry cache, since lists usually group files by directory. */
static struct {
	char given[PATH_MAX], resolved[PATH_MAX];
	size_t given_size;
	struct walk walk;
} last_directory = { .given_size = SIZE_MAX };

static void pop_component(struct walk *walk)
{
	const char *slash = memrchr(walk->path, '/', walk->size);

	walk->size = slash ? (size_t)(slash - walk->path) : 0;
	if (walk->size < walk->missing_from)
		walk->missing_from = SIZE_MAX;
}

/* Whether @walk is the cached directory or one of its ancestors, and therefore not a link. */
static bool is_known_directory(const struct walk *walk)
{
	const struct walk *last = &last_directory.walk;

	if (last_directory.given_size == SIZE_MAX || last->links == MAX_LINKS ||
	    walk->size > last->size || walk->size >= last->missing_from)
		return false;
	return (walk->size == last->size || last_directory.resolved[walk->size] == '/') &&
	       !memcmp(walk->path, last_directory.resolved, walk->size);
}

static bool walk_path(struct walk *walk, struct text path);

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_LINKS deep */
static bool push_component(struct walk *walk, struct text name)
{
	char target[PATH_MAX];
	ssize_t size;

	if (walk->size + 1 + name.size > BLOOM_MAX_KEY_SIZE)
		return false;
	walk->path[walk->size++] = '/';
	memcpy(walk->path + walk->size, name.data, name.size);
	walk->size += name.size;
	walk->path[walk->size] = '\0';
	if (walk->missing_from != SIZE_MAX || walk->links == MAX_LINKS || is_known_directory(walk))
		return true;

	size = readlink(walk->path, target, sizeof(target));
	if (size <= 0) {
		if (errno != EINVAL)
			walk->missing_from = walk->size;
		return true;
	}

	walk->links++;
	pop_component(walk);
	if (*target == '/')
		walk->size = 0;
	return walk_path(walk, (struct text){ target, size });
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool walk_path(struct walk *walk, struct text path)
{
	while ((path = text_after(path, text_span(path, "/"))).size) {
		struct text name = text_head(path, text_until(path, "/"));

		if (text_is(name, ".."))
			pop_component(walk);
		else if (!text_is(name, ".") && !push_component(walk, name))
			return false;
		path = text_after(path, name.size);
	}
	return true;
}

static const char *enter_directory(struct walk *walk, struct text directory)
{
	char *path = walk->path;

	if (directory.size == last_directory.given_size &&
	    !memcmp(directory.data, last_directory.given, directory.size)) {
		*walk = last_directory.walk;
		walk->path = memcpy(path, last_directory.resolved, walk->size);
		return nullptr;
	}

	if (!text_starts_with(directory, "/")) {
		if (!getcwd(path, BLOOM_MAX_KEY_SIZE))
			return "the path is relative, and the current directory cannot be resolved";
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): getcwd() accepts NULL, but is given none */
		walk->size = path[1] ? strlen(path) : 0;
	}
	if (!walk_path(walk, directory))
		return TOO_LONG;

	if (directory.size <= PATH_MAX && walk->size <= PATH_MAX) {
		memcpy(last_directory.given, directory.data, directory.size);
		memcpy(last_directory.resolved, path, walk->size);
		last_directory.given_size = directory.size;
		last_directory.walk = *walk;
	}
	return nullptr;
}

/* Links may change while a slow pipe is idle. */
void clear_path_cache(void)
{
	last_directory.given_size = SIZE_MAX;
}

/* Returns NULL on success, or an error message. */
const char *parse_path(struct text path, char resolved[BLOOM_MAX_KEY_SIZE + 1], size_t *size)
{
	struct walk walk = { .path = resolved, .missing_from = SIZE_MAX };
	const char *slash = memrchr(path.data, '/', path.size), *error;
	size_t directory_size = slash ? slash + 1 - path.data : 0;

	if (!path.size)
		return "the path is empty";
	if (text_has(path, '\0'))
		return "a NUL byte in a path; for the output of find -print0, give -0";

	error = enter_directory(&walk, text_head(path, directory_size));
	if (error)
		return error;
	if (!walk_path(&walk, text_after(path, directory_size)))
		return TOO_LONG;

	if (!walk.size)
		resolved[walk.size++] = '/';
	*size = walk.size;
	return nullptr;
}
