// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The sizing, rotation, expiry, import and merging of a chain's links. */
#include "set/chain/links.h"

/* A new link gets 1/8 of the remaining rate budget. */
#define LINK_RATE_DIVISOR 8
/* A merge must leave 1/32 of the chain's rate unallocated. */
#define GROWTH_RESERVE_DIVISOR 32
/* This many keys fit in BLOOM_MAX_BITS at every false-positive rate. */
#define MAX_LINK_CAPACITY BIT_ULL(29)
/* A 64-bit hash supports at least this many keys per unit of bloom_config.fpr. */
#define KEYS_PER_RATE_UNIT 8

static struct bloom_config get_link_config(const struct bloom_config *chain, u64 elements, u64 fpr)
{
	struct bloom_config config = {
		.elements = elements,
		.fpr = fpr,
		.options = BLOOM_OPT_SEEDED,
		.layout = BLOOM_LAYOUT_BLOCKED,
		.hash = chain->hash,
	};

	memcpy(config.seed, chain->seed, sizeof(config.seed));
	return config;
}

/* Consumes the reference to @filter. If @filter is an ERR_PTR(), returns that error. */
static struct bloom_chain_link *create_link(struct bloom_set *filter,
					    struct bloom_allocator *allocator)
{
	struct bloom_chain_link *link;

	if (IS_ERR(filter))
		return ERR_CAST(filter);
	link = bloom_alloc(allocator, sizeof(*link));
	if (IS_ERR(link)) {
		bloom_set_put(filter);
		return link;
	}
	link->set = filter;
	link->layout = bloom_link_to_filter(link)->layout;
	return link;
}

static void free_link(struct bloom_chain_link *link)
{
	if (link)
		bloom_set_put(link->set);
	bloom_free(link);
}

/* For a list that no other task can change. */
static void free_links_from(struct bloom_chain_link *link)
{
	while (link) {
		struct bloom_chain_link *older = rcu_dereference_raw(link->older);

		free_link(link);
		link = older;
	}
}

void bloom_chain_free(struct bloom_set *set)
{
	struct bloom_chain *chain = bloom_to_chain(set);
	struct bloom_chain_link *prealloc_link;

	/* Adds may still run under RCU. Without a prealloc_link, they cannot change the list. */
	spin_lock_bh(&chain->lock);
	prealloc_link = chain->prealloc_link;
	chain->prealloc_link = NULL;
	spin_unlock_bh(&chain->lock);

	free_links_from(rcu_dereference_raw(chain->newest));
	free_link(prealloc_link);
	bloom_free(chain);
}

/* Make every later add of a new key to @link fail, including one that is already in progress. */
static void seal_link(struct bloom_chain_link *link)
{
	struct bloom_filter *filter = &bloom_link_to_filter(link)->filter;

	spin_lock_bh(&filter->lock);
	filter->capacity = filter->count;
	spin_unlock_bh(&filter->lock);
}

/* Make @link the newest. It expires after chain->lifetime, or at @expires if that is earlier. */
static void push_link(struct bloom_chain *chain, struct bloom_chain_link *link, s64 expires)
{
	struct bloom_chain_link *older = bloom_link_dereference(chain, chain->newest);

	lockdep_assert_held(&chain->lock);
	if (older)
		seal_link(older);
	link->expires = chain->lifetime ? min(expires, bloom_now() + chain->lifetime) : BLOOM_NEVER;
	RCU_INIT_POINTER(link->older, older);
	rcu_assign_pointer(chain->newest, link);
}

/*
 * Replace @closed_link, which accepts no more adds or is NULL, with chain->prealloc_link. Returns
 * false if @closed_link is still the newest link.
 */
bool bloom_chain_rotate(struct bloom_chain *chain, const struct bloom_chain_link *closed_link)
{
	bool rotated;

	spin_lock_bh(&chain->lock);
	if (bloom_link_dereference(chain, chain->newest) == closed_link && chain->prealloc_link) {
		push_link(chain, chain->prealloc_link, BLOOM_NEVER);
		chain->prealloc_link = NULL;
		WRITE_ONCE(chain->prealloc_requested, false);
	}
	rotated = bloom_link_dereference(chain, chain->newest) != closed_link;
	spin_unlock_bh(&chain->lock);

	/*
	 * An expiring link also needs the garbage collector, which sets its timer after a resize.
	 */
	if (!rotated || chain->lifetime)
		WRITE_ONCE(chain->set.needs_resize, true);
	return rotated;
}

