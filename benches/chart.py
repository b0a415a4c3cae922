"""Draws docs/speed.svg from the tables of docs/performance.md. With --check, fails if the drawing is out of date."""

import argparse
import math
import re
import sys
from dataclasses import dataclass
from html import escape
from itertools import takewhile
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


@dataclass(frozen=True)
class Job:
    """A bar, and the heading, row and column that have its ratio. `also` is a further cell that the row must have."""

    label: str
    peer: str
    heading: str
    row: str
    column: str = "Ratio"
    also: str | None = None


BOOST = "Bloom filters against Boost.Bloom"
CRATES = "Bloom filters against Rust crates"
PROGRAM = "Command line"
JOBS = [
    Job("Find one key", "DuckDB scanning", PROGRAM, "`find`, one trace_id", also="scans"),
    Job("Find one key", "DuckDB with filters", PROGRAM, "`find`, one trace_id", also="uses embedded filters"),
    Job("Build the index", "DuckDB hashing it all", PROGRAM, "`index`, web logs"),
    Job("Add a filter to a file", "DuckDB rewriting it", PROGRAM, "`bloom add` trace_id, 7 MB"),
    Job("Cuckoo probe", "fastest Rust crate", "Cuckoo filters", "Probe, 117,000 int64"),
    Job("Bloom probe", "fastest Rust crate", CRATES, "Probe int64, 16 KiB, cache line"),
    Job("Bloom probe", "Boost.Bloom", BOOST, "Probe int64, 16 KiB"),
    Job("Bloom probe, out of cache", "Boost.Bloom", BOOST, "Probe int64, 256 MiB"),
    Job("Bloom probe, AVX2 only", "Boost.Bloom", BOOST, "Probe int64, 16 KiB", column="Ratio, AVX2"),
    Job("Bloom probe, one key a call", "Boost.Bloom", BOOST, "Probe int64, 1 a call, 16 KiB"),
    Job("Min and max of lists", "arrow-rs", "32 thousand rows", r"list\<int64>", column="Min and max"),
]

WIDTH, TOP, ROW = 760, 34, 20
PEER_AT, PLOT_FROM, PLOT_TO = 210, 405, 715
# A viewer's theme need not be the system's, so the drawing brings its own background and is right on either.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 } .quiet { fill: #59636e } .strong { font-weight: 600 }
.card { fill: #fff; stroke: #d1d9e0 } .even { stroke: #59636e } .win { fill: #2f7ed8 } .loss { fill: #d9730d }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .quiet { fill: #9198a1 } .card { fill: #0d1117; stroke: #3d444d } .even { stroke: #9198a1 }
}
"""


def ratio_of(job: Job, page: str) -> float:
    _, found, section = page.partition(f"# {job.heading}\n")
    lines = takewhile(lambda line: not re.match("#+ ", line), section.splitlines())
    table = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines if line.startswith("|")]
    rows = [row for row in table if row[0] == job.row and job.also in [None, *row]]
    if not found or len(rows) != 1 or job.column not in table[0]:
        sys.exit(f"under {job.heading!r}, the tables need one row {job.row!r}, with a column {job.column!r}")
    ratio = re.findall(r"([\d,.]*\d)x", rows[0][table[0].index(job.column)])[0]
    return float(ratio.replace(",", ""))


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(ratios: list[float]) -> str:
    """Bars grow from 1x on a logarithmic scale, so that twice as slow is as long as twice as fast."""
    low, high = math.log(min(*ratios, 1)), math.log(max(*ratios, 1))

    def place(ratio: float) -> float:
        return PLOT_FROM + (math.log(ratio) - low) / (high - low) * (PLOT_TO - PLOT_FROM)

    even, bottom = place(1), TOP + ROW * len(JOBS)
    height = bottom + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">',
        f"<title>Skipstone's speed over its peers'</title><style>{STYLE}</style>",
        f'<rect class="card" x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="6"/>',
        text(12, 22, "Job", "strong"),
        text(PEER_AT, 22, "Against", "strong"),
        text(even - 8, 22, "slower", "strong", "end"),
        text(even + 8, 22, "faster", "strong"),
        text(WIDTH - 12, 22, "times the peer's speed, log scale", "quiet", "end"),
    ]
    for number, (job, ratio) in enumerate(zip(JOBS, ratios, strict=True)):
        top, end = TOP + ROW * number, place(ratio)
        kind, side, anchor = ("win", 6, "start") if ratio >= 1 else ("loss", -6, "end")
        parts += [
            text(12, top + 13, job.label),
            text(PEER_AT, top + 13, job.peer, "quiet"),
            f'<rect class="{kind}" x="{min(even, end):.1f}" y="{top + 2}" width="{abs(end - even):.1f}" height="13"/>',
            text(end + side, top + 13, f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:#.2g}x", anchor=anchor),
        ]
    return "\n".join([*parts, f'<path class="even" d="M{even:.1f} 10V{bottom}"/>', "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    is_checking = parser.parse_args().check
    page, chart = (DOCS / "performance.md").read_text("utf-8"), DOCS / "speed.svg"
    drawing = draw([ratio_of(job, page) for job in JOBS])
    if not is_checking:
        chart.write_text(drawing, "utf-8")
    elif chart.read_text("utf-8") != drawing:
        sys.exit("docs/speed.svg is out of date: run python3 benches/chart.py")


if __name__ == "__main__":
    main()
