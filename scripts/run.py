"""Runs a private PostgreSQL, Redis and nginx on loopback, until Ctrl-C."""

import argparse
import fcntl
import os
import secrets
import signal
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from t.harness import PG_BIN, ROOT, Nginx, Postgres, Redis, Server

HOME = ROOT / "run"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

GREETING = """
ngx_paste is at {url}
Admin key: {key}

    curl {url}v1/links -d '{{"target": "https://example.com/"}}'
    echo hello | curl --data-binary @- {url}

Data and logs are in {home}.  Ctrl-C stops it."""


class LockedPostgres(Postgres):
    """Asks for a password, since other users can reach loopback too."""

    def __init__(self, password: str) -> None:
        # Under root it runs as another user, who may be unable to walk the
        # path to the checkout.  An open descriptor leads straight there.
        (HOME / "postgres").mkdir(exist_ok=True)
        descriptor = os.open(HOME / "postgres", os.O_RDONLY)
        os.set_inheritable(descriptor, True)

        super().__init__("fsync = on",
                         directory=Path(f"/proc/self/fd/{descriptor}"))
        self.password = os.environ["PGPASSWORD"] = password

    def initialize(self) -> None:
        self.run(PG_BIN / "initdb", "-D", self.data, "-U", "postgres",
                 "-E", "UTF8", "--locale=C.UTF-8", "-A", "scram-sha-256",
                 "--pwfile", self.write("password", self.password, 0o600))

    def prepare(self) -> str:
        """Makes the database if there is none; returns its conninfo."""
        if not self.admin.sql("SELECT 1 FROM pg_database"
                              " WHERE datname = 'paste'"):
            self.database("paste")

        self.admin.sql("ALTER ROLE paste PASSWORD %s", self.password)
        return (f"host=127.0.0.1 port={self.port} dbname=paste user=paste "
                f"password={self.password}")


def secret(name: str) -> str:
    path = HOME / name

    if not path.exists():
        path.write_text(secrets.token_hex(20) + "\n")

    return path.read_text().strip()


def serve(port: int, stack: ExitStack) -> None:
    def start(server: Server) -> None:
        stack.callback(server.close)
        server.start()

    key = secret("admin.key")
    password = secret("stores.password")

    start(postgres := LockedPostgres(password))
    start(redis := Redis(f"requirepass {password}", directory=HOME / "redis"))
    start(nginx := Nginx(
        directory=HOME / "nginx", port=port, files={"paste.key": key},
        log_level="warn", server="paste_signup on; paste_social on;",
        store=f'postgres "{postgres.prepare()}";\n'
              f"redis redis://:{password}@127.0.0.1:{redis.port};"))
    stack.callback(nginx.quit)
    nginx.wait_healthy()

    print(GREETING.format(url=nginx.url, key=key, home=HOME), flush=True)

    while nginx.running:
        time.sleep(1)

    sys.exit(f"nginx has ended:\n{nginx.log()[-2000:]}")


def interrupt(*_: object) -> None:
    """Once only: make passes on a signal that we may have had already."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)

    raise KeyboardInterrupt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    port = parser.parse_args().port

    for number in STOP_SIGNALS:
        signal.signal(number, interrupt)

    os.umask(0o077)
    HOME.mkdir(exist_ok=True)

    with ExitStack() as stack:
        try:
            fcntl.flock(stack.enter_context((HOME / "lock").open("w")),
                        fcntl.LOCK_EX | fcntl.LOCK_NB)
            socket.create_server(("127.0.0.1", port)).close()
        except BlockingIOError:
            sys.exit(f'another "make run" is using {HOME}')
        except (OSError, OverflowError) as error:
            sys.exit(f'cannot use port {port}: {error}\n'
                     'Choose another: "make run PORT=8081"')

        try:
            serve(port, stack)
        except KeyboardInterrupt:
            print("\nStopping.")


if __name__ == "__main__":
    main()
