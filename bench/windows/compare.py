"""Windows, sessions, an as-of join and quantiles, on loaded rows with few keys, many, or one hot one.

mapside, DuckDB and Polars each have two threads and a process of their own. Polars gets the better
of its two engines. All answers must agree.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from support.answers import PEERS, cells_of, outcomes_of, race, require_same, time_peer
from support.isolated import THREADS, output_of
from windows.peers import SQL, duckdb_runner, polars_runner


def shapes(rows: int) -> dict[str, list[str]]:
    """The arguments of bench_windows. A span holds about four rows of a key."""
    cases = {"100 keys": (100, "even"), "10 rows a key": (rows // 10, "even"), "One hot key": (100, "hot")}
    return {name: [str(rows), str(keys), skew, str(12 * keys)] for name, (keys, skew) in cases.items()}


def check(program: str, scratch: str) -> None:
    """On few rows, for tests/check_windows."""
    path = Path(scratch) / "events.csv"
    for shape, arguments in shapes(60000).items():
        output_of([program, *arguments, "write", path])
        run = duckdb_runner(path, int(arguments[-1]))
        ours = outcomes_of(program, *arguments, "once", *SQL)
        for name in SQL:
            require_same(f"{name} with {shape}", ours[name][1], cells_of(run(name)))


def main() -> None:
    match sys.argv[1:]:
        case ["--peer", peer, path, span, *names]:
            if peer == "DuckDB":
                return time_peer(duckdb_runner(Path(path), int(span)), names)
            return time_peer(polars_runner(Path(path), int(span), peer), names)
        case ["--check", program, scratch]:
            return check(program, scratch)
    parser = argparse.ArgumentParser(prog="bench/run windows", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--rows", type=int, default=10_000_000, help="default: %(default)s")
    parser.add_argument("--filter", default="", help="a regular expression for the questions")
    options = parser.parse_args()

    # The queries use every CPU that they may.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    names = [name for name in SQL if re.search(options.filter, name)]
    for shape, arguments in shapes(options.rows).items():
        ours = [options.build / "bench/bench_windows", *arguments]
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            output_of([*ours, "write", file.name])
            theirs = [
                outcomes_of(sys.executable, __file__, "--peer", peer, file.name, arguments[-1], *names) for peer in PEERS
            ]
        print(f"{shape}, where sort_by_key of all the times takes {outcomes_of(*ours, 'time', 'Sorting')['Sorting'][0]}")
        race(outcomes_of(*ours, "time", *names), theirs)


if __name__ == "__main__":
    main()
