"""Clients that create, read, edit and delete at random, and write it down."""

import hashlib
import http.client
import random
import threading
import time
from base64 import b64encode
from collections import Counter, deque
from typing import Any, Optional, Sequence

from .client import Client, Response
from .history import CUT, Change, History, Item, Read, Span
from .probes import seconds
from .process import wait_until

KINDS = {"link": 12, "paste": 5, "burn": 3, "large": 1}
LIVES = [1, 3, "1y", "1y", "1y", "1y"]

# Reads go mostly to what has just changed, for as long as caches could err.
RECENT = 150


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class Workload:
    def __init__(self, nodes: Sequence[Client], history: History) -> None:
        self.nodes = nodes
        self.history = history
        self.recent: deque[Item] = deque(maxlen=RECENT)
        self.statuses: Counter[int] = Counter()
        self.sources: Counter[str] = Counter()

    def run(self, node: int, draw: random.Random,
            stop: threading.Event) -> None:
        """One client, which alone changes the items that it has made."""
        mine: deque[Item] = deque(maxlen=10)

        while not stop.wait(0.005):
            dice = draw.random()

            if dice < 0.08 or not mine:
                mine.extend(self._create(node, draw))
            elif dice < 0.13:
                item = draw.choice(mine)

                if not self._change(node, item, draw):
                    mine.remove(item)
            else:
                self._read(node, draw.choice(
                    self.recent if dice < 0.9 else self.history.items))

    def audit(self) -> None:
        """Once all is mended, reads each item until the answer is definite."""
        for number, item in enumerate(self.history.items):
            # A restore can bring back a row whose object has been deleted.
            excused = item.kind == "large" and len(item.changes) > 1

            wait_until(
                lambda: self._read(number % len(self.nodes), item)
                not in (CUT, 503) or excused, what=f"an answer about {item}")

    def _ask(self, node: int, method: str, path: str,
             **options: Any) -> tuple[Span, int, Optional[Response]]:
        start = time.time()

        try:
            answer = self.nodes[node].request(method, path, **options)
        except (ConnectionError, http.client.HTTPException):
            answer = None

        status = answer.status if answer else CUT
        self.statuses[status] += 1

        return Span(start, time.time()), status, answer

    def _create(self, node: int, draw: random.Random) -> list[Item]:
        [kind] = draw.choices(list(KINDS), list(KINDS.values()))
        fields: dict[str, Any] = {"expires_in": draw.choice(LIVES)}

        if kind == "link":
            value = fields["target"] = f"https://example.com/{draw.random()}"
        else:
            content = draw.randbytes(150000 if kind == "large" else 300)
            value = _digest(content)
            fields.update(content_base64=b64encode(content).decode(),
                          burn=kind == "burn")

        when, status, answer = self._ask(node, "POST", _collection(kind),
                                         json=fields)
        if not answer or status == 503:
            return []

        made = answer.expect(201).json()
        item = Item(made["id"], kind, [Change(when, node, value)],
                    seconds(made["expires_at"]))
        self.history.items.append(item)
        self.recent.append(item)

        return [] if kind == "burn" else [item]

    def _change(self, node: int, item: Item, draw: random.Random) -> bool:
        """Edits or deletes; true if the item may be changed again."""
        path = f"{_collection(item.kind)}/{item.id}"
        target = None

        if item.kind == "link" and item.changes[-1].certain \
                and draw.random() < 0.6:
            target = f"https://example.com/{draw.random()}"
            when, status, _ = self._ask(node, "PATCH", path,
                                        json={"target": target})
        else:
            when, status, _ = self._ask(node, "DELETE", path)

        if status not in (200, 204, 503, CUT):
            item.reads.append(Read(when, node, status))
            return False

        item.changes.append(Change(when, node, target, status in (200, 204)))
        self.recent.append(item)

        return target is not None

    def _read(self, node: int, item: Item) -> int:
        when, status, answer = self._ask(
            node, "POST" if item.kind == "burn" else "GET",
            item.id if item.kind == "link" else f"raw/{item.id}")
        value = None

        if answer and status in (200, 302):
            value = answer.headers["Location"] or _digest(answer.body)
            self.sources[answer.headers["X-Source"]] += 1

        if item.kind == "burn" and status != 404:
            item.changes.append(Change(when, node, None, status == 200))

        item.reads.append(Read(when, node, status, value))

        return status


def _collection(kind: str) -> str:
    return "v1/links" if kind == "link" else "v1/pastes"
