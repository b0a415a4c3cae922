"""Running the program and DuckDB side by side, with two threads each."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import duckdb

PROGRAM = os.environ.get("SKIPSTONE", Path(__file__).resolve().parents[1] / "target/release/skipstone")
HEADING = "| Job | Ours, ms | DuckDB, ms | What DuckDB does | Ratio |\n|---|--:|--:|---|--:|"

connection = duckdb.connect(config={"threads": 2})
connection.execute("SET enable_progress_bar = false")


def quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def command(*arguments: object) -> list[str]:
    return [str(PROGRAM), *map(str, arguments), "--threads", "2"]


def skipstone(*arguments: object) -> str:
    return subprocess.run(command(*arguments), check=True, capture_output=True, text=True).stdout


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def race(name: str, peer: str, arguments: list[object], sql: str, reset: Callable[[], None] = lambda: None) -> None:
    """Our time includes starting the process, and DuckDB's does not."""
    jobs: list[Callable[[], object]] = [lambda: skipstone(*arguments), lambda: connection.execute(sql).fetchall()]
    best = [float("inf")] * 2
    for _ in range(5):
        for side, job in enumerate(jobs):
            reset()
            os.sync()
            best[side] = min(best[side], seconds(job))
    print(f"| {name} | {best[0] * 1e3:,.1f} | {best[1] * 1e3:,.1f} | {peer} | {best[1] / best[0]:.2f}x |", flush=True)
