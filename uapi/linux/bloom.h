/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
#ifndef _UAPI_LINUX_BLOOM_H
#define _UAPI_LINUX_BLOOM_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * DOC: /dev/bloom
 *
 * An open file holds one filter, which it gets from BLOOM_CREATE or BLOOM_OPEN.
 * Names are those of the network namespace in which the file was opened.
 *
 * Every request starts with its size and its flags. Structs grow at the end,
 * and zero in a new field means the old behaviour. A struct of any released size
 * is accepted, and nothing is written past it. Fields named out_* are written by
 * the kernel. Any command may fail with:
 *
 * - ENOTTY: unknown command.
 * - E2BIG: the request is over a page, or has an unknown tail that is not zero.
 * - EOPNOTSUPP: an unknown flag or mode, or a reserved field that is not zero.
 * - EINVAL: the request is too short, or is understood but wrong.
 * - ENOENT: no filter has that name, or the file holds none.
 * - EBADF: the command changes a filter, and the file is not open for writing.
 * - EPERM: a capability is missing, from the caller or from the file's opener.
 * - EFAULT, ENOMEM: a bad pointer; no memory.
 * - EDQUOT: the user's quota is exhausted.
 * - EINTR: the caller was killed.
 *
 * A named filter needs CAP_NET_ADMIN over the owner of its namespace, except to
 * query it if it is BLOOM_OPT_READABLE. That is checked at BLOOM_OPEN and again
 * at each change, so a program that then drops it can still query. While the
 * filter is watched, a change also needs CAP_SYS_ADMIN in the initial user
 * namespace.
 */
#define BLOOM_IOCTL_TYPE 0xE9

#define BLOOM_NAME_SIZE	     32
#define BLOOM_SEED_SIZE	     16
#define BLOOM_MAX_KEY_SIZE   65536
#define BLOOM_MAX_HASHES     64
#define BLOOM_MAX_BITS	     (1ULL << 36)
#define BLOOM_MAX_ELEMENTS   (1ULL << 39)
#define BLOOM_MAX_BATCH	     (1U << 24)
#define BLOOM_MAX_RANGES     (1U << 22)
#define BLOOM_MAX_HOSTS	     (1U << 28) /* of each family, in an exact set */
#define BLOOM_MAX_OVERLAP    256	/* ranges of an exact set over one address */
#define BLOOM_MAX_BLOCKS     256	/* in one network namespace; as many allowlists */
#define BLOOM_MAX_INTERFACES 16		/* in the scope of a block */
#define BLOOM_MAX_PORTS	     32		/* ranges in the scope of a block */
#define BLOOM_INTERFACE_SIZE 16		/* IFNAMSIZ */
#define BLOOM_MAX_LINKS	     128	/* in a chain */
#define BLOOM_MAX_TIMEOUT_MS (3650ULL * 24 * 60 * 60 * 1000)

/* Rates are in units of 1e-18: one percent is BLOOM_RATE_ONE / 100. */
#define BLOOM_RATE_ONE 1000000000000000000ULL

/* To the kernel every key but an address is just bytes. */
enum bloom_type {
	BLOOM_TYPE_TEXT,
	BLOOM_TYPE_HEX,
	BLOOM_TYPE_IP, /* 4 or 16 bytes; v4-mapped counts as IPv4 */
	BLOOM_TYPE_PATH,
};

enum bloom_kind {
	BLOOM_KIND_PLAIN, /* one Bloom filter */
	BLOOM_KIND_EXACT, /* addresses, in a table behind a Bloom filter; never wrong */
	BLOOM_KIND_CHAIN, /* a list of Bloom filters, its links; grows; keys may expire */
};

/* What a loader does with private addresses. The kernel only stores this value. */
enum bloom_local {
	BLOOM_LOCAL_REFUSE,
	BLOOM_LOCAL_KEEP,
	BLOOM_LOCAL_SKIP,
};

enum bloom_layout {
	BLOOM_LAYOUT_CLASSIC,
	BLOOM_LAYOUT_BLOCKED, /* eight bits in each of a few cache lines */
};

enum bloom_hash {
	BLOOM_HASH_JHASH,
	BLOOM_HASH_SIPHASH, /* for keys that an attacker may choose */
};

