"""The server counts filters' memory, and refuses what it cannot spare."""

import pytest
from key_value_server import Server, wait_until
from samples import Start, items, redis_header

NO_MEMORY = "Insufficient memory to create filter"


def used(server: Server) -> int:
    return int(server.figure("memory", "used_memory"))


def test_memory_is_counted_and_given_back(server: Server, layout: str) -> None:
    before = used(server)
    server("CF.RESERVE", "f", 20_000_000, "LAYOUT", layout)
    server("CF.ADD", "f", "x")
    server.load("half", [(1, server("CF.SCANDUMP", "f", 0)[1])])
    size = server.info("f")["Size"]
    assert size > 20_000_000 and 2 * size <= used(server) - before < 2.5 * size
    assert all(abs(server("MEMORY", "USAGE", key) - size) < 200 for key in ["f", "half"])
    server("DEL", "half")
    server("UNLINK", "f")
    wait_until(lambda: used(server) - before < 1_000_000)


def test_many_tiny_sub_filters_are_counted(server: Server) -> None:
    before = used(server)
    server("CF.LOADCHUNK", "f", 1, redis_header(1, sub_filters=65535))
    assert 0.5 < server("MEMORY", "USAGE", "f") / (used(server) - before) < 2


def test_growth_is_counted(server: Server) -> None:
    server("CF.RESERVE", "f", 1000, "EXPANSION", 4096)
    before = used(server)
    server("CF.INSERT", "f", "ITEMS", *items(1100))
    assert used(server) - before > 9_000_000 < server("MEMORY", "USAGE", "f")


@pytest.mark.parametrize("policy", ["noeviction", "allkeys-lru"])
def test_one_command_cannot_pass_maxmemory_by_far(start: Start, policy: str) -> None:
    server = start(maxmemory="30mb", maxmemory_policy=policy)
    server("SET", "bystander", 1)
    assert server.error("CF.RESERVE", "f", 1 << 30) == NO_MEMORY
    assert server.error("CF.INSERT", "f", "CAPACITY", 1 << 30, "ITEMS", "x") == NO_MEMORY
    assert server.error("CF.LOADCHUNK", "f", 1, redis_header(1 << 28)) == NO_MEMORY
    assert server.error("CF.LOADCHUNK", "f", 1, redis_header(1 << 12, sub_filters=65535)) == NO_MEMORY
    assert server("KEYS", "*") == [b"bystander"] and used(server) < 10_000_000


def test_a_filter_larger_than_the_machine_is_refused(server: Server) -> None:
    if int(server.figure("memory", "total_system_memory")) >= 64 << 30:
        pytest.skip("this machine has room for the largest filter")
    assert server.error("CF.LOADCHUNK", "f", 1, redis_header(1 << 31, bucket_size=32)) == NO_MEMORY
    assert server.error("CF.LOADCHUNK", "f", 1, redis_header(1 << 31, bucket_size=255)) == "Couldn't create filter!"


def test_copies_that_do_not_fit_are_refused(server: Server) -> None:
    server("CF.RESERVE", "f", 10_000_000)
    payload = server("DUMP", "f")
    server("CONFIG", "SET", "maxmemory", used(server) + 10_000_000)
    assert "copy" in server.error("COPY", "f", "g") and "Bad data" in server.error("RESTORE", "g", 0, payload)
    assert "cannot allocate" in server.log() and server("KEYS", "*") == [b"f"]


def test_a_full_server_refuses_adds_and_allows_the_rest(server: Server) -> None:
    server("CF.ADD", "f", "x")
    server("CONFIG", "SET", "maxmemory", 1)
    assert "maxmemory" in server.error("CF.ADD", "f", "y")
    assert [server(command, "f", "x") for command in ["CF.EXISTS", "CF.DEL", "CF.COUNT"]] == [1, 1, 0]


def test_filters_are_evicted_to_make_room(start: Start) -> None:
    server = start(maxmemory="20mb", maxmemory_policy="allkeys-lru", lazyfree_lazy_eviction="no")
    for number in range(30):
        assert server("CF.RESERVE", number, 1_000_000) == b"OK"
    assert 3 < server("DBSIZE") < 10
