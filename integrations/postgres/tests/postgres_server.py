"""A throw-away PostgreSQL server on a private socket.

PG_CONFIG names the installation, which is left as it is, and STAGED the DESTDIR that the extension was installed to.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

# The server refuses to run as root.
ACCOUNT = "nobody" if os.geteuid() == 0 else None


def configured(option: str) -> str:
    return subprocess.check_output([os.environ.get("PG_CONFIG", "pg_config"), option], text=True).strip()


def link_missing(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        if not os.path.lexists(target / entry.name):
            (target / entry.name).symlink_to(entry)
        elif entry.is_dir():
            link_missing(entry, target / entry.name)


class Session:
    """A connection that commits each statement, and keeps the notices that it gets."""

    def __init__(self, socket_folder: Path, database: str) -> None:
        self.connection = psycopg.connect(
            host=str(socket_folder),
            port=5432,
            user="postgres",
            dbname=database,
            client_encoding="UTF8",
            autocommit=True,
            prepare_threshold=None,
        )
        self.notices: list[str] = []
        self.connection.add_notice_handler(lambda notice: self.notices.append(notice.message_primary or ""))

    def run(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        cursor = self.connection.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def one(self, sql: str, *parameters: object) -> Any:
        [(value,)] = self.run(sql, *parameters)
        return value

    def plan(self, sql: str) -> list[dict[str, Any]]:
        """Runs a query, and gives every node of its plan."""
        nodes = [self.one(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {sql}")[0]["Plan"]]
        for node in nodes:
            nodes.extend(node.get("Plans", []))
        return nodes

    def heap_blocks(self, sql: str) -> int:
        """How many blocks a query reads through an index, which it has to use."""
        plan = self.plan(sql)
        scans = [node for node in plan if node["Node Type"] == "Bitmap Heap Scan"]
        assert scans, [node["Node Type"] for node in plan]
        return sum(int(scan["Lossy Heap Blocks"] + scan["Exact Heap Blocks"]) for scan in scans)


class Server:
    def __init__(self, folder: Path, settings: dict[str, str]) -> None:
        self.folder, self.data = folder, folder / "data"
        # The programs find their other files relative to themselves, so copies of them see the extension.
        root = shutil.copytree(Path(os.environ["STAGED"]), folder / "root")
        shared, modules = configured("--sharedir"), configured("--pkglibdir")
        for source in map(Path, [shared, modules]):
            link_missing(source, root / source.relative_to("/"))
        programs = Path(configured("--bindir"))
        self.programs = root / programs.relative_to("/")
        self.programs.mkdir(parents=True, exist_ok=True)
        for program in ["initdb", "pg_ctl", "postgres"]:
            shutil.copy(programs / program, self.programs)
        if ACCOUNT:
            for path in [folder, *folder.rglob("*")]:
                if not path.is_symlink():
                    shutil.chown(path, ACCOUNT)

        self.command("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        settings = {"listen_addresses": "", "port": "5432", "unix_socket_directories": str(folder), **settings}
        # conda-forge's programs cannot be moved like that, but from version 18 they can be told.
        if int((self.data / "PG_VERSION").read_text()) >= 18:
            settings |= {"extension_control_path": f"{root}{shared}", "dynamic_library_path": f"{root}{modules}"}
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def command(self, program: str, *arguments: str) -> None:
        line = [str(self.programs / program), "-D", str(self.data), *arguments]
        done = subprocess.run(line, user=ACCOUNT, cwd=self.folder, capture_output=True, text=True)
        log = self.folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text()[-2000:] if log.exists() else "")

    def start(self) -> None:
        self.command("pg_ctl", "start", "--log", str(self.folder / "log"))

    def crash(self) -> None:
        """Stops without a checkpoint, so that the next start has to replay the log."""
        self.command("pg_ctl", "stop", "--mode=immediate")

    def connect(self, database: str = "postgres") -> Session:
        return Session(self.folder, database)


@contextmanager
def running_server(**settings: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="skipstone-") as folder:
        server = Server(Path(folder), {"fsync": "off", "autovacuum": "off", "jit": "off", **settings})
        server.start()
        try:
            yield server
        finally:
            server.crash()
