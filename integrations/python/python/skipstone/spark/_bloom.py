"""A Bloom filter for each group, from partial states that are merged after the shuffle."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, StructField, StructType

from .._filters import AdaptiveBloom

# A partial state covers at most so many rows, which bounds an executor's memory however many groups there are.
ROWS_A_ROUND = 1 << 20


def in_rounds(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += batch.num_rows
        if rows >= ROWS_A_ROUND:
            yield pa.Table.from_batches(held)
            held, rows = [], 0
    if rows:
        yield pa.Table.from_batches(held)


def bloom_filters(
    frame: DataFrame,
    key: str | Column,
    by: str | Column | Sequence[str | Column] = (),
    *,
    false_rate: float = 0.01,
    name: str = "filter",
) -> DataFrame:
    """The columns `by`, and for each of their values the bytes of a `BloomFilter` of `key`, which sizes itself.

    For a filter for each file, `by` is `"_metadata.file_path"` or `input_file_name()`.
    """
    AdaptiveBloom(false_rate)
    groups = [by] if isinstance(by, str | Column) else list(by)
    selected = frame.select(*groups, key)
    # Numbered names cannot clash, or need quoting.
    numbered = [f"c{position}" for position in range(len(groups))]
    fields = [StructField(column, field.dataType) for column, field in zip(numbered, selected.schema, strict=False)]
    schema = StructType([*fields, StructField("state", BinaryType())])

    def build(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        def state_of(keys: pa.Array | pa.ChunkedArray) -> bytes:
            builder = AdaptiveBloom(false_rate)
            builder.insert(keys)
            return builder.to_bytes()

        for rows in in_rounds(batches):
            if not numbered:
                yield pa.record_batch({"state": [state_of(rows["key"])]})
                continue
            grouped = rows.group_by(numbered, use_threads=False).aggregate([("key", "list")])
            states = pa.array([state_of(keys.values) for keys in grouped["key_list"]], pa.binary())
            yield from grouped.select(numbered).append_column("state", states).to_batches()

    def merge(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        def filter_of(states: pa.ListScalar) -> bytes:
            builder = AdaptiveBloom(false_rate)
            for state in states:
                builder.merge(state.as_py())
            return builder.finish().to_bytes()

        for batch in batches:
            filters = pa.array(map(filter_of, batch["states"]), pa.binary())
            yield batch.drop_columns("states").append_column("state", filters)

    partial = selected.toDF(*numbered, "key").mapInArrow(build, schema)
    shuffled = partial.groupBy(*numbered).agg(F.collect_list("state").alias("states"))
    return shuffled.mapInArrow(merge, schema).toDF(*selected.columns[:-1], name)
