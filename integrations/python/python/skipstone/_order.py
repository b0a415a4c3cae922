"""The null-aware comparator, and min and max that do not depend on the order of the rows."""

import threading
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any, Literal

import pyarrow as pa

from . import _native
from ._arrays import Values, column, is_column, joined, pieces

NestedNulls = Literal["highest", "lowest", "indeterminate"]
Operator = Literal["=", "==", "<>", "!=", "<", "<=", ">", ">=", "is distinct from", "is not distinct from"]


def row_by_row(
    left: Values, right: Any, answer: Callable[[pa.Array, pa.Array], pa.Array], kind: pa.DataType
) -> pa.Array:
    first = column(left)
    second = column(right if is_column(right) else [right], None if first.type == pa.null() else first.type)
    # Nothing but nulls, or nothing at all, has no type of its own.
    if first.type == pa.null():
        first = pa.nulls(len(first), second.type)
    if len(first) != len(second) and 1 not in (len(first), len(second)):
        raise ValueError(f"one column has {len(first)} rows, and the other {len(second)}")

    def piece(side: pa.Array | pa.ChunkedArray, start: int, end: int) -> pa.Array:
        rows = side if len(side) in (1, end - start) else side.slice(start, end - start)
        return next(filter(len, rows.chunks)) if isinstance(rows, pa.ChunkedArray) else rows

    # Both sides are cut wherever either is, so that nothing is copied.
    columns = [side for side in (first, second) if len(side) != 1] or [first]
    ends = {end for side in columns for end in accumulate(map(len, pieces(side)))}
    return joined([answer(piece(first, *rows), piece(second, *rows)) for rows in pairwise(sorted(ends | {0}))], kind)


def compare(left: Values, operator: Operator, right: Any, *, nested_nulls: NestedNulls = "highest") -> pa.BooleanArray:
    """Compares two columns of one type as SQL does. A lone value, or a column of one row, is a constant."""
    return row_by_row(left, right, lambda a, b: _native.compare(a, operator, b, nested_nulls), pa.bool_())


def three_way(
    left: Values,
    right: Any,
    *,
    nested_nulls: NestedNulls = "highest",
    nulls_first: bool = False,
    descending: bool = False,
) -> pa.Int8Array:
    """-1, 0 or 1 for where each left row sorts beside the right one, or null where that is indeterminate."""
    return row_by_row(
        left, right, lambda a, b: _native.three_way(a, b, nested_nulls, nulls_first, descending), pa.int8()
    )


# Guards what every MinMax keeps in Python, and is held only for a moment.
STATE = threading.Lock()


class MinMax:
    """The minimum and maximum of a column of any depth. It is a partial state, of the type of its first values."""

    def __init__(
        self,
        values: Values = (),
        *,
        type: pa.DataType | None = None,
        nested_nulls: NestedNulls = "highest",
        ignore_nans: bool = False,
    ) -> None:
        self._options = nested_nulls, ignore_nans
        self._type = pa.null()
        self._native: _native.Extremes | None = None
        self._untyped_nulls = 0
        if type is not None:
            self._started(type)
        self.update(values)

    def _started(self, value_type: pa.DataType) -> _native.Extremes:
        with STATE:
            if self._native is None:
                self._type, self._native = value_type, _native.Extremes(value_type, *self._options)
            return self._native

    def _add_nulls(self, count: int) -> None:
        with STATE:
            self._untyped_nulls += count

    def update(self, values: Values) -> None:
        for piece in pieces(column(values, self._type if self._native else None)):
            if piece.type == pa.null():
                self._add_nulls(len(piece))
            else:
                self._started(piece.type).update(piece)

    def merge(self, other: "MinMax") -> None:
        """Takes what another, of the same type and options, has taken."""
        if other._native is not None:
            self._started(other._type).merge(other._native.save())
        self._add_nulls(other._untyped_nulls)

    def min(self) -> pa.Scalar:
        """It is null if there was no value. An indeterminate answer is a ValueError."""
        return self._native.end(False)[0] if self._native else pa.scalar(None)

    def max(self) -> pa.Scalar:
        return self._native.end(True)[0] if self._native else pa.scalar(None)

    @property
    def null_count(self) -> int:
        return self._untyped_nulls + (self._native.counts()[0] if self._native else 0)

    @property
    def nan_count(self) -> int:
        return self._native.counts()[1] if self._native else 0

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self._native and self._native.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=None)
        if state["_native"]:
            self._started(self._type).merge(state["_native"])
