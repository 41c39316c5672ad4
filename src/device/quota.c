// SPDX-License-Identifier: GPL-2.0
/* The allocator of every set: the size limit, per-user quotas, and RCU-deferred freeing. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/llist.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "device/hook_api.h"
#include "device/quota.h"
#include "device/pages.h"

/*
 * An allocation of at least LARGE_OBJECT bytes first waits for its account's pending frees, if they
 * total at least LARGE_BACKLOG.
 */
#define LARGE_BACKLOG SZ_4M
#define LARGE_OBJECT  SZ_1M

unsigned long bloom_max_bytes = BITS_PER_LONG == 64 ? BLOOM_MAX_BITS / 8 : SZ_1G;
module_param_named(max_bytes, bloom_max_bytes, ulong, 0644);
MODULE_PARM_DESC(max_bytes, "Size of the largest filter, in bytes");

/* A 32-bit kernel has only about 128 MiB of address space for all of vmalloc. */
unsigned long bloom_user_quota = BITS_PER_LONG == 64 ? SZ_256M : SZ_16M;
module_param_named(user_quota, bloom_user_quota, ulong, 0644);
MODULE_PARM_DESC(user_quota, "Bytes that each unprivileged user may hold");

/* Exists while @bytes or @waiters is nonzero. */
struct bloom_account {
	struct hlist_node node; /* @node, @bytes and @waiters are under accounts_lock */
	u64 bytes;
	u32 waiters;
	kuid_t uid;

	/* Each account has its own work item, so that no user waits for another's frees. */
	struct llist_head reclaimable; /* headers whose grace period is over */
	struct work_struct release_work;
	/* Running totals. Their difference is the memory that is pending release. */
	atomic64_t freed_bytes, released_bytes;
};

/* Precedes each allocation. HEADER_SIZE pads it to a multiple of the cache line size. */
struct header {
	union {
		struct rcu_head rcu;
		struct llist_node node;
	};
	struct bloom_account *account;
	size_t size; /* including the header */
};

#define HEADER_SIZE ALIGN(sizeof(struct header) + sizeof(struct bloom_allocation), 64)

static DEFINE_HASHTABLE(accounts, 6);
static DEFINE_SPINLOCK(accounts_lock);

/* Shared by the users who have no quota. It counts no bytes, and is never freed. */
static struct bloom_account privileged_account;

static struct workqueue_struct *release_queue;
static DECLARE_WAIT_QUEUE_HEAD(release_waiters);

/* A user namespace can map many uids, so charge the owner of the outermost one for all of them. */
static kuid_t get_charged_uid(void)
{
	const struct user_namespace *ns;
	kuid_t uid = current_uid();

	if (ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN) ||
	    ns_capable_noaudit(&init_user_ns, CAP_SYS_RESOURCE))
		return INVALID_UID;
	for (ns = current_user_ns(); ns != &init_user_ns; ns = ns->parent)
		uid = ns->owner;
	return uid;
}

static kuid_t get_account_uid(const struct bloom_allocator *allocator)
{
	return KUIDT_INIT(allocator->account_id);
}

static void release_reclaimable(struct work_struct *work);

static void init_account(struct bloom_account *account, kuid_t uid)
{
	account->uid = uid;
	init_llist_head(&account->reclaimable);
	INIT_WORK(&account->release_work, release_reclaimable);
}

static struct bloom_account *find_account(kuid_t uid)
{
	struct bloom_account *account;

	lockdep_assert_held(&accounts_lock);
	if (!uid_valid(uid))
		return &privileged_account;
	hash_for_each_possible(accounts, account, node, __kuid_val(uid))
		if (uid_eq(account->uid, uid))
			return account;
	return NULL;
}

static void free_account_if_unused(struct bloom_account *account)
{
	lockdep_assert_held(&accounts_lock);
	if (account->bytes || account->waiters || account == &privileged_account)
		return;
	hash_del(&account->node);
	kfree(account);
}

/* @released_bytes of the @bytes were pending release. */
static void uncharge_account(struct bloom_account *account, size_t bytes, size_t released_bytes)
{
	spin_lock(&accounts_lock);
	if (account != &privileged_account)
		account->bytes -= bytes;
	atomic64_add(released_bytes, &account->released_bytes);
	free_account_if_unused(account);
	spin_unlock(&accounts_lock);
}

static struct bloom_account *charge_account(const struct bloom_allocator *allocator, size_t bytes)
{
	struct bloom_account *account, *new_account;
	u64 charged_bytes;

	if (!uid_valid(get_account_uid(allocator)))
		return &privileged_account;

	/* Allocate outside accounts_lock: a cgroup can throttle its allocations without limit. */
	new_account = kzalloc(sizeof(*new_account), BLOOM_GFP);
	if (!new_account)
		return ERR_PTR(-ENOMEM);

	spin_lock(&accounts_lock);
	account = find_account(get_account_uid(allocator));
	if (!account) {
		swap(account, new_account);
		init_account(account, get_account_uid(allocator));
		hash_add(accounts, &account->node, __kuid_val(get_account_uid(allocator)));
	}
	account->bytes += bytes;
	charged_bytes = account->bytes;
	spin_unlock(&accounts_lock);
	kfree(new_account);

	if (charged_bytes <= (u64)READ_ONCE(bloom_user_quota) + allocator->pending_free_bytes)
		return account;

	uncharge_account(account, bytes, 0);
	return ERR_PTR(-EDQUOT);
}

