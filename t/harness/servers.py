"""A group of servers that end together."""

from contextlib import ExitStack
from typing import Any, Callable, Optional, TypeVar, Union

from .nginx import ConfigError, Nginx
from .postgres import Database, Postgres
from .process import Server
from .redis import Redis

S = TypeVar("S", bound=Server)


class Servers(ExitStack):
    """A context manager; cluster() gives the home of new databases."""

    def __init__(self,
                 cluster: Optional[Callable[[], Postgres]] = None) -> None:
        super().__init__()
        self.cluster = cluster
        self.instances: list[Nginx] = []

    def add(self, server: S, start: bool = True) -> S:
        self.callback(server.close)

        if isinstance(server, Nginx):
            self.instances.append(server)
            self.callback(server.check_log)
            self.callback(server.stop)

        if start:
            server.start()

        return server

    def postgres(self, settings: str = "", **options: Any) -> Postgres:
        return self.add(Postgres(settings, **options))

    def redis(self, settings: str = "", **options: Any) -> Redis:
        return self.add(Redis(settings, **options))

    def database(self) -> Database:
        if not self.cluster:
            return self.postgres().database()

        database = self.cluster().database()
        self.callback(database.close)
        return database

    def nginx(self, database: Union[Database, bool, None] = True,
              redis: Union[Redis, bool, None] = True, *, wait: bool = True,
              **options: Any) -> Nginx:
        """True makes a new database or Redis; None leaves its line out."""
        nginx = self.add(Nginx(
            self.database() if database is True else database or None,
            self.redis() if redis is True else redis or None, **options))

        if wait:
            nginx.wait_healthy()

        return nginx

    def beside(self, other: Nginx, **options: Any) -> Nginx:
        """Another nginx on the same stores."""
        return self.nginx(other.database, other.redis,
                          **{**other.options, **options})

    def refusal(self, **options: Any) -> str:
        """What "nginx -t" says against these options; it must refuse them."""
        if "postgres " not in options.get("store", ""):
            options["store"] = (options.get("store", "")
                                + ' postgres "host=127.0.0.1";')

        try:
            self.add(Nginx(**options), start=False).test_config()
        except ConfigError as error:
            return str(error)

        raise AssertionError("nginx -t accepted the configuration")
