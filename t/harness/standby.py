"""Steering a standby's replay."""

from .postgres import Database
from .process import wait_until


def catch_up(standby: Database, primary: Database) -> None:
    position = primary.value("SELECT pg_current_wal_lsn()")
    wait_until(lambda: bool(standby.cluster.admin.value(
        "SELECT pg_last_wal_replay_lsn() >= %s", position)))


def pause(standby: Database) -> None:
    standby.cluster.admin.sql("SELECT pg_wal_replay_pause()")
    wait_until(lambda: bool(standby.value(
        "SELECT pg_get_wal_replay_pause_state()") == "paused"))
