// SPDX-License-Identifier: GPL-2.0
/* The kernel as the platform of a handle: its creation, its references and its collector. */
#include <linux/user_namespace.h>

#include "device/entropy.h"
#include "device/object.h"
#include "device/quota.h"

static void schedule_gc(struct bloom *bloom)
{
	bloom_gc_schedule(&to_bloom_object(bloom)->gc);
}

static void request_resize(struct bloom *bloom)
{
	bloom_gc_run_soon(&to_bloom_object(bloom)->gc);
}

static const struct bloom_platform kernel_platform = {
	.get_allocator = bloom_get_current_allocator,
	.schedule_gc = schedule_gc,
	.request_resize = request_resize,
};

static void free_object(struct bloom *bloom)
{
	bloom_uninit(bloom);
	put_user_ns(to_bloom_object(bloom)->user_ns);
	bloom_free(to_bloom_object(bloom));
}

struct bloom *bloom_create_with_flags(const struct bloom_config *config, u32 flags)
{
	struct bloom_allocator allocator = bloom_get_current_allocator();
	int err = config ? bloom_wait_for_entropy(config) : -EINVAL;
	struct bloom_object *object;

	if (err)
		return ERR_PTR(err);

	object = bloom_alloc(&allocator, sizeof(*object));
	if (IS_ERR(object))
		return ERR_CAST(object);
	err = bloom_init(&object->bloom, config, flags, &kernel_platform);
	if (err) {
		bloom_free(object);
		return ERR_PTR(err);
	}
	bloom_gc_init(&object->gc, &object->bloom, free_object);
	refcount_set(&object->refs, 1);
	return &object->bloom;
}

struct bloom *bloom_create(const struct bloom_config *config)
{
	return bloom_create_with_flags(config, 0);
}
EXPORT_SYMBOL_GPL(bloom_create);

void bloom_put(struct bloom *bloom)
{
	might_sleep();
	if (!IS_ERR_OR_NULL(bloom) && refcount_dec_and_test(&to_bloom_object(bloom)->refs))
		bloom_gc_release(&to_bloom_object(bloom)->gc);
}
EXPORT_SYMBOL_GPL(bloom_put);

bool bloom_is_readable(const struct bloom *bloom)
{
	u32 options;

	rcu_read_lock();
	options = rcu_dereference(bloom->set)->config.options;
	rcu_read_unlock();
	return options & BLOOM_OPT_READABLE;
}
