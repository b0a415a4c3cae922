"""What is stored, how the page is shared, and the advice."""

import re

import pyarrow as pa
import pytest
from c_filters import state_body
from postgres_server import Server, Session
from scans import check, check_rows_are_found, pages, summaries

OURS = "skipstone_bloom_ops"


def noise(size: int, seed: int) -> str:
    """SQL for text that cannot be compressed."""
    return f"(SELECT left(string_agg(md5({seed} || '/' || n), ''), {size}) FROM generate_series(0, {size // 32}) n)"


def advised_pages(db: Session) -> int:
    [notice] = db.notices
    db.notices.clear()
    found = re.search(r'index "i" .* pages_per_range = (\d+) would fit', notice)
    assert found, notice
    return int(found[1])


@pytest.mark.parametrize(("keys", "form"), [(1, "hashes"), (800, "hashes"), (1000, "filter"), (5000, "filter")])
def test_a_build_and_inserts_store_the_state_that_the_library_makes(db: Session, keys: int, form: str) -> None:
    db.run(f"CREATE TABLE t (k bigint); CREATE INDEX i ON t USING brin (k {OURS})")
    db.run(f"INSERT INTO t SELECT mod(n, {keys}) FROM generate_series(1, {2 * keys}) n")
    [inserted] = summaries(db)
    db.run("REINDEX INDEX i")
    [built] = summaries(db)
    assert (built.version, built.blocks, built.rows, built.form) == (1, 126, 2 * keys, form)
    assert built.state == inserted.state and built.state[32:] == state_body(pa.array(range(keys)), 126)


def test_resummarising_forgets_deleted_keys(db: Session) -> None:
    db.run(f"CREATE TABLE t AS SELECT generate_series(1, 3000) AS k; CREATE INDEX i ON t USING brin (k {OURS})")
    db.run("DELETE FROM t WHERE k % 100 > 0")
    db.run("VACUUM t")
    assert check(db, "k = 5") == pages(db)
    db.run("SELECT brin_desummarize_range('i', 0), brin_summarize_range('i', 0)")
    assert check(db, "k = 5") == 0 and check(db, "k = 500") == pages(db) and summaries(db)[0].form == "hashes"


@pytest.mark.parametrize("columns", [2, 7, 32])
def test_columns_share_the_page(db: Session, columns: int) -> None:
    names = [f"c{number}" for number in range(columns)]
    db.run(f"CREATE TABLE t ({', '.join(f'{name} integer' for name in names)})")
    db.run(f"CREATE INDEX i ON t USING brin ({', '.join(f'{name} {OURS}' for name in names)})")
    values = ", ".join(f"nullif(n, {number}) * {number + 1}" for number in range(columns))
    db.run(f"INSERT INTO t SELECT {values} FROM generate_series(0, 600) n")
    stored = [summaries(db, number + 1)[0] for number in range(columns)]
    assert {summary.form for summary in stored} == {"filter"} and not db.notices
    assert 8152 - 80 * columns < sum(12 + len(summary.state) for summary in stored) <= 8152
    for name in [names[0], names[-1]]:
        check_rows_are_found(db, name)


@pytest.mark.parametrize("other", ["int4_minmax_ops", "int4_minmax_multi_ops(values_per_range=256)", "int4_bloom_ops"])
@pytest.mark.parametrize("is_first", [False, True])
def test_other_classes_keep_their_room(db: Session, other: str, is_first: bool) -> None:
    columns = f"k {OURS}, n {other}" if is_first else f"n {other}, k {OURS}"
    db.run(f"CREATE TABLE t (k integer, n integer); CREATE INDEX i ON t USING brin ({columns})")
    db.run("INSERT INTO t SELECT n, n * 7919 % 100003 FROM generate_series(1, 1500) n")
    for _ in ["inserted", "built"]:
        [summary] = summaries(db, 1 if is_first else 2)
        assert summary.blocks >= 56 and summary.state[32:] == state_body(pa.array(range(1, 1501)), summary.blocks)
        assert check(db, "k = 1 AND n = 7919") == pages(db)
        db.run("REINDEX INDEX i")


@pytest.mark.parametrize("key", ["NULL", "1", "-1"], ids=["null", "known", "new"])
def test_a_summary_makes_way_for_a_growing_neighbour(db: Session, key: str) -> None:
    db.run("CREATE TABLE t (k integer, note text)")
    db.run("INSERT INTO t SELECT n, 'm' FROM generate_series(1, 1500) n")
    db.run(f"CREATE INDEX i ON t USING brin (k {OURS}, note text_minmax_ops)")
    caps = [summaries(db)[0].blocks]
    for step, size in enumerate([2000, 5000, 7500, 8000, 8080]):
        db.run(f"INSERT INTO t VALUES ({key}, 'z{step}' || {noise(size, step)})")
        caps.append(summaries(db)[0].blocks)
        check_rows_are_found(db, "k", "abs(r.k) % 50 = 1")
    assert caps == [112, 56, 28, 7, 1, 0]


