"""Eight queries derived from TPC-H, from CSV files in the page cache and on loaded rows.

mapside, DuckDB and Polars each have two threads and a process of their own. The peers are told the
format and the types. Polars gets the better of its two engines. All answers must agree.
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
from tpch.generate import generate
from tpch.peers import SQL, cells_of, duckdb_runner, polars_runner

PEERS = ["DuckDB", "in-memory", "streaming"]
Cells = list[list[str | float]]
Outcomes = dict[int, tuple[Figures, Cells]]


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


def race(build: Path, directory: Path, source: str, queries: list[str]) -> None:
    ours = outcomes_of(build / "bench/bench_tpch", directory, source, *queries)
    theirs = [outcomes_of(sys.executable, __file__, "--peer", peer, directory, source, *queries) for peer in PEERS]
    ratios = []
    for query, (figures, answer) in ours.items():
        for peer, outcomes in zip(PEERS, theirs):
            require_same(f"query {query} in {peer}", answer, outcomes[query][1])
        duckdb, *engines = (outcomes[query][0] for outcomes in theirs)
        polars = min(engines, key=lambda engine: engine.warm_ms)
        ratios.append(min(duckdb.warm_ms, polars.warm_ms) / figures.warm_ms)
        print(f"| {query} | {source} | {figures} | {duckdb} | {polars} | {ratios[-1]:.2f} |", flush=True)
    print(f"| Geometric mean | {source} | | | | {geometric_mean(ratios):.2f} |")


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
        for source in arguments.sources.split(","):
            race(arguments.build, directory, source, arguments.queries.split(","))


if __name__ == "__main__":
    main()
