"""A small table that the integrations' tests share."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def write_logs(folder: Path) -> Path:
    """Ten files of two row groups, in which `id` rises and `key` is scattered."""
    folder.mkdir()
    for number in range(10):
        ids = range(1000 * number, 1000 * number + 1000)
        table = pa.table({"id": ids, "key": [f"k{id * 7919 % 10007}" for id in ids]})
        pq.write_table(table, folder / f"{number}.parquet", row_group_size=500)
    return folder
