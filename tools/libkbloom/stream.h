/* SPDX-License-Identifier: MIT */
/* I/O that all versions of the file format share. docs/format.md specifies the layout. */
#ifndef KBLOOM_STREAM_H
#define KBLOOM_STREAM_H

#include "file_clock.h"
#include "internal.h"

/* Every version starts with this. */
struct preamble {
	[[gnu::nonstring]] char magic[8];
	uint32_t version;
};

struct stream {
	int fd;
	uint32_t checksum; /* of the bytes so far */
	void *buffer;	   /* the caller frees it */
	size_t buffer_size;
	struct file_clock clock; /* for the expiry times of entries and links */
};

/* The settings that a restore takes from its caller, and not from the file. */
struct override {
	enum kbloom_place place;
	uint32_t mask, options; /* BLOOM_OPT_* */
};

static inline uint32_t apply_override(uint32_t options, struct override override)
{
	return (options & ~override.mask) | (override.options & override.mask);
}

[[nodiscard]] int stream_write(struct stream *out, const void *data, size_t size);
[[nodiscard]] int stream_read(struct stream *in, void *data, size_t size);
/* Grow the buffer to at least @size bytes. Its contents are not preserved. */
[[nodiscard]] int stream_reserve(struct stream *stream, size_t size);

/*
 * Write or read a bitmap. *@key_count gets the filter's key count after the copy. A read discards
 * the data if @filter is nullptr.
 */
[[nodiscard]] int stream_write_words(struct stream *out, struct kbloom *filter, uint64_t word_count,
				     uint64_t *key_count);
[[nodiscard]] int stream_read_words(struct stream *in, struct kbloom *filter, uint64_t word_count);
[[nodiscard]] int stream_write_key_count(struct stream *out, uint64_t key_count);
/* Completes an import of a bitmap. If @filter is nullptr, it does nothing. */
[[nodiscard]] int import_key_count(struct kbloom *filter, uint64_t key_count);

/* Ranges are transferred in chunks of this many. A read discards them if @filter is nullptr. */
constexpr uint32_t CHUNK_RANGES = 65536U;
[[nodiscard]] int stream_write_ranges(struct stream *out, struct kbloom *filter,
				      enum bloom_table table, uint32_t total);
[[nodiscard]] int stream_read_ranges(struct stream *in, struct kbloom *filter,
				     enum bloom_table table, uint32_t total);

/* The trailer is the checksum at the end of the file. */
[[nodiscard]] int stream_write_trailer(struct stream *out);
[[nodiscard]] int stream_read_trailer(struct stream *in);

/* If @in is a regular file, run @check on the rest and seek back, before a filter is allocated. */
[[nodiscard]] int stream_prevalidate(struct stream *in,
				     int (*check)(struct stream *in, const void *header),
				     const void *header);

#endif /* KBLOOM_STREAM_H */
