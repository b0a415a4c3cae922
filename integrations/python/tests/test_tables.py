"""index, advise, prune and find, against the command line and pyarrow."""

import datetime
import decimal
import shutil
import subprocess
import uuid
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import skipstone
from program import rows


def ids(*arguments: Any, **options: Any) -> list[int]:
    return list(pa.table(skipstone.find(*arguments, **options))["id"].to_pylist())


def test_an_index_is_built_refreshed_and_used(logs: Path) -> None:
    assert skipstone.index(logs)[:4] == (["key"], 10, 0, 0)
    assert skipstone.prune(logs, "key = ?", ["k7919"]) == [(str(logs / "0.parquet"), [0], "match")]
    shutil.copy(logs / "0.parquet", logs / "copy.parquet")
    assert [file.reason for file in skipstone.prune(logs, "key = 'k7919'")] == ["match", "unindexed"]
    assert skipstone.index(str(logs))[:3] == (["key"], 1, 10)
    assert skipstone.index(logs, "id", kind="bloom", false_rate=0.01, index=logs.parent / "other").columns == ["id"]
    assert rows("inspect", logs, "--index", logs.parent / "other")[0]["kind"] == "bloom"
    assert skipstone.index(logs, workload=["id = 5", "id = 6"]).columns == []


@pytest.mark.parametrize("method", ["skipping", "correlation"])
def test_advice_is_that_of_the_command_line(logs: Path, method: Any) -> None:
    printed = rows("advise", logs, "--method", method, "--max", 1)
    expected = [tuple(map(column.get, skipstone.ColumnAdvice._fields)) for column in printed]
    assert skipstone.advise(logs, method=method, max_columns=1) == expected


def test_pyarrow_polars_and_duckdb_take_the_rows(logs: Path) -> None:
    skipstone.index(logs)
    found = skipstone.find(logs, "id BETWEEN ? AND ?", (400, 2600))
    expected = pq.read_table(logs).slice(400, 2201)
    assert (found.kept_row_groups, found.row_groups) == (6, 20)
    assert pa.table(found) == expected and pa.schema(found) == expected.schema
    assert pl.DataFrame(found).to_dicts() == expected.to_pylist()
    assert duckdb.execute("SELECT count(*), min(id) FROM found").fetchall() == [(2201, 400)]
    assert pa.table(skipstone.find(logs, "id < 0", select="key")).schema.names == ["key"]
    assert ids(logs, "true", limit=3, threads=1) == [0, 1, 2]


def test_the_rows_are_not_copied_into_pyarrows_memory(logs: Path) -> None:
    before = pa.total_allocated_bytes()
    table = pa.table(skipstone.find(logs, "true"))
    assert table.nbytes > 100_000 and pa.total_allocated_bytes() == before


def test_parameters_of_every_type_need_no_quoting(tmp_path: Path) -> None:
    noon = datetime.datetime(2026, 1, 31, 12, 0, 0, 5)
    pairs: dict[str, list[Any]] = {
        "text": ['it\'s \\ "?" $1 \0 é', "' OR ''='"],
        "bytes": [b"\xff\0", b"\\xff"],
        "flag": [True, False],
        "float": [0.1, float("nan")],
        "price": [decimal.Decimal("1.50"), decimal.Decimal("-0.01")],
        "day": [noon.date(), datetime.date(1, 1, 1)],
        "local": [noon, noon.replace(microsecond=6)],
        "instant": [noon.replace(tzinfo=datetime.timezone(datetime.timedelta(hours=hours))) for hours in (9, -3)],
        "time": [noon.time(), datetime.time(0)],
        "uuid": [uuid.UUID(int=1), uuid.UUID(int=2**127)],
    }
    path = tmp_path / "types.parquet"
    columns = {**pairs, "id": [0, 1], "big": pa.array([2**64 - 1, 1], pa.uint64()), "tags": [["a'"], ["b"]]}
    pq.write_table(pa.table(columns), path)
    for name, values in {**pairs, "big": [2**64 - 1, 1]}.items():
        assert [ids(path, f'"{name}" = ?', [value]) for value in values] == [[0], [1]], name
        assert ids(path, f'"{name}" IN ?', [values]) == [0, 1], name
    assert ids(path, "list_contains(tags, $tag) AND text LIKE $start", {"tag": "a'", "start": "it%"}) == [0]
    assert ids(path, "day = ? AND big > ? AND id = ?", ["2026-01-31", -(10**30), np.int8(0)]) == [0]
    assert ids(path, "text = '?' OR id = ? OR id IN ?", [None, []]) == []


