"""Eight queries derived from TPC-H, from CSV files in the page cache and on loaded rows.

mapside, DuckDB and Polars each have two threads and a process of their own. The peers are told the
format and the types. Polars gets the better of its two engines. All answers must agree.
A full run also draws the README's plot.
"""

import argparse
import json
import os
import sys
import tempfile
from math import isclose
from pathlib import Path
from statistics import geometric_mean

from support.isolated import THREADS, Figures, measure, output_of
from support.pictures import COLOURS, figure_in
from tpch.generate import generate
from tpch.peers import SQL, cells_of, duckdb_runner, polars_runner

PEERS = ["DuckDB", "in-memory", "streaming"]
Cells = list[list[str | float]]
Outcomes = dict[int, tuple[Figures, Cells]]
Times = dict[int, dict[str, float]]


def time_peer(peer: str, directory: str, source: str, *queries: str) -> None:
    """Prints a line for each query, as bench_tpch does."""
    loaded = source == "rows"
    if peer == "DuckDB":
        run = duckdb_runner(Path(directory), loaded, THREADS)
    else:
        run = polars_runner(Path(directory), loaded, peer)
    for query in map(int, queries):
        figures = measure(lambda: run(query), cells_of)
        print(json.dumps([query, figures.first_ms, figures.warm_ms, figures.peak_mib, figures.checksum]))


def outcomes_of(*command: object) -> Outcomes:
    lines = map(json.loads, output_of(list(map(str, command))).splitlines())
    return {query: (Figures(first, warm, peak, []), cells) for query, first, warm, peak, cells in lines}


def require_same(label: str, ours: Cells, theirs: Cells) -> None:
    def same(text: str, cell: str | float) -> bool:
        return isclose(float(text), cell, rel_tol=1e-9) if isinstance(cell, float) else text == cell

    if not theirs:
        sys.exit(f"{label}: the answer is empty, which proves little: use a larger scale")
    if list(map(len, ours)) != list(map(len, theirs)) or not all(map(same, sum(ours, []), sum(theirs, []))):
        sys.exit(f"{label}: the answer is\n{theirs}\nand mapside has\n{ours}")


def check(program: str, example: str, scratch: str) -> None:
    """At a tiny scale, for tests/check_tpch."""
    headed, barred = Path(scratch) / "csv", Path(scratch) / "tbl"
    generate(0.02, headed)
    generate(0.02, barred, bars=True)
    run = duckdb_runner(headed, True, THREADS)
    answers = {query: cells_of(run(query)) for query in SQL}
    for directory, source in [(headed, "csv"), (barred, "rows")]:
        ours = outcomes_of(program, "--once", directory, source, *SQL)
        for query, answer in answers.items():
            require_same(f"query {query} from {source}", ours[query][1], answer)
    printed = output_of([example, headed]).splitlines()[1:]
    require_same("the example", [line.split(",") for line in printed], answers[3])


def race(build: Path, directory: Path, source: str, queries: list[str]) -> Times:
    """Prints the table's rows, and returns each system's warm time for each query."""
    ours = outcomes_of(build / "bench/bench_tpch", directory, source, *queries)
    theirs = [outcomes_of(sys.executable, __file__, "--peer", peer, directory, source, *queries) for peer in PEERS]
    ratios = []
    times: Times = {}
    for query, (figures, answer) in ours.items():
        for peer, outcomes in zip(PEERS, theirs):
            require_same(f"query {query} in {peer}", answer, outcomes[query][1])
        duckdb, *engines = (outcomes[query][0] for outcomes in theirs)
        polars = min(engines, key=lambda engine: engine.warm_ms)
        times[query] = {"mapside": figures.warm_ms, "DuckDB": duckdb.warm_ms, "Polars": polars.warm_ms}
        ratios.append(min(duckdb.warm_ms, polars.warm_ms) / figures.warm_ms)
        print(f"| {query} | {source} | {figures} | {duckdb} | {polars} | {ratios[-1]:.2f} |", flush=True)
    print(f"| Geometric mean | {source} | | | | {geometric_mean(ratios):.2f} |")
    return times


def draw(panels: dict[str, Times], path: Path) -> None:
    with figure_in(path, 1, len(panels), figsize=(9, 4.2), sharey=True) as (figure, all_axes):
        for axes, (title, times) in zip(all_axes, panels.items()):
            for place, name in enumerate(["mapside", "DuckDB", "Polars"]):
                positions = [row + 0.27 * (place - 1) for row in range(len(times))]
                lengths = [systems[name] for systems in times.values()]
                bars = axes.barh(positions, lengths, 0.25, color=COLOURS[name], label=name)
                axes.bar_label(bars, fmt="%.0f", padding=2, fontsize=7)
            axes.set_yticks(range(len(times)), [f"Query {query}" for query in times])
            axes.set(title=title, xlabel="milliseconds, warm; shorter is better")
            axes.margins(x=0.1, y=0.02)
        all_axes[0].invert_yaxis()
        figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
        figure.suptitle("Queries derived from TPC-H, scale 1, two threads")


def main() -> None:
    if sys.argv[1:2] == ["--peer"]:
        return time_peer(*sys.argv[2:])
    if sys.argv[1:2] == ["--check"]:
        return check(*sys.argv[2:])
    parser = argparse.ArgumentParser(prog="bench/run tpch", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--scale", type=float, default=1, help="default: %(default)s")
    parser.add_argument("--queries", default=",".join(map(str, SQL)), help="default: %(default)s")
    parser.add_argument("--sources", default="csv,rows", help="default: %(default)s")
    parser.add_argument("--files", type=Path, help="a directory that keeps the files for later runs")
    arguments = parser.parse_args()

    # The queries use every CPU that they may.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    with tempfile.TemporaryDirectory() as scratch:
        directory = (arguments.files or Path(scratch)) / f"scale-{arguments.scale:g}"
        if not (directory / "lineitem.csv").exists():
            generate(arguments.scale, directory)
            os.sync()
        print("Warm ms (first call; peak memory), and mapside's speed-up over the best peer")
        print("| Query | From | mapside | DuckDB | Polars | Speed-up |\n" + "|---" * 6 + "|")
        queries = arguments.queries.split(",")
        times = {source: race(arguments.build, directory, source, queries) for source in arguments.sources.split(",")}
    if arguments.scale == 1 and len(queries) == len(SQL) and len(times) == 2:
        panels = {"From CSV files to the answer": times["csv"], "On loaded rows": times["rows"]}
        draw(panels, Path(__file__).parents[2] / "docs/queries.svg")


if __name__ == "__main__":
    main()
