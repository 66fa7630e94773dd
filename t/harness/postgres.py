"""A private PostgreSQL cluster, and databases in it."""

import atexit
import functools
import itertools
import os
import signal
from contextlib import closing
from pathlib import Path
from typing import Any, Optional

import psycopg2

from .process import Command, Server

PG_BIN = Path(os.environ.get("PG_BIN") or max(
    Path("/usr/lib/postgresql").glob("*/bin/initdb"),
    key=lambda initdb: float(initdb.parts[-3])).parent)

_numbers = itertools.count(1)


class Database:
    """A database as its owner, who is no superuser, sees it."""

    def __init__(self, cluster: "Postgres", name: str,
                 user: str = "paste") -> None:
        self.cluster = cluster
        self.name = name
        self.user = user

    @property
    def conninfo(self) -> str:
        return (f"host=127.0.0.1 port={self.cluster.port} "
                f"dbname={self.name} user={self.user}")

    def connect(self) -> Any:
        """A psycopg2 connection in autocommit mode."""
        connection = psycopg2.connect(self.conninfo, connect_timeout=10)
        connection.autocommit = True
        return connection

    def sql(self, query: str, *parameters: Any) -> list[tuple[Any, ...]]:
        """The rows of a query with %s placeholders."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(query, parameters or None)
            return list(cursor) if cursor.description is not None else []

    def value(self, query: str, *parameters: Any) -> Any:
        """The only value of a query's only row."""
        [(value,)] = self.sql(query, *parameters)
        return value

    def migrated(self) -> None:
        """Is told, at least once, that the schema is in place."""

    def close(self) -> None:
        self.cluster.admin.sql(f"DROP DATABASE {self.name} WITH (FORCE)")


class Postgres(Server):
    """Made at the first start: empty, or as a standby of primary."""

    stop_signal = signal.SIGINT
    user = "postgres"

    def __init__(self, settings: str = "",
                 primary: Optional["Postgres"] = None, **where: Any) -> None:
        super().__init__(**where)
        self.settings = settings
        self.primary = primary
        self.data = self.directory / "data"
        self.admin = Database(self, "postgres", "postgres")

    def command(self) -> Command:
        return [PG_BIN / "postgres", "-D", self.data]

    def ready(self) -> bool:
        try:
            return bool(self.admin.value("SELECT true"))
        except psycopg2.OperationalError:
            return False

    def initialize(self) -> None:
        if self.primary:
            self.run(PG_BIN / "pg_basebackup", "-D", self.data, "-R", "-N",
                     "-c", "fast", "-d", self.primary.admin.conninfo)
        else:
            self.run("cp", "-a", _template(), self.data)

    def start(self) -> None:
        if not self.data.exists():
            self.initialize()

        self.write("data/postgresql.conf", f"""
            listen_addresses = '127.0.0.1'
            port = {self.port}
            unix_socket_directories = ''
            max_connections = 300
            shared_buffers = 32MB
            dynamic_shared_memory_type = mmap
            fsync = off
            {self.settings}
        """)
        super().start()

    def database(self, name: str = "") -> Database:
        """A new, empty database."""
        name = name or f"paste{next(_numbers)}"

        if not self.admin.value("SELECT to_regrole('paste')"):
            self.admin.sql("CREATE ROLE paste LOGIN")

        self.admin.sql(f"CREATE DATABASE {name} OWNER paste")
        return Database(self, name)


@functools.cache
def _template() -> Path:
    """An empty cluster: copying one is much quicker than initdb."""
    model = Postgres()
    atexit.register(model.close)
    model.run(PG_BIN / "initdb", "-D", model.data, "-U", "postgres",
              "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N")
    return model.data
