/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_PERSISTENT_H
#define BLOOMCTL_PERSISTENT_H

#include "kbloom.h"

/*
 * A filter is persistent if /var/lib/bloom/NAME.bloom exists and the filter is in the host's
 * network namespace. boot.c restores it at boot and saves it at shutdown.
 */

#define PERSISTENT_DIRECTORY "/var/lib/bloom"
#define SOURCES_DIRECTORY    "/etc/bloom"
#define RUN_DIRECTORY	     "/run/bloom"

/* A persistent filter has a file NAME.KIND for each rule that uses it. They start in this order. */
enum rule_kind {
	RULE_ALLOWLIST,
	RULE_BLOCK,
	RULE_KIND_COUNT
};

extern const char *const rule_names[RULE_KIND_COUNT];

struct short_string {
	char text[96];
};

struct short_string format_path(const char *directory, const char *name, const char *suffix);

#define get_filter_path(name)	  format_path(PERSISTENT_DIRECTORY, name, "bloom").text
#define get_rule_path(name, kind) format_path(PERSISTENT_DIRECTORY, name, rule_names[kind]).text
#define get_sources_path(name)	  format_path(SOURCES_DIRECTORY, name, "sources").text
#define get_unrestored_path(name) format_path(RUN_DIRECTORY, name, "unrestored").text

/* Create the marker that protects NAME.bloom from being overwritten. Returns 0 or -errno. */
[[nodiscard]] int persistent_mark_unrestored(const char *name);

/* Returns 1 in the network namespace of PID 1, 0 in another, or -1 if /proc/1 cannot be read. */
int is_host_namespace(void);
/* Returns 1 if @name is persistent, 0 if not, or -1 if the caller cannot tell. */
int persistent_get_state(const char *name);
/* Returns the allocated contents of a rule's file, or NULL if there is no such regular file. */
char *persistent_read_rule(const char *name, enum rule_kind kind);

/* Whether @file is the persistent file of @name, and the caller is in the host's namespace. */
bool is_persistent_file(const char *name, const char *file);
/* Make the filter persistent, overwriting any existing file. */
void persistent_save(struct kbloom *filter, const char *name);

/* These do nothing unless the filter is persistent. They exit with a message if a save fails. */
void persistent_save_change(struct kbloom *filter, const char *name);
/* Save the filter if its file is older than its contents, as after a save that failed. */
void persistent_save_if_outdated(const char *name, uint64_t loaded_at);
/* Fail if @name has the file of a rule that is not active. */
void persistent_require_rules(const char *name);
/* Call after creating @name. @source is the file that it was restored from, or NULL. */
void persistent_handle_create(const char *name, const char *source);
void persistent_warn_destroyed(const char *name);

/* Returns @change(@filter, @argument), and saves the rule if the filter is persistent. */
int persistent_change_rule(struct kbloom *filter, const char *name, enum rule_kind kind,
			   int (*change)(struct kbloom *filter, const void *argument),
			   const void *argument);
/* Warn if @name has a sources file, since the next refresh undoes an add or a removal. */
void persistent_warn_refresh(const char *name, bool is_removal);
/* Warn if the rule will not survive a reboot. */
void persistent_warn_new_rule(const char *name, enum rule_kind kind);

#endif /* BLOOMCTL_PERSISTENT_H */
