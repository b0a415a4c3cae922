"""The examples in docs/duckdb.md."""

import re
from pathlib import Path
from typing import Any

import pytest
from host import needs_duckdb_2
from program import ROOT


@needs_duckdb_2
def test_the_page_leads_to_a_skipped_query(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    page, names = (ROOT / "docs/duckdb.md").read_text(), dict[str, Any]()
    monkeypatch.chdir(tmp_path)
    Path("integrations").symlink_to(ROOT / "integrations")
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], names)
    printed = capsys.readouterr().out
    assert all(text in printed for text in ["[(123456,)]", "File Filters: skipstone(trace_id)", "Scanning Files: 1/50"])
    for example in re.findall(r"```sql\n(.*?)```", page, re.S):
        assert names["db"].execute(example).fetchall(), example
