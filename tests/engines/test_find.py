"""`find` and `prune` on random tables and predicates, against a full scan by DuckDB."""

import datetime as dt
import math
import os
import random
import uuid
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import Zone, kept_zones, quoted, rows, run

SEEDS = range(int(os.environ.get("FIND_SEEDS", "5")))
FILES = 6
PREDICATES = 60


@dataclass(frozen=True)
class Domain:
    """A type, and the values that rows and constants are drawn from."""

    arrow: pa.DataType
    values: list[Any]


def moments(zone: dt.tzinfo | None) -> list[dt.datetime]:
    return [dt.datetime(1969, 12, 30, tzinfo=zone) + n * dt.timedelta(hours=7, milliseconds=125) for n in range(30)]


LONG = "long/" * 30
INTEGERS = Domain(pa.int64(), [-(2**63), *range(-20, 20), 2**31, 2**53 + 1, 2**63 - 1])
WORDS = ["", "a", "a%", "a_b", "ab", "abc", "az", "aé", "b", "it's", "z", "é", "日本", "\U0010ffff"]
STRINGS = Domain(pa.string(), sorted([*WORDS, *(f"k{n}" for n in range(20)), *(LONG + word for word in WORDS)]))
FLOATS = [-math.inf, *(n / 4 for n in range(-12, 0)), -0.0, *(n / 4 for n in range(12)), math.inf, math.nan]
FLAT = {
    "tiny": Domain(pa.int8(), [-128, *range(-15, 15), 127]),
    "big": INTEGERS,
    "unsigned": Domain(pa.uint64(), [*range(20), 2**63 - 1, 2**63, 2**64 - 1]),
    "single": Domain(pa.float32(), FLOATS),
    "wide": Domain(pa.float64(), FLOATS),
    "price": Domain(pa.decimal128(7, 2), [Decimal(n * 25).scaleb(-2) for n in range(-15, 15)]),
    "total": Domain(pa.decimal128(30, 3), [Decimal(n * (10**21 + 125)).scaleb(-3) for n in range(-15, 15)]),
    "flag": Domain(pa.bool_(), [False, True]),
    "word": STRINGS,
    "category": Domain(pa.dictionary(pa.int32(), pa.string()), STRINGS.values),
    "token": Domain(pa.uuid(), [uuid.UUID(int=(n * 11 << 120) + 255 - n) for n in range(23)]),
    "born": Domain(pa.date32(), [dt.date(1969, 12, 20) + dt.timedelta(days=n) for n in range(30)]),
    "clock": Domain(pa.time64("us"), [dt.time(n, n, n, 500 * n) for n in range(24)]),
    "naive": Domain(pa.timestamp("us"), moments(None)),
    "zoned": Domain(pa.timestamp("ms", "UTC"), moments(dt.UTC)),
    "added": STRINGS,
    "widened": INTEGERS,
}
FIELDS = {"n": INTEGERS, "s": STRINGS}
PARTITIONS = {"part": Domain(pa.int64(), [1, 2, 9, 10, 11]), "region": Domain(pa.string(), ["asia", "eu", "us"])}
SCALARS = FLAT | PARTITIONS | {f"nest.{name}": domain for name, domain in FIELDS.items()}
LISTS = {"tags": STRINGS, "numbers": INTEGERS, "map_keys(attributes)": STRINGS, "map_values(attributes)": INTEGERS}
KEY_COLUMNS = [name for name in FLAT if name != "flag"] + ["nest", "tags", "numbers", "attributes"]


