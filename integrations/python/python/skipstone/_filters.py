"""Bloom, adaptive and cuckoo filters."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Literal, Self

import pyarrow as pa

from . import _native
from ._arrays import Values, column, joined, pieces

BloomLayout = Literal["cache_line", "parquet"]


def answers(keys: Values, answer: Callable[[pa.Array], pa.Array], for_null: Any) -> pa.Array:
    # Nothing but nulls, or nothing at all, has no type to be of the filter's class.
    results = [
        pa.repeat(for_null, len(piece)) if piece.type == pa.null() else answer(piece) for piece in pieces(column(keys))
    ]
    return joined(results, for_null.type)


FALSE, ZERO = pa.scalar(False), pa.scalar(0, pa.uint64())


class Stored:
    """What every kind of filter does."""

    _kind: ClassVar[Any]
    _native: Any

    def insert(self, keys: Values) -> None:
        """Adds every key that is not null."""
        for piece in pieces(column(keys)):
            if piece.type != pa.null():
                self._native.insert(piece)

    def to_bytes(self) -> bytes:
        """The bytes that every other interface reads."""
        return bytes(self._native.save())

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        return cls._around(cls._kind.load(bytes(data)))

    @classmethod
    def _around(cls, native: Any) -> Self:
        wrapper = cls.__new__(cls)
        wrapper._native = native
        return wrapper

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes]]:
        return self.from_bytes, (self.to_bytes(),)


class Poisonable(Stored):
    """Keys cannot be taken out of it, so after a failure nobody knows which it has."""

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._native.poison()
            raise

    def insert(self, keys: Values) -> None:
        with self._changing():
            super().insert(keys)


class Probed(Stored):
    def may_contain(self, keys: Values) -> pa.BooleanArray:
        """False for each key that is certainly not there, and for each null."""
        return answers(keys, self._native.probe, FALSE)

    def __contains__(self, key: object) -> bool:
        answer: bool | None = self._native.probe_one(key)
        return bool(self.may_contain([key])[0].as_py()) if answer is None else answer

    @property
    def byte_size(self) -> int:
        return int(self._native.byte_size())

    @property
    def false_rate(self) -> float:
        """The chance of "maybe" for an absent key, as the filter is now."""
        return float(self._native.stats()[1])


class BloomFilter(Probed, Poisonable):
    """A filter that is sized for a known number of distinct keys."""

    _kind = _native.Bloom

    def __init__(self, expected_keys: int, false_rate: float = 0.01, *, layout: BloomLayout = "cache_line") -> None:
        self._native = _native.Bloom(expected_keys, false_rate, layout)

    def union(self, other: "BloomFilter") -> None:
        """Adds the keys of a filter of the same layout and size."""
        with self._changing():
            self._native.union(other._native)

    @property
    def estimated_keys(self) -> float:
        return float(self._native.stats()[0])


class AdaptiveBloom(Poisonable):
    """Builds a Bloom filter of the right size for however many distinct keys arrive. It is a partial state."""

    _kind = _native.Adaptive

    def __init__(
        self, false_rate: float = 0.01, *, layout: BloomLayout = "cache_line", max_bytes: int | None = None
    ) -> None:
        self._native = _native.Adaptive(false_rate, layout, max_bytes)

    def merge(self, other: "AdaptiveBloom | bytes") -> None:
        """Adds the keys of a builder with the same options, or of its bytes."""
        with self._changing():
            self._native.merge(other.to_bytes() if isinstance(other, AdaptiveBloom) else other)

    def finish(self) -> BloomFilter:
        return BloomFilter._around(self._native.finish())


class CuckooFilter(Probed):
    """A filter that grows, and from which keys can be deleted. An option that is left out is the layout's default."""

    _kind = _native.Cuckoo

    def __init__(
        self,
        capacity: int = 1024,
        *,
        layout: Literal["native", "redis"] = "native",
        bucket_size: int | None = None,
        fingerprint_bits: int | None = None,
        max_kicks: int | None = None,
        expansion: int | None = None,
        max_bytes: int | None = None,
    ) -> None:
        self._native = _native.Cuckoo(
            capacity, layout, (bucket_size, fingerprint_bits, max_kicks, expansion), max_bytes
        )

    def delete(self, keys: Values) -> pa.BooleanArray:
        """Deletes one copy of each key, and tells which were found. Delete only keys that were added."""
        return answers(keys, self._native.delete, FALSE)

    def count(self, keys: Values) -> pa.UInt64Array:
        """At least as many as the copies of each key."""
        return answers(keys, self._native.count, ZERO)

    def __len__(self) -> int:
        return int(self._native.stats()[0])
