"""The load generators, which have a core to themselves."""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Mapping, Optional, Sequence, Union

from t.harness import PG_BIN, Database, Nginx

from .report import Sample
from .rig import LOAD_CORE

# In a request, stands for one of the ids, or else for a number never used yet.
HOLE = "@@@@@@@@@@@@"


def generate(*command: object) -> str:
    """Runs a command on the loads' core, and returns its output."""
    return subprocess.check_output(
        ["taskset", "-c", str(LOAD_CORE), *map(str, command)], text=True)


class Wrk:
    """Any answer from 400 up, and any socket error, is a failure."""

    def __init__(self, nginx: Nginx, path: str, ids: Sequence[str] = (), *,
                 uniform: bool = False, method: str = "GET",
                 body: Union[str, bytes, None] = None, key: str = "",
                 headers: Optional[Mapping[str, str]] = None,
                 clients: int = 64) -> None:
        fields = {"Host": f"127.0.0.1:{nginx.port}", **(headers or {})}
        data = body.encode() if isinstance(body, str) else body

        if key:
            fields["Authorization"] = f"Bearer {key}"
        if data is not None:
            fields["Content-Length"] = str(len(data))

        head = "".join([f"{method} /{path} HTTP/1.1\r\n",
                        *(f"{n}: {v}\r\n" for n, v in fields.items()), "\r\n"])
        self.files = Path(tempfile.mkdtemp(dir=nginx.directory))
        (self.files / "request").write_bytes(head.encode() + (data or b""))
        (self.files / "ids").write_text("\n".join(ids))

        self.url = nginx.url
        self.clients = clients
        self.draw = "uniform" if uniform else "zipf"

    def __call__(self, seconds: int) -> Sample:
        output = generate(
            "wrk", "-t1", f"-c{self.clients}", f"-d{seconds}", "--timeout=30",
            "-s", Path(__file__).with_name("wrk.lua"), self.url, "--",
            self.files, self.draw, time.time_ns() // 100 % 10 ** 12)

        return Sample(**json.loads(output.splitlines()[-1]))

    def refused(self, seconds: int) -> Sample:
        """For a load where it is a success that is wrong."""
        sample = self(seconds)
        sample.failures -= sample.count
        return sample


class H2load:
    """HTTP/2 without TLS: 8 connections of 8 streams, over paths in turn."""

    def __init__(self, nginx: Nginx, paths: Sequence[str]) -> None:
        self.urls = Path(tempfile.mkdtemp(dir=nginx.directory)) / "urls"
        self.urls.write_text("".join(f"{nginx.url}{p}\n" for p in paths))

    def __call__(self, seconds: int) -> Sample:
        output = generate("h2load", "-c8", "-m8", f"-D{seconds}", "-i",
                          self.urls)
        [counts] = re.findall(r"(\d+) succeeded, (\d+) failed", output)

        return Sample(int(counts[0]), seconds, failures=int(counts[1]))


class Pgbench:
    """Runs a script as prepared statements, with variables such as :name."""

    def __init__(self, database: Database, script: str, clients: int = 64,
                 **variables: object) -> None:
        self.conninfo = database.conninfo
        self.script = script
        self.clients = clients
        self.variables = variables

    def __call__(self, seconds: int) -> Sample:
        with tempfile.NamedTemporaryFile("w") as script:
            print(self.script, file=script, flush=True)
            output = generate(
                PG_BIN / "pgbench", "-n", "-Mprepared", f"-c{self.clients}",
                f"-T{seconds}", "-f", script.name, self.conninfo,
                *(f"-D{n}={v}" for n, v in self.variables.items()))

        [count] = re.findall(r"actually processed: (\d+)", output)

        return Sample(int(count), seconds)
