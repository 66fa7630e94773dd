"""A server process with a directory and a port of its own."""

import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Callable, Optional, Sequence, TypeVar, Union

import psutil

T = TypeVar("T")
Command = Sequence[Union[str, Path]]

PATIENCE = 30.0

_claims: dict[int, socket.socket] = {}

# A parent-death signal is sent when the thread that forked ends, so all
# servers are forked by one that lasts.
_launcher = ThreadPoolExecutor(1)


def wait_until(condition: Callable[[], Optional[T]],
               timeout: float = PATIENCE, what: str = "the condition") -> T:
    """Returns the first true value of condition(), or fails."""
    deadline = time.monotonic() + timeout
    pause = 0.002

    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)

    return value


def free_port() -> int:
    """A port that stays ours while its server is stopped.

    It lies below the kernel's ephemeral range, and other runs see the claim,
    which is an abstract socket.
    """
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        claim = socket.socket(socket.AF_UNIX)

        try:
            claim.bind(f"\0ngx_paste port {port}")
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            claim.close()
        else:
            _claims[port] = claim
            return port


class Server:
    """Subclasses give command(), and may refine ready()."""

    stop_signal = signal.SIGTERM
    user: Optional[str] = None  # whom it runs as when we are root

    def __init__(self, directory: Optional[Path] = None,
                 port: Optional[int] = None) -> None:
        self.temporary = directory is None
        self.directory = directory or Path(tempfile.mkdtemp(prefix="paste-"))
        self.directory.mkdir(parents=True, exist_ok=True)
        self.directory.chmod(0o755)
        self.port = port or free_port()
        self.log_path = self.directory / "server.log"
        self.process: Optional[subprocess.Popen[bytes]] = None
        self.give(self.directory)

    def command(self) -> Command:
        raise NotImplementedError

    def ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def give(self, path: Path) -> None:
        """Makes the server's user the owner of path."""
        if self.user and os.geteuid() == 0:
            shutil.chown(path, self.user, self.user)

    def write(self, name: str, content: Union[str, bytes],
              mode: int = 0o644) -> Path:
        """Writes a file in the server's directory."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode)
        path.write_bytes(
            content.encode() if isinstance(content, str) else content)
        self.give(path)
        return path

    def spawn(self, command: Command) -> "subprocess.Popen[bytes]":
        """Starts a command as the server's user; it ends when we do."""
        prefix = ["setpriv", "--pdeathsig", self.stop_signal.name[3:]]

        if self.user and os.geteuid() == 0:
            prefix += ["--reuid", self.user, "--regid", self.user,
                       "--init-groups"]

        with self.log_path.open("ab") as log:
            return _launcher.submit(lambda: subprocess.Popen(
                [*prefix, *command], cwd=self.directory, stdout=log,
                stderr=log, stdin=subprocess.DEVNULL, close_fds=False,
                start_new_session=True)).result()

    def run(self, *command: Union[str, Path]) -> None:
        """Runs a command to its end as the server's user."""
        assert self.spawn(command).wait() == 0, self.log()

    def log(self) -> str:
        self.log_path.touch()
        return self.log_path.read_text(errors="replace")

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def processes(self) -> list[psutil.Process]:
        """The server's first process and its descendants."""
        if not (self.process and self.running):
            return []

        first = psutil.Process(self.process.pid)
        return [first, *first.children(recursive=True)]

    def start(self) -> None:
        assert not self.running
        self.process = self.spawn(self.command())
        wait_until(lambda: not self.running or self.ready(),
                   what=f"{type(self).__name__} to start")
        assert self.running, f"{type(self).__name__} ended:\n{self.log()}"

    def stop(self, how: Optional[signal.Signals] = None) -> None:
        if not (self.process and self.running):
            return

        self.thaw()
        self.process.send_signal(how or self.stop_signal)

        try:
            wait_until(lambda: not self.running,
                       what=f"{type(self).__name__} to stop")
        finally:
            self.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def kill(self) -> None:
        """Ends it as a power cut would."""
        victims = self.freeze()
        self._signal(victims, signal.SIGKILL)
        wait_until(lambda: not self.running and all(map(_ended, victims)))

    def freeze(self) -> list[psutil.Process]:
        """Connections stay open and nothing is answered, until thaw()."""
        # The parent is stopped first, so that it forks no more.
        self._signal(self.processes()[:1], signal.SIGSTOP)
        return self._signal(self.processes(), signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(self.processes(), signal.SIGCONT)

    def close(self) -> None:
        try:
            self.stop()
        finally:
            if self.port in _claims:
                _claims.pop(self.port).close()
            if self.temporary:
                shutil.rmtree(self.directory)

    @staticmethod
    def _signal(processes: list[psutil.Process],
                number: signal.Signals) -> list[psutil.Process]:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

        return processes


def _ended(process: psutil.Process) -> bool:
    try:
        return bool(process.status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
