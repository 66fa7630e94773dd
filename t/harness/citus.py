"""A Citus coordinator and its workers, on which the whole suite can run."""

import subprocess
from typing import Any

import pytest

from .nginx import ROOT
from .postgres import PG_BIN, Database, Postgres

SETTINGS = """
    shared_preload_libraries = 'citus'
    wal_level = logical
    max_worker_processes = 40
    citus.shard_count = 4
    citus.local_hostname = '127.0.0.1'
    citus.node_conninfo = 'sslmode=disable'
    citus.enable_statistics_collection = off
    ssl = off
"""


def require_citus() -> None:
    """Skips the calling test unless the extension is installed."""
    libraries = subprocess.check_output([PG_BIN / "pg_config", "--pkglibdir"],
                                        text=True).strip()

    if not (ROOT / libraries / "citus.so").exists():
        pytest.skip(f"the Citus extension is not installed in {libraries}")


class CitusDatabase(Database):
    """An ordinary database on the coordinator, until it has been migrated."""

    def __init__(self, cluster: "Citus", name: str) -> None:
        super().__init__(cluster, name)
        self.superuser = Database(cluster, name, "postgres")
        self.first_workers = cluster.workers
        self.workers: list[Postgres] = []

    def add_worker(self, worker: Postgres) -> None:
        worker.database(self.name)
        self.workers.append(worker)
        Database(worker, self.name, "postgres").sql("CREATE EXTENSION citus")
        self.superuser.sql("SELECT citus_add_node('127.0.0.1', %s)",
                           worker.port)

    def distribute(self) -> None:
        subprocess.run([PG_BIN / "psql", "-Xq", self.superuser.conninfo,
                        "-f", ROOT / "sql/citus.sql"], check=True)

    def migrated(self) -> None:
        if self.workers:
            return

        self.superuser.sql("CREATE EXTENSION citus")
        self.superuser.sql("SELECT citus_set_coordinator_host(%s, %s)",
                           "127.0.0.1", self.cluster.port)

        for worker in self.first_workers:
            self.add_worker(worker)

        self.distribute()

    def close(self) -> None:
        super().close()

        for worker in self.workers:
            # What the coordinator was committing has nobody left to finish it.
            shards = Database(worker, self.name, "postgres")

            for (name,) in shards.sql("SELECT gid FROM pg_prepared_xacts"
                                      " WHERE database = %s", self.name):
                shards.sql("ROLLBACK PREPARED %s", name)

            shards.close()


class Citus(Postgres):
    """The coordinator.  Its workers are the caller's to start and stop."""

    def __init__(self, workers: list[Postgres], **where: Any) -> None:
        super().__init__(SETTINGS, **where)
        self.workers = workers

    def database(self, name: str = "") -> CitusDatabase:
        return CitusDatabase(self, super().database(name).name)


def start_citus(servers: Any) -> Citus:
    """A coordinator with two workers, which end with servers."""
    require_citus()
    workers = [servers.postgres(SETTINGS) for _ in range(2)]
    coordinator: Citus = servers.add(Citus(workers))
    return coordinator
