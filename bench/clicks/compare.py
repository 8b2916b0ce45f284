"""Fifteen questions shaped like ClickBench's GROUP BYs, on loaded rows of generated web traffic.

mapside, DuckDB and Polars each have two threads and a process of their own. Polars gets the better
of its two engines. All answers must agree.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from clicks.peers import QUESTIONS, duckdb_runner, polars_runner
from support.answers import PEERS, cells_of, outcomes_of, race, require_same, time_peer
from support.isolated import THREADS, output_of


def check(program: str, scratch: str) -> None:
    """On few rows, for tests/check_clicks."""
    rows, path = "200000", Path(scratch) / "hits.csv"
    output_of([program, rows, "write", path])
    run = duckdb_runner(path)
    ours = outcomes_of(program, rows, "once", *QUESTIONS)
    for name in QUESTIONS:
        require_same(name, ours[name][1], cells_of(run(name)))


def main() -> None:
    match sys.argv[1:]:
        case ["--peer", peer, path, *names]:
            run = duckdb_runner(Path(path)) if peer == "DuckDB" else polars_runner(Path(path), peer)
            return time_peer(run, names)
        case ["--check", program, scratch]:
            return check(program, scratch)
    parser = argparse.ArgumentParser(prog="bench/run clicks", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--rows", default="8000000", help="default: %(default)s")
    parser.add_argument("--filter", default="", help="a regular expression for the questions")
    arguments = parser.parse_args()

    # The queries use every CPU that they may.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    ours = [arguments.build / "bench/bench_clicks", arguments.rows]
    names = [name for name in QUESTIONS if re.search(arguments.filter, name)]
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        output_of([*ours, "write", file.name])
        theirs = [outcomes_of(sys.executable, __file__, "--peer", peer, file.name, *names) for peer in PEERS]
    race(outcomes_of(*ours, "time", *names), theirs)


if __name__ == "__main__":
    main()
