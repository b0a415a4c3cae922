"""Skipstone on Spark, for tables on a file system that the driver and the executors share under one path."""

from ._bloom import bloom_filters
from ._index import index
from ._read import read

__all__ = ["bloom_filters", "index", "read"]