#define BLOOM_OPT_READABLE (1U << 0) /* anyone may query the name */
#define BLOOM_OPT_OVERFILL (1U << 1) /* accepts keys beyond its capacity */
#define BLOOM_OPT_SEEDED   (1U << 2) /* the seed field is filled in */

/**
 * struct bloom_config - the parameters of a filter
 * @bits: size of the bitmap, m
 * @elements: capacity, n; 0 for none
 * @fpr: false-positive rate at capacity, p, in units of 1 / BLOOM_RATE_ONE
 * @hashes: bits set for each key, k
 * @expire_seconds: what a chain has in place of @hashes; 0 for no expiry
 * @options: BLOOM_OPT_*
 * @type: &enum bloom_type
 * @layout: &enum bloom_layout
 * @hash: &enum bloom_hash
 * @kind: &enum bloom_kind
 * @local: &enum bloom_local; only for an exact set
 * @reserved: zero
 * @seed: picks the hash function; zero, and drawn at random, unless
 *	BLOOM_OPT_SEEDED is set
 *
 * To make a plain filter give either @bits and @hashes (classic layout only) or
 * @elements and @fpr, and leave the other pair zero.
 *
 * An exact set has BLOOM_TYPE_IP, and zero in @bits, @hashes and @fpr. It grows and
 * shrinks by itself, and @elements is only a hint: see bloom_add(). It hashes with
 * its own secret key, so @layout, @hash and @seed make no difference.
 *
 * A chain takes any number of keys, of any type but BLOOM_TYPE_IP, and its overall
 * rate never exceeds @fpr. @elements is the capacity of its smallest link, or 0 for
 * 4096. @bits is zero, and its links are blocked whatever @layout says. If it has
 * @expire_seconds, up to BLOOM_MAX_TIMEOUT_MS, a key is present for at least that long
 * after its last add, and expires within one and a half times that.
 */
struct bloom_config {
	__aligned_u64 bits;
	__aligned_u64 elements;
	__aligned_u64 fpr;
	union {
		__u32 hashes;
		__u32 expire_seconds;
	};
	__u32 options;
	__u8 type;
	__u8 layout;
	__u8 hash;
	__u8 kind;
	__u8 local;
	__u8 reserved[3];
	__u8 seed[BLOOM_SEED_SIZE];
};

/**
 * struct bloom_range - addresses from @first to @last, both included
 * @address_size: 4 for IPv4, 16 for IPv6
 * @reserved: zero
 * @first: in network order, padded with zeros; never v4-mapped
 * @last: likewise
 */
struct bloom_range {
	__u32 address_size;
	__u32 reserved;
	__u8 first[16];
	__u8 last[16];
};

/*
 * Initializes an array of &struct bloom_range, in ascending order, with the non-public addresses:
 * unspecified, private, carrier NAT, loopback, link-local, multicast, reserved and broadcast.
 */
/* clang-format off */
#define BLOOM_LOCAL_RANGES {									\
	{ 4, 0, { 0 }, { 0, 255, 255, 255 } },							\
	{ 4, 0, { 10 }, { 10, 255, 255, 255 } },						\
	{ 4, 0, { 100, 64 }, { 100, 127, 255, 255 } },						\
	{ 4, 0, { 127 }, { 127, 255, 255, 255 } },						\
	{ 4, 0, { 169, 254 }, { 169, 254, 255, 255 } },						\
	{ 4, 0, { 172, 16 }, { 172, 31, 255, 255 } },						\
	{ 4, 0, { 192, 168 }, { 192, 168, 255, 255 } },						\
	{ 4, 0, { 224 }, { 255, 255, 255, 255 } },						\
	{ 16, 0, { 0 }, { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1 } },			\
	{ 16, 0, { 0xfc }, { 0xfd, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,			\
			     0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } },		\
	{ 16, 0, { 0xfe, 0x80 }, { 0xfe, 0xbf, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,		\
				   0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } },		\
	{ 16, 0, { 0xff }, { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,			\
			     0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } },		\
}
/* clang-format on */

/**
 * struct bloom_entry - a host, network or range in an exact set
 * @range: its addresses; for a host, the first is also the last
 * @timeout_ms: its remaining time, up to BLOOM_MAX_TIMEOUT_MS; 0 if it is permanent
 */
