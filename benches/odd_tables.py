"""Tables of unusual shapes. Each has a key `k`, a number `n` below 1,000 in no order, and a short text `s`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from commands import connection, quoted

SCATTERED = "(hash(i) >> 1)::BIGINT"


@dataclass
class Shape:
    name: str
    rows: int
    files: int
    key: str = SCATTERED
    """In terms of the row's number, `i`."""
    rows_a_group: int = 122_880
    more_columns: Callable[[int], list[str]] = lambda _: []
    """The names of further integer columns, given the file's number."""

    def lookup(self) -> str:
        """Finds a row in the middle, or where keys are null, none."""
        [(key,)] = connection.execute(f"SELECT {self.key} FROM (SELECT {self.rows // 2 + 1}::BIGINT AS i)").fetchall()
        return f"k = {quoted(key) if isinstance(key, str) else key or 0}"

    def written_in(self, scratch: Path) -> Path:
        """Keeps what an earlier run wrote."""
        folder = scratch / "".join(filter(str.isalnum, self.name))
        if not folder.exists():
            unfinished = folder.with_suffix(".part")
            unfinished.mkdir(exist_ok=True)
            self.write(unfinished)
            unfinished.rename(folder)
        return folder

    def write(self, folder: Path) -> None:
        columns = f"{self.key} AS k, (hash(-i) % 1000)::INT AS n, 'item ' || hash(i, 1) % 100000 AS s"
        everything, each = f"SELECT {columns} FROM range({self.rows}) t(i)", self.rows // self.files
        if self.files == 1 and self.rows_a_group > 2048:
            connection.execute(f"COPY ({everything}) TO {quoted(folder / 'whole.parquet')}")
            return
        rows = pa.table(connection.sql(everything))
        for number in range(self.files):
            part = rows.slice(number * each, each)
            more = {name: part["n"] for name in self.more_columns(number)}
            part = pa.table({**dict(zip(part.column_names, part.columns, strict=True)), **more})
            pq.write_table(part, folder / f"part-{number:05}.parquet", row_group_size=self.rows_a_group)


SHAPES = [
    Shape("Sorted keys", 20_000_000, 100, "i"),
    Shape("All-equal keys", 20_000_000, 100, "7::BIGINT"),
    Shape("All-null keys", 20_000_000, 100, "NULL::BIGINT"),
    Shape("Keys of 1 kB", 500_000, 50, "repeat(md5((i // 100)::VARCHAR), 31) || md5(i::VARCHAR)"),
    Shape("1,000 columns", 100_000, 100, more_columns=lambda _: [f"c{column}" for column in range(997)]),
    Shape("2,000 schemas", 200_000, 2000, more_columns=lambda file: [f"c{file}"]),
    Shape("50,000 files", 5_000_000, 50_000),
    Shape("20,000 row groups", 2_000_000, 1, rows_a_group=100),
    Shape("One file of 2 GB", 160_000_000, 1),
]
