"""Real servers on loopback, for the tests, the benchmarks and "make run".

t/conftest.py describes their use.
"""

from .client import Client, Response
from .nginx import ADMIN, ADMIN_KEY, BUILD, NGINX, ROOT, ConfigError, Nginx
from .postgres import PG_BIN, Database, Postgres
from .process import Server, free_port, wait_until
from .redis import Redis
from .servers import Servers

__all__ = [
    "ADMIN", "ADMIN_KEY", "BUILD", "NGINX", "PG_BIN", "ROOT", "Client",
    "ConfigError", "Database", "Nginx", "Postgres", "Redis", "Response",
    "Server", "Servers", "free_port", "wait_until",
]
