"""Times whole commands beside DuckDB, two threads each, and prints a table. docs/performance.md has the method.

python benches/command_line.py WEBLOGS WEBLOGS_WITH_FILTERS LINEITEM.parquet
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from commands import HEADING, connection, quoted, race, skipstone

KEY_COLUMNS = "client_ip,trace_id,user_id,url"


def time_adding(source: Path, column: str, scratch: Path) -> None:
    output = scratch / "output.parquet"
    # DuckDB writes a filter only for a dictionary-encoded chunk, so it has to be allowed any dictionary.
    options = "DICTIONARY_SIZE_LIMIT 1000000, STRING_DICTIONARY_PAGE_SIZE_LIMIT 100000000"
    rewrite = f"COPY (FROM {quoted(source)}) TO {quoted(output)}"
    has_filters = f"SELECT bool_and(bloom_filter_offset IS NOT NULL) FROM parquet_metadata({quoted(output)})"
    connection.execute(rewrite)
    if connection.execute(f"{has_filters} WHERE path_in_schema = {quoted(column)}").fetchall() != [(True,)]:
        rewrite += f" ({options})"
    name = f"`bloom add` {column}, {source.stat().st_size / 1e6:.0f} MB"
    arguments: list[object] = ["bloom", "add", source, "--columns", column, "--output", output]
    race(name, "rewrites the file with a filter", arguments, rewrite, lambda: output.unlink(missing_ok=True))


def time_building(name: str, data: Path, files: str, columns: str, index: Path) -> None:
    build: list[object] = ["index", data, "--columns", columns, "--index", index]
    hashes = f"SELECT sum(hash(COLUMNS(*))) FROM {files}"
    race(f"`index`, {name}", "decodes and hashes all columns", build, hashes, lambda: shutil.rmtree(index, True))
    skipstone(*build)


def time_finding(name: str, data: Path, files: str, predicate: str, index: Path, peer: str = "scans") -> None:
    arguments: list[object] = ["find", data, predicate, "--json", "--index", index]
    sql = f"FROM {files} WHERE {predicate}"
    assert len(skipstone(*arguments).splitlines()) == len(connection.execute(sql).fetchall()) > 0
    race(f"`find`, {name}", peer, arguments, sql)


def time_lineitem(lineitem: Path, scratch: Path) -> None:
    index, file, with_filters = scratch / "lineitem", quoted(lineitem), scratch / "filters.parquet"
    time_building("lineitem", lineitem, file, "l_partkey,l_suppkey,l_comment", index)
    skipstone("bloom", "add", lineitem, "--columns", "l_comment", "--output", with_filters)
    [(comment,)] = connection.execute(
        f"SELECT l_comment FROM {file} GROUP BY 1 HAVING count(*) = 1 ORDER BY hash(l_comment) LIMIT 1"
    ).fetchall()
    lookup = f"l_comment = {quoted(comment)}"
    time_finding("one l_comment", lineitem, quoted(with_filters), lookup, index, "uses embedded filters")
    time_finding("one l_comment", lineitem, file, lookup, index)
    time_finding("one l_comment, no index", lineitem, file, lookup, scratch / "none")
    time_finding("one l_partkey, no index", lineitem, file, "l_partkey = 123456", scratch / "none")


def main(weblogs: Path, with_filters: Path, lineitem: Path, scratch: Path) -> None:
    print(HEADING)
    index, files = scratch / "index", quoted(weblogs / "*.parquet")
    time_building("web logs", weblogs, files, KEY_COLUMNS, index)
    [(trace,)] = connection.execute(f"SELECT trace_id FROM {files} LIMIT 1 OFFSET 5000000").fetchall()
    lookup = f"trace_id = {quoted(trace)}"
    time_finding("one trace_id", weblogs, quoted(with_filters / "*.parquet"), lookup, index, "uses embedded filters")
    time_finding("one trace_id", weblogs, files, lookup, index)
    time_finding("one trace_id, no index", weblogs, files, lookup, scratch / "none")
    time_finding("a range, no index", weblogs, files, "latency_ms > 500 AND status = 500", scratch / "none")
    probe = f"FROM parquet_bloom_probe({quoted(with_filters / '*.parquet')}, 'trace_id', {quoted(trace)})"
    race("`prune`, one key, index", "probes embedded filters", ["prune", weblogs, lookup, "--index", index], probe)
    race("`prune`, one key, embedded filters", "probes embedded filters", ["prune", with_filters, lookup], probe)
    time_lineitem(lineitem, scratch)

    time_adding(max(weblogs.iterdir(), key=lambda path: path.stat().st_size), "trace_id", scratch)
    for column in ["l_shipdate", "l_partkey", "l_comment"]:
        time_adding(lineitem, column, scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["weblogs", "with_filters", "lineitem"]:
        parser.add_argument(name, type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), scratch=Path(folder))
