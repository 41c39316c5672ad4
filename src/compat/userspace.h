/* SPDX-License-Identifier: MIT */
/*
 * User-space versions of the kernel interfaces in compat/kernel.h. Each behaves like the kernel's,
 * as far as bloom_core.c, filter/ and set/ rely on it.
 */
#ifndef BLOOM_COMPAT_USERSPACE_H
#define BLOOM_COMPAT_USERSPACE_H

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <linux/types.h>
#include <pthread.h>
#include <sodium/crypto_shorthash_siphash24.h>
#include <sodium/randombytes.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#ifdef __AVX512F__
#include <immintrin.h>
#endif

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define U32_MAX	      UINT_MAX
#define U64_MAX	      ULLONG_MAX
#define S64_MAX	      LLONG_MAX
#define SZ_256K	      0x40000
#define SZ_1M	      0x100000
#define MSEC_PER_SEC  1000L
#define NSEC_PER_MSEC 1000000LL
#define NSEC_PER_SEC  1000000000LL

#define noinline			    __attribute__((noinline))
#define __aligned(bytes)		    __attribute__((aligned(bytes)))
#define ____cacheline_aligned_in_smp	    __aligned(64)
#define likely(condition)		    __builtin_expect(!!(condition), 1)
#define unlikely(condition)		    __builtin_expect(!!(condition), 0)
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define EXPORT_SYMBOL_GPL(symbol)	    static_assert(true)
#define array_index_nospec(index, size)	    (index)
#define prefetch			    __builtin_prefetch
#define OPTIMIZER_HIDE_VAR(variable)	    asm("" : "+r"(variable))

/* Error pointers. */
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define ERR_PTR(err)		 ((void *)(long)(err))
#define ERR_CAST(pointer)	 ((void *)(pointer))
#define PTR_ERR(pointer)	 ((long)(pointer))
#define IS_ERR(pointer)		 ((unsigned long)(pointer) >= -4095UL)
#define IS_ERR_OR_NULL(pointer)	 ((unsigned long)(pointer) - 1 >= -4096UL)
#define PTR_ERR_OR_ZERO(pointer) (IS_ERR(pointer) ? (int)PTR_ERR(pointer) : 0)

/* Arithmetic. */
#define min(a, b)                  \
	({                         \
		auto min_a = (a);  \
		auto min_b = (b);  \
		MIN(min_a, min_b); \
	})
#define max(a, b)                  \
	({                         \
		auto max_a = (a);  \
		auto max_b = (b);  \
		MAX(max_a, max_b); \
	})
#define swap(a, b)                \
	({                        \
		auto old_a = (a); \
		(a) = (b);        \
		(b) = old_a;      \
	})
#define min_t(type, a, b)		min((type)(a), (type)(b))
#define max_t(type, a, b)		max((type)(a), (type)(b))
#define clamp(value, low, high)		min(max(value, low), high)
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)
#define round_up			roundup
#define round_down(value, step)		((value) / (step) * (step))
#define DIV_ROUND_UP			howmany
#define DIV_ROUND_UP_ULL(a, b)		howmany((u64)(a), b)
#define DIV64_U64_ROUND_UP		DIV_ROUND_UP_ULL
#define div_u64(a, b)			((u64)(a) / (u32)(b))
#define div64_u64(a, b)			((u64)(a) / (u64)(b))
#define div_u64_rem(a, b, remainder)	((void)(*(remainder) = (a) % (b)))
#define lower_32_bits(value)		((u32)(value))
#define upper_32_bits(value)		((u32)((value) >> 32))
#define rol32(word, bits)		((word) << (bits) | (word) >> (32 - (bits)))
#define rol64(word, bits)		((word) << (bits) | (word) >> (64 - (bits)))

/* @shift must be from 1 to 64. */
static inline u64 mul_u64_u64_shr(u64 a, u64 b, unsigned int shift)
{
#ifdef __SIZEOF_INT128__
	return (__uint128_t)a * b >> shift;
#else
	u64 middle = (a >> 32) * (u32)b + ((u64)(u32)a * (u32)b >> 32);
	u64 other_middle = (b >> 32) * (u32)a + (u32)middle;
	u64 high = (a >> 32) * (b >> 32) + (middle >> 32) + (other_middle >> 32);

	return high << (64 - shift) | a * b >> (shift - 1) >> 1;
#endif
}

static inline u32 int_sqrt64(u64 square)
{
	u32 root = 0;

	for (u32 bit = 1U << 31; bit; bit >>= 1)
		if ((u64)(root | bit) * (root | bit) <= square)
			root |= bit;
	return root;
}

