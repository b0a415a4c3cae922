"""Python's, numpy's and pandas's own values arrive exactly, or are refused."""

import sys
import threading
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from skipstone import BloomFilter, MinMax, compare, find

NOON = datetime(2020, 1, 1, 12)
JUST_AFTER = pd.Timestamp("2020-01-01 12:00:00.000000001")


@pytest.mark.parametrize(
    ("predicate", "value", "rows"),
    [
        ("u IN ?", iter([1, 2**64 - 1]), [0, 1]),
        ("u IN ?", (each for each in [-1, 1, 2**64 - 1]), [0, 1]),
        ("u IN ?", [pd.NA, 1], [0]),
        ("ns = ?", JUST_AFTER, [1]),
        ("ns < ?", JUST_AFTER, [0]),
        ("ns = ?", np.datetime64("2020-01-01T12:00:00.000000001"), [1]),
        ("ns > ?", np.datetime64("2020-01-01"), [0, 1]),
        ("ns = ?", pd.NaT, []),
        ("ns IN ?", [date(2019, 1, 1), NOON], [0]),
        ("ns IN ?", [JUST_AFTER, date(2019, 1, 1)], [1]),
        ("s IN ?", np.array(["a\0z"]), [1]),
    ],
)
def test_a_parameter_finds_exactly_its_rows(tmp_path: Path, predicate: str, value: Any, rows: list[int]) -> None:
    unsigned, moments = pa.array([1, 2**64 - 1], pa.uint64()), pa.array([NOON, JUST_AFTER], pa.timestamp("ns"))
    pq.write_table(pa.table({"row": [0, 1], "u": unsigned, "ns": moments, "s": ["a", "a\0z"]}), tmp_path / "t.parquet")
    assert pa.table(find(tmp_path / "t.parquet", predicate, [value]))["row"].to_pylist() == rows


@pytest.mark.parametrize(
    ("column", "key"),
    [
        (np.array([uuid.UUID(int=2**127 + 5).bytes]), uuid.UUID(int=2**127 + 5).bytes),
        (np.array([2**64 - 1], np.uint64), 2**64 - 1),
        (pa.array([JUST_AFTER], pa.timestamp("ns")), JUST_AFTER),
        (pl.Series(["a"], dtype=pl.Categorical), "a"),
        (pa.array([Decimal("1.50")], pa.decimal128(5, 2)), Decimal("1.50")),
    ],
)
def test_a_key_is_found_and_equal_however_it_is_held(column: Any, key: object) -> None:
    some = BloomFilter(10)
    some.insert(column)
    assert key in some and some.may_contain([key]).to_pylist() == compare(column, "=", key).to_pylist() == [True]


@pytest.mark.parametrize(
    ("column", "constant"),
    [
        ([date(2020, 1, 1)], NOON),
        ([NOON], JUST_AFTER),
        ([NOON.replace(tzinfo=UTC)], NOON),
        ([{"a": 1}], {"a": 1, "b": 2}),
        ([[1]], [[1.5]]),
        (np.array([np.inf], np.float32), 1e300),
        ([1], 2**70),
    ],
)
def test_a_constant_that_would_be_altered_is_refused(column: Any, constant: object) -> None:
    with pytest.raises(ValueError, match="does not fit"):
        compare(column, "=", constant)


def test_min_and_max_keep_every_digit() -> None:
    assert MinMax([NOON, JUST_AFTER]).max().as_py() == JUST_AFTER
    state = MinMax([Decimal("1.5")])
    state.update([Decimal("10.5")])
    assert state.max().as_py() == Decimal("10.5")


def test_threads_start_one_state() -> None:
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for _ in range(300):
            state = MinMax()
            threads = [threading.Thread(target=state.update, args=[[value]]) for value in (1, 2)]
            for step in (threading.Thread.start, threading.Thread.join):
                for thread in threads:
                    step(thread)
            assert (state.min().as_py(), state.max().as_py()) == (1, 2)
    finally:
        sys.setswitchinterval(interval)
