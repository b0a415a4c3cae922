"""Times whole commands beside DuckDB, two threads each, and prints a table. docs/performance.md has the method.

python benches/command_line.py WEBLOGS WEBLOGS_WITH_FILTERS LINEITEM.parquet
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb

PROGRAM = Path(__file__).resolve().parents[1] / "target/release/skipstone"
KEY_COLUMNS = ["client_ip", "trace_id", "user_id", "url"]

connection = duckdb.connect(config={"threads": 2})


def quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def skipstone(*arguments: object) -> None:
    subprocess.run([PROGRAM, *map(str, arguments), "--threads", "2"], check=True, capture_output=True)


def race(name: str, peer: str, arguments: list[object], sql: str, reset: Callable[[], None] = lambda: None) -> None:
    """Our time includes starting the process, and DuckDB's does not."""
    jobs: list[Callable[[], object]] = [lambda: skipstone(*arguments), lambda: connection.execute(sql).fetchall()]
    best = [float("inf")] * 2
    for _ in range(5):
        for side, job in enumerate(jobs):
            reset()
            os.sync()
            start = time.perf_counter()
            job()
            best[side] = min(best[side], time.perf_counter() - start)
    print(f"| {name} | {best[0] * 1e3:,.1f} | {best[1] * 1e3:,.1f} | {peer} | {best[1] / best[0]:.1f}x |", flush=True)


def time_adding(source: Path, column: str, scratch: Path) -> None:
    output = scratch / "output.parquet"
    # DuckDB writes a filter only for a dictionary-encoded chunk, so it has to be allowed any dictionary.
    options = "DICTIONARY_SIZE_LIMIT 1000000, STRING_DICTIONARY_PAGE_SIZE_LIMIT 100000000"
    rewrite = f"COPY (FROM {quoted(source)}) TO {quoted(output)}"
    has_filters = f"SELECT bool_and(bloom_filter_offset IS NOT NULL) FROM parquet_metadata({quoted(output)})"
    connection.execute(rewrite)
    if connection.execute(f"{has_filters} WHERE path_in_schema = {quoted(column)}").fetchall() != [(True,)]:
        rewrite += f" ({options})"
    name = f"`bloom add` {column}, {source.stat().st_size / 1e6:.0f} MB"
    arguments: list[object] = ["bloom", "add", source, "--columns", column, "--output", output]
    race(name, "rewrites the file with a filter", arguments, rewrite, lambda: output.unlink(missing_ok=True))


def main(weblogs: Path, with_filters: Path, lineitem: Path, scratch: Path) -> None:
    print("| Job | Ours, ms | DuckDB, ms | What DuckDB does | Ratio |\n|---|--:|--:|---|--:|")
    index, files = scratch / "index", quoted(weblogs / "*.parquet")
    build: list[object] = ["index", weblogs, "--columns", ",".join(KEY_COLUMNS), "--index", index]
    hashes = f"SELECT {', '.join(f'sum(hash({column}))' for column in KEY_COLUMNS)} FROM {files}"
    race("`index`, four columns", "decodes and hashes them", build, hashes, lambda: shutil.rmtree(index, True))
    skipstone(*build)

    [(trace,)] = connection.execute(f"SELECT trace_id FROM {files} LIMIT 1 OFFSET 5000000").fetchall()
    lookup = f"trace_id = {quoted(trace)}"
    probe = f"FROM parquet_bloom_probe({quoted(with_filters / '*.parquet')}, 'trace_id', {quoted(trace)})"
    race("`prune`, one key, index", "probes embedded filters", ["prune", weblogs, lookup, "--index", index], probe)
    race("`prune`, one key, embedded filters", "probes embedded filters", ["prune", with_filters, lookup], probe)

    time_adding(max(weblogs.iterdir(), key=lambda path: path.stat().st_size), "trace_id", scratch)
    for column in ["l_shipdate", "l_partkey", "l_comment"]:
        time_adding(lineitem, column, scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["weblogs", "with_filters", "lineitem"]:
        parser.add_argument(name, type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), scratch=Path(folder))
