"""The examples in docs/python.md."""

import re
from pathlib import Path

import pytest
from program import ROOT


def test_the_examples_hold(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    assert len(examples) == 3
    exec("".join(examples), {})
