from pathlib import Path

import pytest
from host import Database
from small_logs import write_logs


@pytest.fixture
def db() -> Database:
    return Database()


@pytest.fixture
def logs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """`logs` in the working directory."""
    monkeypatch.chdir(tmp_path)
    return write_logs(Path("logs"))
