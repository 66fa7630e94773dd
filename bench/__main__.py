"""Runs the named rows, or all of them, and prints one table."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from .report import Line, chart, table
from .rig import ROWS, SERVER_CORE, Rig

# Importing one registers its rows, in the table's order.
MODULES = ["redirects", "pastes", "creates", "queries", "social", "pastectl",
           "stress", "variety", "storage", "routes"]


def main() -> None:
    for module in MODULES:
        importlib.import_module(f"bench.{module}")

    parser = argparse.ArgumentParser(prog="bench", description=__doc__,
                                     epilog="rows: " + " ".join(ROWS))
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--seconds", type=int, default=9, help="of a run")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    options = parser.parse_args()

    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row is called {min(unknown)}; try --help")

    # Servers inherit this; loads are moved to the other core.
    os.sched_setaffinity(0, {SERVER_CORE})
    lines: list[Line] = []

    for name in options.rows or ROWS:
        with Rig(options.seconds, options.runs) as rig:
            for line in ROWS[name](rig):
                print(f"{name}: {line}", file=sys.stderr)
                lines.append(line)

    print(table(lines))

    if options.chart:
        options.chart.write_text(chart(lines))


main()
