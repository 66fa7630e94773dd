"""Runs pastectl against an nginx, in a home directory of its own."""

import csv
import os
import subprocess
from pathlib import Path
from typing import Optional, Union

from . import ADMIN_KEY, BUILD
from .client import Client

csv.field_size_limit(1 << 30)


class Pastectl:
    def __init__(self, server: Client, home: Path,
                 key: str = ADMIN_KEY) -> None:
        self.home = home
        self.environment = {
            "HOME": str(home), "PASTE_URL": server.url, "PASTE_KEY": key,
            "PATH": os.environ["PATH"],
            # A sanitizer's report must not pass for a refusal.
            "ASAN_OPTIONS": "exitcode=99:detect_leaks=0:quarantine_size_mb=1",
            "UBSAN_OPTIONS": "exitcode=99"}

    def command(self, *words: Union[str, Path]) -> list[str]:
        return [str(BUILD / "pastectl"), *map(str, words)]

    def run(self, *words: Union[str, Path], stdin: bytes = b"",
            status: Optional[int] = 0) -> "subprocess.CompletedProcess[bytes]":
        result = subprocess.run(
            self.command(*words), input=stdin, env=self.environment,
            cwd=self.home, capture_output=True, timeout=600)

        assert status in (None, result.returncode), result
        return result

    def __call__(self, *words: Union[str, Path], stdin: bytes = b"") -> str:
        """What it prints when it succeeds."""
        return self.run(*words, stdin=stdin).stdout.decode().rstrip("\n")

    def refusal(self, *words: Union[str, Path], stdin: bytes = b"",
                status: int = 1) -> str:
        """Its complaint when it fails."""
        return self.run(*words, stdin=stdin, status=status).stderr.decode()

    def rows(self, name: str) -> list[dict[str, str]]:
        """Of a CSV file in its home."""
        with open(self.home / name, newline="", errors="replace",
                  encoding="utf-8") as file:
            return list(csv.DictReader(file))
