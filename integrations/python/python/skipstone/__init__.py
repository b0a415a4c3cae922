"""Tells a query what it need not read. A skip is a proof, and every doubt answers "maybe"."""

from ._duckdb import load_duckdb
from ._filters import AdaptiveBloom, BloomFilter, CuckooFilter
from ._native import VERSION
from ._order import MinMax, compare, three_way
from ._table import ColumnAdvice, KeptFile, Refreshed, Rows, advise, find, index, prune

__version__ = VERSION

__all__ = [
    "AdaptiveBloom",
    "BloomFilter",
    "ColumnAdvice",
    "CuckooFilter",
    "KeptFile",
    "MinMax",
    "Refreshed",
    "Rows",
    "advise",
    "compare",
    "find",
    "index",
    "load_duckdb",
    "prune",
    "three_way",
]