def row_group(generator: random.Random, first_id: int, is_old: bool) -> pa.Table:
    """Old files lack one column, and have a narrower type for another."""
    size = generator.randint(1, 25)

    def draw(values: list[Any], count: int = size) -> list[Any]:
        # A run of neighbours gives bounds something to skip, and a scattered few leave that to the key index.
        start, width = generator.randrange(len(values)), generator.choice([1, 2, 4, 9])
        few = values[start : start + width] if generator.random() < 0.6 else generator.choices(values, k=width)
        nulls = generator.choice([0, 0, 0, 0.2, 0.2, 1])
        return [None if generator.random() < nulls else generator.choice(few) for _ in range(count)]

    def lists(domain: Domain) -> list[list[Any]]:
        items = draw(domain.values, 8)
        return [generator.choices(items, k=generator.randint(0, 3)) for _ in range(size)]

    def with_nulls(values: list[Any], arrow: pa.DataType) -> pa.Array:
        return pa.array([None if generator.random() < 0.1 else value for value in values], arrow)

    flat = dict(FLAT)
    if is_old:
        del flat["added"]
        flat["widened"] = Domain(pa.int16(), list(range(-20, 20)))
    columns = {"id": pa.array(range(first_id, first_id + size))}
    for name, domain in flat.items():
        values = [value.bytes if isinstance(value, uuid.UUID) else value for value in draw(domain.values)]
        columns[name] = pa.array(values, domain.arrow)
    structs = [{"n": n, "s": s} for n, s in zip(draw(INTEGERS.values), draw(STRINGS.values), strict=True)]
    columns["nest"] = with_nulls(structs, pa.struct({name: domain.arrow for name, domain in FIELDS.items()}))
    columns["tags"] = with_nulls(lists(STRINGS), pa.list_(pa.string()))
    columns["numbers"] = with_nulls(lists(INTEGERS), pa.list_(pa.int64()))
    entries = [dict(zip(k, v, strict=False)) for k, v in zip(lists(STRINGS), lists(INTEGERS), strict=True)]
    maps = [[entry for entry in row.items() if entry[0] is not None] for row in entries]
    columns["attributes"] = with_nulls(maps, pa.map_(pa.string(), pa.int64()))
    return pa.table(columns)


def write_table(generator: random.Random, folder: Path) -> list[Zone]:
    """Returns the zone of each row, by its id."""
    zones: list[Zone] = []
    for number in range(FILES):
        folders = [f"{name}={generator.choice(domain.values)}" for name, domain in PARTITIONS.items()]
        path, groups = folder.joinpath(*folders, f"{number}.parquet"), []
        for group in range(generator.randint(1, 5)):
            groups.append(row_group(generator, len(zones), is_old=number < 2))
            zones += [(str(path), group)] * len(groups[-1])
        path.parent.mkdir(parents=True, exist_ok=True)
        with pq.ParquetWriter(path, groups[0].schema, write_statistics=number % 3 != 0) as writer:
            for table in groups:
                writer.write_table(table)
    return zones


def constant(generator: random.Random, domain: Domain) -> str:
    value = generator.choice(domain.values)
    if generator.random() < 0.04:
        return "NULL"
    if type(value) is int and abs(value) < 100 and generator.random() < 0.1:
        return f"{value}.5"
    is_number = isinstance(value, int | float | Decimal) and math.isfinite(value)
    return str(value) if is_number else quoted(value)


def condition(generator: random.Random) -> str:
    column = generator.choice(list(SCALARS))
    a, b, *more = (constant(generator, SCALARS[column]) for _ in range(generator.randint(2, 6)))
    negation = generator.choice(["", "", "NOT "])
    match generator.randrange(10):
        case 0 | 1:
            return f"{column} = {a}"
        case 2 | 3:
            sides = generator.sample([column, a], 2)
            return f" {generator.choice(['<>', '<', '<=', '>', '>='])} ".join(sides)
        case 4:
            return f"{column} {negation}IN ({', '.join([a, b, *more])})"
        case 5:
            return f"{column} {negation}BETWEEN {a} AND {b}"
        case 6:
            return f"{generator.choice([column, column, 'nest', 'tags', 'attributes'])} IS {negation}NULL"
        case 7:
            return f"{column} IS {generator.choice(['', 'NOT '])}DISTINCT FROM {a}"
        case 8:
            word = generator.choice(STRINGS.values)
            pattern = word[: generator.choice([1, 2, 200])] + generator.choice(["%", "%", "%", "", "_", "%b"])
            return f"{generator.choice(['word', 'category', 'added', 'nest.s'])} {negation}LIKE {quoted(pattern)}"
        case _:
            items = generator.choice(list(LISTS))
            return f"list_contains({items}, {constant(generator, LISTS[items])})"


