"""The examples in docs/python.md and the README."""

import re
import subprocess
from pathlib import Path
from typing import Any

import pytest
from program import PROGRAM, ROOT


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def examples(page: str) -> list[str]:
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)


def test_the_examples_hold() -> None:
    assert len(examples("docs/python.md")) == 3
    exec("".join(examples("docs/python.md")), {})


def test_the_readme_finds_the_same_rows_both_ways() -> None:
    subprocess.run([PROGRAM, "demo", "--examples", "."], check=True)
    [example] = examples("README.md")
    *steps, query = example.splitlines()
    names: dict[str, Any] = {}
    exec("\n".join(steps), names)
    assert names["rows"].num_rows == len(eval(query, names).fetchall()) > 0
