"""Random queries give the same rows with the hook and without it."""

import datetime
import decimal
import random
import uuid
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from host import Database, needs_duckdb_2
from program import quoted, run

QUERIES, FILES, ROWS = 2400, 12, 30
START = datetime.datetime(2026, 3, 28)

# Each column's type, its value for a number, and that as SQL. A file has numbers from a range of its own.
Column = tuple[pa.DataType, Callable[[int], Any], Callable[[int], str]]


def moment(number: int) -> datetime.datetime:
    return START + datetime.timedelta(minutes=15 * number)


def fraction(number: int) -> float:
    return {0: float("nan"), 1: -0.0}.get(number % 97, number / 10)


COLUMNS: dict[str, Column] = {
    "i": (pa.int32(), int, str),
    "big": (pa.uint64(), lambda n: 2**63 + n, lambda n: str(2**63 + n)),
    "f": (pa.float32(), fraction, lambda n: f"'{fraction(n)}'::FLOAT"),
    "d": (pa.float64(), fraction, lambda n: f"'{fraction(n)}'::DOUBLE"),
    "price": (pa.decimal128(9, 2), lambda n: decimal.Decimal(n) / 100, lambda n: str(n / 100)),
    "s": (pa.string(), lambda n: f"{'aAé'[n % 3]}{n:04}", lambda n: f"'{'aAé'[n % 3]}{n:04}'"),
    "digits": (pa.string(), str, lambda n: f"'{n}'"),
    "raw": (pa.binary(), lambda n: b"\xff%d" % n, lambda n: f"'\\xFF{n}'::BLOB"),
    "u": (pa.uuid(), lambda n: uuid.UUID(int=n << 117).bytes, lambda n: f"'{uuid.UUID(int=n << 117)}'"),
    "day": (pa.date32(), lambda n: moment(96 * n).date(), lambda n: f"'{moment(96 * n).date()}'"),
    "ts": (pa.timestamp("us"), moment, lambda n: f"'{moment(n)}'"),
    "tz": (pa.timestamp("us", "UTC"), moment, lambda n: f"'{moment(n)}+00'"),
    "flag": (pa.bool_(), lambda n: n > 900, lambda n: str(n > 900)),
}

# What a column becomes in the odd files of a table whose schema has drifted. DuckDB casts it back, with a loss.
DRIFTED: dict[str, Callable[[int], Any]] = {
    "i": lambda n: n + 0.4,
    "f": lambda n: n / 10 + 1e-9,
    "price": lambda n: decimal.Decimal(10 * n + 4) / 1000,
    "digits": int,
    "day": lambda n: moment(96 * n + 5),
    "ts": lambda n: moment(n).replace(tzinfo=datetime.UTC),
    "tz": moment,
}


def write_file(path: Path, number: int, generator: random.Random, has_drifted: bool = False) -> None:
    def numbers() -> list[int | None]:
        nulls = generator.choice([0, 0, 0.2, 1 if number == 5 else 0])
        return [None if generator.random() < nulls else 100 * number + generator.randrange(100) for _ in range(ROWS)]

    columns = {}
    for name, (kind, value_of, _) in COLUMNS.items():
        if has_drifted and name in DRIFTED:
            kind, value_of = None, DRIFTED[name]
        columns[name] = pa.array([None if n is None else value_of(n) for n in numbers()], kind)
    columns["tags"] = pa.array(
        [None if n is None else [n, None, n + 1][: n % 4] for n in numbers()], pa.list_(pa.int64())
    )
    columns["st"] = pa.array(
        [None if n is None else {"a": n if n % 9 else None} for n in numbers()], pa.struct({"a": "int64"})
    )
    if has_drifted:
        columns["S"] = columns.pop("s")
        columns["extra"] = pa.array(numbers(), pa.int64())
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, row_group_size=ROWS // 2)


def make_tables(root: Path, generator: random.Random) -> list[str]:
    def index(name: str) -> None:
        run(
            "index",
            root / name,
            "--columns",
            ",".join([*COLUMNS, "tags", "st"]),
            "--max-values",
            generator.choice([0, 100]),
        )

    for number in range(FILES):
        for name in ["plain", "stale", "damaged"]:
            write_file(root / name / f"{number:02}.parquet", number, generator)
        # The second key hides a column of the files.
        write_file(root / f"hive/part={number % 3}/i={number}/0.parquet", number, generator)
        write_file(root / "drifted" / f"{number:02}.parquet", number, generator, has_drifted=number % 2 == 1)
        if number == 2:
            index("damaged")
            [first_segment] = (root / "damaged.skipstone").glob("*.segment")
    for name in ["plain", "stale", "hive", "drifted"]:
        index(name)
    run("index", root / "damaged")
    first_segment.write_bytes(first_segment.read_bytes()[:200] + bytes(first_segment.stat().st_size - 200))
    for name, number in [("03", 9), ("07", 0), ("new", 4)]:
        write_file(root / "stale" / f"{name}.parquet", number, generator)
    (root / "stale/10.parquet").unlink()

    def source(glob: str, options: str = "") -> str:
        return f"read_parquet({quoted(root / glob)}{options})"

    return [
        *(source(f"{name}/*.parquet") for name in ["plain", "stale", "damaged", "drifted"]),
        source("plain/*.parquet", ", filename := true, file_row_number := true"),
        source("plain/*.parquet", ", union_by_name := true"),
        source("drifted/*.parquet", ", union_by_name := true"),
        source("drifted/*[13579].parquet"),
        source("hive/*/*/*.parquet"),
        source("hive/**/*.parquet", ", hive_partitioning := false"),
    ]


