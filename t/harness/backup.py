"""Base backups of a cluster, and going back to one."""

import shutil

from .postgres import PG_BIN, Postgres


def back_up(postgres: Postgres) -> None:
    postgres.run(PG_BIN / "pg_basebackup", "-D", "backup", "-N", "-c", "fast",
                 "--no-manifest", "-d", postgres.admin.conninfo)


def restore(postgres: Postgres) -> None:
    """Uses the backup up, and leaves the cluster stopped."""
    postgres.stop()
    shutil.rmtree(postgres.data)
    (postgres.directory / "backup").rename(postgres.data)
