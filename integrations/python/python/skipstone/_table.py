"""Tables of Parquet files: a file, a folder or a glob, with the index beside it."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, SupportsFloat, SupportsIndex, TypeAlias, TypedDict, Unpack

import pyarrow as pa

from . import _native
from ._arrays import column, is_column, pieces

Path: TypeAlias = str | os.PathLike[str]
Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]


class Options(TypedDict, total=False):
    """As on the command line. For `index`, one that is left out is as it was the last time."""

    method: Literal["skipping", "correlation"]
    max_columns: int
    budget: int
    workload: str | Iterable[str]
    kind: Literal["auto", "cuckoo", "bloom"]
    false_rate: float
    max_values: int


NUMBERS: dict[str, tuple[Any, str]] = {
    "max_columns": (SupportsIndex, "an integer"),
    "budget": (SupportsIndex, "an integer, in bytes"),
    "false_rate": (SupportsFloat, "a float such as 0.01"),
    "max_values": (SupportsIndex, "an integer"),
}


class Refreshed(NamedTuple):
    """The key columns, how many files were in each state, and the size of the index."""

    columns: list[str]
    indexed: int
    unchanged: int
    compacted: int
    unsettled: list[os.PathLike[str]]
    bytes: int


class KeptFile(NamedTuple):
    path: str
    row_groups: list[int]
    reason: Literal["match", "unindexed", "changed", "damaged"]


class ColumnAdvice(NamedTuple):
    column: str
    type: str
    selected: bool
    reason: str
    kind: str | None
    skipping: float | None
    bytes: int | None
    gain: float | None
    correlation: float | None


class Rows:
    """An Arrow stream for `pyarrow.table`, `polars.DataFrame`, DuckDB and others. Each use reads the rows afresh."""

    def __init__(self, native: _native.Rows) -> None:
        self._native = native
        self.kept_row_groups, self.row_groups = native.row_groups()

    def __arrow_c_schema__(self) -> object:
        return self._native.schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

    def __repr__(self) -> str:
        return f"<skipstone.Rows from {self.kept_row_groups} of {self.row_groups} row groups>"


def names(given: str | Iterable[str] | None) -> list[str] | None:
    return None if given is None else [given] if isinstance(given, str) else list(given)


def native_options(columns: str | Iterable[str] | None, options: Options) -> dict[str, Any]:
    for unknown in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"there is no option {unknown!r}: they are {', '.join(Options.__annotations__)}")
    for name, value in options.items():
        if name in NUMBERS and not isinstance(value, NUMBERS[name][0] | None):
            raise TypeError(f"{name} is {NUMBERS[name][1]}, and cannot be {value!r}")
    workload = names(options.get("workload"))
    lines = None if workload is None else "\n".join(workload)
    return {**dict.fromkeys(Options.__annotations__), **options, "columns": names(columns), "workload": lines}


def is_huge(value: object) -> bool:
    return isinstance(value, int) and not -(2**63) <= value < 2**63


def native_condition(predicate: str, parameters: Parameters) -> tuple[str, dict[str, Any]]:
    def arrays(value: Any) -> list[tuple[pa.Array, bool]]:
        # No type of Arrow's holds every Python integer, and each of the others is read as it would be alone.
        if is_huge(value):
            return [(pa.array([value], pa.decimal256(76)), False)]
        if isinstance(value, Iterator) and not hasattr(value, "__arrow_c_stream__"):
            value = list(value)
        try:
            found = column(value if is_column(value) else [value])
        except (ValueError, TypeError):
            if not is_column(value):
                raise
            alike = defaultdict(list)
            for item in value:
                alike[type(item), is_huge(item)].append(item)
            parts = alike.values() if len(alike) > 1 else value
            return [each for part in parts for each in arrays(part)]
        return [(piece, piece.type == pa.uuid()) for piece in pieces(found)]

    if not isinstance(predicate, str):
        raise TypeError(f"the predicate is SQL text, and cannot be of type {type(predicate).__name__}")
    if isinstance(parameters, str | bytes) or not isinstance(parameters, Iterable):
        raise TypeError("the parameters are a list or a dict: put a lone value in a list")
    named = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters, 1)
    return predicate, {str(name): (arrays(value), is_column(value)) for name, value in named}


def warn(*messages: str | None) -> None:
    for message in filter(None, messages):
        warnings.warn(message, stacklevel=3)


def index(
    path: Path,
    columns: str | Iterable[str] | None = None,
    *,
    index: Path | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Refreshed:
    """Builds or refreshes the index. Without `columns`, those of a new one are chosen from the data."""
    fields, warning = _native.Table(path, index, threads).index(native_options(columns, options))
    warn(warning)
    return Refreshed(*fields)


def advise(path: Path, *, threads: int | None = None, **options: Unpack[Options]) -> list[ColumnAdvice]:
    """Ranks the columns, best first."""
    columns, warning = _native.Table(path, None, threads).advise(native_options(None, options))
    warn(warning)
    return [ColumnAdvice(*fields) for fields in columns]


def prune(
    path: Path, predicate: str, parameters: Parameters = (), *, index: Path | None = None, threads: int | None = None
) -> list[KeptFile]:
    """The files and row groups that may hold a matching row. `parameters` has a value for each `?` or `$name`."""
    files, messages = _native.Table(path, index, threads).prune(native_condition(predicate, parameters))
    warn(*messages)
    return [KeptFile(*fields) for fields in files]


def find(
    path: Path,
    predicate: str,
    parameters: Parameters = (),
    *,
    select: str | Iterable[str] | None = None,
    limit: int | None = None,
    index: Path | None = None,
    threads: int | None = None,
) -> Rows:
    """Exactly the matching rows, with or without an index. `parameters` has a value for each `?` or `$name`."""
    table = _native.Table(path, index, threads)
    rows, messages = table.find(native_condition(predicate, parameters), names(select), limit)
    warn(*messages)
    return Rows(rows)
