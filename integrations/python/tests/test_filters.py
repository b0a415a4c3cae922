"""Bloom, adaptive and cuckoo filters."""

import copy
import datetime
import pickle
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from skipstone import AdaptiveBloom, BloomFilter, CuckooFilter

Filter = BloomFilter | CuckooFilter
each_kind = pytest.mark.parametrize("new", [lambda: BloomFilter(1000, 1e-6), lambda: CuckooFilter(fingerprint_bits=32)])

NUMBERS = np.arange(6)
FORMS: list[Callable[[], Any]] = [
    lambda: [0, 1, 2, 3, 4, 5],
    lambda: range(6),
    lambda: iter(range(6)),
    lambda: NUMBERS.astype(np.uint8),
    lambda: NUMBERS.repeat(2)[::2],
    lambda: NUMBERS.astype(object),
    lambda: pa.array(NUMBERS).dictionary_encode(),
    lambda: pa.chunked_array([[0], [], [1, 2, 3, 4, 5]], pa.int16()),
    lambda: pa.array(range(-3, 9))[3:9],
    lambda: pl.Series(NUMBERS),
]


@each_kind
def test_every_form_of_a_column_gives_the_same_answers(new: Callable[[], Filter]) -> None:
    evens, whole = new(), new()
    evens.insert([0, 2, 4])
    whole.insert(NUMBERS)
    for form in FORMS:
        assert evens.may_contain(form()).to_pylist() == [True, False] * 3
        other = new()
        other.insert(form())
        assert other.to_bytes() == whole.to_bytes()
    assert list(NUMBERS[evens.may_contain(NUMBERS)]) == [0, 2, 4]


@each_kind
@pytest.mark.parametrize(
    "keys",
    [
        [-1, 2**63 - 1],
        ["é", ""],
        [b"\xff", b"\0"],
        [0.5, float("nan")],
        [True, False],
        [uuid.UUID(int=1), uuid.UUID(int=2)],
        [datetime.date(2026, 1, 31), datetime.date(1969, 1, 1)],
        np.array(["2026", "2027"], "datetime64[us]"),
    ],
)
def test_one_key_is_answered_as_it_is_in_a_column(new: Callable[[], Filter], keys: Any) -> None:
    first = new()
    first.insert(keys[:1])
    assert [key in first for key in keys] == first.may_contain(keys).to_pylist() == [True, False]


@each_kind
def test_nulls_and_empty_columns_are_never_keys(new: Callable[[], Filter]) -> None:
    some = new()
    columns: list[Any] = [[], [None], ["a", None], np.ma.array(["b", "c"], mask=[False, True], dtype=object)]
    for keys in columns:
        some.insert(keys)
    assert some.may_contain(["a", "b", "c", None]).to_pylist() == [True, True, False, False]
    assert (some.may_contain([]).to_pylist(), None in some) == ([], False)


@each_kind
def test_mistakes_are_ordinary_exceptions_and_never_absent(new: Callable[[], Filter]) -> None:
    numbers = new()
    numbers.insert([1])
    for other in [1.0, "1", datetime.date(1970, 1, 2)]:
        with pytest.raises(TypeError, match="keys"):
            assert other in numbers
    with pytest.raises(TypeError, match="put it in a list"):
        numbers.may_contain("123")
    with pytest.raises(ValueError, match="cannot be keys"):
        numbers.may_contain([[1]])
    with pytest.raises(ValueError, match="filter"):
        numbers.from_bytes(numbers.to_bytes()[:-1])


@pytest.mark.parametrize("keys", [["a"], [[2]], [object()], 2])
def test_keys_that_fail_midway_are_not_forgotten_in_silence(keys: Any) -> None:
    builder, bloom = AdaptiveBloom(), BloomFilter(100)
    for each in (builder, bloom):
        each.insert([1])
        with pytest.raises((TypeError, ValueError)):
            each.insert(keys)
        with pytest.raises(RuntimeError, match="poisoned"):
            each.to_bytes()
    assert 2 in bloom


def test_a_state_that_cannot_be_merged_is_not_forgotten_in_silence() -> None:
    builder = AdaptiveBloom()
    with pytest.raises(ValueError, match="not a Skipstone"):
        builder.merge(b"junk")
    with pytest.raises(RuntimeError, match="poisoned"):
        builder.finish()


def test_a_column_of_several_pieces_meets_its_false_rate() -> None:
    keys = np.arange(9_000_000)
    large = BloomFilter(len(keys) // 2, 0.02)
    large.insert(keys[::2])
    answers = np.asarray(large.may_contain(keys))
    assert answers[::2].all() and 0.015 < answers[1::2].mean() < 0.021
    assert large.false_rate == pytest.approx(0.02, rel=0.1) and large.estimated_keys == pytest.approx(4.5e6, rel=0.05)


def test_filters_and_partial_states_pickle_and_merge() -> None:
    left, right, whole = AdaptiveBloom(0.001), AdaptiveBloom(0.001), AdaptiveBloom(0.001)
    for builder, keys in [(left, range(600)), (right, range(400, 1000)), (whole, range(1000))]:
        builder.insert(keys)
    left.merge(pickle.loads(pickle.dumps(right)))
    left.merge(left)
    assert pickle.loads(pickle.dumps(left.finish())).to_bytes() == whole.finish().to_bytes()

    first, second = BloomFilter(100), BloomFilter(100)
    second.insert(["a"])
    duplicate = copy.deepcopy(first)
    first.union(second)
    assert "a" in first and "a" not in duplicate


def test_a_cuckoo_filter_grows_counts_deletes_and_pickles() -> None:
    growing = CuckooFilter(10)
    growing.insert([*range(5000), 7])
    growing = pickle.loads(pickle.dumps(growing))
    assert (len(growing), growing.count([7, None]).to_pylist()) == (5001, [2, 0])
    assert growing.delete([7, 7, 8]).to_pylist() == [True] * 3 and 7 not in growing and 9 in growing
    with pytest.raises(OverflowError, match="full"):
        CuckooFilter(10, expansion=0).insert(range(1000))


@each_kind
def test_threads_share_a_filter(new: Callable[[], Filter]) -> None:
    shared = new()

    def insert_and_find(first: int) -> bool:
        shared.insert(np.arange(first, first + 20))
        return first in shared

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(insert_and_find, range(0, 1000, 20)))
    assert shared.may_contain(range(1000)).false_count == 0
