"""DuckDB with the extensions loaded."""

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

import duckdb
import pytest
from program import quoted

BUILD = Path(__file__).resolve().parents[1] / "build"
IS_DUCKDB_1 = duckdb.__version__.startswith("1.")
needs_duckdb_2 = pytest.mark.skipif(IS_DUCKDB_1, reason="only for DuckDB 2")


class Database:
    def __init__(self, *extensions: str, path: object = ":memory:", **config: Any) -> None:
        if "skipstone_auto" in extensions:
            ctypes.CDLL(sys.modules["_duckdb"].__file__, mode=os.RTLD_GLOBAL | os.RTLD_NOLOAD)
        self.connection = duckdb.connect(str(path), config={"allow_unsigned_extensions": True, "threads": 4, **config})
        for name in extensions or ["skipstone"]:
            self.connection.execute(f"LOAD {quoted(BUILD / f'{name}.duckdb_extension')}")

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.connection.execute(sql, list(parameters)).fetchall()

    def one(self, sql: str, *parameters: object) -> Any:
        [[value]] = self.rows(sql, *parameters)
        return value

    def texts(self, sql: str) -> list[str]:
        """Each row as text, which also makes NaN equal to itself."""
        return [row for (row,) in self.rows(f"SELECT whole::VARCHAR FROM ({sql}) whole")]

    def fails(self, sql: str, words: str, *parameters: object) -> None:
        with pytest.raises(duckdb.Error) as failure:
            self.rows(sql, *parameters)
        assert "skipstone: " in str(failure.value) and words in str(failure.value), failure.value
        assert self.one("SELECT 1") == 1