@pytest.mark.parametrize("keys", [(5, 7), (5, 2000), (2000, 7), (2000, 2000), (500, 500), (0, 7), (5, 0)])
@pytest.mark.parametrize("note_size", [10, 5000])
def test_rows_that_arrive_while_a_range_is_summarised_are_merged(
    server: Server, db: Session, keys: tuple[int, int], note_size: int
) -> None:
    scanned, arriving = keys
    db.run(
        """CREATE FUNCTION held(k integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS
           $$ BEGIN IF k = -1 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN nullif(k, -1); END $$"""
    )
    db.run("CREATE TABLE t (k integer, note text)")
    db.run(f"INSERT INTO t SELECT generate_series(1, {scanned}), 'a' UNION ALL SELECT -1, 'a'")
    db.run(f"CREATE INDEX i ON t USING brin (held(k) {OURS}, note text_minmax_ops)")
    db.run("SELECT brin_desummarize_range('i', 0), pg_advisory_lock(1)")

    # The scan stops at its last row, having fixed the rows that it will see, until the others are in.
    summariser = server.connect().connection.pgconn
    summariser.send_query(b"SELECT brin_summarize_range('i', 0)")
    while not db.one("SELECT count(*) FROM pg_locks WHERE NOT granted"):
        pass
    db.run(f"INSERT INTO t VALUES (NULL, 'a'), (NULL, 'z' || {noise(note_size, 0)})")
    db.run(f"INSERT INTO t SELECT generate_series({scanned + 1}, {scanned + arriving}), 'a'")
    db.run("SELECT pg_advisory_unlock(1)")
    result = summariser.get_result()
    assert result and result.get_value(0, 0) == b"1"
    summariser.finish()

    [summary] = summaries(db)
    assert summary.blocks == 112 or note_size > 10
    assert summary.blocks >= 28
    assert summary.state[32:] == state_body(pa.array(range(1, scanned + arriving + 1)), summary.blocks)
    assert check(db, "held(k) IS NULL") == pages(db)


def test_a_parallel_build_stores_what_a_serial_one_does(db: Session) -> None:
    if int(db.one("SHOW server_version_num")) < 170000:
        pytest.skip("BRIN builds in parallel from PostgreSQL 17")
    db.run("CREATE TABLE t (k integer, few integer) WITH (parallel_workers = 3)")
    db.run("INSERT INTO t SELECT n, nullif(n / 1000 % 3, 0) FROM generate_series(1, 400000) n")
    db.run("SET maintenance_work_mem = '256MB'; SET client_min_messages = debug1")
    built = []
    for workers in [0, 3]:
        db.run(f"DROP INDEX IF EXISTS i; SET max_parallel_maintenance_workers = {workers}")
        db.notices.clear()
        db.run(f"CREATE INDEX i ON t USING brin (k {OURS}, few {OURS}) WITH (pages_per_range = 50)")
        assert ("3 parallel workers" in str(db.notices)) == (workers > 0) and "would fit" in str(db.notices)
        built.append((summaries(db, 1), summaries(db, 2), check(db, "few IS NULL")))
    assert built[0] == built[1]


@pytest.mark.parametrize(("rows_a_key", "first"), [(1, 128), (1, 131072), (10, 1000)])
def test_the_build_names_a_range_size_that_fits(db: Session, rows_a_key: int, first: int) -> None:
    db.run(f"CREATE TABLE t AS SELECT n / {rows_a_key} AS k FROM generate_series(1, 250000) n")
    create = f"CREATE INDEX i ON t USING brin (k {OURS}) WITH (pages_per_range = {{}})"
    db.run("SET max_parallel_maintenance_workers = 0;" + create.format(first))
    advised = advised_pages(db)
    db.run("DROP INDEX i;" + create.format(advised))
    assert not db.notices
    share = sum(check(db, f"k = -{key}") for key in range(1, 4)) / 3 / pages(db)
    # 226 rows fill a page, and 126 blocks hold 6,390 keys at 1%.
    assert share < 0.1 and 0.8 < advised * 226 / rows_a_key / 6390 <= 1.02


def test_a_vacuum_gives_the_advice_and_an_insert_does_not(db: Session) -> None:
    db.run(f"CREATE TABLE t (k integer); CREATE INDEX i ON t USING brin (k {OURS}) WITH (pages_per_range = 50)")
    db.run("INSERT INTO t SELECT generate_series(1, 40000)")
    assert not db.notices
    db.run("VACUUM t")
    assert 24 <= advised_pages(db) <= 28


def test_the_build_says_when_no_range_size_fits(db: Session) -> None:
    db.run("CREATE TABLE t AS SELECT generate_series(1, 30000) AS k")
    db.run(f"CREATE INDEX i ON t USING brin ({', '.join([f'k {OURS}'] * 32)})")
    [notice] = db.notices
    assert "index fewer columns" in notice


@pytest.mark.parametrize("offset", [-8, 40], ids=["unknown version", "damaged hash"])
def test_an_unreadable_summary_matches_every_key(server: Server, db: Session, offset: int) -> None:
    db.run(f"CREATE TABLE t AS SELECT generate_series(1, 9) AS k; CREATE INDEX i ON t USING brin (k {OURS})")
    assert check(db, "k = 0") == 0
    file = server.data / db.one("SELECT pg_relation_filepath('i')")
    db.run("CHECKPOINT")
    server.crash()
    data = bytearray(file.read_bytes())
    data[data.index(b"SKAB") + offset] ^= 2
    file.write_bytes(data)
    server.start()
    db = server.connect()
    assert all(check(db, f"k = {key}") == 1 for key in range(10))
    db.run("INSERT INTO t VALUES (10)")
    assert [summary.form for summary in summaries(db)] == ["none"] and check(db, "k = 10") == 1
