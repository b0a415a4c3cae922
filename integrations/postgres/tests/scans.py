"""Comparing the index with a sequential scan, and reading its summaries."""

import struct
from typing import NamedTuple

from postgres_server import Session

# A plan counts only the leader's blocks, so it gets no workers.
BY_INDEX = "SET enable_seqscan = off; SET enable_bitmapscan = on; SET max_parallel_workers_per_gather = 0"
BY_SCAN = "SET enable_seqscan = on; SET enable_bitmapscan = off"


def check(db: Session, condition: str, tables: str = "t") -> int:
    """Asserts that the index finds the rows that a scan does, and gives the blocks that it read."""
    sql = f"SELECT t.ctid FROM {tables} WHERE {condition}"
    db.run(BY_SCAN)
    expected = sorted(db.run(sql))
    db.run(BY_INDEX)
    assert sorted(db.run(sql)) == expected, condition
    return db.heap_blocks(sql)


def pages(db: Session) -> int:
    return int(db.one("SELECT pg_relation_size('t') / 8192"))


def check_rows_are_found(db: Session, column: str, which: str = "true") -> None:
    """Looks up the value of each of these rows in the index, which has to lead back to the row."""
    # A count, unlike EXISTS, cannot be turned into a join that does without the index.
    lookup = f"SELECT count(*) FROM t WHERE t.{column} = r.{column} AND (t.ctid::text = r.ctid::text)"
    sql = f"SELECT count(*), min(({lookup})) FROM t r WHERE r.{column}::text IS NOT NULL AND {which}"
    db.run(BY_INDEX)
    assert "Bitmap Index Scan" in str(db.run(f"EXPLAIN {sql}"))
    [(rows, fewest)] = db.run(sql)
    assert rows > 0 and fewest == 1


class Summary(NamedTuple):
    version: int
    blocks: int
    rows: int
    state: bytes

    @property
    def form(self) -> str:
        return "none" if not self.state else "filter" if self.state[14] else "hashes"


def summaries(db: Session, column: int = 1) -> list[Summary]:
    """Those of the index `i`, in the order of their ranges."""
    rows = db.run(
        f"""WITH regular AS MATERIALIZED (
                SELECT page FROM generate_series(0, pg_relation_size('i') / 8192 - 1) n, get_raw_page('i', n) page
                WHERE brin_page_type(page) = 'regular')
            SELECT value FROM regular, brin_page_items(page, 'i')
            WHERE attnum = {column} AND NOT allnulls ORDER BY blknum"""
    )
    stored = [bytes.fromhex(value[3:-1]) for (value,) in rows]
    return [Summary._make((*struct.unpack_from("<HHI", data), data[8:])) for data in stored]
