"""Filters through RDB, the append-only file, replication, DUMP and COPY."""

import pytest
from key_value_server import Dump, Server, free_port, wait_until
from samples import LAYOUTS, Start, grow_filter, in_pieces, items


class Dataset:
    """Filters in every state, made by every command."""

    def __init__(self, server: Server) -> None:
        self.unsent = dict[str, Dump]()
        for layout in LAYOUTS:
            grow_filter(server, layout, layout)
            header, *body = in_pieces(server.dump(layout), 150)
            server.load(f"loaded {layout}", [header, *body])
            for state, sent in [("begun", []), ("half", body[::2])]:
                server.load(f"{state} {layout}", [header, *sent])
                self.unsent[f"{state} {layout}"] = [chunk for chunk in body if chunk not in sent]
            server("CF.RESERVE", f"empty {layout}", 50, "BUCKETSIZE", 3, "MAXITERATIONS", 7, "LAYOUT", layout)
        header, first, *rest = server.dump("native")
        server.load("damaged native", [header, *rest])
        server.error("CF.LOADCHUNK", "damaged native", first[0], bytes(len(first[1])))
        self.unsent["damaged native"] = [first]

        server("CF.RESERVE", "tiny", 4, "EXPANSION", 0)
        assert -1 in server("CF.INSERT", "tiny", "ITEMS", *items(30))
        server("CF.ADD", "by add", "x")
        server("CF.ADDNX", "by addnx", "x")
        server("CF.INSERTNX", "by insertnx", "ITEMS", *items(2000), *items(50))
        server("CF.INSERT", "several chunks", "CAPACITY", 1_100_000, "ITEMS", *items(2000))
        server("EVAL", "return redis.call('CF.ADD', KEYS[1], 'x')", 1, "by script")
        keys = [key.decode() for key in server("KEYS", "*")]
        self.whole = {key: (server.info(key), server.dump(key)) for key in keys if key not in self.unsent}

    def check(self, server: Server) -> None:
        """Finishes the half-loaded filters on the way."""
        assert server("DBSIZE") == len(self.whole) + len(self.unsent)
        for key, expected in self.whole.items():
            assert (server.info(key), server.dump(key)) == expected, key
        for key, chunks in self.unsent.items():
            assert "half loaded" in server.error("CF.COUNT", key, "x") and server("CF.EXISTS", key, "absent") == 1
            server.load(key, chunks)
            assert server.dump(key) == self.whole[key.split()[1]][1]


def other(layout: str) -> str:
    return f"layout {LAYOUTS[1 - LAYOUTS.index(layout)]}"


def test_filters_survive_a_snapshot(server: Server) -> None:
    dataset = Dataset(server)
    server("SAVE")
    server.restart("layout redis", simd="portable")
    dataset.check(server)


def test_the_append_only_file_replays_under_another_layout(start: Start, layout: str) -> None:
    server = start(f"layout {layout}", appendonly="yes", propagation_error_behavior="panic")
    dataset = Dataset(server)
    server.restart(other(layout), simd="portable")
    dataset.check(server)


@pytest.mark.parametrize("preamble", ["yes", "no"])
def test_filters_survive_a_rewrite(start: Start, preamble: str) -> None:
    server = start(appendonly="yes", aof_use_rdb_preamble=preamble, propagation_error_behavior="panic")
    dataset = Dataset(server)
    server("BGREWRITEAOF")
    wait_until(lambda: server.figure("persistence", "aof_rewrite_in_progress") == "0")
    assert server.figure("persistence", "aof_last_bgrewrite_status") == "ok"
    server.restart("layout redis")
    dataset.check(server)


def follow(primary: Server, replica: Server) -> None:
    replica("REPLICAOF", "127.0.0.1", primary.settings["port"])
    wait_until(lambda: replica.figure("replication", "master_link_status") == "up")


def catch_up(primary: Server, replica: Server) -> None:
    """Then makes the replica a primary."""
    primary("SET", "caught up", 1)
    wait_until(lambda: replica("EXISTS", "caught up"))
    assert replica("DEBUG", "DIGEST") == primary("DEBUG", "DIGEST")
    replica("REPLICAOF", "NO", "ONE")
    replica("DEL", "caught up")


