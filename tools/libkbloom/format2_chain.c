// SPDX-License-Identifier: MIT
#include <endian.h>
#include <errno.h>
#include <string.h>

#include "format2_chain.h"

/* Followed by the bitmap, and then the key count. */
struct link_header {
	uint64_t bits, elements, fpr, expires_ns;
	uint32_t hashes, reserved;
};

struct chain_settings encode_chain_settings(const struct bloom_config *config)
{
	struct chain_settings settings = {
		.elements = htole64(config->elements),
		.fpr = htole64(config->fpr),
		.expire_seconds = htole32(config->expire_seconds),
		.hash = htole32(config->hash),
	};

	memcpy(settings.seed, config->seed, sizeof(settings.seed));
	return settings;
}

int decode_chain_settings(const struct chain_settings *settings, struct bloom_config *config)
{
	config->elements = le64toh(settings->elements);
	config->fpr = le64toh(settings->fpr);
	config->expire_seconds = le32toh(settings->expire_seconds);
	config->hash = le32toh(settings->hash);
	config->options |= BLOOM_OPT_SEEDED;
	memcpy(config->seed, settings->seed, sizeof(config->seed));
	return le32toh(settings->hash) > BLOOM_HASH_SIPHASH ? -EBADMSG : 0;
}

uint64_t get_link_section_length(const struct bloom_link *link)
{
	return sizeof(struct link_header) + link->bits / 8 + sizeof(uint64_t);
}

int save_link(struct stream *out, struct kbloom *filter, const struct bloom_link *link)
{
	struct link_header header = {
		.bits = htole64(link->bits),
		.elements = htole64(link->elements),
		.fpr = htole64(link->fpr),
		.expires_ns = htole64(
			link->time_left_ns ? file_clock_read(out->clock) + link->time_left_ns : 0),
		.hashes = htole32(link->hashes),
	};
	uint64_t key_count = 0;
	int err = stream_write(out, &header, sizeof(header));

	if (!err)
		err = stream_write_words(out, filter, link->bits / 64, &key_count);
	if (err)
		return err;
	return stream_write_key_count(out, key_count);
}

static int restore_bitmap(struct stream *in, struct kbloom *filter, struct bloom_link *link)
{
	int err = filter ? filter->backend->transfer_link(filter, link, true) : 0;
	uint64_t key_count;

	if (!err)
		err = stream_read_words(in, filter, link->bits / 64);
	if (!err)
		err = stream_read(in, &key_count, sizeof(key_count));
	return err ? err : import_key_count(filter, le64toh(key_count));
}

int restore_link(struct stream *in, struct kbloom *filter, uint64_t length)
{
	struct link_header header;
	int err = stream_read(in, &header, sizeof(header));
	uint64_t now = file_clock_read(in->clock), expires;
	struct bloom_link link;

	if (err)
		return err;
	expires = le64toh(header.expires_ns);
	link = (struct bloom_link){
		.size = sizeof(link),
		.hashes = le32toh(header.hashes),
		.bits = le64toh(header.bits),
		.elements = le64toh(header.elements),
		.fpr = le64toh(header.fpr),
		.time_left_ns = expires ? expires - now : 0,
	};
	if (header.reserved || link.bits % 64 || link.bits > BLOOM_MAX_BITS ||
	    length != get_link_section_length(&link))
		return -EBADMSG;
	return restore_bitmap(in, expires && expires <= now ? nullptr : filter, &link);
}