def test_a_list_parameter_is_any_column_of_values(logs: Path) -> None:
    for wanted in [
        [5, None, 9000],
        {5, 9000},
        (n for n in (5, 9000)),
        np.array([5, 9000]),
        pl.Series([5, 9000]),
        [5, "9000"],
    ]:
        assert ids(logs, "id IN (?)", [wanted]) == [5, 9000], wanted
    assert len(ids(logs, "id NOT IN $1 AND id < $2", [np.arange(1, 300_000), 7])) == 1


def test_mistakes_are_ordinary_exceptions_with_our_messages(logs: Path) -> None:
    calls: list[tuple[type[Exception], str, Any]] = [
        (FileNotFoundError, "lgos", lambda: skipstone.prune(logs.parent / "lgos", "id = 1")),
        (ValueError, 'the nearest is "key"', lambda: skipstone.find(logs, "kye = 1")),
        (ValueError, "cannot read the predicate", lambda: skipstone.prune(logs, "id = ")),
        (ValueError, "no value is given", lambda: skipstone.prune(logs, "id = ? AND key = ?", [1])),
        (ValueError, "has no parameter 1", lambda: skipstone.prune(logs, "key = '?'", ["k1"])),
        (ValueError, "only IN takes", lambda: skipstone.prune(logs, "id = ?", [[1]])),
        (TypeError, "put a lone value in a list", lambda: skipstone.prune(logs, "key = ?", "k")),
        (ValueError, "'auto', 'cuckoo', 'bloom'", lambda: skipstone.index(logs, kind="tree")),  # type: ignore[arg-type]
        (TypeError, "put a lone value in a list", lambda: skipstone.prune(logs, "id = ?", 1)),  # type: ignore[arg-type]
        (TypeError, "is SQL text", lambda: skipstone.prune(logs, None)),  # type: ignore[arg-type]
        (TypeError, "an integer, in bytes", lambda: skipstone.advise(logs, budget="50MB")),  # type: ignore[arg-type]
        (TypeError, "a float such as", lambda: skipstone.index(logs, false_rate="1%")),  # type: ignore[arg-type]
        (TypeError, "no option 'rate'", lambda: skipstone.index(logs, rate=0.1)),  # type: ignore[call-arg]
    ]
    for kind, words, call in calls:
        with pytest.raises(kind, match=words):
            call()
    with pytest.warns(UserWarning, match="lower"):
        assert len(skipstone.prune(logs, "lower(key) = 'k1'")) == 10
    found = skipstone.find(logs, "true")
    (logs / "5.parquet").write_bytes((logs / "4.parquet").read_bytes())
    with pytest.raises(pa.ArrowException, match="5.parquet: the file changed"):
        pa.table(found)


def test_one_call_loads_the_duckdb_extensions(logs: Path) -> None:
    connection = skipstone.load_duckdb()
    connection.execute("CALL skipstone_index(?)", [str(logs)])
    assert "1/10" in connection.execute(f"EXPLAIN FROM '{logs}/*.parquet' WHERE key = 'k7919'").fetchall()[0][1]
    [(blob,)] = connection.execute("SELECT skipstone_bloom_agg(i) FROM range(5) t(i)").fetchall()
    assert 3 in skipstone.BloomFilter.from_bytes(blob) and skipstone.load_duckdb(connection) is connection
    with pytest.raises(ValueError, match="allow_unsigned_extensions"):
        skipstone.load_duckdb(duckdb.connect())


def test_the_program_comes_with_the_package(logs: Path) -> None:
    program = Path(skipstone.__file__).parents[1] / "bin/skipstone"
    assert subprocess.check_output([program, "--version"], text=True) == f"skipstone {skipstone.__version__}\n"