def test_a_replica_with_another_layout_and_back_end_has_the_same_bytes(start: Start, layout: str) -> None:
    primary = start(f"layout {layout}", port=free_port())
    replica = start(other(layout), simd="portable", propagation_error_behavior="panic")
    follow(primary, replica)
    dataset = Dataset(primary)
    assert "read only" in replica.error("CF.ADD", "native", "x")
    catch_up(primary, replica)
    dataset.check(replica)


def test_a_late_replica_gets_every_filter(start: Start) -> None:
    primary, replica = start(port=free_port()), start("layout redis", repl_diskless_load="swapdb")
    dataset = Dataset(primary)
    follow(primary, replica)
    catch_up(primary, replica)
    dataset.check(replica)


def test_a_replica_takes_exactly_what_its_primary_had_memory_for(start: Start) -> None:
    primary = start(port=free_port(), maxmemory="40mb")
    replica = start(maxmemory="100gb", replica_ignore_maxmemory="no")
    follow(primary, replica)
    primary("CF.RESERVE", "f", 1000, "EXPANSION", 32768)
    assert set(primary("CF.INSERT", "f", "ITEMS", *items(1500))) == {1, -1}
    assert set(primary("CF.INSERTNX", "f", "ITEMS", *items(1500))) == {0, -1}
    assert primary.error("CF.ADD", "f", "more") == "Insufficient memory"
    catch_up(primary, replica)
    assert replica.dump("f") == primary.dump("f") and replica("CF.ADD", "f", "more") == 1


def test_a_full_writable_replica_takes_copies(start: Start) -> None:
    primary = start(port=free_port())
    replica = start(maxmemory="30mb", replica_ignore_maxmemory="no", replica_read_only="no")
    follow(primary, replica)
    primary("CF.INSERT", "f", "CAPACITY", 8_000_000, "ITEMS", "x")
    primary("COPY", "f", "copied")
    assert primary("WAIT", 1, 0) == 1 and replica("CF.EXISTS", "copied", "x") == 1


def test_a_filter_moves_with_its_slot(start: Start) -> None:
    old, new = nodes = [start(port=free_port(), cluster_port=free_port(), cluster_enabled="yes") for _ in range(2)]
    old("CLUSTER", "ADDSLOTSRANGE", 0, 16_000)
    new("CLUSTER", "ADDSLOTSRANGE", 16_001, 16_383)
    old("CLUSTER", "MEET", "127.0.0.1", new.settings["port"], new.settings["cluster_port"])
    wait_until(lambda: all(b"state:ok" in node("CLUSTER", "INFO") for node in nodes))
    old("CF.INSERT", "k", "CAPACITY", 8_000_000, "ITEMS", "x")
    slot = old("CLUSTER", "KEYSLOT", "k")
    if b"valkey_version" in old("INFO", "server"):
        old("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", slot, slot, "NODE", new("CLUSTER", "MYID"))
    else:
        new("CONFIG", "SET", "maxmemory", "15mb")
        new("CLUSTER", "MIGRATION", "IMPORT", slot, slot)
    wait_until(lambda: old("DBSIZE") == 0)
    assert new("CF.MEXISTS", "k", "x", "y") == [1, 0]


def test_a_restart_with_less_memory_loses_nothing(start: Start) -> None:
    server = start(appendonly="yes")
    server("CF.INSERT", "f", "CAPACITY", 10_000_000, "ITEMS", "x")
    server.settings["maxmemory"] = "10mb"
    server.restart()
    assert server("CF.MEXISTS", "f", "x", "y") == [1, 0]


def test_filters_survive_dump_and_restore(start: Start) -> None:
    source, target = start(), start("layout redis")
    dataset = Dataset(source)
    for key in source("KEYS", "*"):
        target("RESTORE", key, 0, source("DUMP", key))
    dataset.check(target)


def test_a_copy_is_equal_and_independent(server: Server) -> None:
    dataset = Dataset(server)
    for key in server("KEYS", "*"):
        assert server("COPY", key, key, "DB", 1) == 1
    server("CF.ADD", "native", "only in the original")
    server("FLUSHDB")
    server("SWAPDB", 0, 1)
    dataset.check(server)