struct bloom_entry {
	struct bloom_range range;
	__aligned_u64 timeout_ms;
};

/**
 * struct bloom_limits - BLOOM_LIMITS: what this kernel offers
 * @size: sizeof(struct bloom_limits)
 * @flags: zero
 * @out_features: BLOOM_FEATURE_*; later additions to the ABI each get a bit
 * @out_max_bytes: the largest bitmap (module parameter max_bytes)
 * @out_user_quota: bytes that an unprivileged user may hold (user_quota)
 */
struct bloom_limits {
	__u32 size;
	__u32 flags;
	__aligned_u64 out_features;
	__aligned_u64 out_max_bytes;
	__aligned_u64 out_user_quota;
};

#define BLOOM_FEATURE_BASE	  (1ULL << 0) /* all of the first release */
#define BLOOM_FEATURE_ALLOW_LISTS (1ULL << 1) /* bloom_info.out_allow_lists */
#define BLOOM_FEATURE_EXACT	  (1ULL << 2) /* exact sets, and their commands */
#define BLOOM_FEATURE_BLOCK	  (1ULL << 3) /* BLOOM_BLOCK, and its fields in bloom_info */
#define BLOOM_FEATURE_CHAIN	  (1ULL << 4) /* chains, and their commands */
#define BLOOM_FEATURE_LOADED_AT	  (1ULL << 5) /* bloom_publish.loaded_at */
/* Stateful, scoped and logging blocks; allowlists; the flag and the timeout of BLOOM_EXPLAIN. */
#define BLOOM_FEATURE_BLOCK_SCOPE (1ULL << 6)
#define BLOOM_LIMITS		  _IO(BLOOM_IOCTL_TYPE, 0x00)

/**
 * struct bloom_create - BLOOM_CREATE: give the file a new, private filter
 * @size: sizeof(struct bloom_create)
 * @flags: BLOOM_CREATE_SAVED if @config is complete, as BLOOM_SNAPSHOT returned it
 * @config: what to make
 *
 * EBUSY: the file holds a filter. EOVERFLOW: over BLOOM_MAX_ELEMENTS or
 * BLOOM_MAX_BITS. EFBIG: over max_bytes. ERANGE: a 64-bit hash cannot give a
 * filter of that many elements so low a rate.
 */
struct bloom_create {
	__u32 size;
	__u32 flags;
	struct bloom_config config;
};

#define BLOOM_CREATE_SAVED (1U << 0)
#define BLOOM_CREATE	   _IO(BLOOM_IOCTL_TYPE, 0x01)

/**
 * struct bloom_name - BLOOM_OPEN, BLOOM_PUBLISH, BLOOM_DESTROY, BLOOM_NEXT
 * @size: sizeof(struct bloom_name)
 * @flags: zero, or BLOOM_PUBLISH_REPLACE for BLOOM_PUBLISH
 * @name: 1 to 31 letters, digits, '_', '.' and '-', not starting with either
 *	of the last two; terminated
 *
 * BLOOM_OPEN gives the file the filter of that name. EBUSY: it holds one.
 *
 * BLOOM_PUBLISH names the file's private filter. With BLOOM_PUBLISH_REPLACE, a
 * name that exists takes these contents atomically and keeps its id and its
 * exceptions. Either way the file then holds the named filter. EEXIST: the
 * name is taken. EBUSY: the filter is not private. EPROTOTYPE: the name has
 * another key type.
 *
 * BLOOM_DESTROY removes the name and the id. Files that hold the filter keep it
 * until they close. EBUSY: a rule, a block, an allowlist or a watch uses it.
 *
 * BLOOM_NEXT overwrites @name with the next one that the caller may open, in
 * byte order. Start from "". ENOENT: there are no more.
 */
struct bloom_name {
	__u32 size;
	__u32 flags;
	char name[BLOOM_NAME_SIZE];
};

/**
 * struct bloom_publish - BLOOM_PUBLISH: &struct bloom_name, with the age of the contents
 * @size: sizeof(struct bloom_publish)
 * @flags: as in &struct bloom_name
 * @name: as in &struct bloom_name
 * @loaded_at: what &struct bloom_info is to report, in seconds since 1970; 0 for now
 */
struct bloom_publish {
	__u32 size;
	__u32 flags;
	char name[BLOOM_NAME_SIZE];
	__aligned_u64 loaded_at;
};

