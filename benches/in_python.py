"""The Python package against the C ABI, and against pyarrow and polars alone, with two threads.

Usage: in_python.py WEBLOGS, with POLARS_MAX_THREADS=2, tests/engines on PYTHONPATH, and SKIPSTONE naming the release
build.
"""

import sys
import timeit
from collections.abc import Callable
from ctypes import byref, c_char, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import library
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import skipstone

Job = Callable[[], object]
KEYS = 1_000_000


def best(jobs: list[Job], turns: int, number: int = 1) -> list[float]:
    """In milliseconds. The jobs take turns, of three runs each."""
    times = [[min(timeit.repeat(job, number=number, repeat=3)) for job in jobs] for _ in range(turns)]
    return [1e3 * min(of_job) / number for of_job in zip(*times, strict=True)]


def loaded(kind: str, stored: bytes) -> c_void_p:
    handle = c_void_p()
    library.call(f"sks_{kind}_load", stored, c_size_t(len(stored)), byref(handle))
    return handle


def batches(name: str, given: Any, values: pa.Array) -> list[tuple[str, Job, Job]]:
    """Each job through Python, and through the C ABI with its arguments ready and its result's room made."""
    keys, bits, spare = library.keys(values), (c_char * KEYS)(), (c_char * KEYS)()
    bloom, cuckoo = skipstone.BloomFilter(KEYS), skipstone.CuckooFilter(KEYS)
    cuckoo.insert(values)
    bloom.insert(values)
    in_c = {"bloom": loaded("bloom", bloom.to_bytes()), "cuckoo": loaded("cuckoo", cuckoo.to_bytes())}

    def adaptive_in_c() -> None:
        builder, finished = c_void_p(), c_void_p()
        library.call("sks_adaptive_new", None, byref(builder))
        library.call("sks_adaptive_insert", builder, byref(keys))
        library.call("sks_adaptive_finish", builder, byref(finished))
        library.LIBRARY.sks_adaptive_free(builder)
        library.LIBRARY.sks_bloom_free(finished)

    def adaptive() -> None:
        builder = skipstone.AdaptiveBloom()
        builder.insert(given)
        builder.finish()

    def probe_in_c(kind: str) -> Job:
        return lambda: library.call(f"sks_{kind}_probe", in_c[kind], byref(keys), bits)

    return [
        (
            f"Bloom insert, {name}",
            lambda: bloom.insert(given),
            lambda: library.call("sks_bloom_insert", in_c["bloom"], byref(keys)),
        ),
        (f"Bloom probe, {name}", lambda: bloom.may_contain(given), probe_in_c("bloom")),
        (f"Cuckoo probe, {name}", lambda: cuckoo.may_contain(given), probe_in_c("cuckoo")),
        (f"Adaptive build, {name}", adaptive, adaptive_in_c),
        (
            f"`<`, {name}",
            lambda: skipstone.compare(given, "<", given),
            lambda: library.call("sks_compare", byref(keys), 3, byref(keys), None, bits, spare),
        ),
        (f"Min and max, {name}", lambda: skipstone.MinMax(given).min(), lambda: library.min_max(values)),
    ]


def filters() -> None:
    numbers = np.random.default_rng(1).integers(0, 2**62, KEYS)
    strings = pa.array(numbers).cast(pa.string())
    print("| A million keys | Python, ms | C ABI, ms | Python takes |\n|---|--:|--:|--:|")
    for name, in_python, in_c in batches("numpy int64", numbers, pa.array(numbers)) + batches(
        "Arrow strings", strings, strings
    ):
        ours, peer = best([in_python, in_c], 15)
        print(f"| {name} | {ours:.2f} | {peer:.2f} | {ours / peer:.2f}x |", flush=True)
    small, listed = skipstone.BloomFilter(1000), numbers.tolist()
    small.insert([1])
    one, ten = best([lambda: 5 in small, lambda: small.may_contain(listed[:10])], 3, 10_000)
    [million] = best([lambda: small.may_contain(listed)], 1)
    print(f"\n`key in filter`: {1e6 * one:.0f} ns. Lists: {1e3 * ten:.1f} µs for 10, {million:.0f} ms for a million.")


def lookup(logs: Path) -> None:
    skipstone.index(logs)
    pa.set_cpu_count(2)
    key = pl.scan_parquet(logs).select("trace_id").slice(5_000_000, 1).collect().item()
    jobs: dict[str, Job] = {
        "`pyarrow.table(find(...))`": lambda: pa.table(skipstone.find(logs, "trace_id = ?", [key], threads=2)),
        "pyarrow's dataset": lambda: ds.dataset(logs).to_table(filter=ds.field("trace_id") == key),
        "`polars.DataFrame(find(...))`": lambda: pl.DataFrame(skipstone.find(logs, "trace_id = ?", [key], threads=2)),
        "polars's scan": lambda: pl.scan_parquet(logs).filter(pl.col("trace_id") == key).collect(),
    }
    times = best(list(jobs.values()), 1)
    print("\n| One trace_id | ms | Alone | ms | Ratio |\n|---|--:|---|--:|--:|")
    for ours, peer, own_time, peer_time in zip(list(jobs)[::2], list(jobs)[1::2], times[::2], times[1::2], strict=True):
        print(f"| {ours} | {own_time:.1f} | {peer} | {peer_time:.0f} | {peer_time / own_time:.0f}x |")


filters()
lookup(Path(sys.argv[1]))
