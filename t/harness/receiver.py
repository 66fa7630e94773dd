"""The operator's own HTTP service, which purges and scans are sent to."""

from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from time import monotonic
from typing import Any, Callable

from .process import free_port, wait_until


@dataclass
class Call:
    method: str
    path: str
    headers: Message
    body: bytes
    at: float = field(default_factory=monotonic)


class Receiver:
    """A context manager.  answer(call) gives the status and the body."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.calls: list[Call] = []
        self.headers: dict[str, str] = {}
        self.answer: Callable[[Call], tuple[int, bytes]] = lambda _: (200, b"")

    def __enter__(self) -> "Receiver":
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def serve(self) -> None:
                length = int(self.headers.get("Content-Length", 0))
                call = Call(self.command, self.path, self.headers,
                            self.rfile.read(length))
                receiver.calls.append(call)
                status, body = receiver.answer(call)

                with suppress(ConnectionError):
                    self.send_response(status)
                    self.send_header("Content-Length", str(len(body)))

                    for header in receiver.headers.items():
                        self.send_header(*header)

                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = do_PURGE = serve

            def log_message(self, *_: Any) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        Thread(target=self.server.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *_: Any) -> None:
        self.server.shutdown()
        self.server.server_close()

    def wait(self, count: int) -> list[Call]:
        """All calls so far, once there are count of them."""
        wait_until(lambda: len(self.calls) >= count, what=f"{count} calls")
        return list(self.calls)
