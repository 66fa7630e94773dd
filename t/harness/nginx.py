"""nginx with the module, a configuration of its own, and a watched log."""

import functools
import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, Mapping, Optional, Union

import psutil

from .client import Client
from .postgres import Database
from .process import Command, Server, wait_until
from .redis import Redis

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
NGINX = Path(os.environ.get("NGINX_BIN", "/usr/sbin/nginx")).resolve()
MODULE = BUILD / "ngx_http_paste_module.so"

ADMIN_KEY = "admin-key-for-the-tests-0123456789abcdef"
ADMIN = {"Authorization": f"Bearer {ADMIN_KEY}"}

TROUBLE = re.compile(r"\[(alert|emerg)\]|Sanitizer|runtime error:")

SANITIZER_OPTIONS = {
    # nginx frees little at exit, and each module has its own ngx_modules.
    "ASAN_OPTIONS": "detect_leaks=0:detect_odr_violation=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}

CONFIG = """\
{main}
load_module {module};
{after}
daemon off;
{user}
pid nginx.pid;
error_log stderr {log_level};
worker_processes {workers};
events {{ worker_connections 1024; }}

http {{
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path proxy_temp;
    fastcgi_temp_path fastcgi_temp;
    scgi_temp_path scgi_temp;
    uwsgi_temp_path uwsgi_temp;

{body}
}}
"""

BODY = """\
    paste_store main {{
        {store}
    }}

    paste_create anyone;
    paste_rate off;
    add_header X-Source $paste_source always;
    {http}

    server {{
        listen 127.0.0.1:@PORT@;
        {server}

        location ^~ {mount} {{
            paste main;
            {location}
        }}
    }}
"""


class ConfigError(Exception):
    """What "nginx -t" said of a configuration that it refused."""


@functools.cache
def _asan() -> list[str]:
    """ASan has to be loaded first, also when only the module uses it."""
    libraries = subprocess.check_output(["ldd", MODULE], text=True)

    return re.findall(r"/\S+/libasan\S+", libraries)


class Nginx(Server, Client):
    """The options are those of configure(), whose text may use @PORT@."""

    def __init__(self, database: Optional[Database] = None,
                 redis: Optional[Redis] = None, *,
                 files: Optional[Mapping[str, Union[str, bytes]]] = None,
                 env: Optional[Mapping[str, str]] = None,
                 directory: Optional[Path] = None, port: Optional[int] = None,
                 **options: Any) -> None:
        Server.__init__(self, directory, port)
        Client.__init__(self, self.port)
        self.database = database
        self.redis = redis
        self.env = dict(env or {})
        self.options = options
        self.allowed: list[str] = []
        self.checked = len(self.log())

        self.write("paste.key", ADMIN_KEY + "\n", 0o600)

        for name, content in (files or {}).items():
            self.write(name, content, 0o600)

        self.configure(**options)

    def configure(self, *, store: str = "", http: str = "", server: str = "",
                  location: str = "", mount: str = "/", main: str = "",
                  after: str = "", body: str = "", workers: int = 1,
                  log_level: str = "info") -> None:
        """Writes nginx.conf.

        store, http, server and location are added to those blocks, main before
        load_module and after after it.  body replaces all that is in http.
        """
        lines = [store]

        if self.database:
            lines.append(f'postgres "{self.database.conninfo}";')
        if self.redis:
            lines.append(f"redis {self.redis.url};")
        if "admin_key_file" not in store:
            lines.append("admin_key_file paste.key;")

        body = body or BODY.format(store="@STORE@", http=http, server=server,
                                   mount=mount, location=location)
        text = CONFIG.format(
            main=main, module=MODULE, after=after, workers=workers, body=body,
            log_level=log_level,
            user="user root;" if os.geteuid() == 0 else "")

        self.mount = mount
        self.write("nginx.conf",
                   text.replace("@STORE@", "\n        ".join(lines))
                   .replace("@PORT@", str(self.port)))

    @property
    def admin(self) -> Client:
        return self.client(ADMIN_KEY)

    def sql(self, query: str, *parameters: Any) -> list[tuple[Any, ...]]:
        assert self.database
        return self.database.sql(query, *parameters)

    def command(self) -> Command:
        env = {**SANITIZER_OPTIONS, **self.env}
        env["LD_PRELOAD"] = " ".join([*_asan(), env.get("LD_PRELOAD", "")])

        return ["env", *(f"{name}={value}" for name, value in env.items()),
                NGINX, "-p", self.directory, "-c", "nginx.conf",
                "-e", "stderr"]

    def test_config(self) -> str:
        """What "nginx -t" says; raises ConfigError if it refuses."""
        result = subprocess.run([*self.command(), "-t"], text=True,
                                stderr=subprocess.PIPE, errors="replace")
        assert result.returncode in (0, 1), result.stderr
        assert "Sanitizer" not in result.stderr, result.stderr

        if result.returncode:
            raise ConfigError(result.stderr)

        return result.stderr

    def ready(self) -> bool:
        return bool(self.workers())

    def wait_healthy(self) -> None:
        def healthy() -> bool:
            assert not self.troubles(), self.log()
            return self.get("healthz").status == 200

        wait_until(healthy, what="/healthz to answer 200")

        if self.database:
            self.database.migrated()

    def workers(self) -> list[psutil.Process]:
        """The workers that take new connections."""
        found = []

        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                title = " ".join(process.cmdline()).strip()

                if title == "nginx: worker process":
                    found.append(process)

        return found

    def reload(self, wait: bool = True, **changes: Any) -> None:
        """Returns when only new workers take connections."""
        assert self.process
        old = set(self.workers())

        if changes:
            self.options.update(changes)
            self.configure(**self.options)

        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: (new := set(self.workers())) and not new & old,
                   what="nginx to reload")

        if wait:
            self.wait_healthy()

    def quit(self) -> None:
        """Stops gracefully."""
        self.stop(signal.SIGQUIT)

    def allow(self, pattern: str) -> None:
        """Log lines that match no longer fail the test."""
        self.allowed.append(pattern)

    def troubles(self) -> list[str]:
        return [line for line in self.log()[self.checked:].splitlines()
                if TROUBLE.search(line)
                and not any(re.search(ok, line) for ok in self.allowed)]

    def check_log(self) -> None:
        """Prints what was logged since the last check, and judges it."""
        troubles = self.troubles()
        news = self.log()[self.checked:]
        self.checked += len(news)
        print(news[-20000:], end="")
        assert not troubles, "\n".join(troubles[:10])
