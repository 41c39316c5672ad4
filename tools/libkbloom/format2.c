// SPDX-License-Identifier: MIT
/* Version 2 of the file format, for exact sets and chains: a header, and then sections. */
#include <endian.h>
#include <errno.h>
#include <sys/param.h>

#include "format2.h"
#include "format2_chain.h"

#define SAVED_OPTIONS BLOOM_OPT_READABLE
constexpr size_t CHUNK_BYTES = 256UL * 1024;

enum section_type {
	SECTION_END,
	SECTION_IPV4_HOSTS,
	SECTION_IPV6_HOSTS,
	SECTION_ENTRIES,
	SECTION_EXCEPTIONS,
	SECTION_CHAIN,
	SECTION_LINK,
	SECTION_SAVE_TIME,
	SECTION_TYPES
};

/* A reader skips a section of an unknown type if it has this flag. */
constexpr uint32_t SECTION_OPTIONAL = 1U;

struct header {
	uint8_t kind, type, options, local;
};

struct section {
	uint32_t type, flags;
	uint64_t length;
};

static const struct {
	size_t element_size;
	uint64_t max_count;
	uint32_t flags;
} sections[SECTION_TYPES] = {
	[SECTION_END] = { 1, 0 },
	[SECTION_IPV4_HOSTS] = { 4, BLOOM_MAX_HOSTS },
	[SECTION_IPV6_HOSTS] = { 16, BLOOM_MAX_HOSTS },
	[SECTION_ENTRIES] = { sizeof(struct bloom_entry),
			      2ULL * BLOOM_MAX_HOSTS + BLOOM_MAX_RANGES },
	[SECTION_EXCEPTIONS] = { sizeof(struct bloom_range), BLOOM_MAX_RANGES },
	/* read_config() reads a chain's first section, so a later one must be empty. */
	[SECTION_CHAIN] = { sizeof(struct chain_settings), 0 },
	[SECTION_LINK] = { 1, UINT64_MAX },
	[SECTION_SAVE_TIME] = { sizeof(uint64_t), 1, SECTION_OPTIONAL },
};

static uint64_t read_clock_ms(const struct stream *stream)
{
	return file_clock_read(stream->clock) / 1'000'000;
}

/* In the file, timeout_ms holds the absolute expiry time, or 0 for a permanent entry. */
static void encode_entries(struct bloom_entry *entries, size_t count, uint64_t now)
{
	for (struct bloom_entry *entry = entries; entry < entries + count; entry++) {
		entry->range.address_size = htole32(entry->range.address_size);
		entry->timeout_ms = htole64(entry->timeout_ms ? now + entry->timeout_ms : 0);
	}
}

/* Removes the expired entries, and returns the number that remain. */
static size_t decode_entries(struct bloom_entry *entries, size_t count, uint64_t now)
{
	size_t unexpired_count = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t expires = le64toh(entries[i].timeout_ms);

		if (expires && expires <= now)
			continue;
		entries[unexpired_count] = entries[i];
		entries[unexpired_count].range.address_size =
			le32toh(entries[i].range.address_size);
		/* Clamp it: without SECTION_SAVE_TIME, @now may come from a clock at 1970. */
		entries[unexpired_count++].timeout_ms =
			expires ? MIN(expires - now, BLOOM_MAX_TIMEOUT_MS) : 0;
	}
	return unexpired_count;
}

static int write_section_header(struct stream *out, enum section_type type, uint64_t count)
{
	struct section section = { htole32(type), htole32(sections[type].flags),
				   htole64(count * sections[type].element_size) };

	return stream_write(out, &section, sizeof(section));
}

static int write_save_time(struct stream *out)
{
	uint64_t now = htole64(file_clock_read(out->clock));
	int err = write_section_header(out, SECTION_SAVE_TIME, 1);

	if (err)
		return err;
	return stream_write(out, &now, sizeof(now));
}

static int read_save_time(struct stream *in)
{
	uint64_t saved_at;
	int err = stream_read(in, &saved_at, sizeof(saved_at));

	if (!err)
		in->clock = file_clock_resume(le64toh(saved_at));
	return err;
}

