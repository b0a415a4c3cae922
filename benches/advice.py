"""What choosing the columns costs beside a full build of them. Usage: advice.py DATA..."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from commands import seconds, skipstone


def measure(data: str, index: Path) -> str:
    advice = map(json.loads, skipstone("advise", data, "--json").splitlines())
    columns = ",".join(column["column"] for column in advice if column["selected"])

    def build() -> None:
        skipstone("index", data, "--index", index, "--columns", columns)

    builds = []
    for _ in range(3):
        builds.append(seconds(build))
        shutil.rmtree(index)

    def advising(method: str) -> str:
        best = min(seconds(lambda: skipstone("advise", data, "--method", method)) for _ in range(5))
        return f"{best:.2f} s, {best / min(builds):.0%}"

    return f"| {Path(data).name} | {min(builds):.2f} s | {advising('skipping')} | {advising('correlation')} |"


print("| Table | Building the chosen columns | By skipping | By correlation |\n|---|--:|--:|--:|")
with tempfile.TemporaryDirectory() as scratch:
    for table in sys.argv[1:]:
        print(measure(table, Path(scratch) / "index"), flush=True)
