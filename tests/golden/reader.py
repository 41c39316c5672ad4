#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A reader that follows docs/format.md alone, run against the golden files."""
import ipaddress
import pathlib
import struct
import sys
import time
import zlib

MASK_32, MASK_64 = 2**32 - 1, 2**64 - 1
KEYS = {
    0: [b"", b"a", b"twelve bytes", b"thirteen byte", b"forty bytes, which take four of 12 bytes"],
    1: [bytes.fromhex("d41d8cd98f00b204e9800998ecf8427e"), b"\x00\xff"],
    2: [ipaddress.ip_address(a).packed for a in ("192.0.2.1", "2001:db8::1")],
    3: [b"/nowhere/a", b"/nowhere/b c"],
}

EXACT_SETS = {
    "v2-exact.bloom": (1, 2, ["192.0.2.1", "203.0.113.9", "2001:db8::1", "198.51.100.0-198.51.100.255",
                              "198.51.100.3-198.51.100.77", "2001:db8:1::-2001:db8:1::ff",
                              "except 198.51.100.7-198.51.100.7"]),
    "v2-exact-timed.bloom": (0, 0, ["192.0.2.1-192.0.2.1 until 2001", "192.0.2.2-192.0.2.2 until 2100",
                                    "2001:db8::-2001:db8:ffff:ffff:ffff:ffff:ffff:ffff until 2100"]),
    "v2-exact-save-time.bloom": (0, 0, ["saved in 2099", "192.0.2.1-192.0.2.1 until 2099"]),
}

# For each link: the year in which it expires, or None, and its keys.
CHAINS = {
    "v2-chain.bloom": [(None, [b"a", b"b"]), (None, [b"c", b"d"]), (None, [b"e"])],
    "v2-chain-timed.bloom": [(2001, [b"a", b"b"]), (2100, [b"c"])],
}


def rotate_left(value, shift, width):
    return (value << shift | value >> width - shift) & 2**width - 1


def mix(v):
    for x, y, z, r in (0, 2, 1, 4), (1, 0, 2, 6), (2, 1, 0, 8), (0, 2, 1, 16), (1, 0, 2, 19), (2, 1, 0, 4):
        v[x] = (v[x] - v[y] & MASK_32) ^ rotate_left(v[y], r, 32)
        v[y] = v[y] + v[z] & MASK_32
    return v


def final(v):
    for x, y, r in (2, 1, 14), (0, 2, 11), (1, 0, 25), (2, 1, 16), (0, 2, 4), (1, 0, 14), (2, 1, 24):
        v[x] = (v[x] ^ v[y]) - rotate_left(v[y], r, 32) & MASK_32
    return v


def add_block(v, block):
    return [a + b & MASK_32 for a, b in zip(v, struct.unpack("<3I", block))]


def jhash(seed, key):
    v = final(add_block(mix(add_block([0xDEADBEEF] * 3, seed[:12])), seed[12:] + bytes(8)))
    while len(key) >= 12:
        v, key = mix(add_block(v, key[:12])), key[12:]
    v = final(add_block(v, key.ljust(11, b"\0") + bytes([len(key)])))
    return v[2] << 32 | v[1]


def siphash(seed, key):
    def run_rounds(count):
        for a, b, r, second_rotation in ((0, 1, 13, 32), (2, 3, 16, 0), (0, 3, 21, 0), (2, 1, 17, 32)) * count:
            v[a] = v[a] + v[b] & MASK_64
            v[b] = rotate_left(v[b], r, 64) ^ v[a]
            v[a] = rotate_left(v[a], second_rotation, 64)

    constants = struct.unpack(">4Q", b"somepseudorandomlygeneratedbytes")
    v = [a ^ b for a, b in zip(constants, struct.unpack("<2Q", seed) * 2)]
    for (word,) in struct.iter_unpack("<Q", key + bytes(7 - len(key) % 8) + bytes([len(key) % 256])):
        v[3] ^= word
        run_rounds(2)
        v[0] ^= word
    v[2] ^= 0xFF
    run_rounds(4)
    return v[0] ^ v[1] ^ v[2] ^ v[3]


