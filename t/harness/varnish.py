"""Varnish, run as conf.examples/edge-varnish.vcl says."""

import re

from .client import Client
from .examples import EXAMPLES
from .process import Command, Server


class Varnish(Server, Client):
    def __init__(self, origin_port: int, purge_port: int) -> None:
        Server.__init__(self)
        Client.__init__(self, self.port)
        self.purge_port = purge_port
        self.vcl = (EXAMPLES / "edge-varnish.vcl").read_text()
        self.write("edge.vcl", self.vcl.replace('"80"', f'"{origin_port}"'))

    def close(self) -> None:
        self.kill()  # it takes seconds to stop
        super().close()

    def command(self) -> Command:
        return ["/usr/sbin/varnishd", "-F", "-j", "none", "-T", "none",
                "-n", self.directory / "work", "-s", "malloc,64m",
                "-f", self.directory / "edge.vcl",
                "-a", f"127.0.0.1:{self.port}",
                "-a", f"purge=127.0.0.1:{self.purge_port}",
                *(f"-p{setting}"
                  for setting in re.findall(r"-p (\w+=\w+)", self.vcl))]
