"""Python's own objects as an Arrow array, exactly or not at all.

Left to itself, pyarrow drops fractions, nanoseconds, times of day and fields without a word.
"""

import datetime
import math
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

# These need no check when pyarrow chooses their type.
PLAIN = {type(None), bool, int, float, str, bytes}
# Such an array holds each object of that kind exactly, or refuses it.
EXACT = {pa.int64(): int, pa.string(): str, pa.binary(): bytes, pa.date32(): datetime.date}
# Named, so that neither pandas nor numpy has to be there.
MISSING = {"NAType", "NaTType"}
NUMPY_TIMES = {"datetime64", "timedelta64"}


def array_of(objects: list[Any], of_type: pa.DataType | None = None) -> pa.Array:
    kinds = set(map(type, objects))
    if of_type is None and kinds <= PLAIN:
        return inferred(objects)
    names = {kind.__name__ for kind in kinds}
    if names & MISSING:
        return array_of([None if type(each).__name__ in MISSING else each for each in objects], of_type)
    if len(names) == 1 and names < NUMPY_TIMES:
        import numpy

        return pa.array(numpy.array(objects))

    if of_type is None:
        array = widened(inferred(objects), objects)
    else:
        try:
            array = pa.array(objects, of_type.value_type if pa.types.is_dictionary(of_type) else of_type)
        except OverflowError as error:
            raise ValueError(f"a value does not fit the type {of_type}") from error
    if kinds - {type(None)} == {EXACT.get(array.type)}:
        return array
    for given, held in zip(objects, array.to_pylist(), strict=True):
        if not survives(given, held):
            raise ValueError(f"{given!r} does not fit the type {array.type}")
    return array


def inferred(objects: list[Any]) -> pa.Array:
    try:
        return pa.array(objects)
    except OverflowError:
        if all(each is None or (isinstance(each, int) and 0 <= each < 2**64) for each in objects):
            return pa.array(objects, pa.uint64())
        raise ValueError("these integers fit neither int64 nor uint64") from None


def widened(array: pa.Array, objects: list[Any]) -> pa.Array:
    """Makes room for pandas's nanoseconds, and for later decimals with more digits."""
    if pa.types.is_timestamp(array.type) and any(getattr(each, "nanosecond", 0) for each in objects):
        return pa.array(objects, pa.timestamp("ns", array.type.tz))
    if pa.types.is_duration(array.type) and any(getattr(each, "nanoseconds", 0) for each in objects):
        return pa.array(objects, pa.duration("ns"))
    return array.cast(pa.decimal128(38, array.type.scale)) if pa.types.is_decimal128(array.type) else array


def survives(given: Any, held: Any) -> bool:
    """A float may be rounded to a narrower one, and a struct may gain null fields."""
    if held is None or isinstance(given, pa.Scalar):
        return True
    if isinstance(given, Mapping):
        fields = dict(held)
        return all(name in fields and survives(value, fields[name]) for name, value in given.items())
    if isinstance(held, list | tuple | dict):
        items = held.values() if isinstance(held, dict) else held
        return len(given) == len(items) and all(map(survives, given, items))
    if isinstance(held, float):
        return not math.isinf(held) or held == given
    return bool(held == (given.encode() if isinstance(given, str) and isinstance(held, bytes) else given))
