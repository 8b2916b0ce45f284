"""Eight queries derived from TPC-H, from CSV files in the page cache and on loaded rows.

mapside, DuckDB and Polars each have two threads and a process of their own. The peers are told the
format and the types. Polars gets the better of its two engines. All answers must agree.
A full run also draws the README's plot.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from support.answers import PEERS, Times, cells_of, outcomes_of, race, require_same, time_peer
from support.isolated import THREADS, output_of
from support.pictures import COLOURS, figure_in
from tpch.generate import generate
from tpch.peers import SQL, duckdb_runner, polars_runner


def run_peer(peer: str, directory: str, source: str, *queries: str) -> None:
    loaded = source == "rows"
    if peer == "DuckDB":
        time_peer(duckdb_runner(Path(directory), loaded, THREADS), queries)
    else:
        time_peer(polars_runner(Path(directory), loaded, peer), queries)


def check(program: str, example: str, scratch: str) -> None:
    """At a tiny scale, for tests/check_tpch."""
    headed, barred = Path(scratch) / "csv", Path(scratch) / "tbl"
    generate(0.02, headed)
    generate(0.02, barred, bars=True)
    run = duckdb_runner(headed, True, THREADS)
    answers = {query: cells_of(run(query)) for query in map(str, SQL)}
    for directory, source in [(headed, "csv"), (barred, "rows")]:
        ours = outcomes_of(program, "--once", directory, source, *SQL)
        for query, answer in answers.items():
            require_same(f"query {query} from {source}", ours[query][1], answer)
    printed = output_of([example, headed]).splitlines()[1:]
    require_same("the example", [line.split(",") for line in printed], answers["3"])


def race_from(build: Path, directory: Path, source: str, queries: list[str]) -> Times:
    print(f"From {source}")
    ours = outcomes_of(build / "bench/bench_tpch", directory, source, *queries)
    theirs = [outcomes_of(sys.executable, __file__, "--peer", peer, directory, source, *queries) for peer in PEERS]
    return race(ours, theirs)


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
        return run_peer(*sys.argv[2:])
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
        queries, sources = arguments.queries.split(","), arguments.sources.split(",")
        times = {source: race_from(arguments.build, directory, source, queries) for source in sources}
    if arguments.scale == 1 and len(queries) == len(SQL) and len(times) == 2:
        panels = {"From CSV files to the answer": times["csv"], "On loaded rows": times["rows"]}
        draw(panels, Path(__file__).parents[2] / "docs/queries.svg")


if __name__ == "__main__":
    main()