static struct header *get_header(const void *memory)
{
	return (void *)memory - HEADER_SIZE;
}

static void release_reclaimable(struct work_struct *work)
{
	struct bloom_account *account = container_of(work, struct bloom_account, release_work);
	struct header *header, *next;
	size_t bytes = 0;

	llist_for_each_entry_safe(header, next, llist_del_all(&account->reclaimable), node) {
		bytes += bloom_pages_get_footprint(header->size);
		bloom_buffer_free(header, header->size);
		cond_resched();
	}
	uncharge_account(account, bytes, bytes);
	wake_up_all(&release_waiters);
}

/* The work runs once for each add to an empty list, and the charged header pins the account. */
static void queue_release(struct rcu_head *rcu)
{
	struct header *header = container_of(rcu, struct header, rcu);
	struct bloom_account *account = header->account;

	if (llist_add(&header->node, &account->reclaimable))
		queue_work(release_queue, &account->release_work);
}

/*
 * This never waits, because the caller may be tearing down a namespace or a firewall table while it
 * holds global locks.
 */
static void free_after_rcu(struct bloom_allocation *allocation)
{
	struct header *header = get_header(allocation + 1);

	atomic64_add(allocation->bytes, &header->account->freed_bytes);
	call_rcu_hurry(&header->rcu, queue_release);
}

/*
 * If @uid has at least @min_bytes pending release, wait until that much is released.
 * Returns 0 or -EINTR.
 */
static int wait_for_release(kuid_t uid, u64 min_bytes)
{
	struct bloom_account *account;
	s64 target = 0;
	int err;

	spin_lock(&accounts_lock);
	account = find_account(uid);
	if (account)
		target = atomic64_read(&account->freed_bytes);
	if (!account || target - atomic64_read(&account->released_bytes) < min_bytes) {
		spin_unlock(&accounts_lock);
		return 0;
	}
	account->waiters++;
	spin_unlock(&accounts_lock);

	err = wait_event_killable(release_waiters,
				  atomic64_read(&account->released_bytes) >= target);

	spin_lock(&accounts_lock);
	account->waiters--;
	free_account_if_unused(account);
	spin_unlock(&accounts_lock);
	return err ? -EINTR : 0;
}

static bool has_pending_release(kuid_t uid)
{
	const struct bloom_account *account;
	bool pending;

	spin_lock(&accounts_lock);
	account = find_account(uid);
	pending = account &&
		  atomic64_read(&account->freed_bytes) != atomic64_read(&account->released_bytes);
	spin_unlock(&accounts_lock);
	return pending;
}

static void *try_alloc(const struct bloom_allocator *allocator, size_t size)
{
	size_t bytes = bloom_pages_get_footprint(size);
	struct bloom_account *account = charge_account(allocator, bytes);
	struct header *header;
	void *memory;

	if (IS_ERR(account))
		return account;

	header = bloom_pages_alloc(size);
	if (!header) {
		uncharge_account(account, bytes, 0);
		return ERR_PTR(-ENOMEM);
	}
	header->account = account;
	header->size = size;
	memory = (void *)header + HEADER_SIZE;
	*bloom_get_allocation(memory) = (struct bloom_allocation){ free_after_rcu, bytes };
	return memory;
}

/*
 * Freed memory stays charged until its grace period is over. An allocation that needs that memory
 * waits here, so that freeing never has to wait.
 */
static void *alloc_charged(struct bloom_allocator *allocator, u64 size)
{
	bool may_retry;
	void *memory;

	if (size > min_t(unsigned long, READ_ONCE(bloom_max_bytes), LONG_MAX))
		return ERR_PTR(-EFBIG);
	if (size >= LARGE_OBJECT && wait_for_release(get_account_uid(allocator), LARGE_BACKLOG))
		return ERR_PTR(-EINTR);

	may_retry = has_pending_release(get_account_uid(allocator));
	memory = try_alloc(allocator, HEADER_SIZE + size);
	if (!IS_ERR(memory) || !may_retry)
		return memory;
	if (wait_for_release(get_account_uid(allocator), 1))
		return ERR_PTR(-EINTR);
	return try_alloc(allocator, HEADER_SIZE + size);
}

static void mark_pending_free(struct bloom_allocator *allocator, const void *memory)
{
	const struct bloom_account *account = get_header(memory)->account;

	if (uid_eq(account->uid, get_account_uid(allocator)))
		allocator->pending_free_bytes += bloom_get_allocated_bytes(memory);
}

struct bloom_allocator bloom_get_user_allocator(kuid_t uid)
{
	return (struct bloom_allocator){
		.alloc = alloc_charged,
		.mark_pending_free = mark_pending_free,
		.account_id = __kuid_val(uid),
	};
}

struct bloom_allocator bloom_get_current_allocator(void)
{
	return bloom_get_user_allocator(get_charged_uid());
}

bool bloom_allocator_has_quota(const struct bloom_allocator *allocator)
{
	return uid_valid(get_account_uid(allocator));
}

bool bloom_is_under_quota(const void *memory)
{
	return get_header(memory)->account != &privileged_account;
}

int __init bloom_quota_init(void)
{
	init_account(&privileged_account, INVALID_UID);
	release_queue = alloc_workqueue("bloom_release", WQ_UNBOUND, 0);
	return release_queue ? 0 : -ENOMEM;
}

void bloom_quota_uninit(void)
{
	rcu_barrier();
	destroy_workqueue(release_queue);
}
