"""Seeded random argument lists, chunks and RESTORE payloads."""

import random
import zlib
from collections import Counter
from contextlib import suppress

import redis
from key_value_server import Server
from samples import LAYOUTS, Start, grow_filter, items

NAMES = "RESERVE ADD ADDNX INSERT INSERTNX EXISTS MEXISTS COUNT DEL INFO SCANDUMP LOADCHUNK".split()  # noqa: SIM905
WORDS = [
    "CAPACITY",
    "NOCREATE",
    "ITEMS",
    "BUCKETSIZE",
    "MAXITERATIONS",
    "EXPANSION",
    "LAYOUT",
    *LAYOUTS,
    "",
    "\0",
    "1e3",
]
NUMBERS = [-(1 << 63), -1, 0, 1, 2, 3, 4, 9, 255, 256, 32768, 65535, 1 << 30, 1 << 32, (1 << 63) - 1, 1 << 64]


def mutated(data: bytes, chance: random.Random) -> bytes:
    changed = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        position = chance.randrange(min(len(changed), chance.choice([80, 1 << 20])))
        changed[position] = chance.choice([0, 1, 2, 0x80, 0xFF, chance.randrange(256)])
    return bytes(changed[: chance.randrange(len(changed))] if chance.random() < 0.1 else changed)


def exercise(server: Server, key: str) -> None:
    """Whatever a filter was made from, it finds what it takes."""
    with suppress(redis.ResponseError):
        replies = server("CF.INSERT", key, "NOCREATE", "ITEMS", *items(12))
        answers = server("CF.MEXISTS", key, *items(12))
        assert all(answer for reply, answer in zip(replies, answers, strict=True) if reply == 1)
        server("CF.DEL", key, items(1)[0])
        server("CF.COUNT", key, items(1)[0])
    with suppress(redis.ResponseError):
        assert min(server.info(key).values()) >= 0
        server("COPY", key, "copy", "REPLACE")


def test_random_argument_lists_are_answered_and_replay(start: Start, layout: str) -> None:
    server, chance = start(f"layout {layout}", maxmemory="50mb", appendonly="yes"), random.Random(1)
    server("SET", "text", 1)
    pipeline, names = server.plain.pipeline(transaction=False), list[str]()
    for _ in range(8000):
        key = chance.choice(["text", "ITEMS", "EXPANSION", "", chance.randrange(100)])
        arguments = [chance.choice(WORDS) if chance.random() < 0.5 else chance.choice(NUMBERS) for _ in range(8)]
        names.append(chance.choice(NAMES))
        pipeline.execute_command(f"CF.{names[-1]}", *[key, *arguments][: chance.choice([0, 1, 2, 2, 3, 4, 4, 6, 9])])
    replies = zip(names, pipeline.execute(raise_on_error=False), strict=True)
    assert {name for name, reply in replies if not isinstance(reply, Exception)} >= set(NAMES) - {"LOADCHUNK"}
    digest = server("DEBUG", "DIGEST")
    server.restart()
    assert server("DEBUG", "DIGEST") == digest


def test_damaged_chunks_are_refused_or_work(start: Start, layout: str) -> None:
    server, chance, outcomes = start(maxmemory="20mb"), random.Random(2), Counter[bool]()
    grow_filter(server, "source", layout)
    dump = server.dump("source")
    for _ in range(400):
        (_, header), *body = dump
        if chance.random() < 0.5:
            header = mutated(header, chance)
        else:
            cursor, chunk = body.pop(chance.randrange(len(body)))
            body.append((chance.choice([cursor] * 9 + NUMBERS[:9]), mutated(chunk, chance)))
        if layout == "native" and len(header) == 128:
            # With good checksums, so that the damage gets past them.
            fields = header[8:72] + zlib.crc32(b"".join(chunk for _, chunk in sorted(body))).to_bytes(4, "little")
            header = header[:4] + zlib.crc32(fields + header[76:]).to_bytes(4, "little") + fields + header[76:]
        try:
            server.load("f", [(1, header), *body])
            outcomes[True] += 1
        except redis.ResponseError:
            outcomes[False] += 1
        exercise(server, "f")
        server("DEL", "f", "copy")
    assert min(outcomes[True], outcomes[False]) > 40 and server.dump("source") == dump


def test_damaged_payloads_are_refused_or_work(start: Start, layout: str) -> None:
    server, chance, refusals = start(maxmemory="20mb", rdbcompression="no"), random.Random(3), 0
    held = grow_filter(server, "source", layout)
    payload = server("DUMP", "source")
    # The server reads the first ten bytes, which name the type, and the last ten, which are its version and checksum.
    kind, value, footer = payload[:10], payload[10:-10], payload[-10:]
    server("DEBUG", "SET-SKIP-CHECKSUM-VALIDATION", 1)
    for damaged in [mutated(value, chance) for _ in range(400)] + [value[:end] for end in range(0, len(value), 41)]:
        try:
            server("RESTORE", "f", 0, kind + damaged + footer, "REPLACE")
        except redis.ResponseError:
            refusals += 1
            continue
        # Only our layout has checksums of its own.
        assert layout == "redis" or all(server("CF.MEXISTS", "f", *held))
        exercise(server, "f")
    assert refusals > 100

    other_version = kind[:-2] + bytes([kind[-2] & 0xFC, 4])
    assert "Bad data" in server.error("RESTORE", "g", 0, other_version + value + footer)
    assert "from RedisBloom or a newer Skipstone" in server.log()
