"""Loading the DuckDB extensions that come with the package."""

import ctypes
import os
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import duckdb

EXTENSIONS = Path(__file__).with_name("extensions")
# The one release that skipstone_auto was compiled against.
HOOKED_VERSION = "2.0.1"


def load_duckdb(connection: "duckdb.DuckDBPyConnection | None" = None) -> "duckdb.DuckDBPyConnection":
    """Loads both extensions into a connection, or into a new one in memory, and returns it.

    A connection of your own has to be opened with `config={"allow_unsigned_extensions": True}`.
    """
    import duckdb

    if not EXTENSIONS.exists():
        raise RuntimeError("this package was built without the DuckDB extensions, which need Linux, make and g++")
    if connection is None:
        connection = duckdb.connect(config={"allow_unsigned_extensions": True})
    if connection.execute("SELECT current_setting('allow_unsigned_extensions')").fetchall() != [(True,)]:
        raise ValueError('open the connection with duckdb.connect(..., config={"allow_unsigned_extensions": True})')

    names = ["skipstone"]
    if duckdb.__version__ == HOOKED_VERSION:
        # The hook looks DuckDB's own symbols up, and Python loads a module without sharing those.
        ctypes.CDLL(sys.modules["_duckdb"].__file__, mode=os.RTLD_GLOBAL | os.RTLD_NOLOAD)
        names.append("skipstone_auto")
    else:
        message = f"unchanged SQL skips only in DuckDB {HOOKED_VERSION}: in {duckdb.__version__}, use skipstone_scan"
        warnings.warn(message, stacklevel=2)
    for name in names:
        path = str(EXTENSIONS / f"{name}.duckdb_extension").replace("'", "''")
        connection.execute(f"LOAD '{path}'")
    return connection