/* Returns 1 if an entry of the snapshot has a timeout, 0 if none has, or -errno. */
static int has_timeouts(struct kbloom *filter)
{
	struct bloom_entry entries[256] = {};
	int total = filter->backend->export_entries(filter, nullptr, sizeof(*entries), 0, 0);

	for (int first = 0, count; first < total; first += count) {
		int err;

		count = MIN(total - first, (int)(sizeof(entries) / sizeof(*entries)));
		err = filter->backend->export_entries(filter, entries, sizeof(*entries), first,
						      count);
		if (err < 0)
			return err;
		for (int i = 0; i < count; i++)
			if (entries[i].timeout_ms)
				return 1;
	}
	return MIN(total, 0);
}

static int save_array(struct stream *out, struct kbloom *filter, enum section_type type)
{
	size_t size = sections[type].element_size;
	int total = filter->backend->export_entries(filter, nullptr, size, 0, 0), err;

	if (total <= 0)
		return total;

	err = write_section_header(out, type, total);
	if (err)
		return err;
	err = stream_reserve(out, CHUNK_BYTES);
	for (size_t done = 0, count; !err && done < (size_t)total; done += count) {
		count = MIN(total - done, CHUNK_BYTES / size);
		err = filter->backend->export_entries(filter, out->buffer, size, done, count);
		if (err < 0)
			break;
		if (type == SECTION_ENTRIES)
			encode_entries(out->buffer, count, read_clock_ms(out));
		err = stream_write(out, out->buffer, count * size);
	}
	return err;
}

static int save_exceptions(struct stream *out, struct kbloom *filter, uint32_t count)
{
	int err;

	if (!count)
		return 0;
	err = write_section_header(out, SECTION_EXCEPTIONS, count);
	if (err)
		return err;
	return stream_write_ranges(out, filter, BLOOM_TABLE_EXCEPTIONS, count);
}

static int save_exact_set(struct stream *out, struct kbloom *filter, const struct bloom_info *info)
{
	int err = has_timeouts(filter);

	if (err > 0)
		err = write_save_time(out);
	if (err)
		return err;
	err = save_array(out, filter, SECTION_IPV4_HOSTS);
	if (err)
		return err;
	err = save_array(out, filter, SECTION_IPV6_HOSTS);
	if (err)
		return err;
	err = save_array(out, filter, SECTION_ENTRIES);
	if (err)
		return err;
	return save_exceptions(out, filter, info->out_exceptions);
}

static int save_chain(struct stream *out, struct kbloom *filter, const struct bloom_info *info)
{
	struct chain_settings settings = encode_chain_settings(&info->out_config);
	struct bloom_link link = { .size = sizeof(link) };
	int err = write_section_header(out, SECTION_CHAIN, 1);

	if (!err)
		err = stream_write(out, &settings, sizeof(settings));
	if (!err && info->out_config.expire_seconds)
		err = write_save_time(out);
	for (; link.index < info->out_links && !err; link.index++) {
		err = filter->backend->transfer_link(filter, &link, false);
		if (!err)
			err = write_section_header(out, SECTION_LINK,
						   get_link_section_length(&link));
		if (!err)
			err = save_link(out, filter, &link);
	}
	return err;
}

int format2_save(struct stream *out, struct kbloom *filter, const struct bloom_info *info)
{
	const struct bloom_config *config = &info->out_config;
	struct header header = { config->kind, config->type, config->options & SAVED_OPTIONS,
				 config->local };
	struct preamble preamble = { KBLOOM_FILE_MAGIC, htole32(2) };
	int err;

	err = stream_write(out, &preamble, sizeof(preamble));
	if (err)
		return err;
	err = stream_write(out, &header, sizeof(header));
	if (err)
		return err;
	err = (config->kind == BLOOM_KIND_CHAIN ? save_chain : save_exact_set)(out, filter, info);
	if (err)
		return err;
	err = write_section_header(out, SECTION_END, 0);
	if (err)
		return err;
	return stream_write_trailer(out);
}

/* The set rebuilds its tables for each chunk, so the chunk length grows in proportion to @done. */
static uint64_t get_chunk_length(size_t size, uint64_t done)
{
	uint64_t proportional_length = done / (size == sizeof(struct bloom_entry) ? 16 : 4);

	return MIN(MAX(proportional_length, 16 * CHUNK_BYTES / size), BLOOM_MAX_BATCH);
}

