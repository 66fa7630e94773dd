"""A TCP relay on loopback that can cut a connection after so many bytes."""

import select
import socket
import threading
from contextlib import suppress
from typing import Optional

UP, DOWN = "to the server", "to the client"


class Relay:
    """Listens on .port, and forwards to a port on 127.0.0.1.

        relay = servers.enter_context(Relay(server.port))

    .passed[UP] and .passed[DOWN] count bytes, over all connections.
    """

    def __init__(self, target: int, host: str = "127.0.0.1",
                 port: int = 0) -> None:
        assert host.startswith("127.")
        self.target = target
        self.listener = socket.create_server((host, port))
        self.port = self.listener.getsockname()[1]
        self.passed = {UP: 0, DOWN: 0}
        self.accepted = 0
        self._limits: dict[str, int] = {}
        self._open: set[socket.socket] = set()
        self._lock = threading.Lock()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> "Relay":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def cut(self, direction: str, after: int) -> None:
        """Lets so many more bytes through, and cuts what would be next."""
        with self._lock:
            self._limits = {direction: self.passed[direction] + after}

    def mend(self) -> bool:
        """Cancels cut(); true if it has happened."""
        with self._lock:
            limits, self._limits = self._limits, {}
            return not limits

    def drop(self) -> None:
        """Closes the connections that are open."""
        with self._lock:
            for end in self._open:
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)

        self.listener.close()
        self.drop()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                self.accepted += 1
                threading.Thread(target=self._serve, args=(client,),
                                 daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as server:
            with self._lock:
                self._open.add(client)

            with suppress(OSError):
                server.connect(("127.0.0.1", self.target))
                self._forward(client, server)

            with self._lock:
                self._open.remove(client)

    def _forward(self, client: socket.socket, server: socket.socket) -> None:
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        while True:
            source = select.select([client, server], [], [])[0][0]
            sink, way = (server, UP) if source is client else (client, DOWN)
            data = source.recv(65536)
            allowed = self._allow(way, len(data))
            sink.sendall(data[:allowed])

            if not data or allowed < len(data):
                return

    def _allow(self, direction: str, size: int) -> int:
        with self._lock:
            limit: Optional[int] = self._limits.get(direction)

            if limit is not None and self.passed[direction] + size > limit:
                size = limit - self.passed[direction]
                self._limits = {}

            self.passed[direction] += size
            return size
