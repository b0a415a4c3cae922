"""Between Hadoop's names of local files and the system's."""

import os
import re
from urllib.parse import unquote, urlsplit

from .._table import Path


def local_path(path: Path) -> str:
    """The absolute path of a file that may be written with `file:`."""
    text = os.fspath(path)
    if text.startswith("file:"):
        return re.sub("^file:(//)?", "", text)
    if re.match(r"\w+://", text):
        raise ValueError(f"{text}: a table has to be on a file system that is mounted on every machine")
    return os.path.abspath(text)


def path_of_uri(uri: str) -> str:
    return unquote(urlsplit(uri).path)


def hadoop_name(path: str) -> str:
    """Spark would otherwise look on its default file system, and read some characters as a glob."""
    return "file://" + re.sub(r"([\\*?\[\]{}])", r"\\\1", path)