#define BLOOM_PUBLISH_REPLACE (1U << 0)
#define BLOOM_OPEN	      _IO(BLOOM_IOCTL_TYPE, 0x02)
#define BLOOM_PUBLISH	      _IO(BLOOM_IOCTL_TYPE, 0x03)
#define BLOOM_DESTROY	      _IO(BLOOM_IOCTL_TYPE, 0x04)
#define BLOOM_NEXT	      _IO(BLOOM_IOCTL_TYPE, 0x05)

/**
 * struct bloom_key - BLOOM_ADD, BLOOM_QUERY: one key
 * @size: sizeof(struct bloom_key)
 * @flags: zero
 * @key: pointer to the key
 * @key_size: its length in bytes
 * @reserved: zero
 *
 * BLOOM_ADD returns 1 if the key was new and 0 if not. BLOOM_QUERY returns 1 if
 * it is probably present and 0 if it is definitely absent.
 *
 * ENOSPC: the key is new and the filter is at capacity. EMSGSIZE: the key is
 * over BLOOM_MAX_KEY_SIZE, or is not 4 or 16 bytes long for an ip filter.
 *
 * In an exact set the answer is exact, and BLOOM_ADD adds a host with no timeout.
 * EOVERFLOW: over BLOOM_MAX_HOSTS.
 *
 * A chain is never full, but its growth can fail: with ENOMEM, EDQUOT or EFBIG, or
 * with ERANGE if too little of its false-positive budget remains. Earlier keys stay.
 */
struct bloom_key {
	__u32 size;
	__u32 flags;
	__aligned_u64 key;
	__u32 key_size;
	__u32 reserved;
};

#define BLOOM_ADD   _IO(BLOOM_IOCTL_TYPE, 0x06)
#define BLOOM_QUERY _IO(BLOOM_IOCTL_TYPE, 0x07)

/**
 * struct bloom_batch - BLOOM_ADD_BATCH, BLOOM_QUERY_BATCH: many keys
 * @size: sizeof(struct bloom_batch)
 * @flags: zero
 * @keys: pointer to the keys, back to back
 * @keys_size: bytes at @keys; EINVAL for a key that ends past them
 * @key_sizes: pointer to @count __u32 lengths, or 0 if all are @key_size
 * @results: pointer to @count bytes, or 0; each gets what BLOOM_ADD or
 *	BLOOM_QUERY would return
 * @count: number of keys, from 0 to BLOOM_MAX_BATCH
 * @key_size: length of every key; zero if @key_sizes is given
 * @out_done: how many keys were processed; also set on failure
 * @out_positive: how many of those were new, or present
 *
 * A batch is not atomic. Keys are processed in order until one fails as it would
 * alone. A signal after some progress gives success with a short @out_done.
 * After EFAULT on @results, keys past @out_done may have been added.
 */
struct bloom_batch {
	__u32 size;
	__u32 flags;
	__aligned_u64 keys;
	__aligned_u64 keys_size;
	__aligned_u64 key_sizes;
	__aligned_u64 results;
	__u32 count;
	__u32 key_size;
	__u32 out_done;
	__u32 out_positive;
};

#define BLOOM_ADD_BATCH	  _IO(BLOOM_IOCTL_TYPE, 0x08)
#define BLOOM_QUERY_BATCH _IO(BLOOM_IOCTL_TYPE, 0x09)

