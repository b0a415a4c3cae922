"""Against what was recorded from RedisBloom 8.8.0."""

import json
from typing import Any

import pytest
from key_value_server import Server, encoded
from program import ROOT
from samples import Start

UNKNOWN = "-Unknown argument received\r\n"
NOT_FOUND = "-ERR not found\r\n"
BAD_HEADER = "-Couldn't create filter!\r\n"
HALF_LOADED = "-ERR the filter is half loaded: send its other chunks, or delete the key\r\n"

# Our reply at each step where RedisBloom shows a fault, by how the command starts. docs/valkey.md lists them.
FAULTS = {
    "CF.RESERVE unk 100 NOSUCH 7": UNKNOWN,
    "CF.RESERVE rep 100": "-ERR BUCKETSIZE is given twice\r\n",
    "CF.INFO rep": NOT_FOUND,
    "CF.RESERVE bucketsize 100": "+OK\r\n",
    "CF.INSERT j cat 100 ink a": UNKNOWN,
    "CF.SCANDUMP f 2": "*2\r\n:5\r\n$3\r\n\xa9\xc4\x10\r\n",
    "CF.SCANDUMP l ": HALF_LOADED,
    "CF.LOADCHUNK l 18 ": "-Couldn't load chunk!\r\n",
    "CF.LOADCHUNK e3 ": BAD_HEADER,
    "CF.INFO e3": NOT_FOUND,
    "CF.LOADCHUNK wrap ": BAD_HEADER,
    "CF.INFO wrap": NOT_FOUND,
}


def recorded(name: str) -> Any:
    path = ROOT.parent / "shared/data/redis-cuckoo" / name
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return json.loads(path.read_text())


@pytest.mark.parametrize("protocol", [2, 3])
def test_the_transcript_replays_apart_from_its_faults(start: Start, protocol: int) -> None:
    steps, end = recorded("cf-transcript.json")["steps"], b"$12\r\nend of reply\r\n"
    with start("layout redis").connect() as connection:

        def reply_to(*arguments: object) -> str:
            connection.sendall(encoded(*arguments) + encoded("ECHO", "end of reply"))
            reply = b""
            while not reply.endswith(end):
                received = connection.recv(1 << 16)
                assert received, arguments
                reply += received
            return reply.removesuffix(end).decode("latin-1")

        reply_to("HELLO", protocol)
        for step in steps:
            line, expected = " ".join(step["cmd"]), step[f"resp{protocol}"]
            expected = next((ours for begins, ours in FAULTS.items() if line.startswith(begins)), expected)
            if line == "CF.INFO expansion":
                # RedisBloom took the key's name for an option.
                expected = expected.replace("rate\r\n:128", "rate\r\n:1")
            arguments = [bytes.fromhex(word[4:]) if word.startswith("hex:") else word for word in step["cmd"]]
            assert reply_to(*arguments) == expected, line


def chunks_of(dump: Any) -> list[tuple[int, bytes]]:
    return [(cursor, bytes.fromhex(chunk)) for cursor, chunk in dump["scandump"]]


def test_dumps_load_whatever_the_layout_of_new_filters(server: Server) -> None:
    for dump in recorded("cf-dumps.json")["dumps"]:
        key = dump["name"]
        server.load(key, chunks_of(dump))
        assert server.info(key) == dump["info"] and server.dump(key) == chunks_of(dump)
        for item, exists, count in dump["present"] + dump["deleted"] + dump["absent"]:
            assert (server("CF.EXISTS", key, item), server("CF.COUNT", key, item)) == (exists, count)


def test_the_same_commands_give_the_same_dumps(start: Start) -> None:
    server = start("layout redis")
    for dump in recorded("cf-dumps.json")["dumps"]:
        key = dump["name"]
        server("CF.RESERVE", key, *dump["reserve_args"])
        server("CF.INSERT", key, "ITEMS", *dump["inserted_in_order"])
        for item in dump["then_deleted_in_order"]:
            server("CF.DEL", key, item)
        assert server.dump(key) == chunks_of(dump)
