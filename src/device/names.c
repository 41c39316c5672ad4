// SPDX-License-Identifier: GPL-2.0
/* Names, which belong to a network namespace, and ids, which are global. */
#include <linux/rculist.h>
#include <linux/user_namespace.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "device/hook_api.h"
#include "device/names.h"
#include "device/quota.h"

#define ID_BUCKETS	1024
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

/* The lock is per namespace, since any user can create a namespace and fill it with names. */
struct names {
	struct mutex lock;
	struct rb_root tree; /* each entry holds a reference, which also covers id_table */
};

/* Protects changes to id_table, and last_id. */
static DEFINE_SPINLOCK(ids_lock);
static struct hlist_head id_table[ID_BUCKETS] __read_mostly;
static u64 last_id;
static unsigned int net_id __read_mostly;

static void lock_names(struct net *net)
{
	mutex_lock(&((struct names *)net_generic(net, net_id))->lock);
}

static void unlock_names(struct net *net)
{
	mutex_unlock(&((struct names *)net_generic(net, net_id))->lock);
}

static struct rb_root *get_name_tree(struct net *net)
{
	struct names *names = net_generic(net, net_id);

	lockdep_assert_held(&names->lock);
	return &names->tree;
}

static struct bloom_object *to_object(const struct rb_node *node)
{
	return rb_entry_safe(node, struct bloom_object, node);
}

static int compare_name(const void *name, const struct rb_node *node)
{
	return strcmp(name, to_object(node)->name);
}

static bool is_name_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_name(to_object(a)->name, b) < 0;
}

/* A valid name has no character that is special in a shell, a log or a file name. */
bool bloom_name_is_valid(const char *name)
{
	size_t length = strnlen(name, BLOOM_NAME_SIZE);

	return length && length < BLOOM_NAME_SIZE && name[0] != '.' && name[0] != '-' &&
	       strspn(name, NAME_CHARACTERS) == length;
}

static struct bloom_object *find_by_name(struct net *net, const char *name)
{
	struct rb_node *node;

	if (!bloom_name_is_valid(name))
		return ERR_PTR(-EINVAL);
	node = rb_find(name, get_name_tree(net), compare_name);
	return node ? to_object(node) : ERR_PTR(-ENOENT);
}

struct bloom *bloom_lookup(struct net *net, const char *name)
{
	struct bloom_object *object;

	if (!net || !name)
		return ERR_PTR(-EINVAL);

	lock_names(net);
	object = find_by_name(net, name);
	if (!IS_ERR(object))
		refcount_inc(&object->refs);
	unlock_names(net);
	return IS_ERR(object) ? ERR_CAST(object) : &object->bloom;
}
EXPORT_SYMBOL_GPL(bloom_lookup);

const char *bloom_get_name(const struct bloom *bloom)
{
	return to_bloom_object(bloom)->name;
}
EXPORT_SYMBOL_GPL(bloom_get_name);

/* Returns -ENOENT if the name of @object has been destroyed. */
static int add_use(struct net *net, struct bloom_object *object, enum bloom_use use)
{
	int err = -ENOENT;

	lock_names(net);
	if (!RB_EMPTY_NODE(&object->node)) {
		refcount_inc(&object->refs);
		atomic_inc(&object->uses[use]);
		err = 0;
	}
	unlock_names(net);
	return err;
}

int bloom_attach_handle(struct net *net, struct bloom *bloom)
{
	return add_use(net, to_bloom_object(bloom), BLOOM_USE_RULE);
}
EXPORT_SYMBOL_GPL(bloom_attach_handle);

struct bloom *bloom_attach(struct net *net, const char *name, enum bloom_type type,
			   enum bloom_use use)
{
	struct bloom *bloom;
	int err;

	if ((unsigned int)use > BLOOM_USE_ALLOW_LIST)
		return ERR_PTR(-EINVAL);
	bloom = bloom_lookup(net, name);
	if (IS_ERR(bloom))
		return bloom;
	err = bloom->type == type ? add_use(net, to_bloom_object(bloom), use) : -EPROTOTYPE;
	bloom_put(bloom);
	if (err)
		return ERR_PTR(err);

	/*
	 * A change checks for watches under bloom->lock or RCU. Wait for the changes that saw
	 * none, so that none takes effect after the watch has begun.
	 */
	if (use != BLOOM_USE_RULE) {
		mutex_lock(&bloom->lock);
		mutex_unlock(&bloom->lock);
		synchronize_rcu();
	}
	return bloom;
}
EXPORT_SYMBOL_GPL(bloom_attach);

void bloom_detach(struct bloom *bloom, enum bloom_use use)
{
	if (IS_ERR_OR_NULL(bloom))
		return;

	atomic_dec(&to_bloom_object(bloom)->uses[use]);
	bloom_put(bloom);
}
EXPORT_SYMBOL_GPL(bloom_detach);

