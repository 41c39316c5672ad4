/* SPDX-License-Identifier: MIT */
#ifndef KBLOOM_INTERNAL_H
#define KBLOOM_INTERNAL_H

#include "kbloom.h"

/*
 * The operations on a filter: device.c has them for the kernel, and process.c for this process.
 * Each returns what the call of kbloom.h or the ioctl of the same name does.
 */
struct backend {
	void (*close)(struct kbloom *filter);
	int (*add)(struct kbloom *filter, const void *key, size_t size);
	int (*query)(struct kbloom *filter, const void *key, size_t size);
	int64_t (*process_batch)(struct kbloom *filter, bool is_add, const struct kbloom_keys *keys,
				 uint8_t *results, size_t *done);
	int (*explain)(struct kbloom *filter, const void *address, size_t size, uint32_t flags,
		       struct bloom_entry *entry);
	int (*get_info)(struct kbloom *filter, struct bloom_info *info);
	int (*clear)(struct kbloom *filter);
	int (*merge)(struct kbloom *filter, struct kbloom *source);
	/* @ranges is sorted. */
	int (*change_ranges)(struct kbloom *filter, enum bloom_table table,
			     const struct bloom_range *ranges, size_t count, bool remove);
	int (*add_entries)(struct kbloom *filter, const void *entries, size_t entry_size,
			   size_t count, uint32_t flags);
	int (*remove_entries)(struct kbloom *filter, const struct bloom_entry *entries,
			      size_t count);

	int (*take_snapshot)(struct kbloom *filter, struct bloom_info *info);
	void (*release_snapshot)(struct kbloom *filter);
	int (*export_ranges)(struct kbloom *filter, enum bloom_table table,
			     struct bloom_range *ranges, uint32_t first, uint32_t count);
	/* Returns how many entries of this size the snapshot has. */
	int (*export_entries)(struct kbloom *filter, void *entries, size_t entry_size,
			      uint32_t first, uint32_t count);
	/* BLOOM_IMPORT, or else BLOOM_EXPORT. An import may overwrite @words. */
	int (*transfer_words)(struct kbloom *filter, uint64_t first, uint64_t count, void *words,
			      uint64_t *key_count, bool import);
	/* BLOOM_IMPORT_LINK, or else BLOOM_EXPORT_LINK. */
	int (*transfer_link)(struct kbloom *filter, struct bloom_link *link, bool import);
};

/* The first member of each backend's own struct. */
struct kbloom {
	const struct backend *backend;
};

/* @flags are those of BLOOM_CREATE. */
int device_create(struct kbloom **filter, const struct bloom_config *config, uint32_t flags);
int process_create(struct kbloom **filter, const struct bloom_config *config, uint32_t flags);

static inline int create_filter(struct kbloom **filter, const struct bloom_config *config,
				enum kbloom_place place, uint32_t flags)
{
	return (place == KBLOOM_IN_PROCESS ? process_create : device_create)(filter, config, flags);
}

/* @flags are those of BLOOM_SNAPSHOT. */
static inline int take_snapshot(struct kbloom *filter, struct bloom_info *info, uint32_t flags)
{
	*info = (struct bloom_info){ .size = sizeof(*info), .flags = flags };
	return filter->backend->take_snapshot(filter, info);
}

#endif /* KBLOOM_INTERNAL_H */
