"""A small file system that a test can fill."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

from .process import Server, wait_until

PRIVATELY = ["unshare", "--user", "--map-root-user", "--mount"]


class Unsupported(Exception):
    pass


class Disk:
    """A tmpfs at .path for the server's user, which lasts as long as scope.

    It is mounted in a namespace of its own, which takes no privilege and
    leaves nothing behind, and is reached through /proc.
    """

    def __init__(self, scope: ExitStack, server: Server, size: str) -> None:
        self.server = server
        point = server.directory / "disk"
        point.mkdir(exist_ok=True)

        holder = server.spawn([
            *PRIVATELY, "sh", "-c", f"mount -t tmpfs -o size={size} none disk"
            " && exec sleep infinity"])
        scope.callback(_end, holder)

        self.path = Path(f"/proc/{holder.pid}/root{point}")
        wait_until(lambda: holder.poll() is not None
                   or (os.access(self.path, os.R_OK)
                       and self.path.stat().st_dev != point.stat().st_dev))

        if holder.poll() is not None:
            raise Unsupported("user namespaces cannot mount a tmpfs here")

    def fill(self) -> None:
        self.server.spawn(["cp", "/dev/zero", self.path / "ballast"]).wait()

    def clear(self) -> None:
        self.server.run("rm", self.path / "ballast")


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
