"""A DataFrame over only the files that an index cannot rule out."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession

from .. import _native
from .._table import Parameters, Path, native_condition
from ._clock import is_parsed_by_clock, timeless_plan
from ._paths import hadoop_name, local_path, path_of_uri
from ._translate import Translator, kind

LISTING_THRESHOLD = "spark.sql.sources.parallelPartitionDiscovery.threshold"
SETTINGS_LOCK = threading.Lock()


def read(spark: SparkSession, path: Path, predicate: str | Column, parameters: Parameters = ()) -> DataFrame:
    """The rows and columns of `spark.read.parquet(path).filter(predicate)`, from the files as they are now.

    `predicate` is Spark's SQL or a Column. `parameters` has a value for each `?` or `:name` in SQL.
    """

    def filtered(frame: DataFrame) -> DataFrame:
        if isinstance(predicate, Column) or not parameters:
            return frame.filter(predicate)
        text = "SELECT * FROM {frame} WHERE " + predicate.replace("{", "{{").replace("}", "}}")
        return spark.sql(text, dict(parameters) if hasattr(parameters, "keys") else list(parameters), frame=frame)

    place = local_path(path)
    whole = spark.read.parquet(hadoop_name(place) if os.path.exists(place) else "file://" + place)
    result = filtered(whole)
    relation = whole._jdf.queryExecution().analyzed().relation()
    partition_keys = list(relation.partitionSchema().fieldNames())
    jvm: Any = spark._jvm
    # Each call into Java is a round trip, so the names come as one. No URI has a space.
    uris = jvm.scala.Predef.genericWrapArray(relation.inputFiles()).mkString(" ")
    files = [path_of_uri(uri) for uri in uris.split(" ") if uri]
    base = base_path(files, partition_keys)
    kept = files if base is None or is_parsed_by_clock(predicate) else kept_files(spark, result, files, partition_keys)
    if len(kept) == len(files):
        return result
    if not kept:
        return result.filter("false")

    # The whole table's schema keeps each column and partition key of the type that it had.
    reader = spark.read.schema(whole.schema)
    if partition_keys:
        reader = reader.option("basePath", f"file://{base}")
    with setting(spark, LISTING_THRESHOLD, str(len(kept))):
        return filtered(reader.parquet(*map(hadoop_name, kept)).select(*map(whole_name, whole.columns)))


def base_path(files: list[str], partition_keys: list[str]) -> str | None:
    """The folder above the partition folders, or None unless each file lies directly in those.

    With any other layout, Spark may see other partition values or rows in a list of files than in their folder.
    """
    if not partition_keys:
        return ""
    bases, keys = set(), [f"{key.lower()}=" for key in partition_keys]
    for folder in set(map(os.path.dirname, files)):
        base, *folders = folder.rsplit("/", len(keys))
        if [unquote("".join(name.partition("=")[:2])).lower() for name in folders] != keys:
            return None
        bases.add(base)
    return bases.pop() if len(bases) == 1 else None


def whole_name(column: str) -> str:
    return "`" + column.replace("`", "``") + "`"


def kept_files(spark: SparkSession, result: DataFrame, files: list[str], partition_keys: list[str]) -> list[str]:
    def is_on(name: str) -> bool:
        return str(spark.conf.get(f"spark.sql.{name}")).lower() == "true"

    plan = timeless_plan(spark, result)
    # Under those settings, a name may stand for another column of a file than it does for us.
    is_plain = plan is not None and kind(plan) == "Filter" and kind(plan.child()) == "LogicalRelation"
    if not is_plain or is_on("caseSensitive") or is_on("parquet.fieldId.read.enabled"):
        return files
    translator = Translator(partition_keys, not is_on("parquet.int96TimestampConversion"))
    try:
        condition = native_condition(translator.translate(plan.condition()), translator.parameters)
        return [files[position] for position in _native.keep_files(files, condition, pa.schema(translator.fields))]
    except (ValueError, RecursionError):
        # A query that works without us has to work with us, also past our limits on nesting and size.
        return files


@contextmanager
def setting(spark: SparkSession, name: str, value: str) -> Iterator[None]:
    """Past that threshold Spark would start a task for each file, only to learn its size."""
    with SETTINGS_LOCK:
        before = spark.conf.get(name, None)
        spark.conf.set(name, value)
        try:
            yield
        finally:
            if before is None:
                spark.conf.unset(name)
            else:
                spark.conf.set(name, before)
