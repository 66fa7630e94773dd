"""The servers of one row, and runs that are timed by their CPU use.

A row is a function that yields the table's lines:

    @row
    def listing(rig: Rig) -> Iterator[Line]:
        nginx = rig.product()
        ours, theirs = rig.compare(
            rig.work(nginx, Wrk(nginx, "v1/links", key=key)),
            rig.work(nginx.database, Pgbench(nginx.database, "SELECT ...")))
        yield speed("Listing", ours, "pgbench", theirs, 0.5)
"""

import os
import time
from contextlib import suppress
from operator import attrgetter
from typing import Any, Callable, Iterator, Optional, Sequence, Union

import psutil

from t.harness import Database, Nginx, Server, Servers

from .report import Line, Sample

SERVER_CORE, *_, LOAD_CORE = sorted(os.sched_getaffinity(0))

# The same for the product and for pgbench.
POSTGRES = "fsync = on\nshared_buffers = 2GB\nmax_wal_size = 8GB"

PRODUCT = """
    paste_store main {{ @STORE@ }}
    paste_rate off;
    keepalive_requests 1000000000;

    server {{
        listen 127.0.0.1:@PORT@ {listen};
        {server}
        location / {{ paste main; {location} }}
        location /source/ {{
            paste main; {location}
            add_header X-Source $paste_source;
        }}
    }}
"""

PLAIN = """
    keepalive_requests 1000000000;
    {http}
    server {{ listen 127.0.0.1:@PORT@ {listen}; {server} }}
"""

Load = Callable[[int], Sample]  # runs for that many seconds
Row = Callable[["Rig"], Iterator[Line]]

ROWS: dict[str, Row] = {}


def row(function: Row) -> Row:
    ROWS[function.__name__.replace("_", "-")] = function
    return function


def cpu_time(servers: Sequence[Server]) -> float:
    """Seconds, with those of threads and of children that have ended."""
    def processes() -> list[psutil.Process]:
        return [one for server in servers for one in server.processes()]

    # A child's time moves to its parent as it ends, so none may end meanwhile.
    while True:
        with suppress(psutil.NoSuchProcess, OSError):
            counted = processes()

            # The id that clock_getcpuclockid() gives: exact, unlike /proc.
            total = sum(time.clock_gettime(~one.pid << 3 | 2)
                        + sum(one.cpu_times()[2:4]) for one in counted)

            if set(counted) == set(processes()):
                return float(total)


class Rig(Servers):
    def __init__(self, seconds: int, runs: int) -> None:
        super().__init__()
        self.seconds = seconds
        self.runs = runs

    def database(self) -> Database:
        return self.postgres(POSTGRES).database()

    def product(self, database: Optional[Database] = None,
                redis: bool = True, server: str = "", location: str = "",
                listen: str = "", **options: Any) -> Nginx:
        """nginx with default settings, but for these and "paste_rate off"."""
        body = PRODUCT.format(server=server, location=location, listen=listen)

        return self.nginx(database or True, redis or None, log_level="warn",
                          body=body, wait=listen != "http2", **options)

    def plain(self, server: str, http: str = "", listen: str = "",
              **options: Any) -> Nginx:
        """nginx for a baseline."""
        return self.nginx(
            None, None, log_level="warn", wait=False,
            body=PLAIN.format(server=server, http=http, listen=listen),
            **options)

    def work(self, at: Union[Nginx, Database, None], load: Load,
             also: Optional[Server] = None) -> Load:
        """load, with the CPU time of a database, or an nginx and its own."""
        parts = ([at, at.redis, at.database] if isinstance(at, Nginx)
                 else [at])
        servers = [part.cluster if isinstance(part, Database) else part
                   for part in [*parts, also] if part]

        def run(seconds: int) -> Sample:
            before = cpu_time(servers)
            sample = load(seconds)
            sample.cpu += cpu_time(servers) - before
            assert sample.count and not sample.failures, sample.failures
            return sample

        return run

    def compare(self, *works: Load, seconds: int = 0, runs: int = 0
                ) -> list[Sample]:
        """Warms them up, runs them by turns, and gives each one's median."""
        for work in works:
            work(1)

        return self.by_turns(works, seconds or self.seconds, runs)

    def by_turns(self, works: Sequence[Load], seconds: int, runs: int = 0
                 ) -> list[Sample]:
        rounds = [[work(seconds) for work in works]
                  for _ in range(runs or self.runs)]

        return [sorted(samples, key=attrgetter("cost"))[len(samples) // 2]
                for samples in zip(*rounds)]
