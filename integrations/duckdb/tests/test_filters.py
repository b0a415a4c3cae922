"""Bloom and cuckoo filters as BLOBs, against the library's own."""

import uuid
from pathlib import Path

import c_filters
import pyarrow as pa
import pytest
from host import IS_DUCKDB_1, Database, needs_duckdb_2


def serialized(kind: str, values: pa.Array) -> bytes:
    return c_filters.cuckoo(values) if kind == "cuckoo" else c_filters.bloom(values)


@pytest.mark.parametrize("kind", ["bloom", "cuckoo"])
def test_integers_of_any_type_find_their_keys_and_other_types_are_refused(db: Database, kind: str) -> None:
    blob, probe = serialized(kind, pa.array(range(0, 20_000, 2), pa.int32())), f"skipstone_{kind}_may_contain"
    for integer in ["SMALLINT", "USMALLINT", "INTEGER", "BIGINT", "UBIGINT", "HUGEINT", "UHUGEINT", "DECIMAL(9, 0)"]:
        found = f"SELECT i % 2, count(*) FROM range(20000) t(i) WHERE {probe}(?, i::{integer}) GROUP BY 1"
        counts = dict(db.rows(found, blob))
        assert counts[0] == 10_000 and counts.get(1, 0) < 200, integer
    for other in ["2.0::DOUBLE", "2.0", "'2'", "DATE '1970-01-03'"]:
        db.fails(f"SELECT {probe}(?, {other})", "keys", blob)
    db.fails(f"SELECT {probe}(?, [2])", "a key is a number", blob)
    db.fails(f"SELECT {probe}(?, 'a'::ENUM('a'))", "cast it to VARCHAR", blob)


@pytest.mark.parametrize("kind", ["bloom", "cuckoo"])
def test_each_row_has_its_own_filter_and_nulls_give_null(db: Database, kind: str) -> None:
    db.rows("CREATE TABLE filters (number INT, filter BLOB)")
    for number in range(40):
        db.rows(
            "INSERT INTO filters VALUES (?, ?)", number, serialized(kind, pa.array([f"a rather long key {number}"]))
        )
    db.rows("INSERT INTO filters VALUES (40, NULL)")
    answers = f"""SELECT number, i, skipstone_{kind}_may_contain(filter, 'a rather long key ' || nullif(i, 99))
                  FROM filters, range(100) t(i)"""
    wrong = 0
    for number, sought, answer in db.rows(answers):
        assert (answer is None) == (number == 40 or sought == 99) and (answer or number != sought or number == 40)
        wrong += bool(answer) and number != sought
    assert wrong < 10


@pytest.mark.parametrize("kind", ["bloom", "cuckoo"])
def test_a_damaged_filter_is_an_error_also_beside_a_sound_one(db: Database, kind: str) -> None:
    sound = serialized(kind, pa.array(range(1000)))
    for damaged in [b"", b"text", sound[:-1], sound[:-1] + bytes([sound[-1] ^ 1]), b"SKXX" + sound[4:]]:
        db.fails(f"SELECT skipstone_{kind}_may_contain(unnest(?), 5)", "filter", [sound, damaged])
    # In the second chunk, the damaged one lies where the sound one lay.
    either = f"from_hex(CASE WHEN i < 2048 THEN '{sound.hex()}' ELSE '{sound[:-1].hex()}{sound[-1] ^ 1:02x}' END)"
    db.fails(f"SELECT count(*) FROM range(4096) t(i) WHERE skipstone_{kind}_may_contain({either}, 5)", "filter")


def test_a_uuid_is_found_also_when_it_is_written_as_text(db: Database) -> None:
    key = uuid.UUID("8e984725-c51c-4bf4-9960-e1c80e27aba0")
    blob = serialized("bloom", pa.array([key.bytes], pa.binary(16)))
    probes = [f"'{key}'::UUID", f"'{key}'", f"upper('{{{key.hex}}}')", f"'{uuid.UUID(int=5)}'"]
    assert [db.one(f"SELECT skipstone_bloom_may_contain(?, {probe})", blob) for probe in probes] == [True] * 3 + [False]


def test_aggregates_are_registered_only_where_they_are_safe(db: Database) -> None:
    aggregates = "FROM duckdb_functions() WHERE function_name LIKE 'skipstone%' AND function_type = 'aggregate'"
    assert db.one(f"SELECT count(DISTINCT function_name) {aggregates}") == (0 if IS_DUCKDB_1 else 3)


@needs_duckdb_2
@pytest.mark.parametrize(
    "key",
    ["i", "(i % 100)::TINYINT", "i::HUGEINT", "i / 3", "i::FLOAT", "i::DECIMAL(12, 2)", "i % 2 = 0", "'key ' || i * i",
     "encode(i::VARCHAR)", "DATE '2000-01-01' + i::INT", "to_timestamp(i)", "make_timestamp(i)::TIMESTAMP_NS"],
)  # fmt: skip
def test_threads_build_the_very_bytes_that_the_library_does(db: Database, key: str) -> None:
    db.rows(f"CREATE TABLE t AS SELECT CASE WHEN i % 9 > 0 THEN {key} END AS key FROM range(300000) t(i)")
    blob = db.one("SELECT skipstone_bloom_agg(key) FROM t")
    assert blob == serialized("bloom", pa.table(db.connection.sql("FROM t"))["key"].combine_chunks())
    assert db.one("SELECT bool_and(skipstone_bloom_may_contain(?, key)) FROM t", blob)
    scattered = (
        "SELECT DISTINCT skipstone_bloom_agg(key) FROM (SELECT key, unnest([1, 2]) AS copy FROM t) GROUP BY copy"
    )
    assert db.one(scattered) == blob


@needs_duckdb_2
def test_a_filter_for_each_file(db: Database, logs: Path) -> None:
    db.rows(
        "CREATE TABLE f AS SELECT filename, skipstone_bloom_agg(key, 1e-6) AS filter FROM 'logs/*.parquet' GROUP BY 1"
    )
    assert db.one("SELECT filename FROM f WHERE skipstone_bloom_may_contain(filter, 'k7919')") == "logs/0.parquet"
    pairs = "SELECT count(*) FROM f, 'logs/*.parquet' WHERE skipstone_bloom_may_contain(filter, key)"
    assert 10_000 <= db.one(pairs) < 10_005


@needs_duckdb_2
def test_windows_orders_and_no_rows(db: Database) -> None:
    for window in ["()", "(ORDER BY i ROWS 40 PRECEDING)", "(PARTITION BY i % 3 ORDER BY i)"]:
        framed = f"SELECT i, skipstone_bloom_agg(i) OVER {window} AS filter FROM range(3000) t(i)"
        assert db.one(f"SELECT bool_and(skipstone_bloom_may_contain(filter, i)) FROM ({framed})")
    forms = ["i", "i ORDER BY -i", "DISTINCT i"]
    assert len({db.one(f"SELECT skipstone_bloom_agg({form}) FROM range(5000) t(i)") for form in forms}) == 1
    assert db.one("SELECT skipstone_bloom_may_contain(skipstone_bloom_agg(i), 1) FROM range(0) t(i)") is False
    for rate, words in [("2", "false rate"), ("0", "above 0"), ("NULL", "is NULL"), ("i / 100", "same in every row")]:
        db.fails(f"SELECT skipstone_bloom_agg(i, {rate}) FROM range(1, 5) t(i)", words)