/**
 * struct bloom_info - BLOOM_INFO, BLOOM_SNAPSHOT: describe the filter
 * @size: sizeof(struct bloom_info)
 * @flags: BLOOM_INFO_MEASURE to read every bit, for @out_bits_set and @out_fpr;
 *	for a snapshot, BLOOM_SNAPSHOT_EXCEPTIONS to hold only the exceptions
 * @out_config: with both pairs of fields, if it was made from elements; for an
 *	exact set, with the bits and hashes of its Bloom filters; for a chain, with
 *	the bits of all its links
 * @out_name: empty if private
 * @out_id: 0 if private; kept by a replace, and not reused, even after a reboot
 * @out_count: adds that were new; an estimate after a merge; an exact set's hosts;
 *	in a chain with expiry, a key counts once for each link that has it
 * @out_bytes: all the kernel memory that it holds
 * @out_bits_set: bits that are 1
 * @out_fpr: the current rate, from those bits
 * @out_networks: ranges in the table of networks; an exact set's other entries
 * @out_exceptions: ranges in the table of exceptions
 * @out_rules: firewall rules, modules and any block or allowlist that are attached to it
 * @out_watches: watches that are attached to it
 * @out_allow_lists: those of them that deny every path that is not in it
 * @out_block_action: &enum bloom_action of its block
 * @out_block_flags: that block's flags
 * @out_block_mark: that block's mark
 * @out_matched_packets: packets that it has matched since it began
 * @out_loaded_at: when its contents were loaded, in seconds since 1970
 * @out_links: the links of a chain that hold keys
 * @out_is_allowlist: 1 after BLOOM_ALLOWLIST, or else 0
 *
 * BLOOM_INFO takes constant time without BLOOM_INFO_MEASURE. So the counts of a large exact
 * set can include entries that expired in the last second.
 *
 * BLOOM_SNAPSHOT counts as a change. It also gives the seed, and holds these
 * contents for BLOOM_EXPORT, whatever replaces them, until the next snapshot,
 * BLOOM_SNAPSHOT_END or close. It copies ranges and entries, so it needs memory.
 */
struct bloom_info {
	__u32 size;
	__u32 flags;
	struct bloom_config out_config;
	char out_name[BLOOM_NAME_SIZE];
	__aligned_u64 out_id;
	__aligned_u64 out_count;
	__aligned_u64 out_bytes;
	__aligned_u64 out_bits_set;
	__aligned_u64 out_fpr;
	__u32 out_networks;
	__u32 out_exceptions;
	__u32 out_rules;
	__u32 out_watches;
	__u32 out_allow_lists;
	__u32 out_block_action;
	__u32 out_block_flags;
	__u32 out_block_mark;
	__aligned_u64 out_matched_packets;
	__aligned_u64 out_loaded_at;
	__u32 out_links;
	__u32 out_is_allowlist;
};

#define BLOOM_INFO_MEASURE	  (1U << 0)
#define BLOOM_SNAPSHOT_EXCEPTIONS (1U << 1)
#define BLOOM_INFO		  _IO(BLOOM_IOCTL_TYPE, 0x0A)
#define BLOOM_SNAPSHOT		  _IO(BLOOM_IOCTL_TYPE, 0x0B)

/**
 * struct bloom_plain - BLOOM_CLEAR, BLOOM_SNAPSHOT_END, BLOOM_ALLOWLIST
 * @size: sizeof(struct bloom_plain)
 * @flags: zero, or BLOOM_ALLOWLIST_REMOVE for BLOOM_ALLOWLIST
 *
 * BLOOM_CLEAR replaces the contents with empty ones of the same geometry and
 * seed. Exceptions stay.
 */
struct bloom_plain {
	__u32 size;
	__u32 flags;
};

#define BLOOM_CLEAR	   _IO(BLOOM_IOCTL_TYPE, 0x0C)
#define BLOOM_SNAPSHOT_END _IO(BLOOM_IOCTL_TYPE, 0x0D)

/**
 * struct bloom_words - BLOOM_EXPORT, BLOOM_IMPORT: part of the bitmap
 * @size: sizeof(struct bloom_words)
 * @flags: zero
 * @words: pointer to little-endian 64-bit words; bit i of the filter is bit
 *	i % 64 of word i / 64
 * @first: index of the first word
 * @length: how many words
 * @count: export sets this to the filter's count after the copy; import raises
 *	the filter's count to it, or to the minimum that could have set the bits
 *
 * EPROTOTYPE: the set is exact, and has entries instead; or it is a chain, and no
 * link has been chosen: see &struct bloom_link.
 *
 * BLOOM_EXPORT reads the snapshot. ENOENT: there is none.
 *
 * BLOOM_IMPORT sets bits in a private filter. EBUSY: it is not private. EINVAL:
 * a bit past the last is set. ENOSPC: the count would exceed the capacity.
 */
struct bloom_words {
	__u32 size;
	__u32 flags;
	__aligned_u64 words;
	__aligned_u64 first;
	__aligned_u64 length;
	__aligned_u64 count;
};

#define BLOOM_EXPORT _IO(BLOOM_IOCTL_TYPE, 0x0E)
#define BLOOM_IMPORT _IO(BLOOM_IOCTL_TYPE, 0x0F)