/* These two reads are lockless. They are used only to schedule and size the next link. */
static u64 get_link_key_count(const struct bloom_chain_link *link)
{
	/* A stale or torn value is harmless. */
	return data_race(bloom_link_to_filter(link)->filter.count);
}

static u64 get_link_capacity(const struct bloom_chain_link *link)
{
	/* A stale or torn value is harmless. */
	return data_race(bloom_link_to_filter(link)->filter.capacity);
}

static bool is_nearly_full(const struct bloom_chain_link *link)
{
	return get_link_key_count(link) >= get_link_capacity(link) - get_link_capacity(link) / 8;
}

/* When to allocate the link that follows @newest. An earlier allocation would waste memory. */
static s64 get_prealloc_deadline(const struct bloom_chain *chain,
				 const struct bloom_chain_link *newest)
{
	if (!newest || is_nearly_full(newest))
		return 0;
	return newest->expires - chain->lifetime + chain->add_window - (chain->add_window >> 2);
}

/*
 * After an add to @link: request prealloc_link if its deadline has passed. Request it only once,
 * since the allocation may be slow or fail.
 */
void bloom_chain_request_prealloc(struct bloom_chain *chain, const struct bloom_chain_link *link,
				  s64 now)
{
	if (READ_ONCE(chain->prealloc_requested) || now < get_prealloc_deadline(chain, link))
		return;

	spin_lock_bh(&chain->lock);
	if (bloom_link_dereference(chain, chain->newest) == link) {
		WRITE_ONCE(chain->prealloc_requested, true);
		WRITE_ONCE(chain->set.needs_resize, true);
	}
	spin_unlock_bh(&chain->lock);
}

/* Extrapolate the key count of @link to a full add_window. */
static u64 estimate_keys_per_window(const struct bloom_chain *chain,
				    const struct bloom_chain_link *link, s64 now)
{
	const u32 steps = 1024;
	s64 age = clamp_t(s64, now - (link->expires - chain->lifetime), 0, chain->add_window);
	u64 elapsed_steps = div64_u64(age, div_u64(chain->add_window, steps));

	return div64_u64(get_link_key_count(link) * steps, max(elapsed_steps, 1ULL));
}

/* 5/4 of the keys in all links. With expiry, at most 9/8 of the estimate for one add_window. */
static u64 get_next_capacity(const struct bloom_chain *chain, s64 now)
{
	const struct bloom_chain_link *link;
	u64 key_count = 0;

	/* Count a nearly full link as full, so that the result does not depend on GC timing. */
	bloom_for_each_link(link, chain)
		key_count += is_nearly_full(link) ? get_link_capacity(link) :
						    get_link_key_count(link);
	key_count += key_count / 4;

	link = bloom_link_dereference(chain, chain->newest);
	if (chain->lifetime && link)
		key_count = min(key_count, estimate_keys_per_window(chain, link, now) / 8 * 9);
	return min(max(key_count, chain->set.config.elements), MAX_LINK_CAPACITY);
}

/* The rate and link count available to new links. The links' rates sum to at most the chain's. */
struct budget {
	u64 rate;
	u32 link_count;
};

static bool charge_budget(struct budget *budget, const struct bloom_set *filter)
{
	if (!budget->link_count || filter->config.fpr > budget->rate)
		return false;
	budget->link_count--;
	budget->rate -= filter->config.fpr;
	return true;
}

/* The result is stable under the handle's mutex, since a rotation does not change it. */
static struct budget get_budget(struct bloom_chain *chain)
{
	struct budget budget = { chain->set.config.fpr, BLOOM_MAX_LINKS };
	const struct bloom_chain_link *link;

	spin_lock_bh(&chain->lock);
	bloom_for_each_link(link, chain)
		charge_budget(&budget, link->set);
	if (chain->prealloc_link)
		charge_budget(&budget, chain->prealloc_link->set);
	spin_unlock_bh(&chain->lock);
	return budget;
}

/*
 * A very large link may need more than 1/8 of the budget, because of hash collisions. It gets at
 * most half, and its capacity is reduced to match.
 */
static int size_link(const struct bloom_config *chain, struct budget budget, u64 requested_capacity,
		     struct bloom_config *link)
{
	u64 capacity = min(requested_capacity, budget.rate / 2 * KEYS_PER_RATE_UNIT);
	u64 rate = max(budget.rate / LINK_RATE_DIVISOR, DIV_ROUND_UP(capacity, KEYS_PER_RATE_UNIT));

