// SPDX-License-Identifier: MIT
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "stream.h"

constexpr uint32_t CHUNK_WORDS = 32768U;

int stream_write(struct stream *out, const void *data, size_t size)
{
	const uint8_t *bytes = data;

	out->checksum = crc32_z(out->checksum, bytes, size);
	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(out->fd, bytes, size));

		if (written < 0)
			return -errno;
		bytes += written;
		size -= written;
	}
	return 0;
}

int stream_read(struct stream *in, void *data, size_t size)
{
	for (size_t offset = 0; offset < size;) {
		ssize_t read_size =
			TEMP_FAILURE_RETRY(read(in->fd, (uint8_t *)data + offset, size - offset));

		if (read_size <= 0)
			return read_size ? -errno : -ENODATA;
		offset += read_size;
	}
	in->checksum = crc32_z(in->checksum, data, size);
	return 0;
}

int stream_reserve(struct stream *stream, size_t size)
{
	if (size <= stream->buffer_size)
		return 0;
	free(stream->buffer);
	stream->buffer = malloc(size);
	stream->buffer_size = stream->buffer ? size : 0;
	return stream->buffer ? 0 : -ENOMEM;
}

int stream_write_words(struct stream *out, struct kbloom *filter, uint64_t word_count,
		       uint64_t *key_count)
{
	int err = stream_reserve(out, MIN(word_count, CHUNK_WORDS) * sizeof(uint64_t));

	for (uint64_t first = 0; first < word_count && !err; first += CHUNK_WORDS) {
		uint64_t length = MIN(word_count - first, CHUNK_WORDS);

		err = filter->backend->transfer_words(filter, first, length, out->buffer, key_count,
						      false);
		if (!err)
			err = stream_write(out, out->buffer, length * sizeof(uint64_t));
	}
	return err;
}

int stream_read_words(struct stream *in, struct kbloom *filter, uint64_t word_count)
{
	int err = stream_reserve(in, MIN(word_count, CHUNK_WORDS) * sizeof(uint64_t));

	for (uint64_t first = 0; first < word_count && !err; first += CHUNK_WORDS) {
		uint64_t length = MIN(word_count - first, CHUNK_WORDS), key_count = 0;

		err = stream_read(in, in->buffer, length * sizeof(uint64_t));
		if (!err && filter)
			err = filter->backend->transfer_words(filter, first, length, in->buffer,
							      &key_count, true);
	}
	return err;
}

int stream_write_key_count(struct stream *out, uint64_t key_count)
{
	uint64_t encoded = htole64(key_count);

	return stream_write(out, &encoded, sizeof(encoded));
}

int import_key_count(struct kbloom *filter, uint64_t key_count)
{
	if (!filter)
		return 0;
	return filter->backend->transfer_words(filter, 0, 0, nullptr, &key_count, true);
}

/* Convert between host and file byte order, in either direction. */
static void swap_ranges(struct bloom_range *ranges, uint32_t count)
{
	while (count--)
		ranges[count].address_size = htole32(ranges[count].address_size);
}

int stream_write_ranges(struct stream *out, struct kbloom *filter, enum bloom_table table,
			uint32_t total)
{
	int err = stream_reserve(out, MIN(total, CHUNK_RANGES) * sizeof(struct bloom_range));

	for (uint32_t first = 0; first < total && !err; first += CHUNK_RANGES) {
		uint32_t count = MIN(total - first, CHUNK_RANGES);

		err = filter->backend->export_ranges(filter, table, out->buffer, first, count);
		if (err)
			break;
		swap_ranges(out->buffer, count);
		err = stream_write(out, out->buffer, count * sizeof(struct bloom_range));
	}
	return err;
}

int stream_read_ranges(struct stream *in, struct kbloom *filter, enum bloom_table table,
		       uint32_t total)
{
	int err = stream_reserve(in, MIN(total, CHUNK_RANGES) * sizeof(struct bloom_range));

	for (uint32_t first = 0; first < total && !err; first += CHUNK_RANGES) {
		uint32_t count = MIN(total - first, CHUNK_RANGES);

		err = stream_read(in, in->buffer, count * sizeof(struct bloom_range));
		if (err || !filter)
			continue;
		swap_ranges(in->buffer, count);
		err = filter->backend->change_ranges(filter, table, in->buffer, count, false);
	}
	return err;
}

int stream_write_trailer(struct stream *out)
{
	uint32_t checksum = htole32(out->checksum);

	return stream_write(out, &checksum, sizeof(checksum));
}

int stream_read_trailer(struct stream *in)
{
	uint32_t expected = in->checksum, checksum;
	int err = stream_read(in, &checksum, sizeof(checksum));
	uint8_t extra;

	if (err)
		return err;
	if (le32toh(checksum) != expected)
		return -EBADMSG;

	/* Reject trailing data, or the second of two concatenated files would be silently lost. */
	err = stream_read(in, &extra, sizeof(extra));
	if (!err)
		return -E2BIG;
	return err == -ENODATA ? 0 : err;
}

int stream_prevalidate(struct stream *in, int (*check)(struct stream *in, const void *header),
		       const void *header)
{
	uint32_t checksum = in->checksum;
	struct stat status;
	off_t start;
	int err;

	if (fstat(in->fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	start = lseek(in->fd, 0, SEEK_CUR);
	err = check(in, header);
	in->checksum = checksum;
	if (err)
		return err;
	return lseek(in->fd, start, SEEK_SET) < 0 ? -errno : 0;
}