/**
 * struct bloom_merge - BLOOM_MERGE: add all of another filter's keys
 * @size: sizeof(struct bloom_merge)
 * @flags: zero
 * @source_fd: a file through which the caller may change the other filter
 * @reserved: zero
 *
 * EPROTOTYPE: the key types differ. EXDEV: the kind, geometry, hash or seed differs;
 * but any two exact sets merge, and an entry of both keeps the later expiry.
 * ENOSPC: the union would exceed the capacity. EOVERFLOW: it would exceed
 * BLOOM_MAX_RANGES. Two chains merge if they have the same hash, seed and expiry;
 * ERANGE: their links together would leave under a 32nd of the rate for growth.
 * Each error leaves the filter as it was.
 */
struct bloom_merge {
	__u32 size;
	__u32 flags;
	__s32 source_fd;
	__u32 reserved;
};

#define BLOOM_MERGE _IO(BLOOM_IOCTL_TYPE, 0x10)

enum bloom_table {
	BLOOM_TABLE_NETWORKS,	/* in the set; replaced with the bits */
	BLOOM_TABLE_EXCEPTIONS, /* never in the set; kept by the name */
};

/**
 * struct bloom_ranges - BLOOM_ADD_RANGES, BLOOM_REMOVE_RANGES, BLOOM_EXPORT_RANGES
 * @size: sizeof(struct bloom_ranges)
 * @flags: zero
 * @ranges: pointer to an array of &struct bloom_range
 * @table: &enum bloom_table; only exceptions can be removed
 * @first: index in the snapshot's table, for export; otherwise zero
 * @count: length of the array
 * @reserved: zero
 *
 * To add or remove, sort the array by address_size and then by first. Ranges
 * may overlap. The change is atomic. A removal that touches several ranges takes
 * time in proportion to the whole table. In an exact set, each network becomes an
 * entry with no timeout. EPROTOTYPE: not an ip filter. EOVERFLOW: over
 * BLOOM_MAX_RANGES.
 */
struct bloom_ranges {
	__u32 size;
	__u32 flags;
	__aligned_u64 ranges;
	__u32 table;
	__u32 first;
	__u32 count;
	__u32 reserved;
};

#define BLOOM_ADD_RANGES    _IO(BLOOM_IOCTL_TYPE, 0x11)
#define BLOOM_REMOVE_RANGES _IO(BLOOM_IOCTL_TYPE, 0x12)
#define BLOOM_EXPORT_RANGES _IO(BLOOM_IOCTL_TYPE, 0x13)

enum bloom_reason {
	BLOOM_REASON_ABSENT,
	BLOOM_REASON_BITS, /* for an exact set: it is a listed host */
	BLOOM_REASON_NETWORK,
	BLOOM_REASON_EXCEPTION,
};

/**
 * struct bloom_explain - BLOOM_EXPLAIN: why an address matches, or does not
 * @size: sizeof(struct bloom_explain)
 * @flags: BLOOM_EXPLAIN_NO_EXCEPTIONS to answer as if the filter had none
 * @address: in network order
 * @address_size: 4 or 16, or EMSGSIZE
 * @out_reason: &enum bloom_reason
 * @out_range: the network or exception that holds the address
 * @out_timeout_ms: the remaining time of the matching entry; 0 if it is permanent
 *
 * EPROTOTYPE: not an ip filter.
 */
struct bloom_explain {
	__u32 size;
	__u32 flags;
	__u8 address[16];
	__u32 address_size;
	__u32 out_reason;
	struct bloom_range out_range;
	__aligned_u64 out_timeout_ms;
};

#define BLOOM_EXPLAIN_NO_EXCEPTIONS (1U << 0)
#define BLOOM_EXPLAIN		    _IO(BLOOM_IOCTL_TYPE, 0x14)

