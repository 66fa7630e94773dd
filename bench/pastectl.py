"""pastectl.  Its own CPU time counts, as does that of a baseline's client."""

import itertools
import os
import time
from pathlib import Path
from typing import Callable, Iterator, Optional

from t.harness import ADMIN_KEY, PG_BIN, Nginx
from t.harness.pastectl import Pastectl

from .data import TARGET, id_of, text
from .load import generate
from .report import Line, Sample, speed
from .rig import Load, Rig, row

LINKS = int(os.environ.get("IMPORT_LINKS", 1_000_000))

COLUMNS = "key,kind,owner,created_at,custom,by_admin,title,target,hosts"


def timed(action: Callable[[], object], count: int = 1,
          seconds: int = 0) -> Sample:
    """Runs action, which does count things, once or for so long."""
    start, before, done = time.monotonic(), os.times(), 0

    while not done or time.monotonic() < start + seconds:
        action()
        done += count

    return Sample(done, time.monotonic() - start,
                  cpu=sum(os.times()[2:4]) - sum(before[2:4]))


def command(nginx: Nginx) -> Callable[..., str]:
    ctl = Pastectl(nginx, nginx.directory)
    settings = [f"{name}={value}" for name, value in ctl.environment.items()]

    return lambda *words: generate("env", *settings, *ctl.command(*words))


def yourls_file(path: Path, count: int, copy: Optional[Path] = None) -> None:
    """Links with clicks; and the rows that they become, as COPY takes them."""
    with path.open("w") as ours, open(copy or os.devnull, "w") as theirs:
        ours.write("keyword,url,title,timestamp,ip,clicks\n")

        for n in range(count):
            slug, title = id_of(n), f"Story number {n} | Example"
            born = time.strftime("%F %T", time.gmtime(1_400_000_000 + n * 60))

            ours.write(f'{slug},{TARGET}{n},"{title}",{born},::1,{n % 50}\n')
            theirs.write(f"default/{slug}\tl\t1\t{born}+00\tt\tt\t{title}\t"
                         f"{TARGET}{n}\twww.example.com\n")


def emptied(nginx: Nginx, work: Load) -> Load:
    def run(seconds: int) -> Sample:
        assert nginx.database
        nginx.sql("TRUNCATE paste.items, paste.visits")
        nginx.database.cluster.admin.sql("CHECKPOINT")

        return work(seconds)

    return run


@row
def import_links(rig: Rig) -> Iterator[Line]:
    nginx = rig.product()
    database, pastectl = nginx.database, command(nginx)
    file, copy = nginx.directory / "yourls.csv", nginx.directory / "rows"

    assert database
    psql = PG_BIN / "psql", database.conninfo
    yourls_file(file, LINKS, copy)

    def once(*words: object) -> Load:
        return rig.work(
            nginx, lambda _: timed(lambda: pastectl(*words), LINKS))

    baseline = rig.work(database, lambda _: timed(lambda: generate(
        *psql, "-c", f"\\copy paste.items ({COLUMNS}) FROM '{copy}'"), LINKS))

    # A run is long enough to need no warming up.
    theirs, ours = rig.by_turns(
        [emptied(nginx, baseline), emptied(nginx, once("import", file))], 0)

    assert database.value("SELECT count(*) FROM paste.items") == LINKS
    nginx.head(id_of(LINKS - 1)).expect(302)

    yield speed(f"Import of {LINKS:,} links", ours, "`COPY`", theirs, 0.33)
    yield Line("The same import again", str(once("import", file)(0)))
    yield Line("Their export", str(once("export", copy)(0)))


@row
def pastectl(rig: Rig) -> Iterator[Line]:
    nginx = rig.product()
    run, numbers = command(nginx), itertools.count()
    file = nginx.directory / "input"

    def measure(action: Callable[[], object]) -> Sample:
        return rig.work(
            nginx, lambda seconds: timed(action, seconds=seconds))(2)

    def curl(*words: object) -> str:
        return generate("curl", "-fsSH", f"X-Api-Key: {ADMIN_KEY}", *words)

    def line(work: str, action: Callable[[], object]) -> Line:
        return Line(f"`pastectl` {work}", str(measure(action)))

    for name, size in ("1 KB", 1000), ("10 MB", 10_000_000):
        file.write_text(text(size))
        url = run("paste", "--raw", file).strip()

        yield speed(f"`pastectl` paste, {name}",
                    measure(lambda: run("paste", file)), "curl",
                    measure(lambda: curl("-T", file, nginx.url)))
        yield speed(f"`pastectl` get, {name}",
                    measure(lambda: run("get", url)), "curl",
                    measure(lambda: curl(url)))

    for count in 1, 100:
        yield line(f"shorten and rm, {count}", lambda: run("rm", *run(
            "shorten", *(f"{TARGET}{next(numbers)}" for _ in range(count)),
        ).split()))

    for count in 10, 10_000:
        yourls_file(file, count)

        yield line(f"import --dry-run, {count:,} links",
                   lambda: run("import", "-n", file))
        run("import", file)
        yield line(f"ls, {count:,} links", lambda: run("ls", "--links"))

    for words in "users", "keys", "takedown", "restored":
        yield line(words, lambda: run(words))
