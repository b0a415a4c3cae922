"""The comparator, and min and max, of the shared library beside the program, on pyarrow arrays."""

import ctypes
import sys
from ctypes import byref, c_char, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import pyarrow as pa
from program import PROGRAM

LIBRARY = ctypes.CDLL(str(Path(PROGRAM).with_name("libskipstone" + (".dylib" if sys.platform == "darwin" else ".so"))))
OPERATORS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
KEY_ARROW = 20


class Keys(ctypes.Structure):
    _fields_ = (
        ("type", c_uint32),
        ("count", c_size_t),
        ("plain_fields", c_void_p * 8),
        ("arrow_schema", c_void_p),
        ("arrow_array", c_void_p),
        ("rest", c_uint64 * 5),
    )


def call(function: str, *arguments: Any) -> None:
    error = (c_char * 512)()
    assert getattr(LIBRARY, function)(*arguments, error) == 0, error.value.decode()


def keys(array: pa.Array) -> Keys:
    pointer_of = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    schema, data = capsules = array.__arrow_c_array__()
    column = Keys(KEY_ARROW, len(array))
    column.arrow_schema, column.arrow_array = pointer_of(schema, b"arrow_schema"), pointer_of(data, b"arrow_array")
    column.keeps_alive = capsules
    return column


def compare(left: pa.Array, operator: str, right: pa.Array) -> pa.Array:
    validity, values = buffers = [pa.allocate_buffer(len(left) // 8 + 1) for _ in range(2)]
    sides = keys(left), keys(right)
    comparison = OPERATORS.index(operator) + 1
    call(
        "sks_compare",
        byref(sides[0]),
        comparison,
        byref(sides[1]),
        None,
        c_void_p(values.address),
        c_void_p(validity.address),
    )
    return pa.Array.from_buffers(pa.bool_(), len(left), buffers)


def signs(left: pa.Array, right: pa.Array) -> list[int]:
    sides, found = (keys(left), keys(right)), (ctypes.c_int8 * len(left))()
    call("sks_compare_three_way", byref(sides[0]), byref(sides[1]), None, found)
    return list(found)


def min_max(array: pa.Array) -> pa.Array:
    """The minimum, then the maximum."""
    column, state, ends = keys(array), c_void_p(), []
    call("sks_minmax_new", c_void_p(column.arrow_schema), None, byref(state))
    call("sks_minmax_update", state, c_void_p(column.arrow_array))
    for function in ("sks_minmax_min", "sks_minmax_max"):
        result = (c_uint64 * 10)()
        call(function, state, result)
        ends.append(pa.Array._import_from_c(ctypes.addressof(result), array.type))
    LIBRARY.sks_minmax_free(state)
    return pa.concat_arrays(ends)