/**
 * struct bloom_entries - BLOOM_ADD_ENTRIES, BLOOM_REMOVE_ENTRIES, BLOOM_EXPORT_ENTRIES
 * @size: sizeof(struct bloom_entries)
 * @flags: zero, or BLOOM_ENTRIES_EXTEND for BLOOM_ADD_ENTRIES
 * @entries: pointer to an array
 * @entry_size: the size of its elements: sizeof(struct bloom_entry), or 4 or 16 for
 *	bare addresses, which are hosts with no timeout and are never v4-mapped
 * @count: length of the array, up to BLOOM_MAX_BATCH
 * @first: index in the snapshot's list, for export; otherwise zero
 * @out_count: how many entries were removed; for export, the length of the list
 *
 * BLOOM_ADD_ENTRIES takes entries in any order. It adds all of them, or fails and
 * adds none. An entry that already exists gets the new timeout; with
 * BLOOM_ENTRIES_EXTEND, only if that is longer. Of duplicates within one array, the
 * longest timeout applies. EOVERFLOW: over BLOOM_MAX_HOSTS, BLOOM_MAX_RANGES or
 * BLOOM_MAX_OVERLAP.
 *
 * BLOOM_REMOVE_ENTRIES removes, one by one, the entries that have exactly these
 * ranges. An address that another entry covers still matches. It needs no quota.
 *
 * BLOOM_EXPORT_ENTRIES reads the snapshot, which has a list for each @entry_size:
 * IPv4 hosts with no timeout, IPv6 hosts with none, and all other entries. Ask for
 * a @count of 0 to learn a list's length. ENOENT: there is no snapshot.
 *
 * EPROTOTYPE: not an exact set.
 */
struct bloom_entries {
	__u32 size;
	__u32 flags;
	__aligned_u64 entries;
	__u32 entry_size;
	__u32 count;
	__u32 first;
	__u32 out_count;
};

#define BLOOM_ENTRIES_EXTEND (1U << 0)
#define BLOOM_ADD_ENTRIES    _IO(BLOOM_IOCTL_TYPE, 0x15)
#define BLOOM_REMOVE_ENTRIES _IO(BLOOM_IOCTL_TYPE, 0x16)
#define BLOOM_EXPORT_ENTRIES _IO(BLOOM_IOCTL_TYPE, 0x17)

enum bloom_action {
	BLOOM_ACTION_NONE, /* no block */
	BLOOM_ACTION_DROP,
	BLOOM_ACTION_COUNT,
	BLOOM_ACTION_MARK,
};

/**
 * struct bloom_port_range - destination ports from @first to @last, both included
 * @protocol: IPPROTO_TCP, IPPROTO_UDP or IPPROTO_SCTP
 * @reserved: zero
 * @first: in host order
 * @last: likewise
 */
struct bloom_port_range {
	__u16 protocol;
	__u16 reserved;
	__u16 first;
	__u16 last;
};

/**
 * struct bloom_block_scope - the packets to which a block is limited
 * @interface_count: names in @interfaces; 0 for every interface
 * @port_count: ranges in @ports; 0 for every protocol and port
 * @interfaces: terminated names of devices, which need not exist
 * @ports: destination ports
 *
 * A packet must match one of @interfaces and one of @ports. At least one count is not zero.
 * Where a source address is tested, the device is the one on which the packet arrived, and the
 * port is the one before NAT. Where a destination is tested, both are those after DNAT and routing.
 *
 * With @ports, a fragment other than the first never matches, and a packet that ends within
 * its IPv6 extension headers or before its port always does.
 */
struct bloom_block_scope {
	__u32 interface_count;
	__u32 port_count;
	char interfaces[BLOOM_MAX_INTERFACES][BLOOM_INTERFACE_SIZE];
	struct bloom_port_range ports[BLOOM_MAX_PORTS];
};

