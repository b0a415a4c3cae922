from collections.abc import Iterator

import pytest
from postgres_server import Server, Session, running_server


@pytest.fixture(scope="session")
def server() -> Iterator[Server]:
    # Page checksums, the default from PostgreSQL 18, would keep the damage that a test does from reaching us.
    with running_server(ignore_checksum_failure="on") as running:
        yield running


@pytest.fixture
def db(server: Server) -> Iterator[Session]:
    """A session in an empty schema that has the extension."""
    session = server.connect()
    session.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE EXTENSION skipstone")
    session.run("DROP EXTENSION IF EXISTS pageinspect; CREATE EXTENSION pageinspect")
    session.notices.clear()
    yield session
    session.connection.close()
