"""Items, filters and dumps that several tests use."""

import struct
from collections.abc import Callable

from key_value_server import Dump, Server

LAYOUTS = ["native", "redis"]

Start = Callable[..., Server]


def items(count: int, prefix: str = "item") -> list[bytes]:
    """Of many lengths, both sides of the 12 bytes that a view holds in place."""
    return [f"{prefix}-{number}{'.' * (number % 37)}".encode() for number in range(count)]


def redis_header(buckets: int, sub_filters: int = 1, bucket_size: int = 2, expansion: int = 1, count: int = 1) -> bytes:
    return struct.pack("<4Q3H", count, buckets, 0, sub_filters, bucket_size, 20, expansion)


def in_pieces(dump: Dump, size: int) -> Dump:
    """The same dump, in chunks of at most `size` bytes."""
    pieces = dump[:1]
    for cursor, chunk in dump[1:]:
        for start in range(0, len(chunk), size):
            piece = chunk[start : start + size]
            pieces.append((cursor - len(chunk) + start + len(piece), piece))
    return pieces


def grow_filter(server: Server, key: str, layout: str) -> list[bytes]:
    """Makes a filter that has grown, and has had copies and deletes. Returns its items."""
    added = items(600)
    server("CF.RESERVE", key, 100, "EXPANSION", 2, "LAYOUT", layout)
    assert set(server("CF.INSERT", key, "ITEMS", *added, *added[-3:] * 3)) == {1}
    assert all(server("CF.DEL", key, item) for item in added[:20])
    assert server.info(key)["Number of filters"] > 1
    return added[20:]