/**
 * struct bloom_block - BLOOM_BLOCK, BLOOM_GET_BLOCK: act on packets from the addresses in a filter
 * @size: sizeof(struct bloom_block)
 * @flags: BLOOM_BLOCK_*
 * @action: &enum bloom_action; BLOOM_ACTION_NONE ends the block
 * @mark: for BLOOM_ACTION_MARK, the bits to set in a packet's mark; otherwise zero
 * @scope: for BLOOM_BLOCK_SCOPED, pointer to a &struct bloom_block_scope; otherwise zero
 *
 * A name has at most one block, which BLOOM_BLOCK starts, ends or changes with no gap. It
 * counts as a change to the filter. The block outlives the file, and ends with its
 * namespace. It sees IPv4 and IPv6 packets before routing, except those on the loopback
 * device. Unless it is stateful, it sees them before defragmentation and connection tracking.
 *
 * - BLOOM_BLOCK_DST: act also on what is sent or forwarded to the addresses.
 * - BLOOM_BLOCK_STATEFUL: enable connection tracking. Ignore replies, ICMP errors about connections
 *   that the block permits, and neighbour discovery. Not with BLOOM_BLOCK_DST or BLOOM_ACTION_MARK.
 * - BLOOM_BLOCK_SCOPED: act only on the packets that @scope describes.
 * - BLOOM_BLOCK_UNLISTED: act on the addresses that are not in the filter. Ignore
 *   BLOOM_LOCAL_RANGES, neighbour discovery and DHCP servers. Needs BLOOM_BLOCK_SCOPED.
 * - BLOOM_BLOCK_LOG: write matched packets to the kernel's log, at most 10 in 5 seconds.
 *
 * EPROTOTYPE: not an ip filter. ENOENT: the filter has no name. ENOSPC: over
 * BLOOM_MAX_BLOCKS. ENOPKG: the module bloom_block cannot be loaded. EPROTONOSUPPORT: nor can
 * nf_conntrack, for a stateful block. EUNATCH: nor can nf_log_syslog, for BLOOM_BLOCK_LOG.
 *
 * BLOOM_GET_BLOCK takes zero in @flags and a buffer in @scope. It fills in @flags, @action, @mark
 * and that buffer, with zeros if the filter has no block.
 */
struct bloom_block {
	__u32 size;
	__u32 flags;
	__u32 action;
	__u32 mark;
	__aligned_u64 scope;
};

#define BLOOM_BLOCK_DST	     (1U << 0)
#define BLOOM_BLOCK_STATEFUL (1U << 1)
#define BLOOM_BLOCK_SCOPED   (1U << 2)
#define BLOOM_BLOCK_UNLISTED (1U << 3)
#define BLOOM_BLOCK_LOG	     (1U << 4)
#define BLOOM_BLOCK	     _IO(BLOOM_IOCTL_TYPE, 0x18)
#define BLOOM_GET_BLOCK	     _IO(BLOOM_IOCTL_TYPE, 0x1B)

/*
 * BLOOM_ALLOWLIST takes a &struct bloom_plain. It makes every block of the namespace ignore the
 * addresses in the file's filter, until BLOOM_ALLOWLIST_REMOVE. That is independent of the filter's
 * own block. Its lifetime, its permissions and its errors are those of BLOOM_BLOCK.
 */
#define BLOOM_ALLOWLIST_REMOVE (1U << 0)
#define BLOOM_ALLOWLIST	       _IO(BLOOM_IOCTL_TYPE, 0x1C)

/**
 * struct bloom_link - BLOOM_EXPORT_LINK, BLOOM_IMPORT_LINK: one filter of a chain
 * @size: sizeof(struct bloom_link)
 * @flags: zero
 * @index: in the snapshot, from 0 for the oldest, for export; otherwise zero
 * @hashes: as in &struct bloom_config, for a blocked filter
 * @bits: likewise
 * @elements: likewise
 * @fpr: likewise; this link's share of the chain's rate
 * @time_left_ns: until its keys expire; 0 in a chain without expiry
 *
 * BLOOM_EXPORT_LINK fills in the fields after @index, and has BLOOM_EXPORT read that
 * link's bitmap. ENOENT: there is no snapshot.
 *
 * BLOOM_IMPORT_LINK gives a private chain a new, empty link, for BLOOM_IMPORT to fill.
 * Make the chain with BLOOM_CREATE_SAVED. EBUSY: it is not private. ERANGE: its links
 * would exceed its rate, or BLOOM_MAX_LINKS.
 *
 * EPROTOTYPE: not a chain.
 */
struct bloom_link {
	__u32 size;
	__u32 flags;
	__u32 index;
	__u32 hashes;
	__aligned_u64 bits;
	__aligned_u64 elements;
	__aligned_u64 fpr;
	__aligned_u64 time_left_ns;
};

#define BLOOM_EXPORT_LINK _IO(BLOOM_IOCTL_TYPE, 0x19)
#define BLOOM_IMPORT_LINK _IO(BLOOM_IOCTL_TYPE, 0x1A)

#endif /* _UAPI_LINUX_BLOOM_H */
