"""The DuckDB extensions against DuckDB alone, in one process with two threads.

Usage: in_duckdb.py WEBLOGS WEBLOGS_WITH_FILTERS
"""

import ctypes
import os
import sys
import tempfile
from pathlib import Path

import duckdb
from commands import quoted, seconds

BUILD = Path(__file__).resolve().parents[1] / "integrations/duckdb/build"

ctypes.CDLL(sys.modules["_duckdb"].__file__, mode=os.RTLD_GLOBAL | os.RTLD_NOLOAD)
ours = duckdb.connect(config={"threads": 2, "allow_unsigned_extensions": True})
for extension in ["skipstone", "skipstone_auto"]:
    ours.execute(f"LOAD {quoted(BUILD / f'{extension}.duckdb_extension')}")
alone = ours.cursor()
alone.execute("SET skipstone_auto_enabled = false")


def best_times(queries: list[tuple[duckdb.DuckDBPyConnection, str]], runs: int = 3) -> list[float]:
    """In milliseconds. The queries take three turns, of so many runs each."""

    def turn(connection: duckdb.DuckDBPyConnection, sql: str) -> float:
        return 1e3 * min(seconds(lambda: connection.execute(sql).fetchall()) for _ in range(runs))

    return [min(times) for times in zip(*([turn(*query) for query in queries] for _ in range(3)), strict=True)]


def race_scans(name: str, columns: str, folder: Path, test: str, peer_files: str | None = None) -> None:
    files = quoted(folder / "*.parquet")
    queries = [
        (alone, f"SELECT {columns} FROM read_parquet({peer_files or files}) WHERE {test}"),
        (ours, f"SELECT {columns} FROM {files} WHERE {test}"),
        (ours, f"SELECT {columns} FROM skipstone_scan({quoted(folder)}, {quoted(test)})"),
    ]
    assert len({repr(sorted(map(repr, connection.execute(sql).fetchall()))) for connection, sql in queries}) == 1, name
    peer, hooked, scanned = best_times(queries)
    print(
        f"| {name} | {peer:.1f} | {hooked:.1f}, {peer / hooked:.2f}x | {scanned:.1f}, {peer / scanned:.2f}x |",
        flush=True,
    )


def scans(plain: Path, with_filters: Path, unindexed: Path) -> None:
    ours.execute(f"CALL skipstone_index({quoted(plain)})")
    everything = quoted(plain / "*.parquet")
    sample = alone.execute(f"SELECT trace_id, filename FROM {everything} ORDER BY hash(trace_id) LIMIT 100").fetchall()
    one, hundred = f"trace_id = '{sample[0][0]}'", f"trace_id IN {tuple(key for key, _ in sample)}"
    matching = "[" + ", ".join(map(quoted, sorted({file for _, file in sample}))) + "]"
    print("| Query | DuckDB, ms | Unchanged SQL | `skipstone_scan` |\n|---|--:|--:|--:|")
    race_scans("One trace_id, against embedded filters", "*", plain, one, quoted(with_filters / "*.parquet"))
    race_scans("One trace_id, against plain files", "*", plain, one)
    race_scans("100 trace_ids, against only their files", "*", plain, hundred, matching)
    race_scans("Cannot skip: a count", "count(*)", plain, "status = 200")
    race_scans("Cannot skip: a few whole rows", "*", plain, "latency_ms > 2000 OR url LIKE '%/4999_/%'")
    race_scans("Cannot skip: every column", "sum(hash(COLUMNS(*)))", plain, "latency_ms > 0")
    race_scans("No index: one trace_id", "*", unindexed, one)
    race_scans("No index: an hour", "count(*)", unindexed, "ts BETWEEN '2026-01-10 10:00:00' AND '2026-01-10 11:00:00'")


def aggregates() -> None:
    print("\n| 8 million rows | Groups | DuckDB, ms | Ours, ms | Ratio |\n|---|--:|--:|--:|--:|")
    values = {
        "list\\<int64>": "[h % 1000, h // 1000 % 1000, i][:h % 3 + 1]",
        "list\\<string>": "['tag ' || h % 100000, 'a rather longer tag ' || i][:h % 2 + 1]",
        "struct": "{'a': h % 1000, 'b': 'name ' || i}",
    }
    for name, value in values.items():
        rows = "SELECT i, (hash(i) >> 1)::BIGINT AS h FROM range(8000000) t(i)"
        ours.execute(f"CREATE OR REPLACE TABLE t AS SELECT hash(h) AS g, {value} AS x FROM ({rows})")
        for groups in [1, 100, 100_000]:
            grouping = f"GROUP BY g % {groups}" if groups > 1 else ""
            sql = "SELECT count(a), count(b) FROM (SELECT {0}min(x) AS a, {0}max(x) AS b FROM t {1})"
            peer, own = best_times([(ours, sql.format(prefix, grouping)) for prefix in ["", "skipstone_"]], 1)
            print(f"| {name} | {groups:,} | {peer:.0f} | {own:.0f} | {peer / own:.2f}x |", flush=True)


def filters() -> None:
    print("\n| 8 million rows | Ours, ms | DuckDB, ms | What DuckDB does | Ratio |\n|---|--:|--:|---|--:|")
    for name, key in [("int64", "(hash(i) >> 1)::BIGINT"), ("string", "md5(i::VARCHAR)")]:
        ours.execute(
            f"CREATE OR REPLACE TABLE t AS SELECT i, hash(-i) % 1000 AS g, {key} AS k FROM range(8000000) t(i)"
        )
        ours.execute("CREATE OR REPLACE TABLE few AS SELECT k FROM t WHERE i % 8 = 0")
        ours.execute("CREATE OR REPLACE TABLE f AS SELECT skipstone_bloom_agg(k) AS filter FROM few")
        probe = "SELECT count(*) FROM t WHERE skipstone_bloom_may_contain((FROM f), k)"
        grouped = "SELECT count(a) FROM (SELECT {} AS a FROM t GROUP BY g)"
        for job, own_sql, peer_job, peer_sql in [
            (
                "build",
                "SELECT octet_length(skipstone_bloom_agg(k)) FROM t",
                "counts distinct keys",
                "SELECT count(DISTINCT k) FROM t",
            ),
            (
                "build 1,000",
                grouped.format("skipstone_bloom_agg(k)"),
                "counts distinct keys",
                grouped.format("count(DISTINCT k)"),
            ),
            ("probe", probe, "joins with the million keys", "SELECT count(*) FROM t WHERE k IN (FROM few)"),
        ]:
            own, peer = best_times([(ours, own_sql), (ours, peer_sql)], 1)
            print(f"| Bloom {job}, {name} | {own:.0f} | {peer:.0f} | {peer_job} | {peer / own:.2f}x |", flush=True)


logs = Path(sys.argv[1])
with tempfile.TemporaryDirectory(dir=logs.parent) as scratch:
    for file in logs.iterdir():
        (Path(scratch) / file.name).symlink_to(file.resolve())
    scans(logs, Path(sys.argv[2]), Path(scratch))
aggregates()
filters()
