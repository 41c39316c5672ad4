/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * All the kernel interfaces that bloom_core.c, filter/ and set/ use. They include no other kernel
 * header, so they also build into libkbloom, with compat/userspace.h.
 */
#ifndef _BLOOM_COMPAT_KERNEL_H
#define _BLOOM_COMPAT_KERNEL_H

#include "uapi/linux/bloom.h"

#ifdef __KERNEL__
#include <linux/bitmap.h>
#include <linux/cache.h>
#include <linux/err.h>
#include <linux/export.h>
#include <linux/jhash.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/mutex.h>
#include <linux/nospec.h>
#include <linux/prefetch.h>
#include <linux/random.h>
#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/sched/signal.h>
#include <linux/siphash.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/timekeeping.h>

/* Kbuild looks for the header, since stable kernels backport freely. */
#ifdef BLOOM_HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* Kernels that lack this have no lazy callbacks. */
#ifndef BLOOM_HAVE_CALL_RCU_HURRY
#define call_rcu_hurry call_rcu
#endif

/* Readers may use rcu_read_lock(), or rcu_read_lock_sched(), which is never a call. */
#define bloom_dereference(pointer) rcu_dereference_check(pointer, rcu_read_lock_sched_held())

/*
 * A read-side section on one handle. In a process it needs state, and can fail with -ENOMEM.
 * The short form, for one key, is never a function call; rcu_read_lock() can be two.
 */
struct bloom_read_section {
};

static __always_inline int bloom_read_lock(struct bloom_read_section *section, const void *handle)
{
	rcu_read_lock();
	return 0;
}

static __always_inline int bloom_read_lock_short(struct bloom_read_section *section,
						 const void *handle)
{
	rcu_read_lock_sched();
	return 0;
}

#define bloom_read_unlock(section)	 ((void)(section), rcu_read_unlock())
#define bloom_read_unlock_short(section) ((void)(section), rcu_read_unlock_sched())

/* Call this between the chunks of a long operation. Reschedules; returns -EINTR if killed. */
static inline int bloom_yield(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

/* The vector registers hold user state, which must be saved before the kernel uses them. */
#define BLOOM_FPU_NEEDS_NO_SAVE false

#ifdef BLOOM_HAVE_AVX2
#include <linux/hardirq.h>
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

static inline bool bloom_cpu_has_avx2(void)
{
	return boot_cpu_has(X86_FEATURE_AVX2) && boot_cpu_has(X86_FEATURE_AVX);
}

/* If this returns true, vector registers may be used until bloom_fpu_end(). */
static __always_inline bool bloom_fpu_begin(void)
{
	if (in_nmi() || !irq_fpu_usable())
		return false;
	kernel_fpu_begin();
	return true;
}

#define bloom_fpu_end() kernel_fpu_end()
#else
#define bloom_fpu_begin() false
#define bloom_fpu_end() \
	do {            \
	} while (0)
#endif /* BLOOM_HAVE_AVX2 */

#else
#include "compat/userspace.h"
#include "compat/userspace_rcu.h"
#endif /* __KERNEL__ */

#ifdef BLOOM_KUNIT
/* Tests advance the clock by this many nanoseconds instead of sleeping. */
extern s64 bloom_clock_offset;
#define BLOOM_CLOCK_OFFSET READ_ONCE(bloom_clock_offset)
#else
#define BLOOM_CLOCK_OFFSET 0
#endif

/* Monotonic nanoseconds, including time in suspend. Callable from any context. */
static inline s64 bloom_now(void)
{
	return ktime_get_boot_fast_ns() + BLOOM_CLOCK_OFFSET;
}

#endif /* _BLOOM_COMPAT_KERNEL_H */
