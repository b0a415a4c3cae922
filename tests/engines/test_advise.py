"""`advise` against real indexes, and against numpy."""

import os
import subprocess
import sys
from collections import Counter
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import tables
from library import LIBRARY, call, keys
from program import PROGRAM, rows, run

LOOKUPS = 400


def measured_skipping(data: Path, index: Path, column: str, values: pa.Array) -> float:
    """The mean share of row groups that the index skips for each of the values."""
    table, predicate, pruned, counts, shares = c_void_p(), c_void_p(), c_void_p(), (c_size_t * 5)(), []
    call("sks_table_open", bytes(data), bytes(index), byref(table))
    for row in range(len(values)):
        call("sks_predicate_in", column.encode(), byref(keys(values.slice(row, 1))), byref(predicate))
        call("sks_table_prune", table, predicate, c_size_t(0), byref(pruned))
        call("sks_pruned_describe", pruned, counts)
        shares.append(1 - counts[2] / counts[4])
        LIBRARY.sks_pruned_free(pruned)
        LIBRARY.sks_predicate_free(predicate)
    LIBRARY.sks_table_free(table)
    return float(np.mean(shares))


def check_against_real_indexes(data: Path, scratch: Path) -> None:
    advice = {column["column"]: column for column in rows("advise", data, "--max", 3)}
    builds = {
        "bounds": ["--max", "0", "--max-values", "0"],
        "value set": ["--max", "0"],
        "bloom": ["--columns", ",".join(advice), "--kind", "bloom"],
        "cuckoo": ["--columns", ",".join(advice), "--kind", "cuckoo"],
    }
    for kind, options in builds.items():
        run("index", data, "--index", scratch / kind, *options)
    sizes = {column["column"]: column["key_bytes"] for column in rows("inspect", data, "--index", scratch / "cuckoo")}

    generator, gains, worst = np.random.default_rng(1), {}, 0.0
    for name, column in advice.items():
        present = pq.read_table(data, columns=[name])[name].combine_chunks()
        present = present.cast(pa.string() if present.type == pa.string_view() else present.type).drop_null()
        values = present.take(generator.integers(0, len(present), LOOKUPS))
        measured = {kind: measured_skipping(data, scratch / kind, name, values) for kind in builds}
        worst = max(worst, *(abs(column["kinds"][kind]["skipping"] - share) for kind, share in measured.items()))
        assert worst <= 0.10, (column, measured)
        gains[name] = measured["cuckoo"] - measured["value set"]

    chosen = {name: column for name, column in advice.items() if column["selected"]}
    reached = sum(gains[name] for name in chosen) / sum(sorted(gains.values())[-3:])
    ratios = [column["kinds"]["cuckoo"]["bytes"] / sizes[name] for name, column in chosen.items()]
    print(f"\n{data.stem}: at most {100 * worst:.1f} points off; {', '.join(chosen)} reach {reached:.1%}")
    print(f"their sizes are estimated at {min(ratios):.2f} to {max(ratios):.2f} times the real ones")
    assert reached >= 0.9, gains
    assert min(ratios) >= 0.98 and max(ratios) <= 1.3, ratios


@pytest.mark.parametrize("order", ["in_file_order", "shuffled"])
def test_nycflights13(tmp_path: Path, order: str) -> None:
    flights, path = tables.flights(), tmp_path / f"flights_{order}.parquet"
    if order == "shuffled":
        flights = flights.take(np.random.default_rng(1).permutation(flights.num_rows))
    pq.write_table(flights, path, row_group_size=8192)
    check_against_real_indexes(path, tmp_path)


@pytest.mark.parametrize("table", ["lineitem", "orders"])
def test_tpch(tmp_path: Path, table: str) -> None:
    check_against_real_indexes(tables.write_tpch(tmp_path, table), tmp_path)


def test_weblogs(tmp_path: Path) -> None:
    logs = tables.write_weblogs(tmp_path / "logs")
    advice = rows("advise", logs)
    chosen = [column["column"] for column in advice if column["selected"]]
    assert set(chosen[:3]) == {"trace_id", "user_id", "client_ip"} and "ts" not in chosen
    assert rows("advise", logs.rename(tmp_path / "moved"), "--threads", 1) == advice
    run("index", tmp_path / "moved")
    assert {column["column"] for column in rows("inspect", tmp_path / "moved") if column["key_bytes"]} == set(chosen)


def encoded(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_string(column.type):
        values = column.to_pylist()
        counts = Counter(value for value in values if value is not None)
        ranks = {value: rank for rank, value in enumerate(sorted(counts, key=lambda value: (-counts[value], value)))}
        return np.array([ranks.get(value, np.nan) for value in values], float)
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("s", column.type.tz)).cast(pa.int64())
    return np.asarray(pc.cast(column, pa.float64()).to_numpy())


def test_correlations_match_numpy(tmp_path: Path) -> None:
    flights, path = tables.flights(), tmp_path / "flights.parquet"
    pq.write_table(flights, path, row_group_size=8192)
    varying = {name: encoded(flights[name]) for name in flights.column_names if name != "year"}

    def correlation(left: np.ndarray, right: np.ndarray) -> float:
        both = np.isfinite(left) & np.isfinite(right)
        return float(abs(np.corrcoef(left[both], right[both])[0, 1]))

    expected = {
        name: np.mean([correlation(values, others) for other, others in varying.items() if other != name])
        for name, values in varying.items()
    }
    *advice, last = rows("advise", path, "--method", "correlation")
    assert (last["column"], last["correlation"]) == ("year", None)
    assert [column["column"] for column in advice] == sorted(expected, key=expected.__getitem__)
    assert [column["selected"] for column in advice] == [True] * 3 + [False] * 15
    assert max(abs(column["correlation"] - expected[column["column"]]) for column in advice) < 1e-9


@pytest.mark.parametrize("method", ["skipping", "correlation"])
def test_memory_is_bounded_with_a_thousand_columns(tmp_path: Path, method: str) -> None:
    generator = np.random.default_rng(1)
    table = pa.table({f"c{number}": generator.integers(0, 1 << 30, 5000) for number in range(1000)})
    pq.write_table(table, tmp_path / "0.parquet", use_dictionary=False)
    for number in range(1, 500):
        os.link(tmp_path / "0.parquet", tmp_path / f"{number}.parquet")
    command = [PROGRAM, "advise", str(tmp_path), "--method", method, "--threads", "2", "--json"]
    # A child's peak would otherwise start at this process's own.
    script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    *lines, peak = subprocess.check_output([sys.executable, "-c", script, *command], text=True).splitlines()
    print(f"\n{method}: {int(peak) // 1024} MiB for 20 GB of values")
    assert len(lines) == 1000 and int(peak) < 256 * 1024
