"""A throw-away Valkey or Redis with the module loaded. VALKEY_SERVER and REDIS_SERVER name the programs."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

MODULE = Path(__file__).resolve().parents[1] / "build/skipstone.so"
PRODUCTS = ["valkey", "redis"]

Dump = list[tuple[int, bytes]]


class StartFailure(Exception):
    """Holds the server's log."""


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the server seems to hang")
        time.sleep(0.005)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def encoded(*arguments: object) -> bytes:
    """A command as it goes over the wire."""
    parts = [argument if isinstance(argument, bytes) else str(argument).encode() for argument in arguments]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%b\r\n" % (len(part), part) for part in parts)


class Server:
    """Calling it runs a command, and gives the reply as RESP2 has it. Settings are named with _ for -."""

    def __init__(self, product: str, module_arguments: str = "", simd: str = "", **settings: object) -> None:
        self.program = os.environ[f"{product.upper()}_SERVER"]
        self.folder = Path(tempfile.mkdtemp(prefix="skipstone-"))
        self.socket = str(self.folder / "socket")
        self.settings = {
            "port": 0,
            "bind": "127.0.0.1",
            "unixsocket": self.socket,
            "dir": self.folder,
            "save": "",
            "enable_debug_command": "local",
            "repl_diskless_sync_delay": 0,
            **settings,
        }
        try:
            self.start(module_arguments, simd)
        except BaseException:
            self.close()
            raise

    def start(self, module_arguments: str, simd: str = "") -> None:
        command = [self.program, "--loadmodule", str(MODULE), *module_arguments.split()]
        for name, value in self.settings.items():
            command += ["--" + name.replace("_", "-"), str(value)]
        environment = {**os.environ, "SKIPSTONE_SIMD": simd} if simd else None
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        self.plain = self.client(protocol=2)
        self.plain.response_callbacks.clear()
        wait_until(self.is_ready)

    def is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise StartFailure(self.log())
        try:
            return bool(self("PING"))
        except redis.ConnectionError:
            return False

    def restart(self, module_arguments: str = "", simd: str = "") -> None:
        self.plain.close()
        self.process.terminate()
        assert self.process.wait() == 0, self.log()
        self.start(module_arguments, simd)

    def close(self) -> None:
        if hasattr(self, "process"):
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def client(self, **options: Any) -> Any:
        return redis.Redis(unix_socket_path=self.socket, retry=Retry(NoBackoff(), 0), socket_timeout=120, **options)

    def connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(self.socket)
        return connection

    def __call__(self, *arguments: object) -> Any:
        return self.plain.execute_command(*arguments)

    def error(self, *arguments: object) -> str:
        """The error of a command that has to fail, less its ERR."""
        try:
            reply = self(*arguments)
        except redis.ResponseError as error:
            return str(error)
        raise AssertionError(f"{arguments[:3]} gave {reply!r}")

    def figure(self, section: str, name: str) -> str:
        lines = self("INFO", section).decode().splitlines()
        return str(dict(line.split(":", 1) for line in lines if ":" in line)[name])

    def info(self, key: str) -> dict[str, int]:
        reply = self("CF.INFO", key)
        return {name.decode(): value for name, value in zip(reply[::2], reply[1::2], strict=True)}

    def dump(self, key: str) -> Dump:
        chunks, cursor = Dump(), 0
        while (reply := self("CF.SCANDUMP", key, cursor))[0] != 0:
            cursor = reply[0]
            chunks.append((cursor, reply[1]))
        return chunks

    def load(self, key: str, chunks: Dump) -> None:
        for cursor, chunk in chunks:
            assert self("CF.LOADCHUNK", key, cursor, chunk) == b"OK"
