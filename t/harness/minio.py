"""MinIO, as the S3 of the tests."""

import itertools
import re
import shutil
import subprocess
from typing import Any

from .process import Command, Server

MINIO = shutil.which("minio")
REGION = "eu-test-1"
KEY_ID = "test-key"
SECRET = "test/secret+0123456789"

_numbers = itertools.count(1)


class Minio(Server):
    """With a certificate and its key, it speaks TLS."""

    def __init__(self, certificate: str = "", key: str = "") -> None:
        super().__init__()
        self.url = f"http{'s' if key else ''}://127.0.0.1:{self.port}"

        if key:
            self.write("certs/public.crt", certificate)
            self.write("certs/private.key", key)

    def command(self) -> Command:
        return ["env", f"MINIO_ROOT_USER={KEY_ID}", "MINIO_UPDATE=off",
                f"MINIO_ROOT_PASSWORD={SECRET}", f"MINIO_SITE_REGION={REGION}",
                "MINIO_BROWSER=off", "MINIO_CI_CD=on", str(MINIO), "server",
                "--quiet", "--address", f"127.0.0.1:{self.port}",
                "--certs-dir", "certs", "data"]

    def close(self) -> None:
        self.kill()  # it takes seconds to stop
        super().close()

    def call(self, method: str, path: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["curl", "-sfk", "--noproxy", "*", "-X", method,
             "--aws-sigv4", f"aws:amz:{REGION}:s3", "-u", f"{KEY_ID}:{SECRET}",
             "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
             f"{self.url}/{path}"], capture_output=True, text=True)

    def ready(self) -> bool:
        return self.call("GET", "").returncode == 0

    def bucket(self) -> "Bucket":
        """A new, empty bucket."""
        bucket = Bucket(self, f"bucket{next(_numbers)}")
        self.call("PUT", bucket.name).check_returncode()
        return bucket


class Bucket:
    def __init__(self, server: Minio, name: str) -> None:
        self.server = server
        self.name = name
        self.url = f"{server.url}/{name}"

    def options(self, store: str = "", parameters: str = "",
                credentials: str = f"{KEY_ID}:{SECRET}\n") -> dict[str, Any]:
        """For servers.nginx(); store is added to the block."""
        return {"store": f"s3 {self.url} region={REGION} "
                         f"credentials=s3.key {parameters}; {store}",
                "files": {"s3.key": credentials}}

    def objects(self) -> list[str]:
        listing = self.server.call("GET", self.name)
        listing.check_returncode()
        return re.findall(r"<Key>(.*?)</Key>", listing.stdout)
