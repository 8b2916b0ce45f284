"""Arrow table to Arrow table, group_ids and transform_by_key, beside other systems, on two threads.

Each contender runs in a process of its own, and all their answers' checksums must agree.
"""

import argparse
import csv
import ctypes
import re
import sys
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike
from support.isolated import THREADS, Figures, in_own_process, measure, report

CONTENDERS = {
    "arrow": ["mapside", "Acero", "DuckDB", "Polars"],
    "group_ids": ["mapside", "pandas", "Polars"],
    "transform_by_key": ["mapside", "pandas", "Polars"],
}
BATCH_ROWS = 1 << 17


def make_table(rows: int, kind: str, groups: int) -> pa.Table:
    """The keys are uniform over `groups` numbers; text keys are "id" and ten digits."""
    random = np.random.default_rng(1)
    keys = pa.array(random.integers(0, groups, rows))
    if kind != "integer":
        digits = pc.utf8_lpad(pa.array(np.arange(groups)).cast(pa.string()), 10, "0")
        names = pc.binary_join_element_wise("id", digits, "")
        is_plain = kind == "string"
        keys = names.take(keys) if is_plain else pa.DictionaryArray.from_arrays(keys.cast("int32"), names)
    return pa.table({"key": keys, "value": random.integers(0, 1000, rows)})


def checksum_of_sums(answer: pa.Table) -> list[float]:
    keys = answer["key"]
    if not pa.types.is_integer(keys.type):
        keys = pc.utf8_slice_codeunits(keys.cast(pa.large_string()), 2).cast(pa.int64())
    return [len(answer), float((keys.to_numpy() % 1009 + 1.0) @ answer.drop_columns("key")[0].to_numpy())]


def checksum_in_order(answer: ArrayLike) -> list[float]:
    numbers = np.asarray(answer)
    return [len(numbers), float((np.arange(len(numbers)) % 1009 + 1.0) @ numbers)]


def call(function: Callable[..., None], *arguments: int | None) -> pa.RecordBatchReader:
    out = (ctypes.c_void_p * 5)()
    function(*map(ctypes.c_void_p, arguments), out)
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(out))


def time_arrow(contender: str, table: pa.Table, library: ctypes.CDLL) -> Figures:
    table = pa.Table.from_batches(table.to_batches(BATCH_ROWS))
    if contender == "mapside":
        is_integer = pa.types.is_integer(table["key"].type)

        def build() -> pa.Table:
            stream = (ctypes.c_void_p * 5)()
            table.to_reader()._export_to_c(ctypes.addressof(stream))
            function = library.sum_by_integer if is_integer else library.sum_by_text
            return call(function, ctypes.addressof(stream)).read_all()
    elif contender == "Acero":
        import pyarrow.acero  # noqa: F401 - or the first call would pay for the import.

        def build() -> pa.Table:
            return table.group_by("key").aggregate([("value", "sum")])
    elif contender == "DuckDB":
        import duckdb

        database = duckdb.connect(config={"threads": THREADS})
        database.register("x", table)

        def build() -> pa.Table:
            return database.sql("SELECT key, sum(value)::BIGINT FROM x GROUP BY key").to_arrow_table()
    else:
        import polars as pl

        def build() -> pa.Table:
            frame = pl.DataFrame(table).lazy()
            return frame.group_by("key").agg(pl.col("value").sum()).collect().to_arrow()

    return measure(build, checksum_of_sums)


def time_in_order(task: str, contender: str, table: pa.Table, library: ctypes.CDLL) -> Figures:
    numbering = task == "group_ids"
    if contender == "mapside":
        keys = table["key"].chunk(0)
        keys = keys if pa.types.is_integer(keys.type) else keys.cast(pa.large_string())
        numbers, text, *_ = [buffer.address for buffer in keys.buffers()[1:]] + [None]
        values = table["value"].chunk(0).buffers()[1].address
        return measure(
            lambda: call(library[task], len(table), numbers, text, values),
            lambda stream: checksum_in_order(stream.read_all()[0]),
        )
    if contender == "pandas":
        frame = table.to_pandas()
        if numbering:
            return measure(frame["key"].factorize, lambda answer: checksum_in_order(answer[0]))
        return measure(lambda: frame.groupby("key", sort=False)["value"].transform("mean"), checksum_in_order)

    import polars as pl

    rows = pl.DataFrame(table).with_row_index()
    if numbering:
        # Polars has no factorize. It is timed only as far as each key's first position.
        return measure(
            lambda: rows.select(pl.col("index").first().over("key")).to_series(),
            lambda firsts: checksum_in_order(firsts.rank("dense") - 1),
        )
    return measure(lambda: rows.select(pl.col("value").mean().over("key")).to_series(), checksum_in_order)


def contend(task: str, contender: str, data: str, library: str) -> None:
    pa.set_cpu_count(THREADS)
    table = pa.ipc.open_file(pa.OSFile(data)).read_all()
    if task == "arrow":
        report(time_arrow(contender, table, ctypes.CDLL(library)))
    else:
        report(time_in_order(task, contender, table, ctypes.CDLL(library)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--rows", type=lambda text: int(float(text)), default=10_000_000)
    parser.add_argument("--filter", default="", help="a regular expression for TASK/KEYS/GROUPS")
    options = parser.parse_args()
    library = options.build / "bench/bench_columns.so"

    print("Warm ms (first call's ms; its peak memory).")
    with tempfile.TemporaryDirectory() as scratch, (options.build / "columns.csv").open("w") as file:
        data = Path(scratch) / "table.arrow"
        out = csv.writer(file)
        out.writerow(["case", "contender", "first_ms", "warm_ms", "peak_mib"])
        for task, contenders in CONTENDERS.items():
            print(f"\n| {task} | {' | '.join(contenders)} | Best peer / ours |")
            print("|---|" + "--:|" * (len(contenders) + 1))
            kinds = ["integer", "string"] + ["dictionary"] * (task == "arrow")
            for kind, groups in product(kinds, (100, options.rows // 100, options.rows)):
                if not re.search(options.filter, case := f"{task}/{kind}/{groups}"):
                    continue
                table = make_table(options.rows, kind, groups)
                with pa.ipc.new_file(data, table.schema) as writer:
                    writer.write(table)
                del table
                figures = [
                    in_own_process(Path(__file__), "--contend", task, name, data, library)
                    for name in contenders
                ]
                for name, of in zip(contenders, figures):
                    if not of.agrees_with(figures[0]):
                        sys.exit(f"{case}: {name} has {of.checksum}, mapside {figures[0].checksum}")
                    out.writerow([case, name, of.first_ms, of.warm_ms, of.peak_mib])
                ratio = min(of.warm_ms for of in figures[1:]) / figures[0].warm_ms
                cells = " | ".join(map(str, figures))
                print(f"| {kind}, {groups:,} keys | {cells} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    contend(*sys.argv[2:]) if sys.argv[1:2] == ["--contend"] else main()
