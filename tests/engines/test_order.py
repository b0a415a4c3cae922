"""DuckDB as the oracle for the default order, on arrays that pyarrow made and sliced."""

import datetime
import decimal
import math
import random
from typing import Any

import duckdb
import library
import pyarrow as pa
import pyarrow.compute as pc
import pytest

LEAVES: dict[pa.DataType, list[Any]] = {
    pa.bool_(): [False, True],
    pa.int8(): [-128, -1, 0, 127],
    pa.uint64(): [0, 1, 2**63, 2**64 - 1],
    pa.int64(): [-(2**63), 0, 1, 2**63 - 1],
    pa.float32(): [-math.inf, -0.0, 0.0, 1.5, math.nan],
    pa.float64(): [-1e300, -0.0, 0.0, math.inf, math.nan, -math.nan],
    pa.decimal128(30, 2): [decimal.Decimal(text) for text in ("-1e25", "-0.01", "0", "1e25")],
    pa.date32(): [datetime.date(1969, 12, 31), datetime.date(2026, 1, 1)],
    pa.time64("us"): [datetime.time(0), datetime.time(23, 59)],
    pa.timestamp("us"): [datetime.datetime(1900, 1, 1), datetime.datetime(2026, 1, 1)],
    pa.string(): ["", "a", "az", "aé", "a\0", "a long shared prefix, 1", "a long shared prefix, 2"],
    pa.string_view(): ["", "abcd", "abcde", "a long shared prefix, 1", "a long shared prefix, 2"],
    pa.large_binary(): [b"", b"\0", b"\x7f", b"\xff"],
    pa.binary(2): [b"\0\xff", b"\xff\0"],
}
PAIR = pa.struct([("a", pa.int8()), ("b", pa.string())])
NESTED = [
    pa.list_(pa.int64()),
    pa.list_(pa.float64()),
    pa.large_list(pa.string()),
    pa.list_view(pa.int8()),
    pa.large_list_view(pa.bool_()),
    pa.list_(pa.float32(), 2),
    pa.list_(pa.list_(pa.bool_())),
    pa.list_(PAIR),
    PAIR,
    pa.struct([("list", pa.list_(pa.int8())), ("pair", PAIR)]),
]


def value(of: pa.DataType, rng: random.Random) -> Any:
    if rng.random() < 0.15:
        return None
    if of in LEAVES:
        return rng.choice(LEAVES[of])
    if pa.types.is_struct(of):
        return {field.name: value(field.type, rng) for field in of}
    return [value(of.value_type, rng) for _ in range(getattr(of, "list_size", rng.randrange(4)))]


def check(left: pa.Array, right: pa.Array, table: pa.Table) -> None:
    """The table holds the same rows as the arrays, in columns l and r."""
    database = duckdb.connect()
    database.from_arrow(table).create("t")
    for operator in library.OPERATORS:
        expected = [row[0] for row in database.sql(f"SELECT l {operator} r FROM t").fetchall()]
        assert library.compare(left, operator, right).to_pylist() == expected, operator
        expected = [row[0] for row in database.sql(f"SELECT l {operator} (SELECT r FROM t LIMIT 1) FROM t").fetchall()]
        assert library.compare(left, operator, right[:1]).to_pylist() == expected, operator

    ranks = "SELECT v, dense_rank() OVER (ORDER BY v) AS place FROM (SELECT l AS v FROM t UNION SELECT r FROM t)"
    places = "(SELECT place FROM ranks WHERE v IS NOT DISTINCT FROM {})"
    query = f"WITH ranks AS ({ranks}) SELECT sign({places.format('l')} - {places.format('r')}) FROM t ORDER BY rowid"
    assert library.signs(left, right) == [row[0] for row in database.sql(query).fetchall()]

    for count in (1, 3, 20, len(left)):
        ends = pa.array(library.min_max(left[:count]).to_pylist(), table["l"].type)
        database.register("found", pa.table({"low": ends[:1], "high": ends[1:]}))
        wanted = f"SELECT min(l) AS least, max(l) AS most FROM t WHERE rowid < {count}"
        query = f"SELECT low IS NOT DISTINCT FROM least AND high IS NOT DISTINCT FROM most FROM found, ({wanted})"
        assert database.sql(query).fetchall() == [(True,)]


@pytest.mark.parametrize("of", [*LEAVES, *NESTED], ids=str)
def test_each_type_is_ordered_as_duckdb_orders_it(of: pa.DataType) -> None:
    rng = random.Random(str(of))
    rows = [[value(of, rng) for _ in range(1500)] for _ in range(2)]
    left, right = pa.array(rows[0], of)[13:1013], pa.array(rows[1], of)[70:1070]
    check(left, right, pa.table({"l": pa.array(rows[0][13:1013], of), "r": pa.array(rows[1][70:1070], of)}))


@pytest.mark.parametrize("of", [pa.string(), pa.int64()], ids=str)
@pytest.mark.parametrize("encode_left", [pc.dictionary_encode, pc.run_end_encode], ids=["dictionary", "runs"])
@pytest.mark.parametrize("encode_right", [pc.dictionary_encode, pc.run_end_encode], ids=["dictionary", "runs"])
def test_encodings_change_nothing(of: pa.DataType, encode_left: Any, encode_right: Any) -> None:
    rng = random.Random(1)
    left, right = (
        pa.array([row for _ in range(600) for row in [value(of, rng)] * rng.randint(1, 9)], of) for _ in "lr"
    )
    table = pa.table({"l": left[11:2011], "r": right[5:2005]})
    check(encode_left(left)[11:2011], encode_right(right)[5:2005], table)


def test_sliced_maps_are_equal_by_key() -> None:
    of = pa.map_(pa.string(), pa.int8())
    left = pa.array([[("x", 0)], [("a", 1), ("b", None)], [("a", 1)], None], of)[1:]
    right = pa.array([[("b", None), ("a", 1)], [("a", 2)], []], of)
    assert library.compare(left, "=", right).to_pylist() == [True, False, None]
