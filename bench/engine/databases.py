"""DuckDB and Polars beside mapside, all on two threads: databases.py BUILD_DIRECTORY

The databases get records of the same sizes and distributions as the C++ suites, already loaded,
and their answers are checked with NumPy. DuckDB only has to summarise its result, not keep it.
mapside's time for a workload is taken just before theirs.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

THREADS = 2
os.environ["POLARS_MAX_THREADS"] = str(THREADS)  # Polars reads it on import.

import duckdb
import numpy as np
import polars as pl
from numpy.typing import NDArray

Column = NDArray[np.int64]
MILLION = 1_000_000
RANDOM = np.random.default_rng(1)


def uniform(count: int, keys: int) -> Column:
    return RANDOM.integers(0, keys, count)


def zipf(count: int, keys: int) -> Column:
    cumulative = np.cumsum(1 / np.arange(1, keys + 1))
    return np.searchsorted(cumulative, RANDOM.random(count) * cumulative[-1])


def random_words(count: int) -> Column:
    return RANDOM.integers(-(2**63), 2**63, count)


def random_texts(count: int) -> pl.Series:
    letters = RANDOM.integers(ord("a"), ord("z") + 1, (count, 24), dtype=np.uint8)
    lengths = RANDOM.integers(5, 25, count)
    return pl.Series([row[:length].tobytes().decode() for row, length in zip(letters, lengths)])


def best_milliseconds(run: Callable[[], object], expected: object, rounds: int = 5) -> float:
    best = float("inf")
    for _ in range(rounds):
        start = time.perf_counter()
        answer = run()
        best = min(best, time.perf_counter() - start)
        if answer != expected:
            sys.exit(f"the answers differ: {answer!r:.300} and {expected!r:.300}")
    return 1000 * best


def mapside_milliseconds(program: Path, workload: str, contender: str, scratch: Path) -> float:
    table = scratch / "mapside.csv"
    subprocess.run(
        [program, f"--benchmark_filter=^{workload}/{contender}/"],
        env={**os.environ, "BENCH_CSV": str(table)},
        check=True,
        capture_output=True,
    )
    with table.open() as rows:
        return float(next(csv.DictReader(rows))["milliseconds"])


def report(workload: str, ours: float, theirs: dict[str, float]) -> None:
    others = "".join(f"  {name} {ms:7.0f} ms ({ms / ours:5.2f}x)" for name, ms in theirs.items())
    print(f"{workload:22} mapside {ours:6.0f} ms{others}", flush=True)


def connect(scratch: Path, **settings: str) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(
        config={"threads": THREADS, "temp_directory": str(scratch / "spill"), **settings}
    )
    database.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
    return database


def race_in_memory(
    build: Path, scratch: Path, workload: str, count: int, keys: int, draw: Callable[..., Column]
) -> None:
    numbers = draw(count, keys)
    names = random_texts(keys) if "string" in workload else pl.Series(random_words(keys))
    frame = pl.DataFrame({"k": names.gather(numbers), "v": uniform(count, 1000)})
    rows = len(set(names.gather(np.unique(numbers))))
    groups = workload.startswith("group")
    expected = (rows, count if groups else int(frame["v"].to_numpy().sum()))

    frame.write_parquet(scratch / "records.parquet", compression="uncompressed")
    database = connect(scratch)
    database.execute("CREATE TABLE records AS FROM read_parquet(?)", [str(scratch / "records.parquet")])
    combined = "len(list(v))" if groups else "sum(v)"
    query = f"SELECT count(*), sum(c) FROM (SELECT k, {combined} AS c FROM records GROUP BY k)"

    def with_polars() -> tuple[int, int]:
        result = frame.group_by("k").agg(pl.col("v") if groups else pl.col("v").sum())
        return result.height, int((result["v"].list.len() if groups else result["v"]).sum())

    report(
        workload,
        mapside_milliseconds(build / "bench/bench_workloads", workload, "mapside 2 threads", scratch),
        {
            "DuckDB": best_milliseconds(lambda: database.sql(query).fetchone(), expected),
            "Polars": best_milliseconds(with_polars, expected),
        },
    )


def race_on_disk(build: Path, scratch: Path) -> None:
    """As for mapside, the input is in memory and does not count against the limit."""
    ours = mapside_milliseconds(build / "bench/bench_disk", "100M stored", "OnDisk 256 MiB", scratch)
    numbers = uniform(100 * MILLION, 50 * MILLION)
    records = {"k": random_words(50 * MILLION)[numbers], "v": uniform(len(numbers), 1000)}
    expected = (np.count_nonzero(np.bincount(numbers)), int(records["v"].sum()))
    database = connect(scratch, memory_limit="256MiB")
    database.register("records", records)
    query = "SELECT count(*), sum(c) FROM (SELECT k, sum(v) AS c FROM records GROUP BY k)"
    theirs = best_milliseconds(lambda: database.sql(query).fetchone(), expected, rounds=3)
    report("100M under 256 MiB", ours, {"DuckDB": theirs})


def race_stations(build: Path, scratch: Path) -> None:
    path = scratch / "readings.txt"
    with path.open("wb") as readings:
        subprocess.run([build / "examples/make_stations", str(100 * MILLION)], stdout=readings, check=True)

    def with_mapside() -> list[tuple[str, ...]]:
        output = subprocess.run(
            [build / "examples/stations", path],
            check=True,
            capture_output=True,
            encoding="utf-8",
            preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS]),
        )
        return [tuple(line.split("\t")) for line in output.stdout.splitlines()]

    query = """
        SELECT name, min(t), floor(10 * sum(t)::DOUBLE / count(*) + 0.5) / 10, max(t)
        FROM read_csv(?, delim = ';', header = false, quote = '', escape = '', auto_detect = false,
                      columns = {'name': 'VARCHAR', 't': 'DECIMAL(4, 1)'})
        GROUP BY name ORDER BY name"""

    def with_duckdb() -> list[tuple[str, ...]]:
        rows = connect(scratch).execute(query, [str(path)]).fetchall()
        return [(name, *(f"{number:.1f}" for number in numbers)) for name, *numbers in rows]

    expected = with_mapside()
    ours = best_milliseconds(with_mapside, expected)
    report("stations, 100M rows", ours, {"DuckDB": best_milliseconds(with_duckdb, expected)})


def main(build: Path) -> None:
    print(f"DuckDB {duckdb.__version__}, Polars {pl.__version__}; in brackets, mapside's speed-up")
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        race_stations(build, scratch)
        race_on_disk(build, scratch)
        for workload, count, keys, draw in [
            ("reduce u64 1e3", 20 * MILLION, 1000, uniform),
            ("reduce u64 1e5", 20 * MILLION, 100_000, uniform),
            ("reduce u64 1e6", 20 * MILLION, MILLION, uniform),
            ("reduce u64 1e7", 20 * MILLION, 10 * MILLION, uniform),
            ("reduce u64 Zipf", 20 * MILLION, 10 * MILLION, zipf),
            ("reduce string 1e4", 5 * MILLION, 10_000, uniform),
            ("reduce string 1e6", 5 * MILLION, MILLION, uniform),
            ("reduce string Zipf", 5 * MILLION, MILLION, zipf),
            ("group u64 1e3", 10 * MILLION, 1000, uniform),
            ("group u64 1e6", 10 * MILLION, MILLION, uniform),
        ]:
            race_in_memory(build, scratch, workload, count, keys, draw)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
