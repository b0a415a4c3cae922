"""Whatever holds a column of values, as pyarrow arrays. Arrow and numpy data is not copied."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol, TypeAlias

import pyarrow as pa

from ._objects import array_of


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Values: TypeAlias = ArrowArray | ArrowStream | Iterable[Any]

# Python answers Ctrl-C between pieces.
PIECE_ROWS = 1 << 22


def is_column(values: object) -> bool:
    """Text, bytes and dicts can be iterated, but each is one value."""
    if isinstance(values, str | bytes | bytearray | memoryview | Mapping | pa.Scalar):
        return False
    is_arrow = hasattr(values, "__arrow_c_array__") or hasattr(values, "__arrow_c_stream__")
    return is_arrow or (isinstance(values, Iterable) and getattr(values, "ndim", 1) != 0)


def column(values: Values, of_type: pa.DataType | None = None) -> pa.Array | pa.ChunkedArray:
    """Python's own objects are read as `of_type`, if that is given."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if not is_column(values):
        raise TypeError(f"a {type(values).__name__} is one value, and a column is needed: put it in a list")
    if hasattr(values, "__arrow_c_array__"):
        return pa.array(values)
    if hasattr(values, "__arrow_c_stream__"):
        return pa.chunked_array(values)
    dtype = getattr(values, "dtype", None)
    # pyarrow would end each of numpy's fixed-width strings at its first NUL.
    if dtype is not None and getattr(dtype, "kind", "") not in ("O", "S", "U"):
        return pa.array(values)
    return array_of(values.tolist() if hasattr(values, "tolist") else list(values), of_type)


def pieces(values: pa.Array | pa.ChunkedArray) -> Iterator[pa.Array]:
    for chunk in values.chunks if isinstance(values, pa.ChunkedArray) else [values]:
        if len(chunk) <= PIECE_ROWS:
            yield chunk
        else:
            yield from (chunk.slice(first, PIECE_ROWS) for first in range(0, len(chunk), PIECE_ROWS))


def joined(results: list[pa.Array], result_type: pa.DataType) -> pa.Array:
    return results[0] if len(results) == 1 else pa.concat_arrays([pa.array([], result_type), *results])