def random_test(generator: random.Random) -> str:
    name, number = generator.choice(list(COLUMNS)), generator.randrange(100 * FILES)
    value, later = (COLUMNS[name][2](number + step) for step in [0, generator.randrange(150)])
    near = ", ".join(COLUMNS[name][2](number + step) for step in range(generator.randint(2, 12)))
    exact = [
        f"{name} = {value}",
        f"{name} IN ({near})",
        f"{name} BETWEEN {value} AND {later}",
        f"{name} {generator.choice(['<', '<=', '>', '>=', '<>', 'IS DISTINCT FROM', 'IS NOT DISTINCT FROM'])} {value}",
        f"{name} IS {generator.choice(['', 'NOT '])}NULL",
    ]
    others = [
        f"{name} NOT IN ({near})", f"{name} IN ({near}, NULL)", f"list_contains([{near}], {name})", "flag", "NOT flag",
        f"list_contains(tags, {number})", f"st.a = {number}", "st.a IS NULL", "st IS NULL", "tags IS NULL",
        f"s LIKE 'a{number // 10:03}%'", f"starts_with(digits, '{number // 10}')", f"s COLLATE NOCASE = 'A{number:04}'",
        f"lower(s) = 'a{number:04}'", f"i = {number}.0", f"i < {number}.5", f"i::BIGINT = {number}",
        f"f = {number / 10}",
        f"d::FLOAT = {number / 10}::FLOAT", f"digits::INT = {number}", f"price::INT = {number // 100}",
        f"i::VARCHAR = '{number}'", f"tz = '{moment(number)}'", f"tz::DATE = '{moment(number).date()}'",
        f"ts = '{moment(number)}+00'::TIMESTAMPTZ", f"day = '{moment(96 * number)}'::TIMESTAMP", "ts < 'infinity'",
        f"TRY_CAST(i AS TINYINT) IS NULL AND i < {number}", f"i = {number} + (big - big)", f"d > {number / 10}",
    ]  # fmt: skip
    return generator.choice(exact if generator.random() < 0.6 else others)


def random_predicate(generator: random.Random, depth: int = 2) -> str:
    if depth == 0 or generator.random() < 0.5:
        return random_test(generator)
    left, right = (f"({random_predicate(generator, depth - 1)})" for _ in range(2))
    return generator.choice(
        [f"{left} AND {right}", f"{left} OR {right}", f"{left} OR {right}", f"NOT {left} AND {right}"]
    )


def random_query(generator: random.Random, sources: list[str]) -> str:
    number = generator.randrange(len(sources))
    source, test, other = sources[number], random_predicate(generator), random_predicate(generator)
    return generator.choice([
        f"FROM {source} WHERE {test}",
        f"FROM {source} WHERE {test}",
        f"FROM view{number} WHERE {test}",
        f"SELECT count(*), min(i), max(s) FROM {source} WHERE {test}",
        f"SELECT filename, count(*) FROM {source} WHERE {test} GROUP BY ALL",
        f"SELECT file_index, i FROM {source} WHERE {test}",
        f"SELECT * FROM {source} WHERE {test} ORDER BY filename, file_row_number LIMIT 5",
        f"SELECT s AS i FROM (SELECT * REPLACE (st.a AS i) FROM {source}) WHERE {test}",
        f"SELECT a.s, b.s FROM (FROM {source} WHERE {test}) a FULL JOIN (FROM view0 WHERE {other}) b USING (i)",
        f"SELECT n, s FROM range(0, 1200, 7) r(n) LEFT JOIN {source} ON n = i WHERE {test}",
        f"WITH t AS (FROM {source}) SELECT s FROM t WHERE {test} UNION ALL SELECT s FROM t WHERE {other}",
        f"SELECT s FROM {source} WHERE ({test}) AND i NOT IN (SELECT i FROM view1 WHERE {other})",
    ])  # fmt: skip


@needs_duckdb_2
def test_results_are_the_same_with_and_without_the_hook(tmp_path: Path) -> None:
    generator, tally = random.Random(8), Counter[str]()
    sources = make_tables(tmp_path, generator)
    plain, hooked = Database(threads=1), Database("skipstone_auto", threads=1)
    for db in [plain, hooked]:
        db.rows("SET TimeZone = 'Europe/Berlin'")
        # Otherwise whether DuckDB reaches a value that it cannot cast is a race, with or without the hook.
        db.rows("SET read_ahead_depth = 0")
        for number, source in enumerate(sources):
            db.rows(f"CREATE VIEW view{number} AS FROM {source}")

    while tally["compared"] < QUERIES:
        query = random_query(generator, sources)
        try:
            expected = sorted(plain.texts(query))
        except (duckdb.BinderException, duckdb.ConversionException):
            # A test that does not fit a drifted type has no result to compare.
            tally["invalid"] += 1
            continue
        assert sorted(hooked.texts(query)) == expected, query
        tally["compared"] += 1
        tally["with rows"] += bool(expected)
        tally["skipping"] += "skipstone(" in hooked.rows(f"EXPLAIN (FORMAT JSON) {query}")[0][1]
    print(dict(tally))
    assert min(tally["skipping"], tally["with rows"]) >= QUERIES / 2 and tally["invalid"] < QUERIES / 10, tally