	*link = get_link_config(chain, capacity, rate);
	return !budget.link_count || capacity <= requested_capacity / 8 ? -ERANGE : 0;
}

int bloom_chain_get_first_link_config(const struct bloom_config *config, struct bloom_config *link)
{
	u64 capacity = config->elements ?: BLOOM_DEFAULT_LINK_CAPACITY;

	return size_link(config, (struct budget){ config->fpr, BLOOM_MAX_LINKS },
			 min(capacity, MAX_LINK_CAPACITY), link);
}

static struct bloom_chain_link *create_prealloc_link(struct bloom_chain *chain, u64 capacity,
						     struct bloom_allocator *allocator)
{
	struct bloom_config config;
	int err = size_link(&chain->set.config, get_budget(chain), capacity, &config);

	if (err)
		return ERR_PTR(err);
	return create_link(bloom_plain_create(&config, &bloom_blocked_ops, allocator), allocator);
}

/* Unlink and return one expired link, or return NULL. */
static struct bloom_chain_link *unlink_expired(struct bloom_chain *chain, s64 now)
{
	struct bloom_chain_link __rcu **pprev = &chain->newest;
	struct bloom_chain_link *link;

	spin_lock_bh(&chain->lock);
	while ((link = bloom_link_dereference(chain, *pprev)) && link->expires > now)
		pprev = &link->older;
	if (link) {
		/*
		 * Pairs with find_keys(): a reader that sees the new value sees all earlier adds.
		 */
		smp_store_release(&chain->removal_seq, chain->removal_seq + 1);
		rcu_assign_pointer(*pprev, bloom_link_dereference(chain, link->older));
	}
	spin_unlock_bh(&chain->lock);
	return link;
}

static void free_expired_links(struct bloom_chain *chain, s64 now)
{
	struct bloom_chain_link *link;

	while ((link = unlink_expired(chain, now)))
		free_link(link);
}

int bloom_chain_resize(struct bloom_set *set, enum bloom_resize_mode mode,
		       struct bloom_allocator *allocator)
{
	struct bloom_chain *chain = bloom_to_chain(set);
	s64 now = bloom_chain_now(chain);
	struct bloom_chain_link *link;
	bool needs_link;
	u64 capacity;

	if (mode == BLOOM_RESIZE_GROW)
		WRITE_ONCE(set->needs_resize, false);
	free_expired_links(chain, now);

	spin_lock_bh(&chain->lock);
	capacity = get_next_capacity(chain, now);
	if (chain->prealloc_link)
		needs_link = mode != BLOOM_RESIZE_GROW &&
			     chain->prealloc_link->set->config.elements > 2 * capacity;
	else
		needs_link = now >=
			     get_prealloc_deadline(chain,
						   bloom_link_dereference(chain, chain->newest));
	spin_unlock_bh(&chain->lock);
	if (!needs_link)
		return 0;

	link = create_prealloc_link(chain, capacity, allocator);
	if (IS_ERR(link))
		return PTR_ERR(link);
	spin_lock_bh(&chain->lock);
	swap(chain->prealloc_link, link);
	spin_unlock_bh(&chain->lock);
	free_link(link);
	return 0;
}

s64 bloom_chain_get_gc_deadline(struct bloom_set *set)
{
	struct bloom_chain *chain = bloom_to_chain(set);
	const struct bloom_chain_link *link;
	s64 deadline;

	spin_lock_bh(&chain->lock);
	deadline = chain->prealloc_link ?
			   BLOOM_NEVER :
			   get_prealloc_deadline(chain,
						 bloom_link_dereference(chain, chain->newest));
	bloom_for_each_link(link, chain)
		deadline = min(deadline, link->expires);
	spin_unlock_bh(&chain->lock);
	return deadline;
}

static int append_link(struct bloom_set *set, struct bloom_set *filter, s64 expires,
		       struct bloom_allocator *allocator)
{
	struct bloom_chain *chain = bloom_to_chain(set);
	struct budget budget = get_budget(chain);
	struct bloom_chain_link *link;

	if ((expires == BLOOM_NEVER) != !chain->lifetime)
		return -EINVAL;
	if (!charge_budget(&budget, filter))
		return -ERANGE;
	link = create_link(bloom_set_get(filter), allocator);
	if (IS_ERR(link))
		return PTR_ERR(link);

