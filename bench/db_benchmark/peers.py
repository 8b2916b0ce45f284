"""One peer's answer to one question of db-benchmark: PEER VARIANT QUESTION DIRECTORY

DuckDB gets the columns in a table of its own and builds another, as in db-benchmark itself.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from db_benchmark.questions import QUESTIONS, Question
from support.isolated import THREADS, Figures, measure, report

FACTORS = {"id1", "id2", "id3", "key"}


def load(path: Path, name: str, variant: str) -> pa.Array:
    """Reads a column in the raw form of tables.hpp."""
    real = path.name == "v3" or "_v" in path.name
    raw = np.fromfile(path, np.float64 if real else np.int32)
    if variant == "nulls":
        return pa.array(raw, mask=np.isnan(raw) if real else raw == 0)
    if variant == "strings" and name in FACTORS:
        numbers = pa.array(np.arange(raw.max() + 1)).cast(pa.string())
        padded = pc.utf8_lpad(numbers, 10 if name == "id3" else 3, "0")
        return pc.binary_join_element_wise("id", padded, "").take(raw)
    return pa.array(raw)


def load_tables(question: Question, variant: str, directory: Path) -> dict[str, pa.Table]:
    if right := question.joins:
        files = {"x": {"key": f"x_{right}", "v1": "x_v1"}, "y": {"key": right, "v2": f"{right}_v2"}}
    else:
        files = {"x": {name: name for name in question.keys + question.values}}
    return {
        table: pa.table({name: load(directory / file, name, variant) for name, file in of.items()})
        for table, of in files.items()
    }


def checksum(answer: pa.Table, question: Question) -> list[float]:
    """As checksum_of() in main.cpp."""
    mixed = np.arange(len(answer)) if question.name == "sort" else np.zeros(len(answer), np.int64)
    for name in question.keys:
        codes = answer[name]
        if not pa.types.is_integer(codes.type):
            codes = pc.utf8_slice_codeunits(codes.cast(pa.large_string()), 2).cast(pa.int32())
        mixed = (mixed * 31 + codes.fill_null(0).to_numpy()) % 1009
    weights = mixed + 1.0
    values = answer.drop_columns(question.keys).columns
    sums = [np.nansum(weights * column.cast(pa.float64()).to_numpy()) for column in values]
    return [len(answer), float(weights.sum()), *map(float, sums)]


def with_duckdb(question: Question, tables: dict[str, pa.Table]) -> Figures:
    import duckdb

    database = duckdb.connect(config={"threads": THREADS})
    for name in list(tables):
        database.from_arrow(tables.pop(name)).create(name)
    return measure(
        lambda: database.execute(f"CREATE TABLE answer AS {question.sql}"),
        lambda _: checksum(database.table("answer").to_arrow_table(), question),
        lambda: database.execute("DROP TABLE answer"),
    )


def with_polars(question: Question, tables: dict[str, pa.Table]) -> Figures:
    import polars as pl

    frames = {name: pl.DataFrame(tables.pop(name)).lazy() for name in list(tables)}
    x, keys = frames["x"], question.keys
    v1, v2, v3 = pl.col("v1"), pl.col("v2"), pl.col("v3")
    aggregates = {
        "q1": [v1.sum()],
        "q2": [v1.sum()],
        "q3": [v1.sum(), v3.mean()],
        "q4": [v1.mean(), v2.mean(), v3.mean()],
        "q5": [v1.sum(), v2.sum(), v3.sum()],
        "q6": [v3.median(), v3.std().alias("sd")],
        "q7": [v1.max() - v2.min()],
        "q9": [pl.corr("v1", "v2") ** 2],
        "q10": [v3.sum(), pl.len()],
    }
    if question.joins:
        plan = x.join(frames["y"], on="key", how="left" if question.outer else "inner")
    elif question.name == "sort":
        plan = x.sort(keys, maintain_order=True)
    elif question.name == "q8":
        plan = x.drop_nulls("v3").group_by(keys).agg(v3.top_k(2)).explode("v3")
    elif question.name == "distinct":
        has_nulls = x.select(v2.has_nulls()).collect().item()
        plan = x.group_by(keys).agg((v2.drop_nulls() if has_nulls else v2).n_unique())
    else:
        plan = x.group_by(keys).agg(aggregates[question.name])
    return measure(plan.collect, lambda answer: checksum(answer.to_arrow(), question))


def with_acero(question: Question, tables: dict[str, pa.Table]) -> Figures:
    import pyarrow.acero  # noqa: F401 - or the first call would pay for the import.

    pa.set_cpu_count(THREADS)
    x, keys = tables["x"], question.keys

    def build() -> pa.Table:
        if question.joins:
            return x.join(tables["y"], "key", join_type="left outer" if question.outer else "inner")
        answer = x.group_by(keys).aggregate(list(question.acero))
        if question.name == "q7":
            spread = pc.subtract(answer["v1_max"], answer["v2_min"])
            return answer.select(keys).append_column("spread", spread)
        return answer

    return measure(build, lambda answer: checksum(answer, question))


PEERS: dict[str, Callable[[Question, dict[str, pa.Table]], Figures]] = {
    "DuckDB": with_duckdb,
    "Polars": with_polars,
    "Acero": with_acero,
}


def main(peer: str, variant: str, name: str, directory: str) -> None:
    tables = load_tables(QUESTIONS[name], variant, Path(directory))
    pa.default_memory_pool().release_unused()
    report(PEERS[peer](QUESTIONS[name], tables))


if __name__ == "__main__":
    main(*sys.argv[1:])
