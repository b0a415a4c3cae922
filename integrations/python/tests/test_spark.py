"""skipstone.spark on files that Spark wrote, against Spark alone."""

import datetime
import os
import re
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import skipstone
import skipstone.spark
from program import ROOT, run
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from skipstone.spark import _index

ROWS, FILES = 24_000, 12


@pytest.fixture(scope="session")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    """Two executor processes, on loopback."""
    scratch = tmp_path_factory.mktemp("spark")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.executorEnv.PYTHONPATH": os.pathsep.join(
            map(os.path.abspath, os.environ["PYTHONPATH"].split(os.pathsep))
        ),
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.warehouse.dir": str(scratch),
        "spark.task.maxFailures": "2",
    }
    session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=dict(settings)).getOrCreate()
    yield session
    session.stop()


def rows_between(spark: SparkSession, first: int, end: int) -> DataFrame:
    return spark.range(first, end, numPartitions=(end - first) // 4000).selectExpr(
        "id",
        "md5(string(id)) AS key",
        "int(id % 2000) + int(id / 4000) * 2000 AS n",
        "timestamp_seconds(1767225600 + id * 60) AS ts",
        "date_add(DATE '2026-01-01', int(id / 1000)) AS day",
        "if(id = 77, double('nan'), id / 10) AS ratio",
        "cast(id / 100 AS DECIMAL(9, 2)) AS price",
        "if(id = 5, 'it\\'s \\\\ \"x\"', if(id < 9000, NULL, concat('é', id))) AS `odd name`",
        "array(id, NULL) AS tags",
        "named_struct('a', id) AS nested",
        "if(id % 2 = 0, '01', 'a b/[c]*') AS part",
    )


@pytest.fixture(scope="session")
def written(spark: SparkSession, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("written") / "logs"
    rows_between(spark, 0, ROWS).write.partitionBy("part").parquet(str(folder))
    return folder


@pytest.fixture
def table(written: Path, tmp_path: Path) -> Path:
    return Path(shutil.copytree(written, tmp_path / "my logs"))


def segments(table: Path) -> list[Path]:
    return list(Path(f"{table}.skipstone").glob("*.segment"))


def check_index(table: Path, files: int) -> None:
    run("verify", table)
    assert skipstone.index(table)[1:3] == (0, files)
    assert [file.reason for file in skipstone.prune(table, "key = 'c4ca4238a0b923820dcc509a6f75849b'")] == ["match"]


def test_executors_build_an_ordinary_index_and_refresh_it(spark: SparkSession, table: Path) -> None:
    built = skipstone.spark.index(spark, table, task_bytes=400_000)
    assert "key" in built.columns and built.indexed == FILES and 1 < len(segments(table)) < FILES
    check_index(table, FILES)
    # The first refresh merges the tiny segments too, and the second reads only what is new.
    for added, compacted in [(0, FILES), (2, 0)]:
        rows_between(spark, ROWS, ROWS + 4000).write.partitionBy("part").mode("append").parquet(str(table))
        assert skipstone.spark.index(spark, f"file://{table}")[1:4] == (2, FILES + added, compacted)
    assert skipstone.spark.index(spark, table)[1:4] == (0, FILES + 4, 0)
    check_index(table, FILES + 4)


def test_a_task_that_is_killed_midway_is_retried(
    spark: SparkSession, table: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    marker = table.parent / "killed"

    def die_once(task: bytes) -> bytes:
        from skipstone.spark._index import run_task

        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return run_task(task)
        # The work goes on in a loop, so the signal finds it reading or publishing.
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGKILL]).start()
        while True:
            run_task(task)

    monkeypatch.setattr(_index, "run_task", die_once)
    assert skipstone.spark.index(spark, table, "key", task_bytes=400_000).indexed == FILES and marker.exists()
    check_index(table, FILES)
    assert len(os.listdir(f"{table}.skipstone")) == len(segments(table)) + 2


