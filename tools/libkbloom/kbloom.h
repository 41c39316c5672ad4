/* SPDX-License-Identifier: MIT */
/*
 * libkbloom: Bloom filters from C, in the kernel or in the process. See libkbloom(3).
 *
 * Failure is a negative errno value: those of <linux/bloom.h>, -ENODEV if the
 * module is not loaded, or -EACCES if the caller may not open /dev/bloom.
 * Threads may share a handle, but only one at a time may save, visit or read ranges through it.
 */
#ifndef KBLOOM_H
#define KBLOOM_H

#include <linux/bloom.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct kbloom;

enum kbloom_mode {
	KBLOOM_READ_ONLY,
	KBLOOM_READ_WRITE,
};

/*
 * A filter in the process needs no module and no privilege, and has no system call
 * overhead. To publish it, block by it or merge it with one in the kernel gives -EXDEV.
 */
enum kbloom_place {
	KBLOOM_IN_KERNEL,
	KBLOOM_IN_PROCESS,
};

/* Create a private filter, in the kernel or at @place; or open a named one. */
int kbloom_create(struct kbloom **filter, const struct bloom_config *config);
int kbloom_create_in(struct kbloom **filter, const struct bloom_config *config,
		     enum kbloom_place place);
/* The size that kbloom_create() would give: for a chain, of its first link; 0 for an exact set. */
int kbloom_get_geometry(const struct bloom_config *config, uint64_t *bits, uint32_t *hashes);
int kbloom_open(struct kbloom **filter, const char *name, enum kbloom_mode mode);
/* This destroys a private filter. NULL is allowed. */
void kbloom_close(struct kbloom *filter);

/* Name a private filter. @flags is 0 or BLOOM_PUBLISH_REPLACE. */
int kbloom_publish(struct kbloom *filter, const char *name, uint32_t flags);
/* The same, for contents that were loaded at @loaded_at, in seconds since 1970; 0 for now. */
int kbloom_publish_at(struct kbloom *filter, const char *name, uint32_t flags, uint64_t loaded_at);
int kbloom_destroy(const char *name);
/* Overwrite @name with the next name; start from "". Returns 1, or 0 at the end. */
int kbloom_next(char name[BLOOM_NAME_SIZE]);

/* Return 1 if the key was new (add) or is probably present (query), or else 0. */
int kbloom_add(struct kbloom *filter, const void *key, size_t size);
int kbloom_query(struct kbloom *filter, const void *key, size_t size);

/* Keys that are stored contiguously. */
struct kbloom_keys {
	const void *data;
	const uint32_t *sizes; /* the length of each, or NULL if all are @size */
	uint32_t size;
	size_t count;
};

/*
 * Any number of keys, in order. @results gets a byte for each and @done their
 * number, also on failure; either may be NULL. Return how many results are 1.
 */
int64_t kbloom_add_batch(struct kbloom *filter, const struct kbloom_keys *keys, uint8_t *results,
			 size_t *done);
int64_t kbloom_query_batch(struct kbloom *filter, const struct kbloom_keys *keys, uint8_t *results,
			   size_t *done);

/* The caller sets the struct's size and flags, so that the struct can grow. */
int kbloom_info(struct kbloom *filter, struct bloom_info *info);
int kbloom_limits(struct bloom_limits *limits);

int kbloom_clear(struct kbloom *filter);
int kbloom_merge(struct kbloom *filter, struct kbloom *source);

/* For ip filters. The first two sort @ranges in place. */
int kbloom_add_ranges(struct kbloom *filter, enum bloom_table table, struct bloom_range *ranges,
		      size_t count);
int kbloom_remove_exceptions(struct kbloom *filter, struct bloom_range *ranges, size_t count);
/* Returns how many ranges are at *@ranges, which the caller frees. */
int kbloom_read_ranges(struct kbloom *filter, enum bloom_table table, struct bloom_range **ranges);
/* Returns an enum bloom_reason, and in @range the network or exception, if any. */
int kbloom_explain(struct kbloom *filter, const void *address, size_t size,
		   struct bloom_range *range);
/* The same, with the timeout of the matching entry. @flags is 0 or BLOOM_EXPLAIN_NO_EXCEPTIONS. */
int kbloom_explain_entry(struct kbloom *filter, const void *address, size_t size, uint32_t flags,
			 struct bloom_entry *entry);

/*
 * For exact sets. An add takes up to BLOOM_MAX_BATCH entries, and adds all or none.
 * @flags is 0 or BLOOM_ENTRIES_EXTEND.
 */
int kbloom_add_entries(struct kbloom *filter, const struct bloom_entry *entries, size_t count,
		       uint32_t flags);
/* The quickest way to add many hosts with no timeout: addresses of 4 or 16 bytes, back to back. */
int kbloom_add_hosts(struct kbloom *filter, const void *addresses, size_t address_size,
		     size_t count);
/* Returns how many of the entries were present. Their timeouts are ignored. */
int kbloom_remove_entries(struct kbloom *filter, const struct bloom_entry *entries, size_t count);
/* Calls @visit for each entry of a snapshot, until it returns nonzero; then returns that value. */
int kbloom_visit_entries(struct kbloom *filter,
			 int (*visit)(const struct bloom_entry *entry, void *context),
			 void *context);

/* Start, change or, with BLOOM_ACTION_NONE, end the block of a named ip filter. */
int kbloom_block(struct kbloom *filter, enum bloom_action action, uint32_t flags, uint32_t mark);
/* The same, limited to @scope. It sets BLOOM_BLOCK_SCOPED unless @scope is NULL or has no items. */
int kbloom_block_in(struct kbloom *filter, enum bloom_action action, uint32_t flags, uint32_t mark,
		    const struct bloom_block_scope *scope);
/* Returns the block's enum bloom_action, and stores the other arguments that would recreate it. */
int kbloom_get_block(struct kbloom *filter, uint32_t *flags, uint32_t *mark,
		     struct bloom_block_scope *scope);
/* Make the addresses of a named ip filter pass every block. @flags is 0 or BLOOM_ALLOWLIST_REMOVE. */
int kbloom_allowlist(struct kbloom *filter, uint32_t flags);

/* The first 8 bytes of every saved filter. */
#define KBLOOM_FILE_MAGIC "\211BLOOM\r\n"

/*
 * Write a filter to @fd, or read all of @fd into a private one. Bad input gives
 * -EILSEQ (not a saved filter), -EPROTONOSUPPORT (a later format), -ENODATA
 * (truncated), -E2BIG (more data follows) or -EBADMSG (corrupt).
 */
int kbloom_save(struct kbloom *filter, int fd);
int kbloom_restore(struct kbloom **filter, int fd);
int kbloom_restore_in(struct kbloom **filter, int fd, enum kbloom_place place);
/* The same, but the BLOOM_OPT_* in @mask are taken from @options, and not from the file. */
int kbloom_restore_with(struct kbloom **filter, int fd, enum kbloom_place place, uint32_t mask,
			uint32_t options);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* KBLOOM_H */