static int add_buffered_entries(struct stream *in, struct kbloom *filter, size_t size, size_t count)
{
	if (size == sizeof(struct bloom_entry))
		count = decode_entries(in->buffer, count, read_clock_ms(in));
	return filter->backend->add_entries(filter, in->buffer, size, count, BLOOM_ENTRIES_EXTEND);
}

/* If @filter is nullptr, this and its callers read and discard the data. */
static int read_array(struct stream *in, struct kbloom *filter, size_t size, uint64_t total)
{
	int err = 0;

	for (uint64_t done = 0, count; done < total && !err; done += count) {
		count = filter ? get_chunk_length(size, done) : CHUNK_BYTES / size;
		count = MIN(count, total - done);
		err = stream_reserve(in, count * size);
		if (!err)
			err = stream_read(in, in->buffer, count * size);
		if (err || !filter)
			continue;
		err = add_buffered_entries(in, filter, size, count);
	}
	return err;
}

static int read_section(struct stream *in, struct kbloom *filter, const struct section *section)
{
	uint64_t length = le64toh(section->length), count;
	uint32_t type = le32toh(section->type);

	if (le32toh(section->flags) & ~SECTION_OPTIONAL)
		return -EPROTONOSUPPORT;
	if (type >= SECTION_TYPES)
		return section->flags ? read_array(in, nullptr, 1, length) : -EPROTONOSUPPORT;

	count = length / sections[type].element_size;
	if (length % sections[type].element_size || count > sections[type].max_count)
		return -EBADMSG;
	if (type == SECTION_SAVE_TIME)
		return count ? read_save_time(in) : -EBADMSG;
	if (type == SECTION_LINK)
		return restore_link(in, filter, length);
	if (type == SECTION_EXCEPTIONS)
		return stream_read_ranges(in, filter, BLOOM_TABLE_EXCEPTIONS, count);
	return read_array(in, filter, sections[type].element_size, count);
}

static int read_sections(struct stream *in, struct kbloom *filter)
{
	struct section section;
	int err;

	do {
		err = stream_read(in, &section, sizeof(section));
		if (err)
			return err;
		err = read_section(in, filter, &section);
		if (err)
			return err;
	} while (section.type != htole32(SECTION_END));
	return stream_read_trailer(in);
}

static int check_sections(struct stream *in, const void *header)
{
	return read_sections(in, nullptr);
}

static int read_chain_settings(struct stream *in, struct bloom_config *config)
{
	struct chain_settings settings;
	struct section section;
	int err = stream_read(in, &section, sizeof(section));

	if (err)
		return err;
	if (le32toh(section.type) != SECTION_CHAIN || section.flags ||
	    le64toh(section.length) != sizeof(settings))
		return -EBADMSG;
	err = stream_read(in, &settings, sizeof(settings));
	if (err)
		return err;
	return decode_chain_settings(&settings, config);
}

static int read_config(struct stream *in, struct bloom_config *config, struct override override)
{
	struct header header;
	int err = stream_read(in, &header, sizeof(header));

	if (err)
		return err;
	if (header.kind != BLOOM_KIND_EXACT && header.kind != BLOOM_KIND_CHAIN)
		return -EPROTONOSUPPORT;
	if (header.options & ~SAVED_OPTIONS || header.local > BLOOM_LOCAL_SKIP ||
	    header.type > BLOOM_TYPE_PATH)
		return -EBADMSG;

	*config = (struct bloom_config){
		.options = apply_override(header.options, override),
		.type = header.type,
		.kind = header.kind,
		.local = header.local,
	};
	return header.kind == BLOOM_KIND_CHAIN ? read_chain_settings(in, config) : 0;
}

int format2_restore(struct stream *in, struct kbloom **filter, struct override override)
{
	struct bloom_config config;
	int err;

	err = read_config(in, &config, override);
	if (err)
		return err;
	err = stream_prevalidate(in, check_sections, nullptr);
	if (err)
		return err;
	err = create_filter(filter, &config, override.place, BLOOM_CREATE_SAVED);
	if (err)
		return err;
	return read_sections(in, *filter);
}
