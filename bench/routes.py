"""Every route, a request at a time, on an empty store and on a large one."""

import time
from statistics import median
from typing import Any, Iterator

from t.harness import Client, Nginx, Response, crowd, walk
from t.harness.people import User

from . import data
from .report import Line, Sample
from .rig import Rig, row

REPEATS = 7


class Metered(Client):
    """Keeps the CPU time of its last request, connecting included."""

    def __init__(self, rig: Rig, nginx: Nginx, client: Client) -> None:
        super().__init__(client.port, client.mount, client.headers)
        self.rig, self.nginx = rig, nginx

    def request(self, *arguments: Any, **options: Any) -> Response:
        answers = []

        def load(_: int) -> Sample:
            start = time.monotonic()
            answers.append(Client.request(self, *arguments, **options))
            return Sample(1, time.monotonic() - start)

        self.last = self.rig.work(self.nginx, load)(0)
        return answers[0]


def fill(nginx: Nginx, owner: User, links: int) -> None:
    """The owner has the links; one in ten has an account, key and report."""
    crowd.add_accounts(nginx, links // 10)
    [(id,)] = nginx.sql("SELECT id FROM paste.accounts WHERE name = %s",
                        owner.name)
    data.add_links(nginx, 1, links, id)
    nginx.sql(f"""
        INSERT INTO paste.visits
        SELECT key, 0, 'd', 20000, 'desktop', 3 FROM paste.items;

        INSERT INTO paste.credentials (hash, account, kind)
        SELECT sha256(int8send(id)), id, 'k' FROM paste.accounts;

        INSERT INTO paste.reports (site, key, reason)
        SELECT 'default', key, 'spam' FROM paste.items LIMIT {links // 10}""")
    data.settle(nginx)


def tour(rig: Rig, nginx: Nginx, links: int) -> dict[str, str]:
    """What each route costs, for the owner or else for whom it admits."""
    people, costs = walk.cast(nginx), {}
    fill(nginx, people["owner"], links)

    for route, subject, statuses, body in walk.API + walk.OTHERS:
        if route in costs:
            continue

        expected, samples = dict(zip(walk.ROLES, statuses)), []
        role = next(role for role in ("owner", "admin", "other")
                    if expected[role] < 400)

        for _ in range(REPEATS):
            leaver = route == "DELETE v1/users/me"
            client = Metered(rig, nginx,
                             User(nginx) if leaver else people[role])
            world = walk.World(nginx, people["owner"])
            answer = walk.ask(client, world, route, subject, body)
            answer.expect(expected[role])
            samples.append(client.last)

        costs[route] = "{:.2f} ms, answered in {:.1f} ms".format(
            median(sample.cpu for sample in samples) * 1000,
            median(sample.seconds for sample in samples) * 1000)

    return costs


@row
def every_route(rig: Rig) -> Iterator[Line]:
    large, small = (tour(rig, rig.product(location="paste_social on;"), links)
                    for links in (1_000_000, 0))

    for route in large:
        yield Line("`{} /{}`".format(*route.split(" ")), large[route],
                   f"on an empty store: {small[route]}")
