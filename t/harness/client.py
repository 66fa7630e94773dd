"""An HTTP client that follows no redirect, and decodes nothing unasked."""

import http.client
import json as jsonlib
import re
import socket
import string
from base64 import b64encode
from contextlib import closing, suppress
from typing import Any, Mapping, Optional, Union
from urllib.parse import quote, urlencode

from .process import PATIENCE

Headers = Mapping[str, Union[str, bytes]]


class Response:
    def __init__(self, answer: http.client.HTTPResponse) -> None:
        self.status = answer.status
        self.headers = answer.headers  # by any case; None where absent
        self.body = answer.read()

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return jsonlib.loads(self.body)

    def expect(self, status: int) -> "Response":
        assert self.status == status, f"expected {status}, got {self}"
        return self

    def __repr__(self) -> str:
        return f"<{self.status} {self.headers.items()} {self.body[:400]!r}>"


class Client:
    """Speaks to one port on loopback, over a new connection each time."""

    def __init__(self, port: int, mount: str = "/",
                 headers: Optional[Headers] = None) -> None:
        self.port = port
        self.mount = mount
        self.headers = dict(headers or {})

    @property
    def url(self) -> str:
        """The mount's URL, which ends in a slash."""
        return f"http://127.0.0.1:{self.port}{self.mount}"

    def client(self, key: str = "",
               headers: Optional[Headers] = None) -> "Client":
        """A client that adds an API key or headers to each request."""
        bearer = {"Authorization": f"Bearer {key}"} if key else {}
        return Client(self.port, self.mount,
                      {**self.headers, **bearer, **(headers or {})})

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE)

    def request(self, method: str, path: str,
                body: Union[str, bytes, None] = None, *, json: Any = None,
                form: Any = None, headers: Optional[Headers] = None,
                timeout: float = PATIENCE) -> Response:
        """path is below the mount, unless it starts with "/" or is a URL."""
        path = re.sub(r"^https?://[^/]*", "", path)
        path = path if path.startswith("/") else self.mount + path
        fields: dict[str, Union[str, bytes]] = {
            "Host": f"127.0.0.1:{self.port}"}

        if json is not None:
            body = jsonlib.dumps(json)
            fields["Content-Type"] = "application/json"
        if form is not None:
            body = urlencode(form)
            fields["Content-Type"] = "application/x-www-form-urlencoded"
        if isinstance(body, str):
            body = body.encode()
        if body is not None and "Transfer-Encoding" not in (headers or {}):
            fields["Content-Length"] = str(len(body))

        with closing(http.client.HTTPConnection(
                "127.0.0.1", self.port, timeout)) as connection:
            connection.connect()
            connection.putrequest(method, quote(path, string.punctuation),
                                  skip_host=True, skip_accept_encoding=True)

            for name, value in {**fields, **self.headers,
                                **(headers or {})}.items():
                data = value.encode() if isinstance(value, str) else value
                connection.putheader(name, data.decode("latin-1"))

            # A refusal may come before the whole body has gone.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.endheaders(body)

            return Response(connection.getresponse())

    def raw(self, request: bytes) -> Response:
        """The answer to exactly these bytes."""
        with self.connect() as connection:
            connection.sendall(request)
            answer = http.client.HTTPResponse(
                connection, method=request.split(b" ")[0].decode("latin-1"))
            answer.begin()
            return Response(answer)

    def get(self, path: str, **options: Any) -> Response:
        return self.request("GET", path, **options)

    def head(self, path: str, **options: Any) -> Response:
        return self.request("HEAD", path, **options)

    def delete(self, path: str, **options: Any) -> Response:
        return self.request("DELETE", path, **options)

    def post(self, path: str, body: Any = b"", **options: Any) -> Response:
        return self.request("POST", path, body, **options)

    def put(self, path: str, body: Any = b"", **options: Any) -> Response:
        return self.request("PUT", path, body, **options)

    def patch(self, path: str, body: Any = b"", **options: Any) -> Response:
        return self.request("PATCH", path, body, **options)

    def shorten(self, target: str, **fields: Any) -> Any:
        """Makes a link, and returns the API's answer."""
        response = self.post("v1/links", json={"target": target, **fields})
        assert response.status in (200, 201), response
        return response.json()

    def paste(self, content: Union[str, bytes], **fields: Any) -> Any:
        """Makes a paste, and returns the API's answer."""
        if isinstance(content, str):
            fields["content"] = content
        else:
            fields["content_base64"] = b64encode(content).decode()

        return self.post("v1/pastes", json=fields).expect(201).json()
