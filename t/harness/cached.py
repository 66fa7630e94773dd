"""Reading links back, and seeing which tier answered."""

from typing import Any, Iterable

from .nginx import Nginx
from .process import wait_until

STATUS = "location = /metrics { paste_status main; }"


def make_links(nginx: Nginx, count: int) -> list[Any]:
    return [nginx.shorten(f"https://example.com/{i}", reuse=False)
            for i in range(count)]


def source(nginx: Nginx, link: Any) -> str:
    """The tier that a link came from; it must have come, and be right."""
    answer = nginx.get(link["id"]).expect(302)
    assert answer.headers["Location"] == link["target"]
    return str(answer.headers["X-Source"])


def wait_in_redis(nginx: Nginx, links: Iterable[Any]) -> None:
    """Needs "cache off"."""
    wait_until(lambda: {source(nginx, link) for link in links} == {"redis"},
               what="Redis to answer")


def wait_logged(nginx: Nginx, text: str) -> None:
    wait_until(lambda: text in nginx.log(), what=f"{text!r} in the log")


def complaints(nginx: Nginx) -> list[str]:
    return [line for line in nginx.log().splitlines()
            if "[error]" in line or "[warn]" in line]


def metrics(nginx: Nginx) -> dict[str, float]:
    """The samples at /metrics, by name and labels as they are written."""
    samples = [line.rsplit(" ", 1)
               for line in nginx.get("/metrics").expect(200).text.splitlines()
               if not line.startswith("#")]
    assert len(dict(samples)) == len(samples), "a series is repeated"
    return {name: float(value) for name, value in samples}
