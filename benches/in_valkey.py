"""The CF.* commands against the server's own, in one server.

Usage: make -C integrations/valkey bench [PRODUCTS=valkey]

Requests are encoded beforehand and sent without a pause, and replies are not parsed, so the server never waits.
"""

import random
import sys
import time
from contextlib import closing
from threading import Thread

from key_value_server import PRODUCTS, Server, encoded

PROBES = 500_000
KEYS_A_COMMAND = 1000
TURNS = 7
END = b"$3\r\nend\r\n"


def key(number: int) -> bytes:
    return b"key:%012d" % number


def for_each(keys: list[bytes], *command: object) -> bytes:
    """`...` stands for the key."""
    template = encoded(*[key(0) if word is ... else word for word in command]).replace(key(0), b"%b")
    return b"".join(template % each for each in keys)


def in_bulk(keys: list[bytes], *command: object) -> bytes:
    starts = range(0, len(keys), KEYS_A_COMMAND)
    return b"".join(encoded(*command, *keys[start : start + KEYS_A_COMMAND]) for start in starts)


def seconds(server: Server, requests: bytes) -> float:
    with server.connect() as connection:

        def send() -> None:
            connection.sendall(requests)
            connection.sendall(encoded("ECHO", "end"))

        sender, tail = Thread(target=send), b""
        start = time.perf_counter()
        sender.start()
        while tail != END:
            tail = (tail + (connection.recv(1 << 16) or sys.exit(server.log())))[-len(END) :]
        elapsed = time.perf_counter() - start
        sender.join()
    assert server.figure("stats", "total_error_replies") == "0"
    return elapsed


def report(name: str, size: str, count: int, turns: list[tuple[float, float]]) -> None:
    ours, theirs = (1e9 * min(times) / count for times in zip(*turns, strict=True))
    print(f"| {name} | {size} | {ours:.0f} | {theirs:.0f} | {theirs / ours:.2f}x |", flush=True)


def race(server: Server, count: int, turns_to_fill: int) -> None:
    chance = random.Random(1)
    keys = [key(number) for number in range(count)]
    chance.shuffle(keys)
    # Half of them are present.
    probes = [key(chance.randrange(2 * count)) for _ in range(PROBES)]
    filters = {"reserved": count, "grown": 1024}

    adds = {name: for_each(keys, "CF.ADD", name, ...) for name in filters}
    sets, fills = for_each(keys, "SET", ..., 1), list[dict[str, float]]()
    for _ in range(turns_to_fill):
        server("FLUSHALL", "SYNC")
        for name, capacity in filters.items():
            server("CF.RESERVE", name, capacity)
        fills.append({name: seconds(server, requests) for name, requests in {**adds, "SET": sets}.items()})
    for name in filters:
        assert server.info(name)["Number of items inserted"] == count
        report("CF.ADD, SET", f"{count:,}, {name}", count, [(fill[name], fill["SET"]) for fill in fills])

    seconds(server, in_bulk(keys, "SADD", "set"))
    gets, members = for_each(probes, "GET", ...), in_bulk(probes, "SMISMEMBER", "set")

    def ask(commands: str, name: str, ours: bytes, theirs: bytes) -> None:
        turns = [(seconds(server, ours), seconds(server, theirs)) for _ in range(TURNS)]
        report(commands, f"{count:,}, {name}", PROBES, turns)

    for name in filters:
        ask("CF.EXISTS, GET", name, for_each(probes, "CF.EXISTS", name, ...), gets)
    # A key of another type never reaches the library, so this is what the server charges for a module's command.
    ask("CF.EXISTS, GET", "no filter", for_each(probes, "CF.EXISTS", "set", ...), gets)
    for name in filters:
        ask("CF.MEXISTS, SMISMEMBER", name, in_bulk(probes, "CF.MEXISTS", name), members)


def race_unusual(server: Server, name: str, keys: list[bytes]) -> None:
    def each(*command: object) -> bytes:
        return b"".join(encoded(*[key if word is ... else word for word in command]) for key in keys)

    adds = each("CF.ADD", "filter", ...), each("SET", ..., 1)
    asks = each("CF.EXISTS", "filter", ...), each("GET", ...)
    bulk = in_bulk(keys, "CF.MEXISTS", "filter"), in_bulk(keys, "SMISMEMBER", "set")
    jobs = {"CF.ADD, SET": adds, "CF.EXISTS, GET": asks, "CF.MEXISTS, SMISMEMBER": bulk}
    turns: dict[str, list[tuple[float, float]]] = {commands: [] for commands in jobs}
    for _ in range(TURNS):
        server("FLUSHALL", "SYNC")
        seconds(server, in_bulk(keys, "SADD", "set"))
        for commands, (ours, theirs) in jobs.items():
            turns[commands].append((seconds(server, ours), seconds(server, theirs)))
    for commands, times in turns.items():
        report(commands, name, len(keys), times)


for product in sys.argv[1:] or PRODUCTS:
    print(f"\n| {product} | Keys | Ours, ns a key | The server's | Ratio |\n|---|---|--:|--:|--:|")
    with closing(Server(product)) as server:
        race(server, 10_000, turns_to_fill=50)
        race(server, 5_000_000, turns_to_fill=3)
        race_unusual(server, "50,000 of 1 kB", [key(number).rjust(1000) for number in range(50_000)])
        race_unusual(server, "200,000 all equal", [key(7)] * 200_000)
