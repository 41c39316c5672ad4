// SPDX-License-Identifier: GPL-2.0
/* The kfunc by which XDP, tc and LSM programs query a named filter. */
#define BLOOM_WANT_KFUNCS

#include <linux/bpf.h>
#include <linux/module.h>

#include "bloom.h"
#include "compat/hooks.h"

int bpf_bloom_query(u64 id, const void *key, u32 key__sz);

/**
 * bpf_bloom_query() - test a key in a named filter
 * @id: the filter's id, from "bloomctl info"
 * @key: the key; for an ip filter, an address in network order
 * @key__sz: its length
 *
 * The verifier treats every buffer argument of a kfunc as writable, so it
 * rejects a key in .rodata. Copy such a key to the stack.
 *
 * Context: Any.
 * Return: 1 if the key is probably present, 0 if it is definitely absent, -ENOENT
 * if no filter has that id, -EMSGSIZE for a key of a wrong length, or -EFAULT
 * for a NULL key, unless the verifier has already rejected the program for that.
 */
__bpf_kfunc int bpf_bloom_query(u64 id, const void *key, u32 key__sz)
{
	int result = bloom_query_id(id, key, key__sz);

	if (unlikely(result == -ENOENT))
		pr_notice_ratelimited(
			"no filter has id %llu; it was destroyed, or is from an earlier boot\n",
			id);
	return result;
}

BTF_KFUNCS_START(bloom_kfunc_ids)
BTF_ID_FLAGS(func, bpf_bloom_query)
BTF_KFUNCS_END(bloom_kfunc_ids)

static const struct btf_kfunc_id_set bloom_kfuncs = {
	.owner = THIS_MODULE,
	.set = &bloom_kfunc_ids,
};

/* The ids are filled in after linking, and only if the module has BTF. */
static bool __init is_resolved(const struct btf_id_set8 *set)
{
	OPTIMIZER_HIDE_VAR(set);
	return set->cnt && set->pairs[0].id;
}

static int __init bloom_bpf_init(void)
{
	int err;

	/* Registration would succeed, and then no program could find the function. */
	if (!IS_ENABLED(CONFIG_DEBUG_INFO_BTF_MODULES) || !is_resolved(&bloom_kfunc_ids)) {
		pr_notice("built without BTF: the kernel's build tree needs vmlinux and pahole\n");
		return -EOPNOTSUPP;
	}

	err = register_btf_kfunc_id_set(BPF_PROG_TYPE_XDP, &bloom_kfuncs);
	if (err)
		return err;
	err = register_btf_kfunc_id_set(BPF_PROG_TYPE_SCHED_CLS, &bloom_kfuncs);
	if (err)
		return err;
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_LSM, &bloom_kfuncs);
}

/* The kfuncs are unregistered with the module's BTF. Programs that use them pin the module. */
static void __exit bloom_bpf_exit(void)
{
}

module_init(bloom_bpf_init);
module_exit(bloom_bpf_exit);

MODULE_DESCRIPTION("BPF kfunc to query a Bloom filter");
MODULE_LICENSE("GPL");
MODULE_VERSION(BLOOM_VERSION);
