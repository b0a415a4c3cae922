"""Times min and max of nested columns against DuckDB and polars, each on its own in-memory copy of the rows."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/engines"))
import library

RANDOM = np.random.default_rng(1)


def nulls(count: int) -> pa.Array:
    return pa.array(RANDOM.random(count) < 0.1)


def integers(count: int) -> pa.Array:
    return pc.if_else(nulls(count), None, pa.array(RANDOM.integers(-(2**63), 2**63, count)))


def offsets(lengths: np.ndarray) -> pa.Array:
    return pa.array(np.concatenate([[0], lengths.cumsum()]), pa.int32())


def strings(count: int) -> pa.Array:
    ends = offsets(RANDOM.integers(8, 37, count))
    letters = pa.py_buffer(RANDOM.integers(97, 123, ends[-1].as_py(), dtype=np.uint8))
    return pc.if_else(nulls(count), None, pa.Array.from_buffers(pa.string(), count, [None, ends.buffers()[1], letters]))


def lists(count: int, items: Callable[[int], pa.Array]) -> pa.Array:
    mask = nulls(count)
    ends = offsets(RANDOM.integers(0, 9, count) * ~mask.to_numpy(zero_copy_only=False))
    return pa.ListArray.from_arrays(ends, items(ends[-1].as_py()), mask=mask)


def structs(count: int) -> pa.Array:
    return pa.StructArray.from_arrays([integers(count), strings(count)], ["a", "b"], mask=nulls(count))


def race(array: pa.Array) -> dict[str, float]:
    """Each contestant's best time, in nanoseconds a row."""
    database, series = duckdb.connect(), pl.DataFrame({"v": array}).rechunk()
    database.from_arrow(pa.table({"v": array})).create("t")
    jobs: dict[str, Callable[[], object]] = {
        "ours": lambda: library.min_max(array),
        "DuckDB": lambda: database.sql("SELECT min(v), max(v) FROM t").fetchall(),
        "polars": lambda: series.select(low=pl.col("v").min(), high=pl.col("v").max()),
        "polars, by sorting": lambda: series.select(low=pl.col("v").bottom_k(1), high=pl.col("v").top_k(1)),
    }
    try:
        jobs["polars"]()
        del jobs["polars, by sorting"]
    except pl.exceptions.PolarsError:
        jobs["polars"] = jobs.pop("polars, by sorting")
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(3 if len(array) > 10**6 else 30):
        for name, job in jobs.items():
            start = time.perf_counter_ns()
            job()
            best[name] = min(best[name], (time.perf_counter_ns() - start) / len(array))
    return best


def main() -> None:
    makers: dict[str, Callable[[int], pa.Array]] = {
        "list<int64>": lambda count: lists(count, integers),
        "list<string>": lambda count: lists(count, strings),
        "struct": structs,
    }
    print("| Min and max | Ours | DuckDB | Ratio | polars | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for count, size in ((32_768, "32 thousand"), (8 << 20, "8 million")):
        for name, make in makers.items():
            best = race(make(count))
            peers = " | ".join(f"{best[peer]:.0f} | {best[peer] / best['ours']:.0f}x" for peer in ("DuckDB", "polars"))
            print(f"| {name}, {size} | {best['ours']:.2f} | {peers} |", flush=True)


if __name__ == "__main__":
    main()
