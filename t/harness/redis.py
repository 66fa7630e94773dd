"""A private Redis, and just enough of a client to look into it."""

import socket
from typing import Any, BinaryIO, Union

from .process import PATIENCE, Command, Server


class RedisError(Exception):
    pass


def _read_reply(stream: BinaryIO) -> Any:
    line = stream.readline()
    kind, rest = line[:1], line[1:-2]

    if kind == b"+":
        return rest
    if kind == b":":
        return int(rest)
    if kind not in (b"$", b"*"):
        raise RedisError(rest.decode())
    if int(rest) < 0:
        return None
    if kind == b"$":
        return stream.read(int(rest) + 2)[:-2]

    return [_read_reply(stream) for _ in range(int(rest))]


class Redis(Server):
    """Keeps nothing over a restart but what SAVE wrote."""

    def __init__(self, settings: str = "", **where: Any) -> None:
        super().__init__(**where)
        self.write("redis.conf", f'bind 127.0.0.1\nport {self.port}\n'
                                 f'save ""\n{settings}\n')

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}"

    def command(self) -> Command:
        return ["redis-server", self.directory / "redis.conf"]

    def call(self, *words: Union[str, bytes, int]) -> Any:
        """The reply to a command, with its strings as bytes."""
        request = b"*%d\r\n" % len(words)

        for word in words:
            data = word if isinstance(word, bytes) else str(word).encode()
            request += b"$%d\r\n%s\r\n" % (len(data), data)

        with socket.create_connection(("127.0.0.1", self.port),
                                      PATIENCE) as connection:
            connection.sendall(request)
            return _read_reply(connection.makefile("rb"))