/* Unaligned access and byte order. */
#define unaligned_lvalue(pointer)                                                               \
	(((struct { typeof(*(pointer)) value; } __attribute__((packed, may_alias)) *)(pointer)) \
		 ->value)
#define get_unaligned(pointer)		 unaligned_lvalue(pointer)
#define put_unaligned(value, pointer)	 (unaligned_lvalue(pointer) = (value))
#define get_unaligned_le32(bytes)	 le32toh(unaligned_lvalue((const u32 *)(bytes)))
#define get_unaligned_be32(bytes)	 be32toh(unaligned_lvalue((const u32 *)(bytes)))
#define get_unaligned_le64(bytes)	 ((u64)le64toh(unaligned_lvalue((const u64 *)(bytes))))
#define get_unaligned_be64(bytes)	 ((u64)be64toh(unaligned_lvalue((const u64 *)(bytes))))
#define put_unaligned_le64(value, bytes) put_unaligned(htole64(value), (u64 *)(bytes))
#define put_unaligned_be32(value, bytes) put_unaligned(htobe32(value), (u32 *)(bytes))

static inline const void *memchr_inv(const void *start, int byte, size_t size)
{
	for (const u8 *next = start; size--; next++)
		if (*next != byte)
			return next;
	return NULL;
}

/* Bits. The bitmap helpers are only ever given whole 64-bit words. */
#define BITS_PER_BYTE		   CHAR_BIT
#define BITS_PER_LONG		   LONG_BIT
#define BIT(number)		   (1UL << (number))
#define BIT_ULL(number)		   (1ULL << (number))
#define BIT_WORD(number)	   ((number) / BITS_PER_LONG)
#define BIT_MASK(number)	   BIT((number) % BITS_PER_LONG)
#define BITS_TO_LONGS(bits)	   howmany(bits, BITS_PER_LONG)
#define DECLARE_BITMAP(name, bits) unsigned long name[BITS_TO_LONGS(bits)]
#define hweight64		   __builtin_popcountll
#define __ffs64			   __builtin_ctzll
#define fls(value)		   fls64((u32)(value))
#define generic_test_bit	   test_bit
#define set_bit(bit, map) __atomic_fetch_or((map) + BIT_WORD(bit), BIT_MASK(bit), __ATOMIC_RELAXED)

