"""From a CSV file in the page cache to the answer, and back: mapside, DuckDB, Polars and Arrow.

Each contender has two threads and a process of its own. The peers are told the format and the
types, so they detect nothing. Polars gets the better of its two engines.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from support.isolated import THREADS, Figures, in_own_process, measure, output_of, report

WORKLOADS = ["narrow", "narrow_quoted", "wide", "wide_quoted", "write"]
PEERS = ["DuckDB", "Polars", "Polars streaming", "Arrow"]
MILLION = 1_000_000
Random = np.random.Generator


def words(random: Random, count: int, kinds: int, shortest: int, longest: int) -> pl.Series:
    letters = random.integers(ord("a"), ord("z") + 1, (kinds, longest), dtype=np.uint8)
    lengths = random.integers(shortest, longest + 1, kinds)
    known = pl.Series([row[:length].tobytes().decode() for row, length in zip(letters, lengths)])
    return known.gather(random.integers(0, kinds, count))


def narrow_table(random: Random, rows: int = 15 * MILLION) -> pl.DataFrame:
    temperatures = random.normal(12, 15, rows).round(1)
    return pl.DataFrame({"station": words(random, rows, 413, 3, 14), "temperature": temperatures})


def wide_table(random: Random, rows: int = 3 * MILLION) -> pl.DataFrame:
    """Sixteen columns, shaped like TPC-H's line items."""

    def days() -> pl.Series:
        return pl.Series(random.integers(8000, 10500, rows)).cast(pl.Date)

    return pl.DataFrame(
        {
            "orderkey": np.arange(rows),
            "part": random.integers(1, 200_000, rows),
            "supplier": random.integers(1, 10_000, rows),
            "line": random.integers(1, 8, rows),
            "quantity": random.integers(1, 51, rows),
            "price": random.integers(90_000, 10_000_000, rows) / 100,
            "discount": random.integers(0, 11, rows) / 100,
            "tax": random.integers(0, 9, rows) / 100,
            "flag": words(random, rows, 3, 1, 1),
            "status": words(random, rows, 2, 1, 1),
            "shipped": days(),
            "due": days(),
            "received": days(),
            "instruction": words(random, rows, 4, 4, 17),
            "mode": words(random, rows, 7, 3, 7),
            "comment": words(random, rows, 10_000, 10, 43),
        }
    )


def result_table(random: Random, rows: int = 4 * MILLION) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "name": words(random, rows, 100_000, 5, 20),
            "count": random.integers(1, 100_000, rows),
            "price": random.integers(100, 10_000_000, rows) / 100,
            "mean": random.random(rows) * 1000,
        }
    )


def make_file(workload: str, path: Path) -> None:
    make = {"narrow": narrow_table, "wide": wide_table, "write": result_table}
    table = make[workload.removesuffix("_quoted")](np.random.default_rng(1))
    table.write_csv(path, quote_style="always" if workload.endswith("_quoted") else "necessary")
    with path.open() as file:
        os.fsync(file)


def checksum_of(answer: pl.DataFrame) -> list[float]:
    return [answer.height, *(float(column.sum()) for column in answer.get_columns()[-3:])]


def reader(peer: str, workload: str, path: Path) -> Callable[[], object]:
    if workload.startswith("narrow"):
        schema, keys = narrow_table(np.random.default_rng(), 1).schema, ["station"]
        summary = [("temperature", "min"), ("temperature", "mean"), ("temperature", "max")]
    else:
        schema, keys = wide_table(np.random.default_rng(), 1).schema, ["mode", "line"]
        summary = [("quantity", "sum"), ("price", "sum"), ("discount", "mean")]

    if peer == "DuckDB":
        import duckdb

        database = duckdb.connect(config={"threads": THREADS, "preserve_insertion_order": False})
        names = {pl.Int64: "BIGINT", pl.Float64: "DOUBLE", pl.Date: "DATE", pl.String: "VARCHAR"}
        query = f"""
            SELECT {", ".join(keys + [f"{how}({column})::DOUBLE" for column, how in summary])}
            FROM read_csv(?, header = true, auto_detect = false, quote = '"', escape = '"',
                          columns = { {name: names[kind] for name, kind in schema.items()} })
            GROUP BY ALL"""
        return lambda: database.execute(query, [str(path)]).pl()
    if peer == "Arrow":
        import pyarrow as pa
        import pyarrow.csv

        pa.set_cpu_count(THREADS)
        options = pyarrow.csv.ConvertOptions(
            column_types=pl.DataFrame(schema=schema).to_arrow().schema,
            include_columns=list(dict.fromkeys(keys + [column for column, _ in summary])),
        )
        return lambda: pyarrow.csv.read_csv(path, convert_options=options).group_by(keys).aggregate(summary)
    columns = [getattr(pl.col(column), how)().alias(column + how) for column, how in summary]
    engine = "streaming" if peer.endswith("streaming") else "in-memory"
    return lambda: pl.scan_csv(path, schema=schema).group_by(keys).agg(columns).collect(engine=engine)


