"""The PostgreSQL extension against what the server has built in, side by side in a throw-away server.

Usage: make -C integrations/postgres bench [SECTIONS="unique filled clustered inserts filters unusual"]
"""

import statistics
import sys
from collections.abc import Callable
from functools import partial

from commands import seconds
from postgres_server import Session, running_server

ROWS = 3_000_000
LOOKUPS = 40
BUILT_IN, OURS = "brin (id uuid_bloom_ops)", "brin (id skipstone_bloom_ops)"
INDEX_HEADING = "| Index | Build, ms | kB | Heap blocks a lookup | Lookup, ms |\n|---|--:|--:|--:|--:|"


def best_times(db: Session, queries: list[str], reset: str = "SELECT") -> list[float]:
    """In milliseconds. The queries take three turns."""

    def turn(sql: str) -> float:
        db.run(reset)
        return 1e3 * seconds(partial(db.run, sql))

    return [min(times) for times in zip(*([turn(sql) for sql in queries] for _ in range(3)), strict=True)]


def create_table(db: Session) -> None:
    db.run("DROP TABLE IF EXISTS t; CREATE TABLE t (id uuid, n bigint, payload text)")


def fill(db: Session, rows_a_key: int) -> None:
    """Seventy rows fill a page."""
    key = f"md5((i / {rows_a_key})::text)::uuid"
    db.run(f"INSERT INTO t SELECT {key}, i, repeat('x', 60) FROM generate_series(0, {ROWS - 1}) i")


