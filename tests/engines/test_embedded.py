"""Filters inside Parquet files, against the engines that write and read them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import datafusion
import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import kept_zones, quoted, rows, run

connection = duckdb.connect(config={"arrow_lossless_conversion": True})

GROUP_ROWS = 2048
GROUPS = 4

# Each column as a function of n. Row group g has the n below 400 that leave g when divided by 5.
COLUMNS = {
    "i8": "(n % 200 - 100)::TINYINT",
    "u16": "(n * 160)::USMALLINT",
    "i32": "(n - 200)::INTEGER",
    "u32": "(4294967295 - n)::UINTEGER",
    "i64": "(n * 1000000007)::BIGINT",
    "u64": "(18446744073709551615 - n)::UBIGINT",
    "f32": "(n / 10)::FLOAT",
    "f64": "(n / 7)::DOUBLE",
    "text": "repeat('é', n % 30) || n",
    "day": "DATE '2026-01-01' + n::INTEGER",
    "moment": "TIMESTAMP '2026-01-01' + to_milliseconds(n * 1234567)",
    "clock": "TIME '00:00:00' + to_milliseconds(n * 12345)",
    "cents": "(n / 4 - 50)::DECIMAL(9, 2)",
    "wide": "(n / 4 - 50)::DECIMAL(30, 4)",
    "id": "md5(n::VARCHAR)::UUID",
}
SELECT = ", ".join(f"{expression} AS {name}" for name, expression in COLUMNS.items())
QUERY = f"SELECT {SELECT} FROM (SELECT r % 80 * 5 + r // {GROUP_ROWS} AS n FROM range({GROUPS * GROUP_ROWS}) t(r))"


def table() -> pa.Table:
    return connection.sql(QUERY).to_arrow_table()


def by_duckdb(path: Path) -> None:
    connection.sql(f"COPY ({QUERY}) TO {quoted(path)} (ROW_GROUP_SIZE {GROUP_ROWS})")


def by_pyarrow(path: Path) -> None:
    filters = {name: {"ndv": 80, "fpp": 0.01} for name in COLUMNS}
    pq.write_table(table(), path, row_group_size=GROUP_ROWS, bloom_filter_options=filters)


def by_the_parquet_crate(path: Path) -> None:
    options = datafusion.ParquetWriterOptions(bloom_filter_on_write=True, max_row_group_size=GROUP_ROWS)
    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(1))
    context.from_arrow(table()).write_parquet_with_options(path, options)


def by_skipstone(path: Path) -> None:
    pq.write_table(table(), path, row_group_size=GROUP_ROWS)
    run("bloom", "add", path, "--columns", ",".join(COLUMNS), "--in-place")


def excluded_by_duckdb(path: Path, column: str, value: str) -> list[bool]:
    probe = f"parquet_bloom_probe({quoted(path)}, {quoted(column)}, {quoted(value)})"
    return [
        row[0] for row in connection.sql(f"SELECT bloom_filter_excludes FROM {probe} ORDER BY row_group_id").fetchall()
    ]


@pytest.mark.parametrize("write", [by_duckdb, by_pyarrow, by_the_parquet_crate, by_skipstone])
def test_probes_agree_with_duckdb_and_with_the_rows(tmp_path: Path, write: Callable[[Path], None]) -> None:
    path = tmp_path / "file.parquet"
    write(path)
    leaves = {leaf.path: leaf for leaf in pq.ParquetFile(path).schema}
    # DuckDB neither writes nor probes the filter of a fixed-length decimal, and knows a UUID only by its annotation.
    unknown_to_duckdb = {
        name
        for name, leaf in leaves.items()
        if leaf.physical_type == "FIXED_LEN_BYTE_ARRAY" and leaf.logical_type.type != "UUID"
    }
    columns = {name: sql for name, sql in COLUMNS.items() if write != by_duckdb or name not in unknown_to_duckdb}
    assert len(rows("bloom", "list", path)) == GROUPS * len(columns)
    for column, expression in columns.items():
        absent = 0
        for n, value in connection.sql(f"SELECT n, ({expression})::VARCHAR FROM range(0, 400, 37) t(n)").fetchall():
            excluded = [row["verdict"] == "absent" for row in rows("bloom", "probe", path, column, value)]
            assert n % 5 == GROUPS or not excluded[n % 5], (column, value)
            assert column in unknown_to_duckdb or excluded == excluded_by_duckdb(path, column, value), (column, value)
            absent += sum(excluded)
        assert absent >= 30, column


def read_by_every_engine(path: Path) -> list[Any]:
    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(1))
    return [
        connection.sql(f"FROM {quoted(path)}").to_arrow_table(),
        pq.read_table(path),
        polars.read_parquet(path).to_arrow(),
        context.read_parquet(str(path)).to_arrow_table(),
    ]


@pytest.mark.parametrize("writer", ["duckdb", "pyarrow", "polars"])
def test_every_engine_reads_the_same_rows_after_adding(tmp_path: Path, writer: str) -> None:
    plain, filtered = tmp_path / "plain.parquet", tmp_path / "filtered.parquet"
    query = f"SELECT *, row_number() OVER () AS uniq, [text, NULL] AS tags, {{'city': text}} AS place FROM ({QUERY})"
    if writer == "duckdb":
        connection.sql(
            f"COPY ({query}) TO {quoted(plain)} (ROW_GROUP_SIZE {GROUP_ROWS}, KV_METADATA {{owner: 'logs'}})"
        )
    elif writer == "pyarrow":
        pq.write_table(connection.sql(query).to_arrow_table(), plain, row_group_size=GROUP_ROWS, write_page_index=True)
    else:
        connection.sql(query).pl().write_parquet(plain, row_group_size=GROUP_ROWS)
    run("bloom", "add", plain, "--columns", ",".join([*COLUMNS, "uniq", "tags", "place.city"]), "--output", filtered)

    assert read_by_every_engine(filtered) == read_by_every_engine(plain)
    for facts in ["* EXCLUDE (file_name) FROM parquet_kv_metadata", "stats_min, stats_max FROM parquet_metadata"]:
        before, after = (connection.sql(f"SELECT {facts}({quoted(path)})").fetchall() for path in (plain, filtered))
        assert before == after
    assert [row["verdict"] for row in rows("bloom", "probe", filtered, "tags", "é1")][:2] == ["absent", "maybe"]
    assert kept_zones(filtered, "uniq = 5000 AND place.city = 'éé2'") == {(str(filtered), 2)}


def test_duckdb_skips_with_added_filters(tmp_path: Path) -> None:
    """Wrecking the row groups that lack the key shows that DuckDB never reads them, though their bounds include it."""
    plain, filtered = tmp_path / "plain.parquet", tmp_path / "filtered.parquet"
    ids = [row * 7919 % 1_000_003 for row in range(GROUPS * GROUP_ROWS)]
    pq.write_table(pa.table({"id": ids}), plain, row_group_size=GROUP_ROWS)
    run("bloom", "add", plain, "--columns", "id", "--false-rate", "0.0001", "--output", filtered)
    for path in (plain, filtered):
        metadata = pq.read_metadata(path)
        with path.open("r+b") as file:
            for chunk in (metadata.row_group(group).column(0) for group in range(1, GROUPS)):
                file.seek(chunk.dictionary_page_offset)
                file.write(b"\xff" * chunk.total_compressed_size)

    assert connection.sql(f"FROM {quoted(filtered)} WHERE id = {ids[70]}").fetchall() == [(ids[70],)]
    with pytest.raises(duckdb.Error):
        connection.sql(f"FROM {quoted(plain)} WHERE id = {ids[70]}").fetchall()


def test_int96_values_are_found(tmp_path: Path) -> None:
    path = tmp_path / "int96.parquet"
    moments = pa.array([-1, 1_767_225_600_123_456_789], pa.timestamp("ns"))
    options = {"use_deprecated_int96_timestamps": True, "bloom_filter_options": {"at": {"ndv": 1, "fpp": 0.01}}}
    pq.write_table(pa.table({"at": moments}), path, row_group_size=1, **options)
    texts = ["1969-12-31 23:59:59.999999999", "2026-01-01 00:00:00.123456789"]
    verdicts = [[row["verdict"] for row in rows("bloom", "probe", path, "at", text)] for text in texts]
    assert verdicts == [["maybe", "absent"], ["absent", "maybe"]]
    micros = "\"at\" = '2026-01-01 00:00:00.123456'"
    assert connection.sql(f"SELECT count(*) FROM {quoted(path)} WHERE {micros}").fetchall() == [(1,)]
    assert (str(path), 1) in kept_zones(path, micros)


def test_a_file_with_encrypted_columns_and_a_plain_footer_is_refused(tmp_path: Path) -> None:
    import pyarrow.parquet.encryption as encryption

    class Unwrapped(encryption.KmsClient):  # type: ignore[misc]
        def wrap_key(self, key: bytes, _: str) -> str:
            return key.hex()

    path = tmp_path / "secret.parquet"
    settings = encryption.EncryptionConfiguration("footer", column_keys={"key": ["secret"]}, plaintext_footer=True)
    factory = encryption.CryptoFactory(lambda _: Unwrapped())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
    pq.write_table(pa.table({"open": [1], "secret": [2]}), path, encryption_properties=properties)
    with pytest.raises(AssertionError, match="secret.parquet: the file is encrypted"):
        run("bloom", "add", path, "--columns", "open", "--in-place")
