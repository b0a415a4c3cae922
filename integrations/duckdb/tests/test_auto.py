"""The optimizer hook: what it shows, and when it steps aside."""

import re
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from host import Database, needs_duckdb_2
from program import run

pytestmark = needs_duckdb_2

LOOKUP = "FROM 'logs/*.parquet' WHERE key = 'k7919'"


@pytest.fixture
def db(logs: Path) -> Database:
    run("index", logs)
    return Database("skipstone_auto", "skipstone")


def scanned(db: Database, sql: str) -> str | None:
    plan = db.rows(f"EXPLAIN (FORMAT JSON) {sql}")[0][1]
    found = re.search(r'skipstone\(.*?"Scanning Files": "(\d+/\d+)"', plan, re.S)
    return found[1] if found else None


def test_explain_analyze_shows_the_skipping_and_a_setting_turns_it_off(db: Database) -> None:
    plan = db.rows(f"EXPLAIN ANALYZE {LOOKUP}")[0][1]
    assert "skipstone(key)" in plan and "1/10" in plan
    assert db.rows(LOOKUP) == [(1, "k7919")]
    db.rows("SET skipstone_auto_enabled = false")
    assert scanned(db, LOOKUP) is None


def test_the_index_is_found_however_the_files_are_named(db: Database, logs: Path) -> None:
    shutil.copytree(logs, "other")
    run("index", "other/0.parquet")
    Path("link").symlink_to(logs)
    for source, expected in [
        (f"'{logs.resolve()}/*.parquet'", "1/10"),
        ("'./logs/../logs/[0-3].parquet'", "1/4"),
        ("'link/*.parquet'", "1/10"),
        ("'logs/5.parquet'", "0/1"),
        ("parquet_scan(['logs/1.parquet', 'logs/0.parquet', 'logs/0.parquet'])", "2/3"),
        ("read_parquet(['logs/*.parquet', 'other/*.parquet'])", "11/20"),
        ("'other/*.parquet'", None),
    ]:
        assert scanned(db, f"FROM {source} WHERE key = 'k7919'") == expected, source
    assert scanned(db, "FROM 'other/*.parquet' WHERE id = 5000") == "9/10"


@pytest.mark.parametrize(
    "test",
    ["key IN ('k7919', 'none')", "list_contains(['k7919'], key)", "id::HUGEINT = 5",
     "id BETWEEN 3 AND 7 AND md5(key) <> ''", "NOT id > 7", "7 > id", "id = 1 OR key = 'k0'", "id + 1 = 5",
     "id IS NULL OR id = 1", "key IS NOT DISTINCT FROM 'k7919'"],
)  # fmt: skip
def test_these_skip(db: Database, test: str) -> None:
    assert scanned(db, f"FROM 'logs/*.parquet' WHERE {test}") == "1/10"


@pytest.mark.parametrize(
    "test",
    ["key COLLATE NOCASE = 'K7919'", "upper(key) = 'K7919'", "id::VARCHAR = '1'", "id::FLOAT = 1", "key ILIKE 'K7919'",
     "key = 'k7919' AND file_index = 0", "id = 1 OR md5(key) = ''"],
)  # fmt: skip
def test_these_keep_every_file(db: Database, test: str) -> None:
    sql = f"FROM 'logs/*.parquet' WHERE {test}"
    assert scanned(db, sql) is None and db.rows(sql) == [(1, "k7919")]


def test_a_default_collation_keeps_every_file(db: Database) -> None:
    db.rows("SET default_collation = 'nocase'")
    assert db.rows("FROM 'logs/*.parquet' WHERE key IN ('K7919', 'none')") == [(1, "k7919")]


def test_a_schema_that_renames_columns_keeps_every_file(db: Database) -> None:
    schema = "MAP {'id': {name: 'key', type: 'VARCHAR', default_value: NULL}}"
    assert db.rows(f"FROM read_parquet('logs/*.parquet', schema := {schema}) WHERE key = '5'") == [("5",)]


def test_names_that_duckdb_reads_differently_keep_their_files(db: Database, tmp_path: Path) -> None:
    tables = [
        pa.table({"id": [1], "s": [{"f": 1}]}),
        pa.table([[2], [3], [4]], ["ID", "id", "s.f"]),
        pa.table({"s": [{"g": 5}], "s.f": [6]}),
        pa.table([[7], [8], [9]], ["a", "A", "a_1"]),
    ]
    Path("odd").mkdir()
    for number, table in enumerate(tables):
        pq.write_table(table, f"odd/{number}.parquet")
    run("index", "odd")
    source = "read_parquet('odd/*.parquet', union_by_name := true)"
    for test, count in [("id = 2", 1), ("id_1 = 3", 1), ("s.f IS NULL", 3), ('"s.f" IS NULL', 2), ("a_1 = 8", 1)]:
        assert db.one(f"SELECT count(*) FROM {source} WHERE {test}") == count, test


def test_a_prepared_statement_sees_the_files_as_they_are_when_it_runs(db: Database, logs: Path) -> None:
    db.rows("PREPARE sought AS SELECT count(*) FROM 'logs/*.parquet' WHERE key = $1")
    db.rows(f"PREPARE fixed AS SELECT count(*) {LOOKUP}")
    for copies in [1, 2, 3]:
        assert db.one("EXECUTE sought('k7919')") == db.one("EXECUTE fixed") == copies
        shutil.copy(logs / "0.parquet", logs / f"{copies}.parquet")
