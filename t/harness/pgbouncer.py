"""PgBouncer in transaction mode, in front of a cluster."""

from typing import Any, cast

from .postgres import Database, Postgres
from .process import Command, Server


class PgBouncer(Server):
    user = "postgres"

    def __init__(self, cluster: Postgres, pool_size: int = 2,
                 **where: Any) -> None:
        super().__init__(**where)
        self.write("users", '"paste" ""\n')
        self.write("pgbouncer.ini", "\n".join([
            "[databases]",
            f"* = host=127.0.0.1 port={cluster.port}",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = trust",
            "auth_file = users",
            "pool_mode = transaction",
            f"default_pool_size = {pool_size}",
            "server_round_robin = 1",
            "server_login_retry = 1",
            ""]))

    def command(self) -> Command:
        return ["/usr/sbin/pgbouncer", "pgbouncer.ini"]

    def database(self, database: Database) -> Database:
        """The same database, as seen through the pool."""
        return Database(cast(Postgres, self), database.name)
