"""What the server is told: keys, flags, permissions and changes."""

import pytest
import redis
from key_value_server import Server
from samples import Start

READS = {"cf.exists", "cf.mexists", "cf.count", "cf.info", "cf.scandump"}
ADDS = {"cf.reserve", "cf.add", "cf.addnx", "cf.insert", "cf.insertnx", "cf.loadchunk"}
COMMANDS = READS | ADDS | {"cf.del"}


def test_commands_have_their_flags_keys_and_categories(server: Server) -> None:
    assert {name.decode() for name in server("ACL", "CAT", "cuckoo")} == COMMANDS
    for name in COMMANDS:
        [[_, arity, flags, first, last, step, categories, *_]] = server("COMMAND", "INFO", name)
        is_read = name in READS
        assert [first, last, step] == [1, 1, 1]
        assert [flag in flags for flag in [b"readonly", b"write", b"denyoom"]] == [is_read, not is_read, name in ADDS]
        assert [category in categories for category in [b"@read", b"@write"]] == [is_read, not is_read]
        assert (b"@fast" in categories) == (b"fast" in flags) != (b"@slow" in categories)
        [[key, access]] = server("COMMAND", "GETKEYSANDFLAGS", name, "f", *["x"] * (abs(arity) - 2))
        assert key == b"f" and (b"RO" if is_read else b"RW") in access


def test_permissions_on_keys_are_kept(server: Server) -> None:
    server("ACL", "SETUSER", "reader", "on", ">word", "%R~open:*", "+@cuckoo")
    server("CF.ADD", "open:f", "x")
    cf = server.client(username="reader", password="word").cf()
    assert cf.exists("open:f", "x")
    for forbidden, key in [(cf.add, "open:f"), (cf.delete, "open:f"), (cf.exists, "closed")]:
        with pytest.raises(redis.exceptions.NoPermissionError):
            forbidden(key, "x")


def test_only_a_change_is_announced(start: Start) -> None:
    server = start(notify_keyspace_events="Kd")
    listener, watcher = (server.client(protocol=2).connection_pool.get_connection() for _ in range(2))

    def watching(*arguments: object) -> object:
        watcher.send_command(*arguments)
        return watcher.read_response()

    listener.send_command("CLIENT", "ID")
    watching("CLIENT", "TRACKING", "ON", "REDIRECT", listener.read_response())
    for channel in ["__keyspace@0__:f", "__redis__:invalidate", "end"]:
        listener.send_command("SUBSCRIBE", channel)
        listener.read_response()

    server("CF.ADD", "source", "x")
    header, body = server.dump("source")
    steps: list[tuple[list[object], list[bytes]]] = [
        (["CF.LOADCHUNK", *header], [b"cf.loadchunk"]),
        (["CF.LOADCHUNK", *body], [b"cf.loadchunk"]),
        (["CF.ADD", "a"], [b"cf.add"]),
        (["CF.ADDNX", "a"], []),
        (["CF.INSERTNX", "ITEMS", "a", "x"], []),
        (["CF.INSERT", "ITEMS", "a", "b"], [b"cf.add"]),
        (["CF.MEXISTS", "a"], []),
        (["CF.DEL", "b"], [b"cf.del"]),
        (["CF.DEL", "b"], []),
        (["DEL"], []),
        (["CF.RESERVE", 100], [b"cf.reserve"]),
        (["DEL"], []),
        (["CF.ADDNX", "a"], [b"cf.reserve", b"cf.add"]),
    ]
    for (name, *arguments), events in steps:
        is_change = bool(events) or name == "DEL"
        watching("CF.EXISTS", "f", "a")
        watching("WATCH", "f")
        changes_before = server.figure("persistence", "rdb_changes_since_last_save")
        server(name, "f", *arguments)
        assert (server.figure("persistence", "rdb_changes_since_last_save") != changes_before) == is_change
        watching("MULTI")
        assert (watching("EXEC") is None) == is_change
        server("PUBLISH", "end", "")
        messages = list(iter(listener.read_response, [b"message", b"end", b""]))
        assert [text for _, channel, text in messages if channel.startswith(b"__keyspace")] == events
        assert ([b"message", b"__redis__:invalidate", [b"f"]] in messages) == is_change


def test_another_types_key_is_left_alone(server: Server) -> None:
    server("SET", "s", "text")
    for command in ["RESERVE 9", "ADD x", "ADDNX x", "INSERT ITEMS x", "INFO", "SCANDUMP 0", "LOADCHUNK 1 x"]:
        name, *arguments = command.split()
        assert server.error(f"CF.{name}", "s", *arguments).startswith("WRONGTYPE")
    server("CF.ADD", "f", "x")
    assert server("GET", "s") == b"text" and server.error("GET", "f").startswith("WRONGTYPE")
