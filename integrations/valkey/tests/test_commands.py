"""What the commands answer."""

import random
import zlib
from collections import Counter

import pytest
from key_value_server import Server, StartFailure
from samples import Start, grow_filter, in_pieces, items


@pytest.mark.parametrize("protocol", [2, 3])
def test_the_python_client_works_unchanged(start: Start, layout: str, protocol: int) -> None:
    cf = start(f"layout {layout}").client(protocol=protocol).cf()
    assert cf.create("f", 1000, expansion=4, bucket_size=3, max_iterations=30)
    assert [cf.add("f", "a"), cf.add("f", "a"), cf.addnx("f", "a"), cf.addnx("f", "b")] == [1, 1, 0, 1]
    assert cf.insert("f", ["c", "a"], nocreate=True) == [1, 1]
    assert cf.insertnx("g", ["c", "d", "c"], capacity=100) == [1, 1, 0]
    assert [cf.count("f", "a"), cf.delete("f", "b"), cf.delete("f", "b"), cf.exists("f", "c")] == [3, 1, 0, 1]
    info = cf.info("f")
    if isinstance(info, dict):
        assert [info[name] for name in [b"Number of items inserted", b"Bucket size", b"Expansion rate"]] == [4, 3, 4]
    else:
        assert [info.insertedNum, info.bucketSize, info.expansionRate] == [4, 3, 4]
    cursor, chunk = cf.scandump("f", 0)
    while cursor != 0:
        assert cf.loadchunk("copy", cursor, chunk)
        cursor, chunk = cf.scandump("f", cursor)
    assert cf.mexists("copy", "a", "b", "c") == [1, 0, 1]


def test_a_filter_holds_what_a_multiset_does(start: Start, layout: str) -> None:
    server, chance, held = start(f"layout {layout}"), random.Random(1), Counter[bytes]()
    universe = [b"", b"\0", b"\r\n", b"x" * 100_000, *items(3000)]
    server("CF.RESERVE", "f", 200, "EXPANSION", 2)
    for step in range(2500):
        some = chance.choices(universe, k=chance.choice([1, 2, 9]) if step % 500 else 1100)
        action = chance.choice(["CF.ADD", "CF.ADDNX", "CF.INSERT", "CF.INSERTNX", "CF.DEL", "CF.DEL"])
        if action == "CF.DEL":
            for item in some:
                if held[item]:
                    assert server("CF.COUNT", "f", item) >= held[item] and server("CF.DEL", "f", item) == 1
                    held[item] -= 1
            continue
        replies = server(action, "f", "ITEMS", *some) if "INSERT" in action else [server(action, "f", some[0])]
        for item, reply in zip(some, replies, strict=False):
            assert reply in ([0] if held[item] else [0, 1]) if action.endswith("NX") else reply == 1
            held[item] += reply
    assert server.info("f")["Number of items inserted"] == held.total()
    answers = server("CF.MEXISTS", "f", *universe)
    assert all(answer for item, answer in zip(universe, answers, strict=True) if held[item])
    assert 0 in answers and answers[:600] == [server("CF.EXISTS", "f", item) for item in universe[:600]]


def test_a_default_filter_keeps_its_accuracy_as_it_grows(server: Server) -> None:
    assert set(server("CF.INSERT", "f", "ITEMS", *items(102_400), *["again"] * 1000)) == {1}
    info = server.info("f")
    assert [info[name] for name in ["Bucket size", "Expansion rate", "Max iterations"]] == [4, 2, 500]
    assert sum(server("CF.MEXISTS", "f", *items(50_000, "absent"))) < 50
    assert server("CF.ADD", "f", "again") == 1 and server("CF.COUNT", "f", "again") == 1001


