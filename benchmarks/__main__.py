"""Every speed ratio, side by side, into docs/performance.md: python -m benchmarks [NAME ...]"""

import sys
from importlib import import_module
from itertools import chain
from pathlib import Path

NAMES = [
    "whole",
    "gam",
    "learners",
    "forest",
    "maps",
    "experiments",
    "database",
    "queries",
    "refresh",
    "terrain",
    "inventory",
    "viewshed",
    "sampling",
    "rain",
]

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
HEAD = (
    "| Work | Peer | Peer, s | lsmdb, s | Ratio | Target | Note |\n|---|---|--:|--:|--:|--:|---|\n"
)


def line(name: str, row: dict) -> str:
    peer_s, lsmdb_s, target = row.get("peer_s"), row["lsmdb_s"], row.get("target")
    ratio = f"{peer_s / lsmdb_s:,.{1 if peer_s > lsmdb_s else 2}f}×" if peer_s else ""
    if peer_s and target and peer_s / lsmdb_s < target:
        ratio = f"**{ratio}**"
    times = [f"{float(f'{each:.3g}'):,g}" if each else "" for each in (peer_s, lsmdb_s)]
    work = f"[{row['work']}](../benchmarks/{name}.py)"
    cells = [
        work,
        row.get("peer"),
        *times,
        ratio,
        f"{target:g}×" if target else "",
        row.get("note"),
    ]
    return f"| {' | '.join(cell or '' for cell in cells)} |\n"


def write(name: str, lines: list[str]) -> None:
    """Replace one benchmark's rows in the page's table."""
    before, rest = PAGE.read_text("utf-8").split(HEAD)
    table, after = rest.split("<!-- end -->")
    rows = {
        each: [row for row in table.splitlines(True) if f"/{each}.py)" in row] for each in NAMES
    }
    table = "".join(chain.from_iterable((rows | {name: lines}).values()))
    PAGE.write_text(f"{before}{HEAD}{table}\n<!-- end -->{after}", "utf-8")


for name in sys.argv[1:] or NAMES:
    lines = [line(name, row) for row in import_module(f"benchmarks.{name}").measure()]
    print(*lines, sep="", end="", flush=True)
    write(name, lines)
