"""Other threads run meanwhile, and Ctrl-C ends the wait."""

import fcntl
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import skipstone


def interrupt(work: Callable[[], object]) -> None:
    """The timer is Python code, so it can fire only if the work has let go of the GIL."""
    # A shell starts its background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        work()
    timer.join()


@pytest.fixture(scope="module")
def huge(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Twenty billion rows, which nothing reads to the end."""
    folder = tmp_path_factory.mktemp("huge") / "table"
    folder.mkdir()
    pq.write_table(pa.table({"key": np.random.default_rng(1).integers(0, 2**40, 1_000_000) * 2}), folder / "0.parquet")
    for number in range(1, 20_000):
        os.link(folder / "0.parquet", folder / f"{number}.parquet")
    return folder


def test_a_build_is_interrupted_and_lets_the_next_writer_in(huge: Path) -> None:
    interrupt(lambda: skipstone.index(huge, "key"))
    with open(f"{huge}.skipstone/skipstone.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    assert not Path(f"{huge}.skipstone/skipstone.manifest").exists()


def test_a_search_that_finds_nothing_is_interrupted(huge: Path) -> None:
    found = skipstone.find(huge, "key = ?", [2**39 + 1])

    def read() -> None:
        # A stream fails with a message. Python raises KeyboardInterrupt as soon as it runs again.
        with pytest.raises(pa.ArrowException, match="KeyboardInterrupt"):
            pa.table(found)

    interrupt(read)


def test_the_wait_for_another_writer_is_interrupted(logs: Path) -> None:
    skipstone.index(logs)
    with open(f"{logs}.skipstone/skipstone.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        interrupt(lambda: skipstone.index(logs, "id"))
    assert skipstone.index(logs).columns == ["key"]


def test_a_long_column_is_interrupted() -> None:
    interrupt(lambda: skipstone.BloomFilter(1000).insert(pa.chunked_array([pa.array(np.arange(10**7))] * 10**4)))
