"""Times the program, the DuckDB extensions and the Python package on tables of unusual shapes, beside DuckDB alone.

Usage: width.py SCRATCH_FOLDER [SHAPE_WORD [JOB_WORD]], with the Python package installed. The tables take 4 GB, and
stay for the next run.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import skipstone as package
from commands import connection, quoted, seconds, skipstone
from odd_tables import SHAPES, Shape

Work = Callable[[], object]
TURNS = 3
"""Fewer, once a job has taken this many seconds."""
PATIENCE = 6

hooked = package.load_duckdb()
hooked.execute("SET threads = 2; SET enable_progress_bar = false")


@dataclass
class Job:
    name: str
    ours: Work
    peer: Work
    reset: Work = lambda: None
    is_checked: bool = False
    """Whether both sides return the same count."""

    def cell(self) -> str:
        times: list[list[float]] = []
        counts = set()
        while len(times) < TURNS and sum(map(sum, times)) < PATIENCE:
            times.append([])
            for side in (self.peer, self.ours):
                self.reset()
                times[-1].append(seconds(lambda: counts.add(str(side()))))  # noqa: B023
        assert len(counts) == 1 or not self.is_checked, (self.name, counts)
        peer, ours = map(min, zip(*times, strict=True))
        return f"{1e3 * ours:,.0f}, {peer / ours:.2f}x"


def evict(*folders: Path) -> None:
    """Takes the files' pages out of the cache. Their names and inodes stay."""
    os.sync()
    for path in (path for folder in folders for path in folder.iterdir()):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def jobs(shape: Shape, data: Path) -> Iterator[Job]:
    index, no_index = data.with_suffix(".skipstone"), ["--index", data.with_suffix(".none")]
    is_mixed = shape.more_columns(0) != shape.more_columns(1)
    files = f"read_parquet({quoted(data / '*.parquet')}, union_by_name = {is_mixed})"
    lookup = shape.lookup() + (" AND n = 1 AND s < 'item 2'" if shape.key.startswith("7") else "")

    def rows(predicate: str) -> Work:
        return lambda: pa.table(connection.sql(f"FROM {files} WHERE {predicate}")).num_rows

    def count(predicate: str) -> Work:
        return lambda: connection.execute(f"SELECT count(*) FROM {files} WHERE {predicate}").fetchall()[0][0]

    def found(predicate: str, *options: object) -> Work:
        return lambda: skipstone("find", data, predicate, "--json", *options).count("\n")

    def counting(name: str, predicate: str, *options: object) -> Job:
        ours = lambda: int(skipstone("find", data, predicate, "--count", *options))  # noqa: E731
        return Job(name, ours, count(predicate), is_checked=True)

    def in_duckdb(source: str) -> Work:
        return lambda: pa.table(hooked.sql(f"FROM {source}")).num_rows

    def decode() -> None:
        connection.execute(f"SELECT sum(hash(COLUMNS(*))) FROM {files}").fetchall()

    def build() -> None:
        skipstone("index", data, "--columns", "k")

    yield Job("`index`", build, decode, lambda: shutil.rmtree(index, True))
    build()
    yield Job("`verify`", lambda: skipstone("verify", data), decode)
    yield Job("`advise`", lambda: skipstone("advise", data), decode)
    yield Job("One key", found(lookup), rows(lookup), is_checked=True)
    yield Job("One key, no index", found(lookup, *no_index), rows(lookup), is_checked=True)
    yield counting("Count, cannot skip", "n < 500")
    yield counting("Count, LIKE", f"{'k' if 'repeat' in shape.key else 's'} LIKE '%1234%'")
    yield counting("Count, 50 ORs", " OR ".join(f"n = {20 * number}" for number in range(50)))
    yield Job("One key, DuckDB's SQL", in_duckdb(f"{files} WHERE {lookup}"), rows(lookup), is_checked=True)
    scan = f"skipstone_scan({quoted(data)}, {quoted(lookup)})"
    yield Job("One key, `skipstone_scan`", in_duckdb(scan), rows(lookup), is_checked=True)
    in_python = lambda: pa.table(package.find(data, lookup, threads=2)).num_rows  # noqa: E731
    yield Job("One key, Python", in_python, rows(lookup), is_checked=True)
    yield Job("One key, cold cache", found(lookup), rows(lookup), lambda: evict(data, index), is_checked=True)


def main(scratch: str, shape_word: str = "", job_word: str = "") -> None:
    columns: dict[str, dict[str, str]] = {}
    for shape in (shape for shape in SHAPES if shape_word in shape.name):
        for job in (job for job in jobs(shape, shape.written_in(Path(scratch))) if job_word in job.name):
            columns.setdefault(job.name, {})[shape.name] = cell = job.cell()
            print(f"{shape.name}, {job.name}: {cell}", file=sys.stderr)
    print(f"| Table | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in next(iter(columns.values())):
        print(f"| {name} | {' | '.join(cells[name] for cells in columns.values())} |")


main(*sys.argv[1:])
