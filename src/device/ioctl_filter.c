// SPDX-License-Identifier: GPL-2.0
/* The commands that create, name, describe and clear a filter. */
#include "device/ioctl_block.h"
#include "device/ioctl_filter.h"
#include "device/quota.h"

int bloom_ioctl_limits(struct bloom_file *bf, union bloom_request *request)
{
	request->limits.out_features = BLOOM_FEATURE_BASE | BLOOM_FEATURE_ALLOW_LISTS |
				       BLOOM_FEATURE_EXACT | BLOOM_FEATURE_BLOCK |
				       BLOOM_FEATURE_CHAIN | BLOOM_FEATURE_LOADED_AT |
				       BLOOM_FEATURE_BLOCK_SCOPE;
	request->limits.out_max_bytes = READ_ONCE(bloom_max_bytes);
	request->limits.out_user_quota = READ_ONCE(bloom_user_quota);
	return 0;
}

/* Takes over a reference to @bloom. */
static void set_file_filter(struct bloom_file *bf, struct bloom *bloom)
{
	bloom_put(rcu_replace_pointer(bf->bloom, bloom, lockdep_is_held(&bf->lock)));
}

int bloom_ioctl_create(struct bloom_file *bf, union bloom_request *request)
{
	const struct bloom_config *config = &request->create.config;
	struct bloom *bloom;

	if (bloom_file_get_filter(bf))
		return -EBUSY;

	bloom = bloom_create_with_flags(config, request->create.flags);
	if (IS_ERR(bloom))
		return PTR_ERR(bloom);
	set_file_filter(bf, bloom);
	return 0;
}

int bloom_ioctl_open(struct bloom_file *bf, union bloom_request *request)
{
	bool privileged = bloom_file_may_use_names(bf);
	struct bloom *bloom;

	if (bloom_file_get_filter(bf))
		return -EBUSY;

	/* Without privilege, a missing name and an unreadable one both give -EPERM. */
	bloom = bloom_lookup(bf->net, request->name.name);
	if (IS_ERR(bloom))
		return PTR_ERR(bloom) == -ENOENT && !privileged ? -EPERM : PTR_ERR(bloom);
	if (!privileged && !bloom_is_readable(bloom)) {
		bloom_put(bloom);
		return -EPERM;
	}

	WRITE_ONCE(bf->requires_readable, !privileged);
	set_file_filter(bf, bloom);
	return 0;
}

/* Move the set of the file's private filter to the filter @name, and switch the file to it. */
static int replace_named(struct bloom_file *bf, const char *name)
{
	struct bloom *source = bloom_file_get_filter(bf), *target = bloom_lookup(bf->net, name);
	struct bloom_gc *source_gc = &to_bloom_object(source)->gc;
	int err;

	if (IS_ERR(target))
		return PTR_ERR(target);

	/* Only the garbage collector and @bf, whose lock is held, can lock a private handle. */
	err = bloom_gc_pause(source_gc);
	if (!err)
		err = bloom_replace_set(target, &bf->change_guard, source);
	if (err) {
		bloom_gc_resume(source_gc);
		bloom_put(target);
		return err;
	}
	set_file_filter(bf, target);
	return 0;
}

int bloom_ioctl_publish(struct bloom_file *bf, union bloom_request *request)
{
	struct bloom *bloom = bloom_file_get_filter(bf);
	int err;

	if (!bloom)
		return -ENOENT;
	if (!bloom_file_may_use_names(bf))
		return -EPERM;
	if (bloom_get_user_ns(bloom))
		return -EBUSY;

	err = bloom_finish_load(bloom, request->publish.loaded_at ?: ktime_get_real_seconds());
	/* A load that was killed must change nothing. */
	if (err || fatal_signal_pending(current))
		return -EINTR;

	/* The name may be destroyed between the two attempts. */
	do {
		err = bloom_names_add(bf->net, request->publish.name, bloom);
		if (err == -EEXIST && request->publish.flags & BLOOM_PUBLISH_REPLACE)
			err = replace_named(bf, request->publish.name);
	} while (err == -ENOENT);
	return err;
}

int bloom_ioctl_destroy(struct bloom_file *bf, union bloom_request *request)
{
	if (!bloom_file_may_use_names(bf))
		return -EPERM;
	return bloom_names_remove(bf->net, request->name.name);
}

int bloom_ioctl_next(struct bloom_file *bf, union bloom_request *request)
{
	char *name = request->name.name;

	if (name[0] && !bloom_name_is_valid(name))
		return -EINVAL;
	return bloom_names_get_next(bf->net, name, !bloom_file_may_use_names(bf));
}

/* Fill in the fields of @info that come from struct bloom_object, and not from the handle layer. */
static void add_object_info(struct bloom_file *bf, struct bloom *bloom, struct bloom_info *info)
{
	const struct bloom_object *object = to_bloom_object(bloom);

	info->out_bytes += bloom_get_allocated_bytes(object);
	info->out_rules = atomic_read(&object->uses[BLOOM_USE_RULE]);
	info->out_watches = bloom_count_watches(bloom);
	info->out_allow_lists = atomic_read(&object->uses[BLOOM_USE_ALLOW_LIST]);
	if (!bloom_get_user_ns(bloom)) {
		info->out_loaded_at = 0;
		return;
	}
	info->out_id = object->id;
	strscpy(info->out_name, object->name, sizeof(info->out_name));
	bloom_fill_block_info(bf->net, bloom, info);
}

int bloom_ioctl_info(struct bloom_file *bf, union bloom_request *request)
{
	struct bloom *bloom = bloom_file_get_filter(bf);
	int err = bloom_get_info(bloom, &bf->query_guard, &request->info);

	if (!err)
		add_object_info(bf, bloom, &request->info);
	return err;
}

int bloom_ioctl_snapshot(struct bloom_file *bf, union bloom_request *request)
{
	struct bloom *bloom = bloom_file_get_filter(bf);
	int err = bloom_take_snapshot(bloom, &bf->change_guard, &bf->snapshot, &request->info);

	if (!err)
		add_object_info(bf, bloom, &request->info);
	return err;
}

int bloom_ioctl_snapshot_end(struct bloom_file *bf, union bloom_request *request)
{
	bloom_snapshot_release(&bf->snapshot);
	return 0;
}

int bloom_ioctl_clear(struct bloom_file *bf, union bloom_request *request)
{
	return bloom_clear_set(bloom_file_get_filter(bf), &bf->change_guard);
}
