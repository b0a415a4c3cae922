"""What each file costs, whatever is in it. Usage: many_files.py SCRATCH_FOLDER COUNT...

The files are links to small ones with eight columns, a thousand to a folder. A child's peak memory starts at this
process's, about 150 MiB, so only larger figures say anything.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from commands import command


def cost(*arguments: object) -> str:
    start = time.perf_counter()
    child = subprocess.Popen(command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss // 1024:,} MiB"


def measure(table: Path, count: int) -> str:
    for day in range(count // 1000):
        folder = table / f"day={day:04}"
        folder.mkdir(parents=True)
        pq.write_table(pa.table({f"c{column}": [day] for column in range(8)}), folder / "part-00000.parquet")
        for number in range(1, 1000):
            os.link(folder / "part-00000.parquet", folder / f"part-{number:05}.parquet")
    costs = [cost("index", table, "--columns", "c0"), cost("index", table)]
    costs += [cost("prune", data, "c0 = -1") for data in (table, table / "day=0000")]
    manifest = Path(f"{table}.skipstone/skipstone.manifest").stat().st_size
    return f"| {count:,} | {' | '.join(costs)} | {manifest / 1e6:.1f} MB |"


print("| Files | Build | Refresh, nothing new | `prune` | `prune`, one folder | Manifest |\n|--:|--:|--:|--:|--:|--:|")
for files in map(int, sys.argv[2:]):
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as scratch:
        print(measure(Path(scratch) / "table", files), flush=True)
