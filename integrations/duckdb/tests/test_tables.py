"""The table functions, against read_parquet."""

import decimal
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from host import IS_DUCKDB_1, Database, needs_duckdb_2
from program import ROOT, quoted, rows


def test_index_chooses_columns_and_files_lists_what_is_left(db: Database, logs: Path) -> None:
    lookup = "FROM skipstone_files('logs', 'key = ''k7919''')"
    assert {reason for _, _, reason in db.rows(lookup)} == {"unindexed"}
    db.rows("EXPLAIN FROM skipstone_index('logs')")
    assert not Path("logs.skipstone").exists()
    assert db.rows("SELECT columns, indexed, unchanged FROM skipstone_index('logs')") == [(["key"], 10, 0)]
    assert db.rows(lookup) == [("logs/0.parquet", [0], "match")]
    assert db.rows("FROM skipstone_files('logs', 'id < 0')") == []
    assert db.rows("SELECT columns, indexed, unchanged FROM skipstone_index('logs')") == [(["key"], 0, 10)]


def test_index_takes_the_options_of_the_command_line(db: Database, logs: Path) -> None:
    options = "columns := ['id'], kind := 'Bloom', false_rate := 0.01, max_values := 5, index := 'elsewhere'"
    assert db.one(f"SELECT columns FROM skipstone_index('logs', {options})") == ["id"]
    assert [(c["kind"], c["false_rate"]) for c in rows("inspect", logs, "--index", "elsewhere")][0] == ("bloom", 0.01)
    assert db.one("SELECT reason FROM skipstone_files('logs', 'id = 5', index := 'elsewhere')") == "match"
    for options in ["columns := []", "budget := 10", "workload := 'id = 5'"]:
        assert db.one(f"SELECT columns FROM skipstone_index('logs', {options})") == []


@pytest.mark.parametrize("method", ["skipping", "correlation"])
def test_advice_is_that_of_the_command_line(db: Database, logs: Path, method: str) -> None:
    fields = ["selected", "kind", "bytes", "skipping", "gain", "correlation", "reason"]
    expected = [tuple(map(c.get, ["column", *fields])) for c in rows("advise", logs, "--method", method, "--max", 1)]
    sql = f"SELECT column_name, {', '.join(fields)} FROM skipstone_advise('logs', method := ?, max := 1)"
    assert db.rows(sql, method) == expected


@pytest.mark.parametrize("is_indexed", [False, True])
def test_scan_gives_exactly_the_matching_rows_in_order(db: Database, logs: Path, is_indexed: bool) -> None:
    if is_indexed:
        db.rows("CALL skipstone_index('logs')")
    for predicate in ["key = 'k7919'", "true", "id < 0", "key LIKE '%77%' OR id BETWEEN 400 AND 6000"]:
        for columns in ["*", "key, id, key", "count(*)", "sum(id), min(key)"]:
            expected = db.rows(f"SELECT {columns} FROM 'logs/*.parquet' WHERE {predicate}")
            assert db.rows(f"SELECT {columns} FROM skipstone_scan('logs', ?)", predicate) == expected
    assert db.rows("DESCRIBE FROM skipstone_scan('logs', 'id < 0')") == db.rows("DESCRIBE FROM 'logs/*.parquet'")
    assert db.rows("SELECT id FROM skipstone_scan('logs', 'true') LIMIT 2") == [(0,), (1,)]


def check_whole_file(db: Database, path: Path) -> None:
    scan = f"FROM skipstone_scan({quoted(path)}, 'true')"
    assert db.rows(f"DESCRIBE {scan}") == db.rows(f"DESCRIBE FROM {quoted(path)}"), path
    assert db.texts(scan) == db.texts(f"FROM {quoted(path)}"), path


def test_scan_gives_the_types_and_values_that_duckdb_wrote(db: Database, tmp_path: Path) -> None:
    values = """
        i % 3 = 0, (i % 99)::TINYINT, i::SMALLINT, i::UINTEGER, hash(i), i::FLOAT / 3, i / 7, (i % 99)::DECIMAL(4, 1),
        (-i)::DECIMAL(9, 2), i::DECIMAL(18, 3), (-i)::DECIMAL(38, 20), repeat('é', i % 15), encode(repeat('b', i % 20)),
        md5(i::VARCHAR)::UUID, DATE '1960-01-01' + i::INT, TIME '01:02:03' + to_seconds(i), to_timestamp(i),
        make_timestamp(-i * 999983), make_timestamp_ns(i), to_months(i::INT % 30) + to_days(i::INT) + to_seconds(i),
        range(i % 5), [[repeat('x', i % 14), NULL], NULL, []], MAP {i: {'in': [to_months(3)]}},
        {'a': i, 'b': CASE WHEN i % 5 > 0 THEN {'c': [i::VARCHAR]} END}"""
    plain = f"SELECT i, {values} FROM range(20000) t(i)"
    path = tmp_path / "types.parquet"
    with_nulls = f"SELECT * FROM ({plain}) WHERE i % 7 > 0 UNION ALL BY NAME FROM range(0, 20000, 7) t(i) ORDER BY i"
    names = ", ".join(f"c{number}" for number in range(len(db.rows(f"DESCRIBE {plain}"))))
    db.rows(f"COPY (FROM ({with_nulls}) t({names})) TO {quoted(path)}")
    check_whole_file(db, path)


