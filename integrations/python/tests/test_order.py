"""The comparator, and min and max, against Python's own order."""

import operator
import pickle
import random
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from skipstone import MinMax, compare, three_way

OPERATORS: dict[Any, Any] = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def random_lists(seed: int) -> list[list[int]]:
    generator = random.Random(seed)
    return [[generator.randrange(3) for _ in range(generator.randrange(4))] for _ in range(500)]


def test_lists_compare_as_in_python_whatever_holds_them() -> None:
    left, right = random_lists(1), random_lists(2)
    forms: list[Any] = [list, pl.Series, lambda rows: pa.chunked_array([rows[:7], rows[7:]])]
    for name, holds in OPERATORS.items():
        expected = list(map(holds, left, right))
        for form in forms:
            assert compare(form(left), name, form(right)).to_pylist() == expected
        assert compare(left, name, [[1, 2]]).to_pylist() == [holds(row, [1, 2]) for row in left]
    assert three_way(left, right).to_pylist() == [(a > b) - (a < b) for a, b in zip(left, right, strict=True)]


def test_a_python_constant_takes_the_columns_type_only_if_it_fits() -> None:
    small = np.array([1, 2, 3], np.int8)
    assert compare(small, ">", 2).to_pylist() == [False, False, True]
    assert compare(small, "is distinct from", None).to_pylist() == [True] * 3
    assert compare(small[:0], "<", 2).to_pylist() == []
    for wrong in [1.5, 300, "2", [1, 2], np.array([1, 2, 3], np.int64)]:
        with pytest.raises((ValueError, TypeError)):
            compare(small, "=", wrong)


def test_each_mode_of_nested_nulls() -> None:
    modes: list[Any] = ["highest", "lowest", "indeterminate"]
    assert [compare([[1, None]], "<", [[1, 2]], nested_nulls=mode)[0].as_py() for mode in modes] == [False, True, None]
    assert [three_way([[1, None]], [[1, 2]], nested_nulls=mode)[0].as_py() for mode in modes] == [1, -1, None]
    assert three_way([None, 1], [5, 5], nulls_first=True, descending=True).to_pylist() == [-1, 1]
    state = MinMax([[3, None], [3, None], [1, 2]], nested_nulls="indeterminate")
    assert state.min().as_py() == [1, 2]
    with pytest.raises(ValueError, match="indeterminate"):
        state.max()


def test_partial_states_pickle_and_merge() -> None:
    parts: list[Any] = [[None], random_lists(1), [], random_lists(2) + [None]]
    total = pickle.loads(pickle.dumps(MinMax()))
    assert total.min().as_py() is None
    for part in parts:
        total.merge(pickle.loads(pickle.dumps(MinMax(part))))
    rows = random_lists(1) + random_lists(2)
    assert (total.min().as_py(), total.max().as_py(), total.null_count) == (min(rows), max(rows), 2)
    with pytest.raises(TypeError, match="cannot be merged"):
        total.merge(MinMax(["a"]))


def test_results_keep_the_type_and_nan_is_greatest_unless_ignored() -> None:
    values = np.array([2, np.nan, -1], np.float32)
    assert np.isnan(MinMax(values).max().as_py())
    state = MinMax(values, ignore_nans=True)
    state.update([0.5])
    assert (state.max(), state.nan_count) == (pa.scalar(2, pa.float32()), 1)
    assert MinMax([{"a": 1, "b": "y"}, {"a": 1, "b": "x"}]).min().as_py() == {"a": 1, "b": "x"}


def test_columns_are_compared_wherever_their_chunks_end() -> None:
    left, right = pa.chunked_array([[1], [], [5, 3, None], [9]]), pa.chunked_array([[2, 2], [3, 4, 1], []])
    assert compare(left, "<", right).to_pylist() == [True, False, False, None, False]
    assert compare(left, "<", pa.chunked_array([[], [4]], pa.int64())).to_pylist() == [True, False, True, None, False]
    assert compare([4], "<", right).to_pylist() == [False] * 5


def test_a_side_without_a_type_takes_the_others() -> None:
    assert compare([], "=", 1).to_pylist() == []
    assert compare([None, None], "is distinct from", [1, None]).to_pylist() == [True, False]
