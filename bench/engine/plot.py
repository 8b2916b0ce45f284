"""Draws time per record against key count from the sweep's results: plot.py SWEEP_CSV SVG"""

import csv
import sys
from pathlib import Path

from matplotlib.ticker import LogLocator
from support.pictures import figure_in

LINES = {
    "boost": ("boost::unordered_flat_map loop", "#777777"),
    "mapside 1 thread": ("mapside, 1 thread", "#56b4e9"),
    "mapside 2 threads": ("mapside, 2 threads", "#0058a0"),
}


def main(table: Path, picture: Path) -> None:
    if not table.exists():
        sys.exit(f"{table} is missing: run `bench/run sweep` first")
    with table.open() as lines:
        rows = [row for row in csv.DictReader(lines) if row["workload"].startswith("keys ")]

    with figure_in(picture, figsize=(7, 3.6)) as (_, axes):
        for contender, (label, colour) in LINES.items():
            mine = [row for row in rows if row["contender"] == contender]
            keys = [int(row["workload"].removeprefix("keys ")) for row in mine]
            nanoseconds = [1e6 * float(row["milliseconds"]) / int(row["records"]) for row in mine]
            axes.plot(keys, nanoseconds, marker="o", markersize=3, label=label, color=colour)
        axes.set(xscale="log", yscale="log", xlabel="possible keys", ylabel="nanoseconds per record")
        axes.set_title("reduce_by_key on 10M (u64, u64) records; lower is better", fontsize=10)
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
        axes.grid(alpha=0.3)
        axes.legend()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