def test_scan_gives_the_types_and_values_that_pyarrow_wrote(db: Database, tmp_path: Path) -> None:
    required = pa.struct([pa.field("inner", pa.int32(), nullable=False)])
    columns = {
        "half": pa.array(np.array([0.1, -65504, 6e-8, np.inf], np.float16)),
        "millis": pa.array([-1, 0, None, 10**12], pa.timestamp("ms")),
        "instant": pa.array([-1, 0, None, 10**12], pa.timestamp("ms", "Asia/Tokyo")),
        "time": pa.array([1, 0, None, 86_399_999], pa.time32("ms")),
        "fixed": pa.array([b"abc", None, b"\0\0\0", b"xyz"], pa.binary(3)),
        "sixteen": pa.array([b"0123456789abcdef"] * 4, pa.binary(16)),
        "wide": pa.array([decimal.Decimal("-1.5"), None, 0, 1024], pa.decimal256(50, 1)),
        "outer": pa.array([{"inner": 1}, None, {"inner": 3}, None], required),
    }
    if IS_DUCKDB_1:
        # It misreads such decimals.
        del columns["wide"]
    pq.write_table(pa.table(columns), tmp_path / "types.parquet")
    check_whole_file(db, tmp_path / "types.parquet")
    assert db.rows("SELECT \"outer\".inner FROM skipstone_scan(?, 'true')", str(tmp_path)) == [
        (1,),
        (None,),
        (3,),
        (None,),
    ]


@needs_duckdb_2
def test_scan_gives_the_values_of_public_test_files(db: Database) -> None:
    folder = ROOT.parent / "shared/data/parquet-testing"
    if not folder.exists():
        pytest.skip("../shared/data/parquet-testing is absent")
    for path in sorted(folder.rglob("*.parquet")):
        found = db.texts(f"FROM skipstone_scan({quoted(path)}, 'true')")
        # That one has dates which are too far off for DuckDB's reader.
        assert found == db.texts(f"FROM {quoted(path)}") if path.name != "int96_from_spark.parquet" else found, path


def test_scan_has_partitions_and_every_files_columns(db: Database, tmp_path: Path) -> None:
    for day, columns in [(1, {"a": [1]}), (2, {"a": [2], "b": ["x"]})]:
        (tmp_path / f"day={day}").mkdir()
        pq.write_table(pa.table(columns), tmp_path / f"day={day}" / "0.parquet")
    assert db.rows("FROM skipstone_scan(?, 'a > 0')", str(tmp_path)) == [(1, None, 1), (2, "x", 2)]
    assert db.rows("SELECT day FROM skipstone_scan(?, 'b = ''x''')", str(tmp_path)) == [(2,)]


def test_a_prepared_statement_sees_the_files_as_they_are_when_it_runs(db: Database, logs: Path) -> None:
    db.rows("CALL skipstone_index('logs')")
    db.rows("PREPARE scanned AS SELECT count(*) FROM skipstone_scan('logs', 'id = 5')")
    db.rows("PREPARE listed AS SELECT count(*) FROM skipstone_files('logs', 'id = 5')")
    for copies in [2, 3]:
        shutil.copy(logs / "0.parquet", logs / f"{copies}.parquet")
        assert db.one("EXECUTE scanned") == db.one("EXECUTE listed") == copies


def test_mistakes_are_sql_errors_with_our_message(db: Database, logs: Path) -> None:
    for function in ["skipstone_scan", "skipstone_files"]:
        db.fails(f"FROM {function}('lgos', 'id = 1')", "lgos")
        db.fails(f"FROM {function}('logs', 'id = ')", "cannot read the predicate")
        db.fails(f"FROM {function}('logs', 'id = 1; DROP TABLE t')", "cannot read the predicate")
        db.fails(f"FROM {function}('logs', 'kye = 1')", 'the nearest is "key"')
        db.fails(f"FROM {function}('logs', NULL)", "the predicate is NULL")
        db.fails(f"FROM {function}('logs', ?)", "NUL character", "key = 'k1'\0 OR id = 2")
    db.fails("FROM skipstone_scan('logs', 'lower(key) = ''a''')", "cannot evaluate")
    db.fails("FROM skipstone_index('logs', columns := ['kye'])", "kye")
    db.fails("FROM skipstone_index('logs', columns := ['key'], max := 1)", "not both")
    db.fails("FROM skipstone_index('logs', kind := 'tree')", "auto, bloom, cuckoo")
    db.fails("FROM skipstone_advise('logs', max := -1)", "max has to be")
    Path("empty").mkdir()
    db.fails("FROM skipstone_scan('empty', 'true')", "no Parquet file")
    whole = (logs / "5.parquet").read_bytes()
    (logs / "5.parquet").write_bytes(whole[:4] + bytes(2000) + whole[2004:])
    db.fails("SELECT sum(id) FROM skipstone_scan('logs', 'true')", "5.parquet")


@pytest.mark.parametrize("setting", ["enable_external_access = false", "disabled_filesystems = 'LocalFileSystem'"])
def test_a_database_that_may_not_touch_files_cannot_through_us(db: Database, logs: Path, setting: str) -> None:
    db.rows(f"SET {setting}")
    for call in ["scan('logs', 'true')", "files('logs', 'true')", "index('logs')", "advise('logs')"]:
        db.fails(f"FROM skipstone_{call}", "access to files is disabled")


def test_loading_leaves_nothing_in_the_database_and_does_not_hold_it_open(logs: Path) -> None:
    Database(path="own.duckdb").connection.close()
    db = Database(path="own.duckdb", access_mode="read_only")
    assert db.one("SELECT count(*) FROM duckdb_functions() WHERE database_name = 'own'") == 0
    assert db.one("SELECT id FROM skipstone_scan('logs', 'id = 7')") == 7
