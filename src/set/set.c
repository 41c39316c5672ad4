// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Code common to all kinds of set: their release, and snapshots. */
#include "set/set.h"

void bloom_set_put(struct bloom_set *set)
{
	if (!set || !refcount_dec_and_test(&set->refs))
		return;
	set->owner.lock = NULL;
	set->ops->free(set);
}

void bloom_snapshot_release(struct bloom_snapshot *snapshot)
{
	while (snapshot->link_count)
		bloom_set_put(snapshot->links[--snapshot->link_count].set);
	bloom_free(snapshot->links);
	bloom_set_put(snapshot->set);
	bloom_entry_arrays_free(&snapshot->entries);
	bloom_entry_arrays_free(&snapshot->exceptions);
	*snapshot = (struct bloom_snapshot){};
}

/* As BLOOM_EXPORT_LINK. A link that has expired since the snapshot gets 1 ns. */
int bloom_snapshot_select_link(struct bloom_snapshot *snapshot, struct bloom_link *request)
{
	const struct bloom_link_ref *link;

	if (snapshot->set->config.kind != BLOOM_KIND_CHAIN)
		return -EPROTOTYPE;
	if (request->index >= snapshot->link_count)
		return -EINVAL;

	link = &snapshot->links[array_index_nospec(request->index, snapshot->link_count)];
	snapshot->selected_link = link->set;
	request->hashes = link->set->config.hashes;
	request->bits = link->set->config.bits;
	request->elements = link->set->config.elements;
	request->fpr = link->set->config.fpr;
	request->time_left_ns = link->expires == BLOOM_NEVER ?
					0 :
					max(link->expires - bloom_now(), 1LL);
	return 0;
}