def report_index(db: Session, name: str, milliseconds: float, rows_a_key: int) -> None:
    keys = [number * (ROWS // rows_a_key - 1) // LOOKUPS for number in range(LOOKUPS)]
    lookups = [f"SELECT count(payload) FROM t WHERE id = md5('{key}')::uuid" for key in keys]
    db.run("SET enable_seqscan = off; SET enable_indexscan = off")
    assert all(db.one(sql) == rows_a_key for sql in lookups)
    blocks = statistics.mean(map(db.heap_blocks, lookups))
    lookup = 1e3 * statistics.mean(seconds(partial(db.run, sql)) for sql in lookups)
    db.run("RESET enable_seqscan; RESET enable_indexscan")
    size = db.one("SELECT pg_relation_size('i')") / 1e3
    print(f"| {name} | {milliseconds:,.0f} | {size:,.0f} | {blocks:,.0f} | {lookup:.2f} |", flush=True)


def race_indexes(db: Session, rows_a_key: int, indexes: dict[str, str]) -> None:
    create_table(db)
    fill(db, rows_a_key)
    db.run("VACUUM ANALYZE t")
    print(INDEX_HEADING)
    builds = [f"CREATE INDEX i ON t USING {index}" for index in indexes.values()]
    for name, build, time in zip(indexes, builds, best_times(db, builds, "DROP INDEX IF EXISTS i"), strict=True):
        db.run(f"DROP INDEX i; {build}")
        report_index(db, name, time, rows_a_key)


def unique(db: Session) -> None:
    advised = f"{OURS} WITH (pages_per_range = 86)"
    race_indexes(db, 1, {"Built-in": BUILT_IN, "Ours": OURS, "Ours, 86 pages a range": advised, "btree": "btree (id)"})
    print(*{notice for notice in db.notices if "would fit" in notice}, sep="\n")


def clustered(db: Session) -> None:
    race_indexes(db, 100, {"Built-in": BUILT_IN, "Ours": OURS, "btree": "btree (id)"})


def filled(db: Session) -> None:
    """The index is made first, and its build is the time of the INSERT and the VACUUM."""
    print(INDEX_HEADING)
    best = {BUILT_IN: float("inf"), OURS: float("inf")}
    for is_last in [False, False, True]:
        for name, index in [("Built-in", BUILT_IN), ("Ours", OURS)]:
            create_table(db)
            db.run(f"CREATE INDEX i ON t USING {index}; CHECKPOINT")
            best[index] = min(best[index], seconds(partial(fill, db, 1)) + seconds(partial(db.run, "VACUUM t")))
            if is_last:
                report_index(db, name, 1e3 * best[index], 1)


def inserts(db: Session) -> None:
    """Into the first range, which is summarised from the start."""
    print("| Distinct keys | Built-in, µs a row | Ours | Ratio |\n|--:|--:|--:|--:|")
    create_table(db)
    rows = 8000
    for distinct in [80, 800, rows]:
        insert = f"INSERT INTO t SELECT md5(mod(i, {distinct})::text)::uuid FROM generate_series(1, {rows}) i"
        queries = [f"CREATE INDEX i ON t USING {index}; {insert}" for index in [BUILT_IN, OURS]]
        peer, own = (1e3 * time / rows for time in best_times(db, queries, "DROP INDEX IF EXISTS i; TRUNCATE t"))
        print(f"| {distinct:,} | {peer:.1f} | {own:.1f} | {peer / own:.2f}x |", flush=True)


def filters(db: Session) -> None:
    print("| Job | Ours, ms | PostgreSQL, ms | What PostgreSQL does | Ratio |\n|---|--:|--:|---|--:|")
    create_table(db)
    fill(db, 1)
    db.run("VACUUM ANALYZE t")
    for name, key in [("bigint", "n"), ("uuid", "id")]:
        db.run(f"DROP TABLE IF EXISTS few, f; CREATE TABLE few AS SELECT {key} FROM t WHERE n % 8 = 0; ANALYZE few")
        db.run(f"CREATE TABLE f AS SELECT skipstone_bloom_agg({key}) AS filter FROM few")
        build = f"SELECT length(skipstone_bloom_agg({key})) FROM t"
        probe = f"SELECT count(*) FROM t WHERE skipstone_bloom_may_contain((SELECT filter FROM f), {key})"
        for job, own_sql, peer_job, peer_sql in [
            ("build", build, "counts distinct keys", f"SELECT count(DISTINCT {key}) FROM t"),
            ("build", build, "only counts the keys", f"SELECT count({key}) FROM t"),
            ("probe", probe, "joins with the filter's keys", f"SELECT count(*) FROM t WHERE {key} IN (TABLE few)"),
        ]:
            own, peer = best_times(db, [own_sql, peer_sql])
            print(f"| Bloom {job}, {name} | {own:.0f} | {peer:.0f} | {peer_job} | {peer / own:.2f}x |", flush=True)


def unusual(db: Session) -> None:
    print("| Keys | BRIN build, ms | Ratio | Bloom build, ms | Ratio | Bloom probe, ms | Ratio |\n|---|" + "--:|" * 6)
    for name, key, rows in [
        ("Sorted", "i::int8", ROWS),
        ("All equal", "7::int8", ROWS),
        ("All null", "NULL::int8", ROWS),
        ("Text of 1 kB", "repeat(md5(i::text), 32)", ROWS // 10),
    ]:
        db.run(f"DROP TABLE IF EXISTS t, few, f; CREATE TABLE t AS SELECT {key} id FROM generate_series(1, {rows}) i")
        db.run(f"CREATE TABLE few AS TABLE t LIMIT {rows // 8}")
        db.run("CREATE TABLE f AS SELECT skipstone_bloom_agg(id) FROM few")
        db.run("VACUUM ANALYZE")
        built_in = BUILT_IN.replace("uuid", "int8" if "int8" in key else "text")
        pairs = [
            [f"CREATE INDEX i ON t USING {index}" for index in [OURS, built_in]],
            ["SELECT length(skipstone_bloom_agg(id)) FROM t", "SELECT count(DISTINCT id) FROM t"],
            [
                f"SELECT count(*) FROM t WHERE {test}"
                for test in ["skipstone_bloom_may_contain((TABLE f), id)", "id IN (TABLE few)"]
            ],
        ]
        times = (best_times(db, pair, "DROP INDEX IF EXISTS i") for pair in pairs)
        print(f"| {name} |", *(f"{own:.0f} | {peer / own:.2f}x |" for own, peer in times), flush=True)


SECTIONS: list[Callable[[Session], None]] = [unique, filled, clustered, inserts, filters, unusual]

# One process a query, with the table in shared buffers and room for the peers' sorts and hash tables.
with running_server(
    shared_buffers="1GB",
    work_mem="256MB",
    max_wal_size="8GB",
    max_parallel_workers_per_gather="0",
    max_parallel_maintenance_workers="0",
) as server:
    session = server.connect()
    session.run("CREATE EXTENSION skipstone")
    print("PostgreSQL", session.one("SHOW server_version"))
    for section in SECTIONS:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{section.__name__}\n")
            section(session)
