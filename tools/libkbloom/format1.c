// SPDX-License-Identifier: MIT
/* Version 1 of the file format, for plain filters. */
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "format1.h"

#define SAVED_OPTIONS (BLOOM_OPT_READABLE | BLOOM_OPT_OVERFILL)

struct header {
	struct preamble preamble;
	uint8_t type, layout, hash, options;
	uint64_t bits, elements, fpr;
	uint8_t seed[BLOOM_SEED_SIZE];
	uint32_t hashes;
	uint32_t range_counts[2]; /* by enum bloom_table */
	uint32_t checksum;
};

static_assert(sizeof(struct header) == 72, "the header has no padding");

static uint64_t get_word_count(const struct header *header)
{
	return howmany(le64toh(header->bits), 64);
}

static uint32_t compute_header_checksum(const struct header *header)
{
	return crc32_z(0, (const void *)header, offsetof(struct header, checksum));
}

int format1_save(struct stream *out, struct kbloom *filter, const struct bloom_info *info)
{
	const struct bloom_config *config = &info->out_config;
	struct header header = {
		.preamble = { KBLOOM_FILE_MAGIC, htole32(1) },
		.type = config->type,
		.layout = config->layout,
		.hash = config->hash,
		.options = config->options & SAVED_OPTIONS,
		.bits = htole64(config->bits),
		.elements = htole64(config->elements),
		.fpr = htole64(config->fpr),
		.hashes = htole32(config->hashes),
		.range_counts = { htole32(info->out_networks), htole32(info->out_exceptions) },
	};
	uint64_t key_count = 0;
	int err;

	memcpy(header.seed, config->seed, sizeof(header.seed));
	header.checksum = htole32(compute_header_checksum(&header));
	err = stream_write(out, &header, sizeof(header));
	/* The checksum in the trailer excludes header.checksum. */
	out->checksum = compute_header_checksum(&header);

	/* The key count is written last, so that it includes keys added during the save. */
	if (!err)
		err = stream_write_words(out, filter, get_word_count(&header), &key_count);
	if (!err)
		err = stream_write_ranges(out, filter, BLOOM_TABLE_NETWORKS, info->out_networks);
	if (!err)
		err = stream_write_ranges(out, filter, BLOOM_TABLE_EXCEPTIONS,
					  info->out_exceptions);
	if (!err)
		err = stream_write_key_count(out, key_count);
	if (err)
		return err;
	return stream_write_trailer(out);
}

static int read_header(struct stream *in, struct header *header)
{
	int err = stream_read(in, (char *)header + sizeof(header->preamble),
			      sizeof(*header) - sizeof(header->preamble));

	if (err)
		return err;
	header->preamble = (struct preamble){ KBLOOM_FILE_MAGIC, htole32(1) };
	in->checksum = compute_header_checksum(header);

	if (le32toh(header->checksum) != compute_header_checksum(header) ||
	    le64toh(header->bits) > BLOOM_MAX_BITS || header->options & ~SAVED_OPTIONS ||
	    header->type > BLOOM_TYPE_PATH || header->layout > BLOOM_LAYOUT_BLOCKED ||
	    header->hash > BLOOM_HASH_SIPHASH ||
	    le32toh(header->range_counts[0]) > BLOOM_MAX_RANGES ||
	    le32toh(header->range_counts[1]) > BLOOM_MAX_RANGES)
		return -EBADMSG;
	return 0;
}

/* If @filter is nullptr, the data is read and discarded. */
static int read_body(struct stream *in, struct kbloom *filter, const struct header *header)
{
	uint64_t key_count;
	int err = stream_read_words(in, filter, get_word_count(header));

	if (!err)
		err = stream_read_ranges(in, filter, BLOOM_TABLE_NETWORKS,
					 le32toh(header->range_counts[0]));
	if (!err)
		err = stream_read_ranges(in, filter, BLOOM_TABLE_EXCEPTIONS,
					 le32toh(header->range_counts[1]));
	if (!err)
		err = stream_read(in, &key_count, sizeof(key_count));
	if (!err)
		err = stream_read_trailer(in);
	return err ? err : import_key_count(filter, le64toh(key_count));
}

static int check_body(struct stream *in, const void *header)
{
	return read_body(in, nullptr, header);
}

static int create_from_header(struct kbloom **filter, const struct header *header,
			      struct override override)
{
	struct bloom_config config = {
		.bits = le64toh(header->bits),
		.elements = le64toh(header->elements),
		.fpr = le64toh(header->fpr),
		.hashes = le32toh(header->hashes),
		.options = apply_override(header->options, override) | BLOOM_OPT_SEEDED,
		.type = header->type,
		.layout = header->layout,
		.hash = header->hash,
	};

	memcpy(config.seed, header->seed, sizeof(config.seed));
	return create_filter(filter, &config, override.place, BLOOM_CREATE_SAVED);
}

int format1_restore(struct stream *in, struct kbloom **filter, struct override override)
{
	struct header header;
	int err;

	err = read_header(in, &header);
	if (err)
		return err;
	err = stream_prevalidate(in, check_body, &header);
	if (err)
		return err;
	err = create_from_header(filter, &header, override);
	if (err)
		return err;
	return read_body(in, *filter, &header);
}