def test_a_failed_job_leaves_the_old_index(spark: SparkSession, table: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def fail_after_publishing(task: bytes) -> bytes:
        from skipstone.spark._index import run_task

        run_task(task)
        raise OSError("the executor is lost")

    skipstone.index(table, "key")
    monkeypatch.setattr(_index, "run_task", fail_after_publishing)
    with pytest.raises(Exception, match="the executor is lost"):
        skipstone.spark.index(spark, table, "id")
    check_index(table, FILES)
    assert len(segments(table)) == 1


SKIPPING = [
    "key = 'c4ca4238a0b923820dcc509a6f75849b'",
    "key = \"c4ca4238a0b923820dcc509a6f75849b\" AND part <> '01'",
    "KEY = 'none'",
    "id IN (3, 20001) OR n = 2100L",
    f"id IN {tuple(range(0, 300, 7))}",
    "ts BETWEEN '2026-01-03 18:40:00' AND '2026-01-03 18:45:00'",
    "day = '2026-01-05' AND NOT id > 4003",
    "ratio > 2399.5",
    "price = 40.01",
    "`odd name` = 'it\\'s \\\\ \"x\"'",
    "`odd name` LIKE 'é2001%'",
    "`odd name` <=> NULL AND id > 8990",
    "array_contains(tags, 4242) OR nested.a = 9",
    "id = '12'",
    "id = 12 AND length(key) > 3",
    "ts < current_timestamp() AND id = 12 AND day <> 'today'",
]
KEEPING = [
    "upper(key) = 'C4CA4238A0B923820DCC509A6F75849B'",
    "key COLLATE UTF8_LCASE = 'C4CA4238A0B923820DCC509A6F75849B'",
    "string(id) = '12' OR id = 5",
    "part = '01' AND id % 5000 = 0",
    "ts > '1800-01-01' AND id % 5000 = 0",
    "ts > current_timestamp()",
    "id = 5 OR id = year(current_date())",
    "day = 'tomorrow'",
    "day = to_date('to' || 'day')",
    "day = DATE 'today'",
]


def check_read(spark: SparkSession, table: object, found: DataFrame, predicate: Any) -> int:
    """Returns how many files it reads."""
    expected = spark.read.parquet(str(table)).filter(predicate)
    assert found.schema == expected.schema, predicate
    assert sorted(map(repr, found.collect())) == sorted(map(repr, expected.collect())), predicate
    return len(found.inputFiles())


def test_read_gives_sparks_own_rows_from_fewer_files(spark: SparkSession, table: Path) -> None:
    skipstone.index(table, ["key", "tags"])
    for predicate in SKIPPING + KEEPING:
        files = check_read(spark, table, skipstone.spark.read(spark, table, predicate), predicate)
        assert files <= 6 if predicate in SKIPPING else files == FILES, predicate


def test_rows_that_come_due_after_read_are_found(spark: SparkSession, tmp_path: Path) -> None:
    due = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=8)
    for name, moment in [("past", due - datetime.timedelta(days=1)), ("soon", due)]:
        pq.write_table(pa.table({"due": [moment], "n": [1]}), tmp_path / f"{name}.parquet")
    skipstone.index(tmp_path, "n")
    found = skipstone.spark.read(spark, tmp_path, "due <= current_timestamp() AND n = ?", [1])
    time.sleep(max(0, due.timestamp() - time.time()))
    assert found.count() == 2


def test_read_takes_columns_parameters_globs_and_changed_files(spark: SparkSession, table: Path) -> None:
    skipstone.index(table, "key")
    first = F.col("id") == 5
    cases: list[tuple[Any, Any]] = [
        (first, ()),
        ("`odd name` = ? AND key <> '{}'", ['it\'s \\ "x"']),
        ("ts = :at", {"at": datetime.datetime(2026, 1, 1, 0, 5, tzinfo=datetime.UTC)}),
    ]
    for predicate, parameters in cases:
        assert check_read(spark, table, skipstone.spark.read(spark, table, predicate, parameters), first) <= 2
    for part in [f"{table}/*/*.parquet", f"{table}/part=01"]:
        assert check_read(spark, part, skipstone.spark.read(spark, part, "id = 6"), "id = 6") <= 2
    rows_between(spark, 0, 4000).write.partitionBy("part").mode("append").parquet(str(table))
    assert skipstone.spark.read(spark, table, "id = 5").count() == 2
    assert skipstone.spark.read(spark, table, "id = -5").select("_metadata.file_name").count() == 0


@pytest.mark.parametrize("names", [("a=1/x", "a=2/x"), ("y=1/a=1/x", "y=1/a=2/x"), (".", "a=2")])
def test_read_agrees_on_odd_layouts(spark: SparkSession, tmp_path: Path, names: tuple[str, str]) -> None:
    table = tmp_path / "table"
    for value, name in enumerate(names):
        (table / name).mkdir(parents=True)
        pq.write_table(pa.table({"v": [value]}), table / name / "f.parquet")
    skipstone.index(table, "v")
    for predicate in ["v = 0 AND a = 1", "v = 0", "v = 1"]:
        check_read(spark, table, skipstone.spark.read(spark, table, predicate), predicate)


def test_partial_filters_merge_into_those_of_one_machine(spark: SparkSession, written: Path) -> None:
    def built_here(keys: list[Any]) -> bytes:
        builder = skipstone.AdaptiveBloom(0.001)
        builder.insert(keys)
        return builder.finish().to_bytes()

    frame = spark.read.parquet(str(written))
    groupings: list[Any] = [
        [],
        ["_metadata.file_path"],
        ["part", F.col("id") % 3],
        [F.col("odd name").isNull(), F.lit(None).cast("int")],
    ]
    for by in groupings:
        expected = frame.select(*by, "key")
        groups = expected.groupBy(*(expected[number] for number in range(len(by)))).agg(F.collect_list("key")).collect()
        found = skipstone.spark.bloom_filters(frame, "key", by, false_rate=0.001)
        assert found.columns == [*expected.columns[:-1], "filter"]
        assert {row[:-1]: bytes(row[-1]) for row in found.collect()} == {
            row[:-1]: built_here(row[-1]) for row in groups
        }
    assert skipstone.spark.bloom_filters(frame, "id", F.input_file_name()).count() == FILES


def test_the_example_in_the_docs_holds(spark: SparkSession, tmp_path: Path) -> None:
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/spark.md").read_text(), re.S)
    exec(example, {"spark": spark, "path": str(tmp_path / "logs")})
