"""Starts the files of conf.examples/ on a test's own servers."""

import re
from typing import Any, Mapping, Optional

from .nginx import ROOT, Nginx
from .postgres import Database
from .redis import Redis
from .servers import Servers

EXAMPLES = ROOT / "conf.examples"


def start_example(servers: Servers, name: str,
                  changes: Optional[Mapping[str, str]] = None,
                  database: Optional[Database] = None,
                  redis: Optional[Redis] = None, **options: Any) -> Nginx:
    """changes replaces text in the file; options are for servers.nginx()."""
    database = database or servers.database()
    redis = redis or servers.redis()
    text = (EXAMPLES / name).read_text()

    for old, new in (changes or {}).items():
        assert old in text, f"{name} has no {old!r}"
        text = text.replace(old, new)

    text = text.replace("host=127.0.0.1 dbname=paste user=paste",
                        database.conninfo)
    text = text.replace("redis://127.0.0.1:6379", redis.url)
    text = re.sub(r"\blisten +80\b", "listen 127.0.0.1:@PORT@", text)

    assert all(address.startswith("127.0.0.1:") for address
               in re.findall(r"^ *listen +(\S+)", text, re.MULTILINE))

    return servers.nginx(database, redis, body=text, **options)
