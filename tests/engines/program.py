"""Runs the skipstone program. SKIPSTONE names it, and is the debug build unless it is set."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("SKIPSTONE", str(ROOT / "target/debug/skipstone"))

Zone = tuple[str, int]


def run(*arguments: object) -> str:
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows(*arguments: object) -> list[dict[str, Any]]:
    return [json.loads(line) for line in run(*arguments, "--json").splitlines()]


def kept_zones(data: Path, predicate: str) -> set[Zone]:
    return {(kept["file"], group) for kept in rows("prune", data, predicate) for group in kept["row_groups"]}


def quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"
