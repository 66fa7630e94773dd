"""What a row finds, and the table and chart of it."""

from dataclasses import dataclass
from html import escape
from typing import Optional, Sequence


@dataclass
class Sample:
    """One run of a load."""

    count: int
    seconds: float
    p99: Optional[float] = None  # in milliseconds
    cpu: float = 0.0  # in seconds, of all the servers that took part
    failures: int = 0

    @property
    def cost(self) -> float:
        """Microseconds of CPU for each request."""
        return self.cpu / self.count * 1e6

    def __str__(self) -> str:
        tail = "" if self.p99 is None else f", p99 {self.p99:.1f} ms"
        cost = (f"{self.cost:.1f} µs" if self.cost < 1000
                else f"{self.cost / 1000:.1f} ms")

        return f"{cost}, {self.count / self.seconds:,.0f}/s{tail}"


@dataclass
class Line:
    """A line of the table.  Only speed ratios have a ratio, for the chart."""

    work: str
    figures: str
    baseline: str = ""
    result: str = ""
    target: str = ""
    met: bool = True
    ratio: Optional[tuple[float, float]] = None  # measured, and wanted

    def __str__(self) -> str:
        target = self.target + ("" if self.met else ", **missed**")

        return "| " + " | ".join([self.work, self.figures, self.baseline,
                                  self.result, target]) + " |"


def speed(work: str, ours: Sample, baseline: str, theirs: Sample,
          target: Optional[float] = None) -> Line:
    """How many times less CPU ours takes for each request."""
    ratio = theirs.cost / ours.cost
    line = Line(work, str(ours), f"{baseline}: {theirs}", f"{ratio:.2f}×")

    if target:
        line.target = f"{target:g}×"
        line.met = ratio >= target
        line.ratio = ratio, target

    return line


def table(lines: Sequence[Line]) -> str:
    return "\n".join([
        "| Work | CPU each, rate, latency | Baseline | Result | Target |",
        "|---|---|---|---|---|", *map(str, lines)])


def chart(lines: Sequence[Line]) -> str:
    """Bars of each speed ratio as a share of its target."""
    ratios = [(line.work, *line.ratio) for line in lines if line.ratio]
    left, unit, step = 330, 180, 26
    height = step * (len(ratios) + 1)
    shapes = []

    for n, (work, ratio, target) in enumerate(ratios, 1):
        width = round(unit * min(ratio / target, 2))
        colour = "#2a7d5f" if ratio >= target else "#c0572b"
        shapes += [
            f'<text x="{left - 10}" y="{n * step + 14}" text-anchor="end">'
            f'{escape(work)}</text>',
            f'<rect x="{left}" y="{n * step}" width="{width}" height="18" '
            f'fill="{colour}"/>',
            f'<text x="{left + max(width, unit) + 8}" y="{n * step + 14}">'
            f'{ratio:.2f}× (target {target:g}×)</text>']

    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="850" '
        f'height="{height}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="#fff"/>', *shapes,
        f'<path d="M{left + unit} 20V{height}" stroke="#222"/>',
        f'<text x="{left + unit}" y="14" text-anchor="middle">target</text>',
        "</svg>\n"])
