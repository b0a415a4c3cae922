"""The examples in docs/valkey.md."""

import re
import shlex

import pytest
from key_value_server import Server
from program import ROOT

PAGE = ROOT / "docs/valkey.md"


def test_the_commands_give_the_replies_shown(server: Server) -> None:
    examples = re.findall(r"^> (.*?) +# (.*)$", PAGE.read_text(), re.M)
    assert len(examples) > 5
    for command, shown in examples:
        reply = server(*shlex.split(command))
        assert (reply.decode() if isinstance(reply, bytes) else str(reply)) == shown, command


def test_the_python_example_moves_a_filter(server: Server, capsys: pytest.CaptureFixture[str]) -> None:
    [example] = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)
    assert example.count("redis.Redis()") == 1
    exec(example.replace("redis.Redis()", f"redis.Redis(unix_socket_path={server.socket!r})"), {})
    assert capsys.readouterr().out == "True False\n"