def predicate(generator: random.Random, depth: int) -> str:
    """Parts are joined without parentheses, so that precedence is tested too."""

    def part() -> str:
        is_nested = depth > 0 and generator.random() < 0.25
        text = f"({predicate(generator, depth - 1)})" if is_nested else condition(generator)
        return f"NOT {text}" if generator.random() < 0.2 else text

    return part() + "".join(generator.choice([" AND ", " OR "]) + part() for _ in range(generator.choice([0, 0, 1, 2])))


def load(folder: Path) -> duckdb.DuckDBPyConnection:
    """The table as `t`, in DuckDB's own storage and with no optimiser, so that none of its pruning is involved."""
    return duckdb.connect().execute(f"""
        SET TimeZone = 'UTC';
        CREATE TABLE t AS
        FROM read_parquet({quoted(folder / "**/*.parquet")}, union_by_name = true, hive_partitioning = true);
        PRAGMA disable_optimizer""")


def scan(folder: Path, predicates: list[str]) -> dict[str, list[int]]:
    """The ids of the rows for which each predicate is true."""
    with load(folder) as connection:
        verdicts = connection.execute(f"SELECT id, {', '.join(f'({text})' for text in predicates)} FROM t ORDER BY id")
        ids, *columns = zip(*verdicts.fetchall(), strict=True)
    return {
        text: [row for row, holds in zip(ids, column, strict=True) if holds]
        for text, column in zip(predicates, columns, strict=True)
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_find_gives_duckdbs_rows_and_prune_keeps_their_row_groups(tmp_path: Path, seed: int) -> None:
    generator, folder = random.Random(seed), tmp_path / "table"
    zones = write_table(generator, folder)
    expected = scan(folder, [predicate(generator, depth=2) for _ in range(PREDICATES)])
    assert sum(0 < len(ids) < len(zones) for ids in expected.values()) > PREDICATES / 2

    # Value sets would answer for the key index, since row groups are small.
    for kind, max_values in [(None, 0), ("auto", 100), ("cuckoo", 0), ("bloom", 0)]:
        if kind:
            run("index", folder, "--columns", ",".join(KEY_COLUMNS), "--kind", kind, "--max-values", max_values)
            run("verify", folder)
        skipped = skippable = 0
        for text, ids in expected.items():
            assert sorted(row["id"] for row in rows("find", folder, text, "--select", "id")) == ids, (kind, text)
            matching, kept = {zones[row] for row in ids}, kept_zones(folder, text)
            assert matching <= kept, (kind, text)
            skipped, skippable = skipped + len(set(zones) - kept), skippable + len(set(zones) - matching)
        print(f"{kind}: skipped {skipped} of the {skippable} row groups without a match")
        assert not kind or skipped > 0.85 * skippable, kind


def test_the_rows_written_to_a_file_are_duckdbs_in_every_column(tmp_path: Path) -> None:
    folder, output, text = tmp_path / "table", tmp_path / "found.parquet", "tiny > 0 OR word LIKE 'a%'"
    write_table(random.Random(0), folder)
    run("find", folder, text, "--output", output)
    columns = ", ".join(f"{name}::VARCHAR" for name in ["id", "flag", *KEY_COLUMNS, *PARTITIONS])
    with load(folder) as connection:
        expected = connection.execute(f"SELECT {columns} FROM t WHERE {text} ORDER BY id").fetchall()
        written = connection.execute(f"SELECT {columns} FROM {quoted(output)} ORDER BY id").fetchall()
    assert expected and written == expected


def test_a_null_is_absent_from_an_empty_list(tmp_path: Path) -> None:
    folder, text = tmp_path / "table", "NOT list_contains(numbers, NULL)"
    folder.mkdir()
    pq.write_table(pa.table({"id": range(4), "numbers": [[1], [], [None], None]}), folder / "a.parquet")
    run("index", folder, "--columns", "numbers")
    assert [row["id"] for row in rows("find", folder, text)] == scan(folder, [text])[text] == [1]