def writer(peer: str, path: Path, out: Path) -> Callable[[], object]:
    table = pl.read_csv(path).rechunk()
    if peer == "DuckDB":
        import duckdb

        database = duckdb.connect(config={"threads": THREADS})
        database.execute("CREATE TABLE result AS FROM read_csv(?)", [str(path)])
        return lambda: database.execute(f"COPY result TO '{out}'")
    if peer == "Arrow":
        import pyarrow.csv

        arrow_table = table.to_arrow()
        return lambda: pyarrow.csv.write_csv(arrow_table, out)
    if peer.endswith("streaming"):
        return lambda: table.lazy().sink_csv(out)
    return lambda: table.write_csv(out)


def time_peer(peer: str, workload: str, path: Path) -> Figures:
    if workload != "write":
        return measure(reader(peer, workload, path), lambda answer: checksum_of(pl.DataFrame(answer)))
    out = Path(f"{path}.out")
    out.unlink(missing_ok=True)
    return measure(writer(peer, path, out), lambda _: checksum_of(pl.read_csv(out)), out.unlink)


def time_mapside(build: Path, workload: str, path: Path) -> Figures:
    options = [f"--benchmark_filter=^{workload}/", "--benchmark_format=json"]
    row = json.loads(output_of([build / "bench/bench_csv", path.parent, *options]))["benchmarks"][0]
    if workload == "write":
        checksum = checksum_of(pl.read_csv(f"{path}.out"))
    else:
        checksum = [row[f"checksum{i}"] for i in range(4)]
    return Figures(row["first_ms"], row["warm_ms"], row["peak_mib"], checksum)


def race(build: Path, workload: str, path: Path) -> None:
    ours = time_mapside(build, workload, path)
    theirs = {peer: in_own_process(Path(__file__), "--peer", peer, workload, path) for peer in PEERS}
    for peer, figures in theirs.items():
        if not figures.agrees_with(ours):
            sys.exit(f"{workload}: {peer} has {figures.checksum}, and mapside {ours.checksum}")
    theirs["Polars"] = min(theirs["Polars"], theirs.pop("Polars streaming"), key=lambda f: f.warm_ms)
    best = min(figures.warm_ms for figures in theirs.values())
    cells = [workload, f"{path.stat().st_size / MILLION:.0f}", ours, *theirs.values()]
    print("|", " | ".join(map(str, cells)), f"| {best / ours.warm_ms:.1f} |", flush=True)


def main() -> None:
    if sys.argv[1:2] == ["--peer"]:
        return report(time_peer(sys.argv[2], sys.argv[3], Path(sys.argv[4])))
    parser = argparse.ArgumentParser(prog="bench/run csv", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--workloads", default=",".join(WORKLOADS), help="default: %(default)s")
    parser.add_argument("--files", type=Path, help="a directory that keeps the files for later runs")
    arguments = parser.parse_args()

    # to_csv uses every CPU that it may.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    print("Warm ms (first call; peak memory), and mapside's speed-up over the best peer")
    print("| Workload | MB | mapside | DuckDB | Polars | Arrow | Speed-up |\n" + "|---" * 7 + "|")
    for workload in arguments.workloads.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            path = (arguments.files or Path(scratch)) / f"{workload}.csv"
            if not path.exists():
                make_file(workload, path)
            race(arguments.build, workload, path)


if __name__ == "__main__":
    main()