def test_a_full_filter_says_which_items_it_took(server: Server) -> None:
    server("CF.RESERVE", "f", 700, "EXPANSION", 0)
    replies = server("CF.INSERT", "f", "ITEMS", *items(1500))
    assert set(replies[:700]) == {1} and replies.count(1) == server.info("f")["Number of items inserted"] < 720
    assert server.error("CF.ADD", "f", "more") == server.error("CF.ADDNX", "f", "more") == "Filter is full"
    assert server("CF.INSERTNX", "f", "ITEMS", items(1)[0], "more") == [0, -1]


def test_reserve_can_name_a_layout(server: Server) -> None:
    server("CF.RESERVE", "theirs", 100, "layout", "Redis")
    server("CF.RESERVE", "ours", 1, "LAYOUT", "NATIVE")
    assert [server.info(key)["Bucket size"] for key in ["theirs", "ours"]] == [2, 4]
    assert server.error("CF.RESERVE", "f", 100, "LAYOUT", "other") == "LAYOUT must be NATIVE or REDIS"
    assert "[1, 1073741824]" in server.error("CF.RESERVE", "f", 0, "LAYOUT", "NATIVE")
    server.load("copy", server.dump("ours"))
    assert server.info("copy") == server.info("ours")


def test_a_half_loaded_filter_never_says_absent(server: Server, layout: str) -> None:
    held = grow_filter(server, "source", layout)
    header, *body = in_pieces(server.dump("source"), 100)
    random.Random(1).shuffle(body)
    server.load("f", [header])
    server("EXPIRE", "f", 100_000)
    for chunk in body:
        assert server("CF.EXISTS", "f", "absent") == 1 and set(server("CF.MEXISTS", "f", *items(20, "absent"))) == {1}
        server.load("f", [chunk])
    assert server.dump("f") == server.dump("source") and all(server("CF.MEXISTS", "f", *held))
    assert server("TTL", "f") > 0
    assert "is whole" in server.error("CF.LOADCHUNK", "f", *body[0])

    server.load("half", [header, *body[1:]])
    for command in ["ADD x", "ADDNX x", "INSERT ITEMS x", "INSERTNX ITEMS x", "DEL x", "COUNT x", "SCANDUMP 0"]:
        name, *arguments = command.split()
        assert "half loaded" in server.error(f"CF.{name}", "half", *arguments)
    assert server.info("half") == server.info("source")


def test_a_damaged_chunk_is_noticed_and_can_be_sent_again(server: Server) -> None:
    grow_filter(server, "source", "native")
    header, first, *rest = server.dump("source")
    assert "checksum" in server.error("CF.LOADCHUNK", "f", 1, header[1][:-1] + b"x")
    server.load("f", [header, *rest])
    assert "not part of this filter" in server.error("CF.LOADCHUNK", "f", 1 << 40, "x")
    assert "checksum" in server.error("CF.LOADCHUNK", "f", first[0], bytes(len(first[1])))
    assert server("CF.EXISTS", "f", "absent") == 1
    server.load("f", [first])
    assert server.dump("f") == server.dump("source")


def test_a_filter_of_another_class_of_key_never_says_absent(server: Server) -> None:
    server("CF.ADD", "source", "x")
    (_, dumped), *body = server.dump("source")
    header = bytearray(dumped)
    # docs/file-format.md: the class of key is at offset 11, and 2 is that of integers.
    header[11] = 2
    header[4:8] = zlib.crc32(header[8:]).to_bytes(4, "little")
    server.load("f", [(1, bytes(header)), *body])
    assert server("CF.EXISTS", "f", "y") == 1 and server("CF.MEXISTS", "f", "y", "z") == [1, 1]
    for command in [["CF.ADD", "f"], ["CF.DEL", "f"], ["CF.COUNT", "f"], ["CF.INSERT", "f", "ITEMS"]]:
        assert "integer" in server.error(*command, "y")


@pytest.mark.parametrize("arguments", ["layout", "layout other", "format redis", "layout redis extra"])
def test_wrong_module_arguments_are_named(start: Start, arguments: str) -> None:
    with pytest.raises(StartFailure, match="'layout native' or 'layout redis'"):
        start(arguments)
