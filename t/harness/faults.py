"""The faults of a fault run.  Each server has a troublemaker of its own, so
that the faults of different servers overlap."""

import http.client
import random
import time
from contextlib import contextmanager, suppress
from typing import Callable, Iterator, Sequence

from .backup import back_up, restore
from .history import History, Restore, Span
from .minio import Bucket
from .nginx import Nginx
from .postgres import Postgres
from .probes import REVOCATION_BOUND, has_state
from .process import Server, wait_until
from .redis import Redis, RedisError

Fault = Callable[[random.Random], None]


def _linger(draw: random.Random) -> None:
    """Sometimes for less than the timeouts, and sometimes for more."""
    time.sleep(draw.uniform(0.2, REVOCATION_BOUND + 1))


def _eventually(request: Callable[[], object], what: str) -> None:
    def attempt() -> bool:
        with suppress(ConnectionError, http.client.HTTPException, RedisError):
            return bool(request())

        return False

    wait_until(attempt, what=what)


class Troublemaker:
    """Kills, freezes and restarts a server; subclasses know more."""

    calm = 0.3  # seconds before each fault

    def __init__(self, server: Server) -> None:
        self.server = server

    def faults(self) -> list[Fault]:
        return [self.kill, self.freeze, self.restart]

    def run(self, draw: random.Random, until: float) -> None:
        """Causes every fault, in rounds; the last one ends after until."""
        while True:
            faults = self.faults()
            draw.shuffle(faults)

            for fault in faults:
                time.sleep(self.calm)
                print(f"{time.time():.3f} {type(self.server).__name__} "
                      f"{self.server.port}: {fault.__name__}")
                fault(draw)

            if time.time() > until:
                return

    @contextmanager
    def outage(self) -> Iterator[None]:
        yield

    def kill(self, draw: random.Random) -> None:
        with self.outage():
            self.server.kill()
            time.sleep(draw.random())
            self.server.start()

    def freeze(self, draw: random.Random) -> None:
        with self.outage():
            self.server.freeze()
            _linger(draw)
            self.server.thaw()

    def restart(self, draw: random.Random) -> None:
        with self.outage():
            self.server.restart()


class RedisTrouble(Troublemaker):
    server: Redis

    def faults(self) -> list[Fault]:
        return [*super().faults(), self.rewind, self.rewind]

    def rewind(self, draw: random.Random) -> None:
        _eventually(lambda: self.server.call("SAVE") == b"OK", "a snapshot")
        _linger(draw)
        self.kill(draw)


class S3Trouble(Troublemaker):
    calm = 1.0

    def __init__(self, bucket: Bucket) -> None:
        super().__init__(bucket.server)
        self.objects = bucket.server.directory / "data" / bucket.name

    def faults(self) -> list[Fault]:
        return [self.kill, self.freeze, self.rewind]

    def rewind(self, draw: random.Random) -> None:
        """It comes back without its newer objects, which are found later."""
        old = set(self.objects.iterdir())
        _linger(draw)
        self.server.stop()

        aside = [path.rename(self.server.directory / path.name)
                 for path in set(self.objects.iterdir()) - old]

        self.server.start()
        _linger(draw)

        for path in aside:
            with suppress(OSError):  # it has been written again
                path.rename(self.objects / path.name)


class PostgresTrouble(Troublemaker):
    server: Postgres

    # Only between its outages is every nginx held to the bound.
    calm = REVOCATION_BOUND + 1

    def __init__(self, server: Postgres, nodes: Sequence[Nginx],
                 history: History) -> None:
        super().__init__(server)
        self.nodes = nodes
        self.history = history

    def faults(self) -> list[Fault]:
        return [self.kill, self.freeze, self.rewind]

    @contextmanager
    def outage(self) -> Iterator[None]:
        start = time.time()
        yield

        for node in self.nodes:
            _eventually(lambda: has_state(node, postgres="up"),
                        "nginx to find PostgreSQL again")

        self.history.outages.append(Span(start, time.time()))

    def rewind(self, draw: random.Random) -> None:
        start = time.time()
        back_up(self.server)
        backup = Span(start, time.time())
        _linger(draw)

        with self.outage():
            restore(self.server)
            stopped = time.time()
            self.server.start()

        admin = draw.choice(self.nodes).admin
        _eventually(lambda: admin.post("v1/admin/restored").status == 204,
                    "the caches to be told")

        self.history.restores.append(Restore(backup, stopped, time.time()))


class NginxTrouble(Troublemaker):
    server: Nginx

    calm = 2.5

    def __init__(self, server: Nginx) -> None:
        super().__init__(server)
        server.allow("exited on signal 9|was locked by")

    def faults(self) -> list[Fault]:
        return [self.kill, self.freeze, self.reload, self.kill_worker]

    def reload(self, draw: random.Random) -> None:
        self.server.reload(wait=False)

    def kill_worker(self, draw: random.Random) -> None:
        draw.choice(wait_until(self.server.workers)).kill()