static struct hlist_head *get_id_bucket(u64 id)
{
	return &id_table[id % ID_BUCKETS];
}

/* BPF programs call this for each packet. xa_load() would add a third to the time of a miss. */
int bloom_query_id(u64 id, const void *key, size_t size)
{
	const struct bloom_object *object;
	int result = -ENOENT;

	if (bloom_key_is_missing(key, size))
		return -EFAULT;

	rcu_read_lock_sched();
	hlist_for_each_entry_rcu(object, get_id_bucket(id), id_link) {
		if (likely(object->id == id)) {
			result = bloom_query_rcu(&object->bloom, key, size);
			break;
		}
	}
	rcu_read_unlock_sched();
	return result;
}
EXPORT_SYMBOL_GPL(bloom_query_id);

/* Unprivileged users' filters go last in a bucket, so that they cannot slow root's lookups. */
static void assign_id(struct bloom_object *object)
{
	spin_lock(&ids_lock);
	object->id = ++last_id;
	if (bloom_is_under_quota(object))
		hlist_add_tail_rcu(&object->id_link, get_id_bucket(object->id));
	else
		hlist_add_head_rcu(&object->id_link, get_id_bucket(object->id));
	spin_unlock(&ids_lock);
}

/* Publish the private filter @bloom as @name. */
int bloom_names_add(struct net *net, const char *name, struct bloom *bloom)
{
	struct bloom_object *object = to_bloom_object(bloom), *existing;
	int err = 0;

	lock_names(net);
	existing = find_by_name(net, name);
	if (existing != ERR_PTR(-ENOENT)) {
		err = IS_ERR(existing) ? PTR_ERR(existing) : -EEXIST;
	} else {
		assign_id(object);
		strscpy(object->name, name, sizeof(object->name));
		/* Pairs with bloom_get_user_ns(). */
		smp_store_release(&object->user_ns, get_user_ns(net->user_ns));
		refcount_inc(&object->refs);
		rb_add(&object->node, get_name_tree(net), is_name_less);
	}
	unlock_names(net);
	return err;
}

/* The caller drops the name's reference. */
static void unlink_name(struct net *net, struct bloom_object *object)
{
	rb_erase(&object->node, get_name_tree(net));
	RB_CLEAR_NODE(&object->node);
	spin_lock(&ids_lock);
	hlist_del_rcu(&object->id_link);
	spin_unlock(&ids_lock);
}

int bloom_names_remove(struct net *net, const char *name)
{
	struct bloom_object *object;

	lock_names(net);
	object = find_by_name(net, name);
	if (!IS_ERR(object) &&
	    (atomic_read(&object->uses[BLOOM_USE_RULE]) || bloom_count_watches(&object->bloom)))
		object = ERR_PTR(-EBUSY);
	if (!IS_ERR(object))
		unlink_name(net, object);
	unlock_names(net);

	if (IS_ERR(object))
		return PTR_ERR(object);
	bloom_put(&object->bloom);
	return 0;
}

/* Overwrite @name, which is NUL-terminated, with the next name in byte order. */
int bloom_names_get_next(struct net *net, char *name, bool readable_only)
{
	struct rb_node *node, *next = NULL;

	lock_names(net);
	for (node = get_name_tree(net)->rb_node; node;) {
		if (compare_name(name, node) < 0) {
			next = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	while (next && readable_only && !bloom_is_readable(&to_object(next)->bloom))
		next = rb_next(next);
	if (next)
		strscpy_pad(name, to_object(next)->name, BLOOM_NAME_SIZE);
	unlock_names(net);
	return next ? 0 : -ENOENT;
}

/* Rules and watches that outlive the namespace keep their own references. */
static void __net_exit drop_all_names(struct net *net)
{
	for (;;) {
		struct bloom_object *object;

		lock_names(net);
		object = to_object(rb_first(get_name_tree(net)));
		if (object)
			unlink_name(net, object);
		unlock_names(net);
		if (!object)
			return;
		bloom_put(&object->bloom);
		cond_resched();
	}
}

static int __net_init init_names(struct net *net)
{
	struct names *names = net_generic(net, net_id);

	mutex_init(&names->lock);
	return 0;
}

static struct pernet_operations names_operations = {
	.init = init_names,
	.exit = drop_all_names,
	.id = &net_id,
	.size = sizeof(struct names),
};

/*
 * Ids start at a random number, so that an id from an earlier boot or module load matches no
 * filter. They stay below 2^53, so that JSON parsers and awk represent them exactly.
 */
int __init bloom_names_init(void)
{
	last_id = (get_random_u64() + ktime_get_real_ns()) & (BIT_ULL(52) - 1);
	return register_pernet_subsys(&names_operations);
}

void bloom_names_uninit(void)
{
	unregister_pernet_subsys(&names_operations);
}
