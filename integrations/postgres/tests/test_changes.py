"""Random changes, several connections, crashes and cancels."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest
from postgres_server import Server, Session
from psycopg import errors
from scans import check, check_rows_are_found, pages, summaries


def create(db: Session, pages_per_range: int) -> None:
    db.run("CREATE TABLE t (k integer, name text, writer integer)")
    db.run(
        f"""CREATE INDEX i ON t USING brin (k skipstone_bloom_ops, name skipstone_bloom_ops, writer)
            WITH (pages_per_range = {pages_per_range})"""
    )


def change(db: Session, random: Random, writer: int) -> None:
    """Each writer has rows of its own, so that none waits for another."""
    start, count = random.randrange(100_000), random.choice([1, 20, 400])
    insert = f"""INSERT INTO t SELECT nullif(n, {start + 7}), 'n' || nullif(n / 8, {start // 8}), {writer}
                 FROM generate_series({start}, {start + count}) n"""
    some = f"writer = {writer} AND k % 13 = {random.randrange(13)}"
    statements = [
        *[insert] * 3,
        f"BEGIN; {insert}; ROLLBACK",
        f"UPDATE t SET k = k + {start} WHERE {some}",
        f"UPDATE t SET name = {random.choice(['NULL', 'k'])} WHERE {some}",
        f"DELETE FROM t WHERE {some}",
        "VACUUM t",
        "SELECT brin_summarize_new_values('i')",
        f"SELECT brin_desummarize_range('i', {random.randrange(30)})",
    ]
    db.run(random.choice(statements))


def check_everything(db: Session, random: Random) -> None:
    for column in ["k", "name"]:
        check_rows_are_found(db, column, f"(r.ctid::text::point)[1]::integer % 11 = {random.randrange(11)}")
        check(db, f"{column} IS NULL")
        check(db, f"{column} IS NOT NULL")
    check(db, f"k = ANY ('{{{', '.join(str(random.randrange(100_000)) for _ in range(50))}}}')")


@pytest.mark.parametrize("pages_per_range", [1, 3, 8, 128])
def test_the_index_agrees_with_a_scan_under_random_changes(db: Session, pages_per_range: int) -> None:
    random = Random(pages_per_range)
    create(db, pages_per_range)
    for _ in range(3):
        for _ in range(40):
            change(db, random, 0)
        check_everything(db, random)
    db.run("SELECT brin_summarize_new_values('i')")
    assert sum(check(db, f"k = -{key}") for key in range(1, 11)) < 5 * pages(db)


def test_the_index_agrees_with_a_scan_under_concurrent_changes(server: Server, db: Session) -> None:
    create(db, 4)

    def work(writer: int) -> None:
        session, random = server.connect(), Random(writer)
        for step in range(60):
            change(session, random, writer)
            if step % 10 == 9:
                with session.connection.transaction():
                    session.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                    keys = session.one(f"SELECT array_agg(k)::text FROM t WHERE k % 97 = {step}")
                    check(session, f"k = ANY ('{keys or '{0}'}')")
        session.connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    check_everything(db, Random(0))


def test_recovery_restores_every_summary(server: Server, db: Session) -> None:
    random = Random(7)
    create(db, 6)
    for _ in range(2):
        for _ in range(50):
            change(db, random, 0)
        # A commit that has written flushes the log so far.
        db.run("INSERT INTO t VALUES (0, 'last', 0)")
        before = summaries(db, 1), summaries(db, 2)
        server.crash()
        server.start()
        db = server.connect()
        assert (summaries(db, 1), summaries(db, 2)) == before
        check_everything(db, random)


# Each is cancelled at the last row, and holds some megabytes of the library's memory by then or has gone through them.
STOP = "CASE WHEN k < 150000 THEN k ELSE stop(k) END"
CANCELLED = {
    "aggregate": f"SELECT skipstone_bloom_agg({STOP}) FROM t",
    "groups": f"SELECT skipstone_bloom_agg({STOP}) FROM t GROUP BY k % 500",
    "probe": f"SELECT count(*) FROM t WHERE skipstone_bloom_may_contain((TABLE filter), {STOP})",
    "build": f"CREATE INDEX ON t USING brin (({STOP}) skipstone_bloom_ops) WITH (pages_per_range = 4)",
}


@pytest.mark.parametrize("job", CANCELLED)
def test_a_cancelled_query_leaks_nothing(db: Session, job: str) -> None:
    db.run("CREATE TABLE t AS SELECT generate_series(1, 150000) AS k")
    db.run("CREATE TABLE filter AS SELECT skipstone_bloom_agg(k, 1e-7) FROM t")
    db.run(
        """CREATE FUNCTION stop(k integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS
           $$ BEGIN PERFORM pg_cancel_backend(pg_backend_pid()), pg_sleep(60); RETURN k; END $$"""
    )
    status = Path(f"/proc/{db.one('SELECT pg_backend_pid()')}/status")

    def kilobytes_after(cancels: int) -> int:
        for _ in range(cancels):
            with pytest.raises(errors.QueryCanceled):
                db.run(CANCELLED[job])
        return int(re.findall(r"VmData:\s*(\d+)", status.read_text())[0])

    warm = kilobytes_after(3)
    assert kilobytes_after(15) - warm < 5000
