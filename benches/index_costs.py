"""Measures an index's size, accuracy, memory and refreshes. docs/performance.md has the method.

python benches/index_costs.py WEBLOGS LINEITEM.parquet
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from command_line import KEY_COLUMNS
from commands import command, seconds, skipstone

ABSENT_KEYS = 600


def build(data: Path, index: Path, *options: object) -> str:
    """Returns the peak memory."""
    process = subprocess.Popen(command("index", data, "--index", index, *options), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_maxrss / 1024:.0f}"


def look_up(data: Path, index: Path, column: str, key: int) -> tuple[int, float]:
    """The row groups kept for an absent key within the column's bounds, and the milliseconds."""
    start = time.perf_counter()
    kept = skipstone("prune", data, f"{column} = '{'abcde'[key % 5]}{key:030x}1'", "--json", "--index", index)
    elapsed = time.perf_counter() - start
    return sum(len(json.loads(line)["row_groups"]) for line in kept.splitlines()), elapsed * 1e3


def report(name: str, data: Path, index: Path, column: str, memory: str = "", keys: int = ABSENT_KEYS) -> None:
    wrong = sum(look_up(data, index, column, key)[0] for key in range(keys))
    size, segments = sum(path.stat().st_size for path in index.iterdir()), len(list(index.glob("*.segment")))
    print(f"| {name} | {size / 1e6:.1f} | {segments} | {wrong / keys:.3f} | {memory} |", flush=True)


def main(weblogs: Path, lineitem: Path, scratch: Path) -> None:
    print("| Index | MB | Segments | Wrong row groups | Build memory, MiB |\n|---|--:|--:|--:|--:|")
    for name, data, columns, options in [
        ("Web logs", weblogs, KEY_COLUMNS, []),
        ("Web logs, `--false-rate 0.008`", weblogs, KEY_COLUMNS, ["--false-rate", "0.008"]),
        ("Web logs, `--kind bloom`", weblogs, KEY_COLUMNS, ["--kind", "bloom"]),
        ("lineitem", lineitem, "l_partkey,l_comment,l_suppkey", []),
    ]:
        memory = build(data, scratch / name, "--columns", columns, *options)
        report(name, data, scratch / name, columns.split(",")[1], memory)

    files, larger, growing = sorted(weblogs.glob("*.parquet")), scratch / "larger", scratch / "growing"
    for copy in range(10):
        (larger / str(copy)).mkdir(parents=True)
        for file in files:
            (larger / str(copy) / file.name).symlink_to(file.resolve())
    memory = build(larger, scratch / "larger index", "--columns", KEY_COLUMNS)
    report("Web logs ten times over", larger, scratch / "larger index", "trace_id", memory, ABSENT_KEYS // 6)

    growing.mkdir()
    grown, fresh, refreshing = scratch / "grown", scratch / "fresh", 0.0
    for file in files:
        (growing / file.name).symlink_to(file.resolve())
        refreshing += seconds(lambda: build(growing, grown, "--columns", KEY_COLUMNS))
    report("Web logs, a refresh for each file", growing, grown, "trace_id")
    each, whole = refreshing / len(files), seconds(lambda: build(growing, fresh, "--columns", KEY_COLUMNS))
    print(f"\nA refresh takes {each * 1e3:.0f} ms, or {each / whole:.1%} of a build.")
    turns = [[look_up(growing, index, "trace_id", key)[1] for index in (grown, fresh)] for key in range(ABSENT_KEYS)]
    after, afresh = map(median, zip(*turns, strict=True))
    print(f"`prune` then takes {after:.1f} ms, and {afresh:.1f} ms on a fresh build.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ["weblogs", "lineitem"]:
        parser.add_argument(argument, type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), scratch=Path(folder))