static inline int fls64(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

static inline bool test_bit(unsigned long bit, const unsigned long *map)
{
	return __atomic_load_n(map + BIT_WORD(bit), __ATOMIC_RELAXED) >> bit % BITS_PER_LONG & 1;
}

static inline bool __test_and_set_bit(unsigned long bit, unsigned long *map)
{
	unsigned long old = map[BIT_WORD(bit)];

	__atomic_store_n(map + BIT_WORD(bit), old | BIT_MASK(bit), __ATOMIC_RELAXED);
	return old & BIT_MASK(bit);
}

static inline void bitmap_set(unsigned long *map, unsigned int first, unsigned int count)
{
	while (count--)
		__test_and_set_bit(first++, map);
}

static inline unsigned long find_next_zero_bit(const unsigned long *map, unsigned long bits,
					       unsigned long bit)
{
	while (bit < bits && test_bit(bit, map))
		bit++;
	return MIN(bit, bits);
}

unsigned int bitmap_weight(const unsigned long *map, unsigned int bits);
void bitmap_or(unsigned long *dst, const unsigned long *a, const unsigned long *b,
	       unsigned int bits);
void bitmap_andnot(unsigned long *dst, const unsigned long *a, const unsigned long *b,
		   unsigned int bits);
void bitmap_to_arr64(u64 *words, const unsigned long *map, unsigned int bits);
void bitmap_from_arr64(unsigned long *map, const u64 *words, unsigned int bits);

/* Synchronization. A thread can be preempted, so a spinlock is a mutex too. */
typedef pthread_mutex_t spinlock_t;
typedef s64 atomic64_t __aligned(8);
typedef int refcount_t;

struct mutex {
	pthread_mutex_t lock;
};

#define spin_lock_init(lock)		  pthread_mutex_init(lock, NULL)
#define spin_lock_bh			  pthread_mutex_lock
#define spin_unlock_bh			  pthread_mutex_unlock
#define mutex_init(mutex)		  spin_lock_init(&(mutex)->lock)
#define mutex_lock(mutex)		  pthread_mutex_lock(&(mutex)->lock)
#define mutex_lock_killable		  mutex_lock
#define mutex_unlock(mutex)		  pthread_mutex_unlock(&(mutex)->lock)
#define lockdep_assert_held(lock)	  ((void)(lock))
#define data_race(expression)		  (expression)
#define READ_ONCE(variable)		  __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define WRITE_ONCE(variable, value)	  __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
#define smp_load_acquire(pointer)	  __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)
#define smp_rmb()			  __atomic_thread_fence(__ATOMIC_ACQUIRE)
#define smp_wmb()			  __atomic_thread_fence(__ATOMIC_RELEASE)
#define smp_mb()			  __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define atomic64_read(pointer)		  READ_ONCE(*(pointer))
#define atomic64_read_acquire		  smp_load_acquire
#define atomic64_set_release		  smp_store_release
#define REFCOUNT_INIT(count)		  (count)
#define refcount_read(count)		  READ_ONCE(*(count))
#define refcount_inc(count)		  __atomic_add_fetch(count, 1, __ATOMIC_RELAXED)
#define refcount_dec_and_test(count)	  (!__atomic_sub_fetch(count, 1, __ATOMIC_ACQ_REL))

/* userspace_rcu.h has the read-side sections. */
#define __rcu
#define rcu_dereference(pointer)		      smp_load_acquire(&(pointer))
#define bloom_dereference			      rcu_dereference
#define rcu_dereference_protected(pointer, condition) READ_ONCE(pointer)
#define rcu_access_pointer			      READ_ONCE
#define rcu_dereference_raw			      READ_ONCE
#define rcu_assign_pointer(pointer, value)	      smp_store_release(&(pointer), value)
#define RCU_INITIALIZER(value)			      (value)
#define RCU_INIT_POINTER			      WRITE_ONCE
#define rcu_replace_pointer(pointer, value, condition)           \
	__atomic_exchange_n(&(pointer), value, __ATOMIC_ACQ_REL)

/* A process is preempted and killed without explicit scheduling points. */
#define cond_resched() ((void)0)
#define bloom_yield()  0

static inline u64 ktime_get_boot_fast_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* The hash rounds: jhash as specified in docs/format.md, and SipHash as in its paper. */
#define get_random_bytes	randombytes_buf
#define JHASH_INITVAL		0xdeadbeef
#define mix_step(x, y, z, bits) ((x) -= (y), (x) ^= rol32(y, bits), (y) += (z))
#define final_step(x, y, bits)	((x) ^= (y), (x) -= rol32(y, bits))
#define __jhash_mix(a, b, c)                                                                      \
	(mix_step(a, c, b, 4), mix_step(b, a, c, 6), mix_step(c, b, a, 8), mix_step(a, c, b, 16), \
	 mix_step(b, a, c, 19), mix_step(c, b, a, 4))
#define __jhash_final(a, b, c)                                                                   \
	(final_step(c, b, 14), final_step(a, c, 11), final_step(b, a, 25), final_step(c, b, 16), \
	 final_step(a, c, 4), final_step(b, a, 14), final_step(c, b, 24))

#define SIPHASH_CONST_0	     get_unaligned_be64("somepseu")
#define SIPHASH_CONST_1	     get_unaligned_be64("dorandom")
#define SIPHASH_CONST_2	     get_unaligned_be64("lygenera")
#define SIPHASH_CONST_3	     get_unaligned_be64("tedbytes")
#define sip_step(x, y, bits) ((x) += (y), (y) = rol64(y, bits) ^ (x))
#define SIPHASH_PERMUTATION(a, b, c, d)                                                  \
	(sip_step(a, b, 13), sip_step(c, d, 16), (a) = rol64(a, 32), sip_step(c, b, 17), \
	 sip_step(a, d, 21), (c) = rol64(c, 32))

typedef struct {
	u64 key[2];
} siphash_key_t;

static inline u64 siphash(const void *data, size_t size, const siphash_key_t *key)
{
	u64 hash, bytes[] = { htole64(key->key[0]), htole64(key->key[1]) };

	crypto_shorthash_siphash24((u8 *)&hash, data, size, (u8 *)bytes);
	return le64toh(hash);
}

/* The kernel saves a process's vector registers on each context switch. */
extern bool bloom_has_avx2, bloom_has_avx512;
#define BLOOM_FPU_NEEDS_NO_SAVE true
#define bloom_cpu_has_avx2()	bloom_has_avx2
#define bloom_cpu_has_avx512()	bloom_has_avx512
#define bloom_fpu_begin()	true
#define bloom_fpu_end()		((void)0)

#endif /* BLOOM_COMPAT_USERSPACE_H */