	spin_lock_bh(&chain->lock);
	push_link(chain, link, expires);
	spin_unlock_bh(&chain->lock);
	return 0;
}

int bloom_chain_import_link(struct bloom_set *set, const struct bloom_link *request,
			    struct bloom_allocator *allocator)
{
	struct bloom_config config = get_link_config(&set->config, request->elements, request->fpr);
	struct bloom_set *filter;
	s64 expires = BLOOM_NEVER;
	int err;

	if (request->index)
		return -EINVAL;
	/*
	 * Read the clock before the allocation, or each restore would extend the link's lifetime.
	 */
	if (request->time_left_ns)
		expires = bloom_now() + min_t(u64, request->time_left_ns, S64_MAX / 2);

	config.bits = request->bits;
	config.hashes = request->hashes;
	filter = bloom_plain_create_saved(&config, &bloom_blocked_ops, allocator);
	if (IS_ERR(filter))
		return PTR_ERR(filter);
	err = append_link(set, filter, expires, allocator);
	bloom_set_put(filter);
	return err;
}

struct bloom_set *bloom_chain_get_newest_link(struct bloom_set *set)
{
	struct bloom_chain *chain = bloom_to_chain(set);
	const struct bloom_chain_link *link;
	struct bloom_set *filter;

	spin_lock_bh(&chain->lock);
	link = bloom_link_dereference(chain, chain->newest);
	filter = link ? bloom_set_get(link->set) : NULL;
	spin_unlock_bh(&chain->lock);
	return filter;
}

/* Prepend a sealed copy of @source to the list at *@copies. */
static int copy_link(const struct bloom_link_ref *source, struct bloom_chain_link **copies,
		     struct bloom_allocator *allocator)
{
	struct bloom_chain_link *link =
		create_link(bloom_plain_create(&source->set->config, &bloom_blocked_ops, allocator),
			    allocator);
	int err;

	if (IS_ERR(link))
		return PTR_ERR(link);
	link->expires = source->expires;
	RCU_INIT_POINTER(link->older, *copies);
	*copies = link;

	err = link->set->ops->merge(link->set, &(struct bloom_snapshot){ source->set }, allocator);
	seal_link(link);
	return err;
}

/* Insert @links after the newest link, which continues to receive the adds. */
static void insert_links(struct bloom_chain *chain, struct bloom_chain_link *links)
{
	struct bloom_chain_link __rcu **pprev = &chain->newest;
	struct bloom_chain_link *last = links;

	/* @links is still private. */
	while (rcu_access_pointer(last->older))
		last = rcu_dereference_raw(last->older);

	spin_lock_bh(&chain->lock);
	if (bloom_link_dereference(chain, chain->newest))
		pprev = &bloom_link_dereference(chain, chain->newest)->older;
	RCU_INIT_POINTER(last->older, bloom_link_dereference(chain, *pprev));
	rcu_assign_pointer(*pprev, links);
	spin_unlock_bh(&chain->lock);
}

/* ORing two links would raise their rate, so the chain gets copies of the links of @source. */
int bloom_chain_merge(struct bloom_set *set, struct bloom_snapshot *source,
		      struct bloom_allocator *allocator)
{
	const struct bloom_config *dst_config = &set->config, *src_config = &source->set->config;
	struct bloom_chain *chain = bloom_to_chain(set);
	struct bloom_chain_link *copies = NULL;
	struct budget budget;
	int err = 0;
	u32 i;

	if (source->set->ops != set->ops ||
	    src_config->expire_seconds != dst_config->expire_seconds ||
	    src_config->hash != dst_config->hash ||
	    memcmp(src_config->seed, dst_config->seed, sizeof(dst_config->seed)))
		return -EXDEV;

	free_expired_links(chain, bloom_chain_now(chain));
	budget = get_budget(chain);
	for (i = 0; i < source->link_count; i++)
		if (!charge_budget(&budget, source->links[i].set) ||
		    budget.rate < dst_config->fpr / GROWTH_RESERVE_DIVISOR)
			return -ERANGE;

	for (i = 0; i < source->link_count && !err; i++)
		err = copy_link(&source->links[i], &copies, allocator);
	if (err)
		free_links_from(copies);
	else if (copies)
		insert_links(chain, copies);
	return err;
}
