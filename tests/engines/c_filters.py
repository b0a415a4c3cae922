"""Filters that the shared library makes from Arrow arrays."""

from ctypes import Structure, byref, c_double, c_size_t, c_uint32, c_uint64, c_void_p, create_string_buffer, sizeof

import pyarrow as pa
from library import LIBRARY, call, keys


class AdaptiveOptions(Structure):
    _fields_ = (("struct_size", c_size_t), ("false_rate", c_double), ("layout", c_uint32), ("max_bytes", c_uint64))


def serialized(kind: str, handle: c_void_p) -> bytes:
    buffer = create_string_buffer(getattr(LIBRARY, f"sks_{kind}_serialized_size")(handle))
    call(f"sks_{kind}_serialize", handle, buffer, c_size_t(len(buffer)))
    getattr(LIBRARY, f"sks_{kind}_free")(handle)
    return buffer.raw


def adaptive(array: pa.Array, false_rate: float, layout: int, max_bytes: int) -> c_void_p:
    builder, options = c_void_p(), AdaptiveOptions(sizeof(AdaptiveOptions), false_rate, layout, max_bytes)
    call("sks_adaptive_new", byref(options), byref(builder))
    call("sks_adaptive_insert", builder, byref(keys(array)))
    return builder


def bloom(array: pa.Array, false_rate: float = 0, layout: int = 0) -> bytes:
    builder, finished = adaptive(array, false_rate, layout, 0), c_void_p()
    call("sks_adaptive_finish", builder, byref(finished))
    LIBRARY.sks_adaptive_free(builder)
    return serialized("bloom", finished)


def sparse_bloom(array: pa.Array, expected_keys: int) -> bytes:
    handle = c_void_p()
    call("sks_bloom_new", (c_uint64 * 4)(32, expected_keys), byref(handle))
    call("sks_bloom_insert", handle, byref(keys(array)))
    return serialized("bloom", handle)


def state_body(array: pa.Array, blocks: int) -> bytes:
    """The hashes or blocks that a summary of these keys has at this cap."""
    builder, size = adaptive(array, 1e-7, 0, 64 * blocks), c_size_t()
    buffer = create_string_buffer(LIBRARY.sks_adaptive_serialized_size_bound(builder))
    call("sks_adaptive_serialize", builder, buffer, c_size_t(len(buffer)), byref(size))
    LIBRARY.sks_adaptive_free(builder)
    return buffer.raw[32 : size.value]


def cuckoo(array: pa.Array) -> bytes:
    handle = c_void_p()
    call("sks_cuckoo_new", None, byref(handle))
    call("sks_cuckoo_insert", handle, byref(keys(array)), None)
    return serialized("cuckoo", handle)


def answers(kind: str, data: bytes, array: pa.Array) -> list[bool]:
    view, bits = c_void_p(), create_string_buffer(len(array) // 8 + 1)
    call(f"sks_{kind}_view", data, c_size_t(len(data)), byref(view))
    call(f"sks_{kind}_probe", view, byref(keys(array)), bits)
    getattr(LIBRARY, f"sks_{kind}_free")(view)
    return [bool(bits.raw[row // 8] >> row % 8 & 1) for row in range(len(array))]
