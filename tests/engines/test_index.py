"""`index` and `prune` on real tables, against a full scan by DuckDB."""

import math
import random
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import tables
from program import Zone, kept_zones, quoted, rows, run

FALSE_RATE = 0.01


class Scan:
    """A table's rows in DuckDB's own storage, each with its zone, so that none of its Parquet pruning is involved."""

    def __init__(self, folder: Path, columns: list[str]) -> None:
        self.connection = duckdb.connect()
        self.connection.sql("SET TimeZone = 'UTC'")
        files = quoted(folder / "*.parquet")
        self.connection.sql(f"""
            CREATE TABLE zones AS
            SELECT *, sum(size) OVER (PARTITION BY file ORDER BY row_group) - size AS first
            FROM (SELECT DISTINCT file_name AS file, row_group_id AS row_group, row_group_num_rows AS size
                  FROM parquet_metadata({files}));
            CREATE TABLE t AS
            SELECT {", ".join(columns)}, file, row_group
            FROM read_parquet({files}, filename = true, file_row_number = true)
            ASOF JOIN zones ON filename = file AND file_row_number >= first""")
        self.zone_count = len(self.connection.sql("FROM zones").fetchall())

    def zones(self, predicate: str) -> set[Zone]:
        return set(self.connection.sql(f"SELECT DISTINCT file, row_group FROM t WHERE {predicate}").fetchall())

    def values(self, column: str, count: int) -> list[str]:
        distinct = f"SELECT DISTINCT {column}::VARCHAR AS value FROM t WHERE {column} IS NOT NULL"
        return [value for (value,) in self.connection.sql(f"{distinct} ORDER BY hash(value) LIMIT {count}").fetchall()]


def check_table(folder: Path, absent: dict[str, str]) -> None:
    """`absent` has, for each column, a pattern that a number turns into a value which no row has."""
    columns, generator = list(absent), random.Random(1)
    run("index", folder, "--columns", ",".join(columns), "--false-rate", FALSE_RATE)
    scan = Scan(folder, columns)
    values = {column: scan.values(column, 25) for column in columns}

    def equality() -> str:
        column = generator.choice(columns)
        return f"{column} IN ({', '.join(map(quoted, generator.choices(values[column], k=generator.randint(1, 4))))})"

    predicates = [f"{column} = {quoted(value)}" for column in columns for value in values[column]]
    predicates += [f"({equality()} OR {equality()}) AND {equality()} OR {equality()}" for _ in range(30)]
    for predicate in predicates:
        matching = scan.zones(predicate)
        assert matching and matching <= kept_zones(folder, predicate), predicate

    for column, pattern in absent.items():
        lookups = [f"{column} = {quoted(pattern.format(number))}" for number in range(1000, 1150)]
        assert not scan.zones(" OR ".join(lookups))
        allowed = 1.15 * FALSE_RATE * scan.zone_count * len(lookups)
        wrong = sum(len(kept_zones(folder, lookup)) for lookup in lookups)
        print(f"{column}: {wrong / len(lookups):.2f} of {scan.zone_count} zones kept for an absent key")
        assert wrong <= allowed + 3 * math.sqrt(allowed), column


def test_nycflights13(tmp_path: Path) -> None:
    flights = tables.flights()
    flights = flights.append_column("hours", pc.divide(flights["air_time"].cast(pa.float64()), 60.0))
    folder = tmp_path / "flights"
    folder.mkdir()
    for number, first in enumerate(range(0, flights.num_rows, 65_536)):
        pq.write_table(flights.slice(first, 65_536), folder / f"{number}.parquet", row_group_size=8192)
    absent = {"tailnum": "X{}", "flight": "9{}", "dest": "{}", "time_hour": "{}-01-01 10:00:00", "hours": "{}.5"}
    check_table(folder, absent)


def test_weblogs(tmp_path: Path) -> None:
    absent = {"client_ip": "1.2.3.{}", "trace_id": "trace-{}", "user_id": "-{}", "url": "/other/{}"}
    check_table(tables.write_weblogs(tmp_path / "logs"), absent)


def test_a_category_that_no_row_uses_is_skipped(tmp_path: Path) -> None:
    path = tmp_path / "categories.parquet"
    colours = pa.DictionaryArray.from_arrays([1, 1, None, 2, 0, 2], ["red", "green", "blue", "unused"])
    pq.write_table(pa.table({"colour": colours}), path, row_group_size=3)
    run("index", path, "--columns", "colour")
    found = [[kept["row_groups"] for kept in rows("prune", path, f"colour = '{name}'")] for name in colours.dictionary]
    assert found == [[[1]], [[0]], [[1]], []]
