/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_FILTER_H
#define BLOOMCTL_FILTER_H

#include "commands/file.h"
#include "common/options.h"

/* Wrappers of libkbloom calls. They exit with a message on error, and @name may be a file. */
struct kbloom *filter_create(const struct bloom_config *config, const char *name,
			     enum kbloom_place place);
/* Print the size, rate and hashes that filter_create() would give, and allocate nothing. */
void filter_print_dry_run(const struct bloom_config *config, const char *name);
struct kbloom *filter_open(const char *name, enum kbloom_mode mode);
/* Open for update. Standard input is read ahead, so an idle pipe does not hold a file's lock. */
struct kbloom *filter_open_for_input(const struct options *options);
/* Open for export, which needs write access to a kernel filter, but only read access to a file. */
struct kbloom *filter_open_to_copy(const char *name);
/* Write back a file-backed filter. Does nothing for a kernel filter. */
void filter_commit(struct kbloom *filter, const char *name);
/* @loaded_at is as in kbloom_publish_at(). */
void filter_publish(struct kbloom *filter, const char *name, bool replace, uint64_t loaded_at);
void filter_destroy(const char *name);
/* Returns NULL if @name does not exist. */
struct kbloom *filter_find(const char *name);
/* Call @visit for each filter in the namespace that the caller may open, in name order. */
void filter_visit_all(void (*visit)(struct kbloom *filter, const char *name, void *context),
		      void *context);
struct bloom_info filter_get_info(struct kbloom *filter, const char *name, uint32_t flags);
/* Fail if @name is a file. @operation is named in the message. */
void filter_require_kernel(const char *name, const char *operation);
/* Fail unless @name still refers to the filter with @id. */
void filter_require_id(const char *name, uint64_t id);
/* Fail unless @info describes an exact set. @operation is named in the message. */
void filter_require_exact(const struct bloom_info *info, const char *name, const char *operation);
/* Fail if @new has under a tenth of the entries of @old, unless --force was given. */
void filter_check_replace(const struct options *options, const struct bloom_info *old,
			  const struct bloom_info *new);

static inline bool is_exact_set(const struct bloom_config *config)
{
	return config->kind == BLOOM_KIND_EXACT;
}

static inline bool is_chain(const struct bloom_config *config)
{
	return config->kind == BLOOM_KIND_CHAIN;
}

static inline uint64_t get_entry_count(const struct bloom_info *info)
{
	return info->out_count + info->out_networks;
}

static inline double fpr_to_double(uint64_t fpr)
{
	return (double)fpr / BLOOM_RATE_ONE;
}

#endif /* BLOOMCTL_FILTER_H */
