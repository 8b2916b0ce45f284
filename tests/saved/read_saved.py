#!/usr/bin/env python3
"""Prints saved results, following docs/saved_format.md and using none of the library.

usage: read_saved.py DIRECTORY...

It knows the built-in types, and is a check on the specification: it trusts its input.
"""

import math
import re
import struct
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

MASK = 2**64 - 1
P1, P2, P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
P4, P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
FRAME = 131072
DATES = {
    "year_month": "year month",
    "month_day": "month day",
    "year_month_day": "year month day",
    "year_month_day_last": "year month",
    "year_month_weekday": "year month weekday u8",
    "year_month_weekday_last": "year month weekday",
}


def xxh64(data: bytes, seed: int) -> int:
    def turn(word: int, bits: int) -> int:
        return (word << bits | (word & MASK) >> 64 - bits) & MASK

    def absorb(lane: int, word: int) -> int:
        return turn(lane + word * P2, 31) * P1

    striped = len(data) // 32 * 32
    state = seed + P5
    if striped:
        lanes = [seed + P1 + P2, seed + P2, seed, seed - P1]
        for words in struct.iter_unpack("<4Q", data[:striped]):
            lanes = list(map(absorb, lanes, words))
        state = sum(map(turn, lanes, (1, 7, 12, 18)))
        for lane in lanes:
            state = (state ^ absorb(0, lane)) * P1 + P4
    state += len(data)
    rest = data[striped:]
    while rest:
        size = 8 if len(rest) >= 8 else 4 if len(rest) >= 4 else 1
        word, rest = int.from_bytes(rest[:size], "little"), rest[size:]
        if size == 8:
            state = turn(state ^ absorb(0, word), 27) * P1 + P4
        elif size == 4:
            state = turn(state ^ word * P1, 23) * P2 + P3
        else:
            state = turn(state ^ word * P5, 11) * P1
    for shift, factor in (33, P2), (29, P3), (32, 1):
        state &= MASK
        state = (state ^ state >> shift) * factor
    return state


class Type(NamedTuple):
    name: str
    arguments: list["Type"]


def parse(text: str) -> Type:
    open_types = [Type("", [])]
    for token in re.findall(r"[^<>,]+|[<>]", text):
        if token == "<":
            open_types.append(open_types[-1].arguments[-1])
        elif token == ">":
            open_types.pop()
        else:
            open_types[-1].arguments.append(Type(token, []))
    return open_types[0].arguments[0]


class Block:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def take(self, count: int) -> bytes:
        self.at += count
        return self.data[self.at - count : self.at]

    def size(self) -> int:
        byte = self.take(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.size()

    def value(self, kind: Type, enclosing: tuple[Type, ...] = ()) -> object:
        name, arguments = kind
        if name in ("struct", "sequence", "set", "multiset", "map", "multimap"):
            enclosing = (kind, *enclosing)

        def each(kinds: list[Type]) -> list[object]:
            return [self.value(part, enclosing) for part in kinds]

        if match := re.fullmatch(r"(i|u|c|enum)(\d+)", name):
            return int.from_bytes(self.take(int(match[2]) // 8), "little", signed=match[1] == "i")
        if name in DATES:
            return tuple(each([parse(field) for field in DATES[name].split()]))
        match name:
            case "bool" | "char" | "f32" | "f64" | "year" | "month" | "day" | "weekday":
                code = "<" + {"bool": "?", "char": "c", "f32": "f", "f64": "d"}.get(name, "h")
                return struct.unpack(code, self.take(struct.calcsize(code)))[0]
            case "long_double":
                flags, exponent, high, low = struct.unpack("<BiQQ", self.take(21))
                finite = math.ldexp(high << 64 | low, exponent - 128)
                return [finite, math.inf, math.nan][flags >> 1] * (-1 if flags & 1 else 1)
            case "string":
                return self.take(self.size())
            case "bytes":
                return self.take(int(arguments[0].name))
            case "tuple" | "struct":
                return tuple(each(arguments))
            case "complex":
                return tuple(each(arguments * 2))
            case "array":
                return each(arguments[:1] * int(arguments[1].name))
            case "optional":
                return each(arguments)[0] if self.take(1)[0] else None
            case "variant":
                return self.value(arguments[self.size()], enclosing)
            case "duration":
                return self.value(arguments[0])
            case "time_point":
                return self.value(arguments[1])
            case "enclosing":
                level = int(arguments[0].name)
                return self.value(enclosing[level - 1], enclosing[level:])
            case "sequence" | "set" | "multiset" | "map" | "multimap":
                width = 2 if name.endswith("map") else 1
                policies = each(arguments[width:])
                count = self.size()
                least_end = self.at + count
                elements = each([arguments[0] if width == 1 else Type("tuple", arguments[:2])] * count)
                self.at = max(self.at, least_end)
                return (policies, elements) if policies else elements
        raise ValueError(f"no rule for {name}")


def blocks_of(path: Path, save_id: int, number: int, count: int) -> Iterator[tuple[Block, int]]:
    data = path.read_bytes()

    def checked(offset: int, size: int) -> bytes:
        seed = xxh64(struct.pack("<3Q", save_id, number, offset), 0)
        content = data[offset : offset + size]
        assert struct.unpack_from("<Q", data, offset + size)[0] == xxh64(content, seed)
        return content

    offset = 0
    for size, rows in struct.iter_unpack("<2Q", checked(len(data) - 8 - 16 * count, 16 * count)):
        payload = b""
        while len(payload) < size:
            frame = checked(offset, min(FRAME, size - len(payload)))
            payload += frame
            offset += len(frame) + 8
        yield Block(payload), rows


def read(directory: Path) -> tuple[str, list[object]]:
    manifest = (directory / "mapside.manifest").read_bytes()
    magic, version, name_size, save_id, parts = struct.unpack_from("<8sIIQQ", manifest)
    assert (magic, version) == (b"mapside\n", 1)
    assert manifest[-8:] == struct.pack("<Q", xxh64(manifest[:-8], 0))
    name = manifest[32 : 32 + name_size].decode()
    kind = parse(name)
    rows: list[object] = []
    for number in range(parts):
        _, blocks, file_size = struct.unpack_from("<3Q", manifest, 32 + name_size + 24 * number)
        path = directory / f"mapside-{save_id:016x}.{number}.part"
        assert path.stat().st_size == file_size
        for block, count in blocks_of(path, save_id, number, blocks):
            rows.extend(block.value(kind) for _ in range(count))
            assert block.at == len(block.data)
    return name, rows


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        row_type, all_rows = read(Path(argument))
        text = repr(all_rows)
        if len(text) > 400:
            text = f"{text[:40]} ... {text[-40:]} (CRC-32 {zlib.crc32(text.encode())})"
        print(f"{Path(argument).name}: {len(all_rows)} of {row_type}\n  {text}")
