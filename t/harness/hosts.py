"""A hosts file that only one nginx reads."""

import os
import subprocess
from pathlib import Path
from typing import Any


class Hosts:
    """Pass .options to servers.nginx()."""

    def __init__(self, directory: Path) -> None:
        lock = directory / "one_lookup.so"
        subprocess.check_call(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o",
                               lock, Path(__file__).with_name("one_lookup.c")])

        self.path = directory / "hosts"
        self.version = 0
        self.options: dict[str, Any] = {
            "main": "env NSS_WRAPPER_HOSTS;",
            "env": {"LD_PRELOAD": f"{lock} libnss_wrapper.so",
                    "NSS_WRAPPER_HOSTS": self.path,
                    "NSS_WRAPPER_DISABLE_DEEPBIND": "1"}}

    def point(self, name: str, address: str) -> None:
        draft = self.path.with_suffix(".new")
        draft.write_text(f"{address} {name}\n")

        # It is read again only if the second of its last change differs.
        self.version += 1
        os.utime(draft, (self.version, self.version))
        draft.rename(self.path)
