"""What clients saw in a fault run, and the checker that judges it.

The checker knows nothing of the module: only when each request began and
ended, by one clock, and its answer.  An item's changes are made one after
another, and after one whose outcome is unknown the only other is a delete.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Iterator, NamedTuple, Optional

from .probes import REVOCATION_BOUND

CUT = 0  # in place of a status: the connection failed


class Span(NamedTuple):
    start: float
    end: float

    def meets(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end


@dataclass(frozen=True)
class Change:
    """A create, edit or, with no value, a delete or a burning read."""

    when: Span
    node: int
    value: Optional[str]
    certain: bool = True  # else it may take effect at any time, or never


@dataclass(frozen=True)
class Read:
    when: Span
    node: int
    status: int
    value: Optional[str] = None


@dataclass
class Item:
    id: str
    kind: str
    changes: list[Change]  # the first is its creation
    expiry: float = math.inf
    reads: list[Read] = field(default_factory=list)


@dataclass(frozen=True)
class Restore:
    """PostgreSQL went back to a backup."""

    backup: Span
    stopped: float
    told: float  # when POST /v1/admin/restored was answered

    def apply(self, changes: list[Change]) -> list[Change]:
        """What is left of these changes; one on an edge may be."""
        lost = Span(self.backup.end, self.stopped)
        doubtful = Span(self.backup.start, self.told)

        return [replace(change, certain=False)
                if change.when.meets(doubtful) else change
                for change in changes
                if not (change.certain and lost.start < change.when.start
                        and change.when.end < lost.end)]


@dataclass
class History:
    items: list[Item] = field(default_factory=list)
    outages: list[Span] = field(default_factory=list)  # of PostgreSQL
    restores: list[Restore] = field(default_factory=list)

    def violations(self) -> Iterator[str]:
        for item in self.items:
            for read in item.reads:
                if fault := self._judge(item, read):
                    yield (f"{fault}: {item.kind} {item.id}, {read}, after "
                           f"{item.changes}, expiry {item.expiry}")

    def _judge(self, item: Item, read: Read) -> Optional[str]:
        if read.status in (CUT, 503):
            return None

        if read.status not in (200, 302, 404):
            return "unexpected status"

        if read.status != 404 and read.when.start > item.expiry:
            return "served after its expiry"

        changes = [c for c in item.changes if c.when.start <= read.when.end]

        for restore in self.restores:
            if read.when.start > self._known_to_all(restore.told):
                changes = restore.apply(changes)
            elif read.when.end >= restore.stopped:
                return None

        if read.status == 404:
            return "lost" if self._must_exist(item, changes, read) else None

        return self._judge_value(item, changes, read)

    @staticmethod
    def _must_exist(item: Item, changes: list[Change], read: Read) -> bool:
        return (item.changes[0] in changes and read.when.end < item.expiry
                and all(change.value is not None for change in changes))

    def _judge_value(self, item: Item, changes: list[Change],
                     read: Read) -> Optional[str]:
        values = [change.value for change in changes]

        if read.value is None or read.value not in values:
            return "never written"

        later = [change for change in changes[values.index(read.value) + 1:]
                 if change.certain]

        if item.kind == "burn":
            return "burnt twice" if len(later) > 1 else None

        for change in later:
            if read.when.start > (change.when.end if change.node == read.node
                                  else self._known_to_all(change.when.end)):
                return "served after its revocation"

        return None

    def _known_to_all(self, moment: float) -> float:
        """An nginx that cannot reach PostgreSQL is excused until it can."""
        for outage in sorted(self.outages):
            if outage.meets(Span(moment, moment + REVOCATION_BOUND)):
                moment = outage.end

        return moment + REVOCATION_BOUND
