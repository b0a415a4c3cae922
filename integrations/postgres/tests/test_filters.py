"""The aggregate and the probes, against the shared library."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any
from uuid import UUID

import pyarrow as pa
import pytest
from c_filters import answers, bloom, cuckoo, sparse_bloom
from postgres_server import Server, Session
from psycopg import errors

NUMBERS = range(-150, 150)
MOMENTS = [datetime(1985, 1, 1) + timedelta(days=99 * n, microseconds=n) for n in NUMBERS]
COLUMNS: dict[str, tuple[list[Any], pa.DataType]] = {
    "boolean": ([True, False], pa.bool_()),
    "smallint": (list(NUMBERS), pa.int16()),
    "integer": ([n << 20 for n in NUMBERS], pa.int32()),
    "bigint": ([n << 50 for n in NUMBERS], pa.int64()),
    "real": ([n / 4 for n in NUMBERS], pa.float32()),
    "double precision": ([float("nan"), -0.0, *(n / 7 for n in NUMBERS)], pa.float64()),
    "date": ([date(1985, 1, 1) + timedelta(days=99 * n) for n in NUMBERS], pa.date32()),
    "time": ([time(n % 24, microsecond=n + 150) for n in NUMBERS], pa.time64("us")),
    "timestamp": (MOMENTS, pa.timestamp("us")),
    "timestamptz": (MOMENTS, pa.timestamp("us", "UTC")),
    "uuid": ([UUID(int=(n + 150) * 7**40) for n in NUMBERS], pa.binary(16)),
    "text": (["", "long " * 9000, *(f"é{n} " for n in NUMBERS)], pa.string()),
    "varchar": ([str(n) for n in NUMBERS], pa.string()),
    "char(9)": ([str(n) for n in NUMBERS], pa.string()),
    "bytea": ([bytes(n + 150) for n in NUMBERS], pa.binary()),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_filters_and_answers_are_the_librarys(db: Session, kind: str) -> None:
    values, arrow_type = COLUMNS[kind]
    array = pa.array([value.bytes if isinstance(value, UUID) else value for value in values], arrow_type)
    db.run(f"SET timezone = UTC; CREATE TABLE t (n serial, k {kind})")
    db.run(f"INSERT INTO t (k) SELECT unnest(%s::{kind}[])", [*values, None])
    db.run("SET timezone = 'Asia/Tokyo'")
    assert db.run("SELECT skipstone_bloom_agg(k), skipstone_bloom_agg(k, 0.2) FROM t") == [
        (bloom(array), bloom(array, 0.2))
    ]
    half = array[: len(array) // 2]
    filters = [("bloom", bloom(half, 0.1)), ("cuckoo", cuckoo(half))]
    if kind != "boolean":
        filters.append(("bloom", bloom(half, layout=1)))
    for name, data in filters:
        found = db.one(f"SELECT array_agg(skipstone_{name}_may_contain(%s, k) ORDER BY n) FROM t", data)
        # Text is also asked for without its padding.
        trimmed = pa.array([value.rstrip(" ") for value in values]) if arrow_type == pa.string() else array
        expected = map(max, answers(name, data, array), answers(name, data, trimmed))
        assert found == [*expected, None] and all(found[: len(half)]) and False in found


def test_infinities_are_duckdbs(db: Session) -> None:
    for kind, arrow_type, most in [("date", pa.date32(), 2**31 - 1), ("timestamp", pa.timestamp("us"), 2**63 - 1)]:
        built = db.one(f"SELECT skipstone_bloom_agg(k) FROM unnest('{{infinity, -infinity}}'::{kind}[]) k")
        assert built == bloom(pa.array([most, -most], arrow_type))


def test_text_is_utf8_in_any_database(server: Server, db: Session) -> None:
    db.run("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
    latin, expected = server.connect("latin"), bloom(pa.array(["déjà"]))
    latin.run("CREATE EXTENSION skipstone")
    assert latin.one("SELECT skipstone_bloom_agg('déjà'::text)") == expected
    assert latin.one("SELECT skipstone_bloom_may_contain(%s, 'déjà')", expected)


def test_a_uuid_is_found_by_its_text(db: Session) -> None:
    key = UUID(int=7**45)
    probe = "SELECT skipstone_bloom_may_contain(skipstone_bloom_agg(%s), %s)"
    assert db.one(probe, key, str(key).upper()) and not db.one(probe, key, str(UUID(int=1)))
    assert db.one(probe, key, key.hex) and db.one(probe, key, f"{{{key}}}")
    assert not db.one(probe, key, "g" + str(key)[1:])


def test_no_keys_give_an_empty_filter(db: Session) -> None:
    assert db.one("SELECT skipstone_bloom_agg(NULL::integer)") == bloom(pa.array([], pa.int32()))
    assert db.one("SELECT skipstone_bloom_may_contain(skipstone_bloom_agg(1), 1) WHERE false") is False


@pytest.mark.parametrize("groups", [1, 7])
def test_parallel_workers_give_the_same_bytes(db: Session, groups: int) -> None:
    db.run(
        f"CREATE TABLE t WITH (parallel_workers = 2) AS SELECT n, n % {groups} AS g FROM generate_series(0, 99999) n"
    )
    db.run("ANALYZE t; SET parallel_setup_cost = 0; SET parallel_leader_participation = off")
    sql = "SELECT skipstone_bloom_agg(n, 0.001) FROM t GROUP BY g ORDER BY g"
    plan = db.plan(sql)
    assert any(node.get("Partial Mode") == "Partial" for node in plan)
    assert any(node.get("Workers Launched") for node in plan)
    assert db.run(sql) == [(bloom(pa.array(range(g, 100000, groups)), 0.001),) for g in range(groups)]


def test_a_window_gets_a_filter_of_each_frame(db: Session) -> None:
    for frame, width in [("UNBOUNDED", 300), ("2", 2)]:
        rows = db.run(
            f"SELECT skipstone_bloom_agg(n) OVER (ORDER BY n ROWS {frame} PRECEDING) FROM generate_series(0, 299) n"
        )
        assert rows == [(bloom(pa.array(range(max(0, n - width), n + 1))),) for n in range(300)]


@pytest.mark.parametrize("storage", ["EXTERNAL", "EXTENDED"])
@pytest.mark.parametrize("capacity", [10, 3000, 1_000_000])
def test_each_row_is_asked_about_its_own_filter(db: Session, storage: str, capacity: int) -> None:
    """The filters are of one size, and lie in the row or a TOAST table, plain or compressed."""
    db.run(f"CREATE TABLE f (g integer, filter bytea); ALTER TABLE f ALTER filter SET STORAGE {storage}")
    filters = [sparse_bloom(pa.array(range(g, 30, 3)), capacity) for g in range(3)]
    for g, data in enumerate(filters):
        db.run("INSERT INTO f VALUES (%s, %s)", g, data)
    db.run(
        """CREATE FUNCTION ask(filter bytea, key integer) RETURNS boolean LANGUAGE plpgsql AS
           $$ BEGIN RETURN skipstone_bloom_may_contain(filter, key); END $$"""
    )
    expected = [(answers("bloom", data, pa.array(range(30))),) for data in filters]
    for probe in ["skipstone_bloom_may_contain(filter, n)", "ask(filter, n)", "ask(filter || '', n)"]:
        sql = f"SELECT array_agg({probe} ORDER BY n) FROM f, generate_series(0, 29) n GROUP BY g ORDER BY g"
        assert db.run(sql) == expected


def test_a_damaged_filter_is_noticed_after_its_intact_twin(db: Session) -> None:
    intact = sparse_bloom(pa.array([1]), 10_000)
    with pytest.raises(errors.InvalidBinaryRepresentation, match="checksum"):
        db.run("SELECT skipstone_bloom_may_contain(set_byte(%s, 5000, n), 1) FROM generate_series(0, 1) n", intact)


def test_a_damaged_filter_in_the_place_of_a_good_one_never_says_absent(db: Session) -> None:
    db.run("""
        CREATE TABLE f (id int, f bytea);
        ALTER TABLE f ALTER f SET STORAGE plain;
        INSERT INTO f SELECT 1, skipstone_bloom_agg(x) FROM generate_series(1, 2000) x;
        INSERT INTO f SELECT 2, overlay(f PLACING decode(repeat('00', length(f) - 100), 'hex') FROM 101) FROM f""")
    with suppress(errors.InvalidBinaryRepresentation):
        db.run("""
            DO $$ DECLARE bytes bytea; BEGIN FOR n IN 1..2 LOOP
                bytes := NULL;
                SELECT f INTO bytes FROM f WHERE id = n;
                ASSERT skipstone_bloom_may_contain(bytes, 7);
            END LOOP; END $$""")


def test_a_padded_string_is_found_as_clients_read_it(db: Session) -> None:
    assert db.one("SELECT skipstone_bloom_may_contain(skipstone_bloom_agg('ab'::char(5)), 'ab   ')")


INTEGERS, FLOATS = "(SELECT skipstone_bloom_agg(1))", "(SELECT skipstone_bloom_agg(1::real))"


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        (f"skipstone_bloom_may_contain({INTEGERS}, 'one')", "holds integer keys and cannot take byte-string"),
        (f"skipstone_bloom_may_contain({INTEGERS}, 1::float8)", "cannot take floating-point"),
        ("skipstone_bloom_may_contain(skipstone_bloom_agg(current_date), now())", "date keys and cannot take"),
        (f"skipstone_bloom_may_contain({INTEGERS}, 1.5)", "cannot be of type numeric"),
        (f"skipstone_bloom_may_contain(set_bit({INTEGERS}, 700, 1), 1)", "checksum"),
        (f"skipstone_bloom_may_contain(substr({INTEGERS}, 1, 70), 1)", "cut short"),
        ("skipstone_bloom_may_contain('', 1)", "not a Skipstone Bloom filter"),
        (f"skipstone_cuckoo_may_contain({INTEGERS}, 1)", "not a Skipstone cuckoo filter"),
        (
            f"skipstone_bloom_may_contain(f, 1) FROM (VALUES ({INTEGERS}), ({INTEGERS}), ({FLOATS})) filters (f)",
            "holds floating-point keys",
        ),
        ("skipstone_bloom_agg(ARRAY[1])", "cannot be of type integer"),
        ("skipstone_bloom_agg('a' COLLATE loose || '')", 'nondeterministic collation "loose"'),
        ("skipstone_bloom_agg(1, 0)", "above 0"),
        ("skipstone_bloom_agg(1, NULL)", "above 0"),
        ("skipstone_bloom_agg(1, 1)", "below 1"),
        ("skipstone_bloom_agg(1, 'NaN')", "not NaN"),
        ("skipstone_bloom_agg(n, n / 10.0) FROM generate_series(1, 2) n", "the same in every row"),
    ],
)
def test_bad_input_is_an_error_that_names_the_cause(db: Session, sql: str, words: str) -> None:
    db.run("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
    with pytest.raises(errors.Error, match=words):
        db.run(f"SELECT {sql}")
