"""Ways to bring a running store into a known state, and to see that it is."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Callable, Iterator, TypeVar

from .client import Client, Response
from .postgres import Database
from .process import wait_until

T = TypeVar("T")

# How long another nginx may go on serving what has been changed.
REVOCATION_BOUND = 2.0


def served_from(client: Client, path: str, tier: str) -> Response:
    """Reads path until that tier answers."""
    def attempt() -> list[Response]:
        answer = client.get(path)
        return [answer] if answer.headers["X-Source"] == tier else []

    return wait_until(attempt, what=f"{path} to come from {tier}")[0]


def has_state(client: Client, **states: str) -> bool:
    """Whether /healthz gives these states, such as redis="down"."""
    answer = client.get("healthz")

    return bool(answer.headers["Content-Type"] == "application/json"
                and states.items() <= answer.json().items())


def wait_state(client: Client, **states: str) -> None:
    wait_until(lambda: has_state(client, **states),
               what=f"/healthz to say {states}")


def expect_unavailable(answer: Response) -> None:
    assert int(answer.expect(503).headers["Retry-After"]) > 0
    assert answer.headers["Cache-Control"] == "no-store"


def at_once(count: int, action: Callable[[int], T]) -> list[T]:
    """The results of action(0), action(1), ..., all started together."""
    barrier = threading.Barrier(count)

    def run(number: int) -> T:
        barrier.wait()
        return action(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


@contextmanager
def items_locked(database: Database,
                 mode: str = "ACCESS EXCLUSIVE") -> Iterator[None]:
    """Holds up all queries on items; in mode SHARE, only the writes."""
    with closing(database.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute(f"BEGIN; LOCK paste.items IN {mode} MODE")
        yield
        cursor.execute("ROLLBACK")


def blocked_queries(database: Database) -> int:
    return int(database.value(
        "SELECT count(*) FROM pg_stat_activity"
        " WHERE datname = current_database() AND wait_event_type = 'Lock'"))


def seconds(rfc3339: str) -> float:
    return datetime.fromisoformat(rfc3339).timestamp()


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.time()))
