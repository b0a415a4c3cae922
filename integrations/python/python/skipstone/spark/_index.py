"""Executors build the segments, and the driver commits one manifest."""

from collections.abc import Iterable
from contextlib import closing
from typing import Unpack

from pyspark import TaskContext
from pyspark.sql import SparkSession

from .. import _native
from .._table import Options, Path, Refreshed, native_options, warn
from ._paths import local_path


def run_task(task: bytes) -> bytes:
    context = TaskContext.get()
    return _native.run_task(task, context.cpus() if context else 1)


def index(
    spark: SparkSession,
    path: Path,
    columns: str | Iterable[str] | None = None,
    *,
    index: Path | None = None,
    task_bytes: int | None = None,
    **options: Unpack[Options],
) -> Refreshed:
    """As `skipstone.index`, with the files read on the executors, about `task_bytes` of them in each task.

    If the job fails, the index stays as it was.
    """
    table = _native.Table(local_path(path), index and local_path(index), None)
    with closing(table.begin_refresh(native_options(columns, options))) as refresh:
        tasks = refresh.tasks(spark.sparkContext.defaultParallelism, task_bytes)
        results = spark.sparkContext.parallelize(tasks, len(tasks)).map(run_task).collect() if tasks else []
        fields, warning = refresh.commit(results)
    warn(warning)
    return Refreshed(*fields)
