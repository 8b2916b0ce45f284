"""Questions from the file to the answer: JSON Lines, compressed text, Parquet, and CSV whose columns
are chosen at run time.

mapside, DuckDB and Polars each have two threads and a process of their own. Polars gets the better
of its two engines. All answers must agree.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from files.generate import write_files
from files.peers import QUESTIONS, duckdb_runner, polars_runner
from support.answers import PEERS, cells_of, outcomes_of, race, require_same, time_peer
from support.isolated import THREADS


def check(program: str, scratch: Path) -> None:
    """On few rows, for tests/check_files."""
    write_files(scratch, 8000)
    run = duckdb_runner(scratch, THREADS)
    ours = outcomes_of(program, scratch, "once", *QUESTIONS)
    for name in QUESTIONS:
        require_same(name, ours[name][1], cells_of(run(name)))


def main() -> None:
    match sys.argv[1:]:
        case ["--peer", peer, path, *names]:
            run = duckdb_runner(Path(path), THREADS) if peer == "DuckDB" else polars_runner(Path(path), peer)
            return time_peer(run, names)
        case ["--check", program, scratch]:
            return check(program, Path(scratch))
    parser = argparse.ArgumentParser(prog="bench/run files", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--events", type=int, default=1_000_000, help="default: %(default)s")
    parser.add_argument("--filter", default="", help="a regular expression for the questions")
    parser.add_argument("--directory", type=Path, help="keeps the files, or has them from an earlier run")
    arguments = parser.parse_args()

    # The queries use every CPU that they may.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    names = [name for name in QUESTIONS if re.search(arguments.filter, name)]
    with tempfile.TemporaryDirectory() as temporary:
        directory = arguments.directory or Path(temporary)
        if not (directory / "sales.parquet").exists():
            write_files(directory, arguments.events)
        theirs = [outcomes_of(sys.executable, __file__, "--peer", peer, directory, *names) for peer in PEERS]
        race(outcomes_of(arguments.build / "bench/bench_files", directory, "time", *names), theirs)


if __name__ == "__main__":
    main()
