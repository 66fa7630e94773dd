"""What the rows fill their stores with."""

import functools
from typing import Any

from t.harness import ROOT, Nginx

TARGET = "https://www.example.com/articles/2027/a-story-worth-sharing?id="

# id_of() for SQL and pgbench: consecutive numbers' ids are far apart.
ID = "(100000000000 + {} * 556230589871 % 899999999981)"


def id_of(number: int) -> str:
    return str(100000000000 + number * 556230589871 % 899999999981)


def account(nginx: Nginx, name: str = "bench") -> str:
    """Makes an account, and returns its API key."""
    answer = nginx.admin.post(
        "v1/users", json={"name": name, "password": "a long enough password"})

    return str(answer.expect(201).json()["key"])


def add_links(nginx: Nginx, first: int, last: int, owner: str = "NULL",
              ) -> None:
    """Rows as the module writes them, with the ids of these numbers."""
    nginx.sql(f"""
        INSERT INTO paste.items (key, kind, owner, created_at, expires_at,
                                 target, hosts, request)
        SELECT 'default/' || {ID.format("n")}, 'l', {owner}, born,
               born + interval '5 years', '{TARGET}' || n, 'www.example.com',
               decode(md5(n::text), 'hex')
        FROM generate_series({first}::bigint, {last}) n,
             LATERAL (SELECT timestamptz '2027-01-01' + n * interval '1 ms')
             AS t (born)""")
    settle(nginx)


def links(nginx: Nginx, count: int = 100_000) -> list[str]:
    add_links(nginx, 1, count)
    return [id_of(number) for number in range(1, count + 1)]


def settle(nginx: Nginx) -> None:
    """Keeps the cost of filling a store out of the runs."""
    assert nginx.database
    nginx.sql("VACUUM ANALYZE")
    nginx.database.cluster.admin.sql("CHECKPOINT")


@functools.cache
def _source() -> str:
    files = sorted(ROOT.glob("ngx_paste_module/*/*.c"))
    code = "".join(file.read_text() for file in files)

    return code.encode("ascii", "ignore").decode()


def text(size: int, number: int = 0) -> str:
    """Source code, as most pastes are: the module's own."""
    start = number * 7919 % len(_source())
    code = _source() * (size // len(_source()) + 2)

    return code[start:start + size]


def pastes(nginx: Nginx, size: int = 10_240, count: int = 1000,
           **fields: Any) -> dict[str, str]:
    """Makes pastes, and returns their texts by id."""
    texts = (text(size, number) for number in range(count))

    return {nginx.admin.paste(t, **fields)["id"]: t for t in texts}


def expect_source(nginx: Nginx, path: str, source: str, **options: Any
                  ) -> None:
    """Makes sure that a row has measured the tier that it names."""
    found = nginx.get("source/" + path, **options).headers["X-Source"]
    assert found == source, f"{path} came from {found}, not from {source}"
