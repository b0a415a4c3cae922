"""skipstone_min and skipstone_max, against DuckDB's own and against Python."""

import itertools
import random

import pytest
from host import Database, needs_duckdb_2

pytestmark = needs_duckdb_2

# Of a random number h. Few values, so that later items and fields have to decide.
SMALL = "nullif(h % 4, 0)::INT"
VALUES = [
    SMALL,
    f"[{SMALL}, (h // 7 % 100)::INT][:(h // 1000 % 3)::INT]",
    "[repeat('a', (h % 20)::INT) || h % 7, CASE WHEN h % 5 > 0 THEN 'é' || h END]",
    f"[[{SMALL}], NULL, [(h % 11)::INT, 2]][:(h // 10 % 4)::INT]",
    f"{{'z': {SMALL}, 'a': [(h % 9)::DOUBLE, 'nan'], 'm': CASE WHEN h % 3 > 0 THEN {{'s': md5(h::VARCHAR)}} END}}",
    f"[{{'id': md5((h % 9)::VARCHAR)::UUID, 'price': (h % 999 / 8 - 50)::DECIMAL(6, 3), 'flag': {SMALL} > 1}}]",
    f"array_value({SMALL}, (h % 13)::INT)",
    "MAP {h % 5: to_timestamp((h % 1000)::INT), 7: NULL}",
    "[(['z', 'a'][(h % 2 + 1)::INT])::ENUM('z', 'a')]",
    "{'day': DATE '2000-01-01' + (h % 50)::INT, 'big': -(h::HUGEINT) * 1000, 'bytes': encode(h::VARCHAR)}",
]


def agreement(ours: str, own: str) -> str:
    return f"cast_to_type({ours}, {own}) IS NOT DISTINCT FROM {own}"


@pytest.mark.parametrize("value", VALUES)
def test_every_grouping_agrees_with_duckdb(db: Database, value: str) -> None:
    rows = f"SELECT i, CASE WHEN h % 17 > 0 THEN {value} END AS x FROM (SELECT i, hash(i) AS h FROM range(260000) t(i))"
    db.rows(f"CREATE TABLE t AS {rows}")
    both = " AND ".join(agreement(f"skipstone_{end}(x)", f"{end}(x)") for end in ["min", "max"])
    for source in [
        "t",
        "t WHERE i < 0",
        "t WHERE i % 1000 = 3",
        "t GROUP BY i % 7",
        "t GROUP BY i // 5000",
        # Each group is new in the first chunks, and the later ones mix them.
        "t GROUP BY CASE WHEN i < 9000 THEN i ELSE hash(i) % 9000 END",
        "t WHERE i < 9000 GROUP BY ROLLUP (i % 3, i % 5)",
    ]:
        assert db.one(f"SELECT bool_and(agrees) FROM (SELECT {both} AS agrees FROM {source})"), source
    for window in ["()", "(ORDER BY i ROWS BETWEEN 70 PRECEDING AND 3 FOLLOWING)", "(PARTITION BY i % 5 ORDER BY i)"]:
        forms = [f"max(x) OVER {window}", f"min(DISTINCT x) OVER {window}"]
        agrees = " AND ".join(agreement(f"skipstone_{form}", form) for form in forms)
        assert db.one(f"SELECT bool_and(agrees) FROM (SELECT {agrees} AS agrees FROM t WHERE i < 3000)"), window
    for form in ["(x ORDER BY -i)", "(DISTINCT x)", "(x) FILTER (i % 3 = 0)"]:
        assert db.one(f"SELECT {agreement('skipstone_min' + form, 'min' + form)} FROM t WHERE i < 9000"), form


def test_flat_values_and_their_lists_keep_their_type_and_the_rest_are_variants(db: Database) -> None:
    for value in ["1", "'a'", "[1::BIGINT]", "[['a']]", "[now()]", "[uuid()]"]:
        assert db.one(f"SELECT typeof(skipstone_min({value})) = typeof({value})"), value
    for value in ["{'a': 1}", "[1.5]", "[[[1]]]"]:
        assert db.one(f"SELECT typeof(skipstone_min({value}))") == "VARIANT", value
    assert db.one("SELECT skipstone_max(x) FROM (VALUES ({'a': 1, 'b': ['x']}), ({'a': 2, 'b': []})) t(x)") == {
        "a": 2,
        "b": [],
    }


def test_nested_nulls_can_be_lowest(db: Database) -> None:
    generator = random.Random(1)
    lists = [[generator.choice([None, 1, 2]) for _ in range(generator.randrange(4))] for _ in range(3000)]
    lists = [items for items in lists if items]
    ranked = sorted(lists, key=lambda items: [item or 0 for item in items])
    sql = "SELECT skipstone_min(x, 'lowest'), skipstone_max(x, 'LOWEST') FROM (SELECT unnest(?::INT[][]) AS x)"
    assert db.rows(sql, lists) == [(ranked[0], ranked[-1])] == [([None], [2, 2, 2])]


def test_an_indeterminate_answer_is_an_error_in_every_order_of_rows(db: Database) -> None:
    for rows in itertools.permutations([[3, None], [3, None], [1, 2]]):
        source = "FROM (SELECT unnest(?::INT[][]) AS x)"
        assert db.one(f"SELECT skipstone_min(x, 'indeterminate') {source}", list(rows)) == [1, 2]
        db.fails(f"SELECT skipstone_max(x, 'indeterminate') {source}", "null", list(rows))


def test_mistakes_are_sql_errors_with_our_message(db: Database) -> None:
    db.fails("SELECT skipstone_min([1], 'first')", "highest, lowest, indeterminate")
    db.fails("SELECT skipstone_min([i], ['lowest', 'highest'][i]) FROM range(1, 3) t(i)", "same in every row")
    for value in ["[INTERVAL 1 DAY]", "{'a': union_value(b := 1)}", "'01'::BIT", "1::VARIANT"]:
        db.fails(f"SELECT skipstone_max({value})", "cannot order")
