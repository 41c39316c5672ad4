// SPDX-License-Identifier: MIT
/* Comparisons of a filter with the one that would replace it. */
#include <unistd.h>

#include "commands/compare.h"
#include "commands/filter.h"
#include "common/report.h"
#include "sources/digest.h"
#include "sources/temporary.h"

struct intersection {
	struct kbloom *new;
	const char *name;
	struct bloom_entry batch[4096];
	size_t batch_count;
	uint64_t old_count, common_count;
	bool has_timeouts;
};

static void remove_batch(struct intersection *intersection)
{
	intersection->common_count += check_result(kbloom_remove_entries(intersection->new,
									 intersection->batch,
									 intersection->batch_count),
						   intersection->name);
	intersection->batch_count = 0;
}

static int visit_old_entry(const struct bloom_entry *entry, void *context)
{
	struct intersection *intersection = context;

	intersection->old_count++;
	intersection->has_timeouts |= entry->timeout_ms != 0;
	intersection->batch[intersection->batch_count++] = *entry;
	if (intersection->batch_count == ARRAY_SIZE(intersection->batch))
		remove_batch(intersection);
	return 0;
}

struct entry_changes count_entry_changes(struct kbloom *old, struct kbloom *new, const char *name)
{
	struct bloom_info info = filter_get_info(new, name, 0);
	struct intersection intersection = { new, name };

	check_result(kbloom_visit_entries(old, visit_old_entry, &intersection), name);
	remove_batch(&intersection);
	return (struct entry_changes){
		.added_count = get_entry_count(&info) - intersection.common_count,
		.removed_count = intersection.old_count - intersection.common_count,
		.old_has_timeouts = intersection.has_timeouts,
	};
}

bool has_same_settings(const struct bloom_config *a, const struct bloom_config *b)
{
	if (a->kind != b->kind || a->type != b->type || a->local != b->local ||
	    (a->options ^ b->options) & ~BLOOM_OPT_SEEDED)
		return false;
	return is_exact_set(a) ||
	       (a->layout == b->layout && a->hash == b->hash && a->fpr == b->fpr &&
		a->elements == b->elements && a->hashes == b->hashes);
}

static int save_to_temporary_file(struct kbloom *filter, const char *name)
{
	int fd = create_temporary_file();

	check_result(kbloom_save(filter, fd), name);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

struct kbloom *create_empty_copy(struct kbloom *filter, const char *name)
{
	int fd = save_to_temporary_file(filter, name);
	struct kbloom *copy = nullptr;

	check_result(kbloom_restore_in(&copy, fd, KBLOOM_IN_PROCESS), name);
	check_result(kbloom_clear(copy), name);
	close(fd);
	return copy;
}

static struct digest get_saved_digest(struct kbloom *filter, const char *name)
{
	int fd = save_to_temporary_file(filter, name);
	struct digest digest = get_file_digest(fd);

	close(fd);
	return digest;
}

bool has_same_saved_bytes(struct kbloom *a, struct kbloom *b, const char *name)
{
	return digests_equal(get_saved_digest(a, name), get_saved_digest(b, name));
}