def get_bit_indexes(h, layout, m, k):
    terms = [h * (1 + i * 0x9E3779B97F4A7C16) & MASK_64 for i in range(k)]
    scrambled = [(t ^ t >> 32) * 0xD6E8FEB86659FD93 & MASK_64 for t in terms]
    if layout == 0:
        return {s * m >> 64 for s in scrambled}
    lines = m // (64 * k)
    return {512 * (i * lines + (terms[i] * lines >> 64)) + 64 * w + (scrambled[i] >> 8 * w) % 64
            for i in range(k // 8) for w in range(8)}


def format_range(size, first, last):
    return f"{ipaddress.ip_address(first[:size])}-{ipaddress.ip_address(last[:size])}"


def read_section(kind, flags, body):
    if kind in (1, 2):
        return [str(ipaddress.ip_address(host)) for (host,) in struct.iter_unpack(("4s", "16s")[kind - 1], body)]
    if kind == 3:
        return [format_range(*bounds) + (f" until {time.gmtime(end // 1000).tm_year}" if end else "")
                for *bounds, end in struct.iter_unpack("<I4x16s16sQ", body)]
    if kind == 4:
        return ["except " + format_range(*bounds) for bounds in struct.iter_unpack("<I4x16s16s", body)]
    if kind == 7:
        assert flags == 1
        return [f"saved in {time.gmtime(struct.unpack('<Q', body)[0] // 10**9).tm_year}"]
    assert flags == 1 or (kind, body) == (0, b"")
    return []


def parse_sections(data):
    assert struct.unpack("<8sI", data[:12]) == (b"\x89BLOOM\r\n", 2)
    sections, offset = [], 16
    while not sections or sections[-1][0] != 0:
        kind, flags, length = struct.unpack_from("<IIQ", data, offset)
        sections.append((kind, flags, data[offset + 16:offset + 16 + length]))
        offset += 16 + length
    assert data[offset:] == struct.pack("<I", zlib.crc32(data[:offset]))
    return sections


def read_exact_set(data):
    assert (data[12], data[13]) == (1, 2)
    return data[14], data[15], [entry for section in parse_sections(data) for entry in read_section(*section)]


def check_chain(data, expected):
    (kind, _, settings), *links, _ = parse_sections(data)
    _, rate, seed, _, hash_id = struct.unpack("<QQ16sII", settings)
    assert (data[12], kind, len(links)) == (2, 5, len(expected))
    for (kind, _, body), (year, keys) in zip(links, expected):
        m, _, link_rate, end, k = struct.unpack_from("<4QI4x", body)
        bits = set().union(*(get_bit_indexes((jhash, siphash)[hash_id](seed, key), 1, m, k) for key in keys))
        assert (kind, time.gmtime(end // 10**9).tm_year if end else None) == (6, year)
        assert body[40:] == sum(1 << bit for bit in bits).to_bytes(m // 8, "little") + struct.pack("<Q", len(keys))
        rate -= link_rate
    assert rate >= 0


def check_version_1(data):
    magic, version, kind, layout, hash_id, _, m, _, _, seed, k, networks, exceptions, checksum = \
        struct.unpack("<8sI4B3Q16s4I", data[:72])
    assert (magic, version) == (b"\x89BLOOM\r\n", 1)
    assert checksum == zlib.crc32(data[:68])
    assert struct.unpack("<QI", data[-12:]) == (len(KEYS[kind]), zlib.crc32(data[:68] + data[72:-4]))

    end = 72 + (m + 63) // 64 * 8
    expected = set().union(*(get_bit_indexes((jhash, siphash)[hash_id](seed, key), layout, m, k) for key in KEYS[kind]))
    assert int.from_bytes(data[72:end], "little") == sum(1 << bit for bit in expected)

    ranges = [format_range(*bounds) for bounds in struct.iter_unpack("<I4x16s16s", data[end:-12])]
    if kind == 2:
        assert (networks, exceptions) == (2, 1)
        assert ranges == ["198.51.100.0-198.51.100.255", "2001:db8:1::-2001:db8:1::ff",
                          "198.51.100.7-198.51.100.7"]
    else:
        assert (networks, exceptions, ranges) == (0, 0, [])


if __name__ == "__main__":
    files = sorted(pathlib.Path(__file__).parent.glob("*.bloom"))
    print(f"TAP version 13\n1..{len(files)}")
    for number, file in enumerate(files, 1):
        if file.name.startswith("v1-"):
            check_version_1(file.read_bytes())
        elif file.name in CHAINS:
            check_chain(file.read_bytes(), CHAINS[file.name])
        else:
            assert read_exact_set(file.read_bytes()) == EXACT_SETS[file.name]
        print(f"ok {number} - {file.name}")
    sys.exit(not files)
