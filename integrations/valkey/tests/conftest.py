from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import pytest
from key_value_server import PRODUCTS, Server
from samples import LAYOUTS, Start


@pytest.fixture(params=PRODUCTS)
def start(request: pytest.FixtureRequest) -> Iterator[Start]:
    """Starts servers that last as long as the test."""
    with ExitStack() as servers:

        def start(module_arguments: str = "", **settings: Any) -> Server:
            server = Server(request.param, module_arguments, **settings)
            servers.callback(server.close)
            return server

        yield start


@pytest.fixture(params=LAYOUTS)
def layout(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def server(start: Start) -> Server:
    return start()
