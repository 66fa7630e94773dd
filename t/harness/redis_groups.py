"""Redis with TLS, behind Sentinel, and as a cluster."""

import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from .process import Command, free_port, wait_until
from .redis import Redis, RedisError
from .servers import Servers

SLOTS = 16384
QUICK_SYNC = "repl-diskless-sync-delay 0\n"


def certificate(directory: Path, name: str, subject: str) -> tuple[Path, Path]:
    """A self-signed certificate for subject ("DNS:host"), and its key."""
    cert, key = directory / f"{name}.crt", directory / f"{name}.key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
         "ec_paramgen_curve:prime256v1", "-nodes", "-subj", f"/CN={name}",
         "-addext", f"subjectAltName={subject}", "-out", cert, "-keyout", key],
        check=True, capture_output=True)
    return cert, key


def is_synced(replica: Redis) -> bool:
    return b"master_link_status:up" in replica.call("INFO", "replication")


class TlsRedis(Redis):
    """Speaks TLS on tls_port, and plain text to the tests on port."""

    def __init__(self, subject: str, settings: str = "") -> None:
        self.tls_port = free_port()
        super().__init__(f"tls-port {self.tls_port}\n"
                         "tls-cert-file server.crt\ntls-key-file server.key\n"
                         "tls-ca-cert-file client.crt\n"
                         f"tls-auth-clients no\n{settings}")
        self.ca, _ = certificate(self.directory, "server", subject)
        self.client = certificate(self.directory, "client", "DNS:nginx")


class Sentinel(Redis):
    """Watches primary under the name "main", and decides alone.

    Until lose_patience(), a slow machine causes no failover.
    """

    def __init__(self, primary: Redis, settings: str = "") -> None:
        super().__init__(
            f"sentinel monitor main 127.0.0.1 {primary.port} 1\n"
            f"sentinel failover-timeout main 2000\n{settings}")

    def command(self) -> Command:
        return [*super().command(), "--sentinel"]

    def lose_patience(self) -> None:
        self.call("SENTINEL", "SET", "main", "down-after-milliseconds", 500)

    def can_fail_over(self) -> bool:
        replicas = (dict(zip(fields[::2], fields[1::2]))
                    for fields in self.call("SENTINEL", "REPLICAS", "main"))

        return any(replica[b"master-link-status"] == b"ok"
                   for replica in replicas)


class Shard(Redis):
    def __init__(self) -> None:
        self.bus_port = free_port()
        super().__init__(f"cluster-enabled yes\ncluster-port {self.bus_port}\n"
                         "cluster-node-timeout 1000\n"
                         f"cluster-require-full-coverage no\n{QUICK_SYNC}")

    @property
    def id(self) -> Any:
        return self.call("CLUSTER", "MYID")


class Cluster:
    """Three primaries, each with a third of the slots."""

    def __init__(self, servers: Servers) -> None:
        self.servers = servers
        self.shards = [servers.add(Shard()) for _ in range(3)]

        for i, shard in enumerate(self.shards):
            shard.call("CLUSTER", "SET-CONFIG-EPOCH", i + 1)
            shard.call("CLUSTER", "ADDSLOTSRANGE", SLOTS * i // 3,
                       SLOTS * (i + 1) // 3 - 1)

        self._join(self.shards)

    def _join(self, newcomers: list[Shard]) -> None:
        for shard in self.shards:
            for other in newcomers:
                shard.call("CLUSTER", "MEET", "127.0.0.1", other.port,
                           other.bus_port)

        def agreed(shard: Shard) -> bool:
            nodes = shard.call("CLUSTER", "NODES")
            return (all(other.id in nodes for other in self.shards)
                    and len(shard.call("CLUSTER", "SLOTS")) >= 3
                    and b"cluster_state:ok" in shard.call("CLUSTER", "INFO"))

        wait_until(lambda: all(map(agreed, self.shards)), what="the cluster")

    def add_shard(self) -> Shard:
        """A primary without slots."""
        self.shards.append(self.servers.add(Shard()))
        self._join(self.shards[-1:])
        return self.shards[-1]

    def add_replica(self, primary: Shard) -> Shard:
        replica = self.add_shard()
        replica.call("CLUSTER", "REPLICATE", primary.id)

        def known(shard: Shard) -> bool:
            with suppress(RedisError):
                return bool(shard.call("CLUSTER", "REPLICAS", primary.id))
            return False

        wait_until(lambda: is_synced(replica) and all(map(known, self.shards)))
        return replica

    def begin_move(self, key: bytes, source: Shard, target: Shard) -> int:
        """Moves the keys of key's slot, which source still owns."""
        slot: int = source.call("CLUSTER", "KEYSLOT", key)
        target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        source.call("MIGRATE", "127.0.0.1", target.port, "", 0, 10000, "KEYS",
                    *source.call("CLUSTER", "GETKEYSINSLOT", slot, 1000))
        return slot

    def end_move(self, slot: int, target: Shard) -> None:
        for shard in (target, *self.shards):
            shard.call("CLUSTER", "SETSLOT", slot, "NODE", target.id)
