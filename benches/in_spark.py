"""skipstone.spark against Spark alone, in local mode with two cores. Usage: in_spark.py WEBLOGS"""

import os
import sys
import tempfile
from collections.abc import Callable

import polars as pl
import skipstone.spark
from commands import seconds
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.memory": "4g"}
spark = SparkSession.builder.master("local[2]").config(map=dict(settings)).getOrCreate()
logs = sys.argv[1]


def race(name: str, ours: Callable[[], object], peer_name: str, peer: Callable[[], object], runs: int) -> None:
    own_time, peer_time = map(min, zip(*((seconds(ours), seconds(peer)) for _ in range(runs)), strict=True))
    print(f"| {name} | {own_time:.2f} | {peer_time:.2f} | {peer_name} | {peer_time / own_time:.2f}x |", flush=True)


def build(index: Callable[..., object], *before: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        index(*before, logs, index=folder)


skipstone.index(logs)
key = pl.scan_parquet(logs).select("trace_id").slice(5_000_000, 1).collect().item()
lookup = f"trace_id = '{key}'"
print("| Job | Ours, s | Peer, s | The peer | Ratio |\n|---|--:|--:|---|--:|")
race(
    "One trace_id",
    lambda: skipstone.spark.read(spark, logs, lookup).collect(),
    "Spark alone",
    lambda: spark.read.parquet(logs).filter(lookup).collect(),
    7,
)
race("`index`", lambda: build(skipstone.spark.index, spark), "`skipstone.index`", lambda: build(skipstone.index), 2)
frame = spark.read.parquet(logs)
race(
    "A filter of client_ip for each file",
    lambda: skipstone.spark.bloom_filters(frame, "client_ip", "_metadata.file_path").collect(),
    "Spark counts each file's distinct keys",
    lambda: frame.groupBy("_metadata.file_path").agg(F.count_distinct("client_ip")).collect(),
    2,
)
spark.stop()
