"""Routes that are one SQL function, on a million rows."""

import json
from typing import Any, Iterator, Mapping

from t.harness import Nginx

from . import data
from .load import Pgbench, Wrk
from .report import Line, speed
from .rig import Rig, row

CALL = """SELECT paste.{}(jsonb_populate_record(NULL::paste.caller, :who),
                          :args)::text"""


def beside_sql(rig: Rig, nginx: Nginx, work: str, path: str, key: str,
               function: str, who: Mapping[str, Any], args: Mapping[str, Any]
               ) -> Iterator[Line]:
    """A route beside pgbench calling its function, and for one client."""
    assert nginx.database
    call = Pgbench(nginx.database, CALL.format(function), clients=3,
                   who=json.dumps(who), args=json.dumps(args))

    ours, theirs, alone = rig.compare(
        rig.work(nginx, Wrk(nginx, path, key=key)),
        rig.work(nginx.database, call),
        rig.work(nginx, Wrk(nginx, path, key=key, clients=1)),
        seconds=min(rig.seconds, 2))
    assert alone.p99

    line = speed(work, ours, "`pgbench`", theirs, 0.5)
    line.result += f"; one client's p99 {alone.p99:.1f} ms"
    line.target += "; 20 ms"
    line.met &= alone.p99 < 20

    yield line


@row
def listing(rig: Rig) -> Iterator[Line]:
    """One account owns all the links, and each has been visited."""
    nginx = rig.product()
    key, id = data.account(nginx), data.id_of(1)
    [(owner,)] = nginx.sql("SELECT max(id) FROM paste.accounts")
    who = {"account": owner, "admin": False, "anonymous": False,
           "site": "default", "base": nginx.url}

    data.add_links(nginx, 1, 1_000_000, owner)
    nginx.sql(f"""
        INSERT INTO paste.visits
        SELECT key, 0, 'd'::"char", 20000, 'desktop', 3 FROM paste.items
        UNION ALL
        SELECT 'default/{id}', 0, 'd', 20000 + n, device, n
        FROM generate_series(1, 365) n,
             unnest('{{desktop,ios,android,bot}}'::text[]) device
        UNION ALL
        SELECT 'default/{id}', 0, 'r', 0, n || '.example', n
        FROM generate_series(1, 200) n""")
    data.settle(nginx)

    user = nginx.client(key)
    assert len(user.get("v1/links").json()["items"]) == 50
    assert len(user.get(f"v1/links/{id}/stats").json()["by_day"]) == 366

    yield from beside_sql(rig, nginx, "Page of 50 links", "v1/links", key,
                          "list_links", who, {})
    yield from beside_sql(rig, nginx, "A year of a link's statistics",
                          f"v1/links/{id}/stats", key, "link_stats", who,
                          {"key": "default/" + id})
