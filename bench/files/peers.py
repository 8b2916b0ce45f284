"""The questions for DuckDB and Polars. Each is told the types of the columns, as mapside is."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
from polars import col
from support.answers import Rows, Runner

AGGREGATES = {
    "count(*)": pl.len(),
    "count(DISTINCT did)": col("did").n_unique(),
    "max(-time_us)": (-col("time_us")).max(),
    "(max(time_us) - min(time_us)) // 1000": (col("time_us").max() - col("time_us").min()) // 1000,
    "sum(amount)": col("amount").sum(),
    "max(amount)": col("amount").max(),
    "sum(quantity)": col("quantity").sum(),
    "max(quantity)": col("quantity").max(),
}
HOUR = "time_us // 3600000000 % 24"


@dataclass
class Question:
    """The answer is the three rows with the greatest aggregates, and then keys."""

    files: str
    keys: list[str]
    aggregates: list[str]
    where: str = "true"


def event_questions(prefix: str, files: str) -> dict[str, Question]:
    creates = "kind = 'commit' AND operation = 'create'"
    posts = f"{creates} AND collection = 'app.bsky.feed.post'"
    feed = f"{creates} AND collection IN ('app.bsky.feed.post', 'app.bsky.feed.repost', 'app.bsky.feed.like')"
    return {
        f"{prefix} 1": Question(files, ["collection"], ["count(*)"]),
        f"{prefix} 2": Question(files, ["collection"], ["count(*)", "count(DISTINCT did)"], creates),
        f"{prefix} 3": Question(files, ["collection", HOUR], ["count(*)"], feed),
        f"{prefix} 4": Question(files, ["did"], ["max(-time_us)"], posts),
        f"{prefix} 5": Question(files, ["did"], ["(max(time_us) - min(time_us)) // 1000"], posts),
    }


SUMMARY = ["sum(amount)", "max(amount)", "sum(quantity)", "max(quantity)"]
QUESTIONS = {
    **event_questions("JSON", "events.jsonl"),
    **event_questions("JSON in gzip", "events-*.gz"),
    "CSV in gzip": Question("sales.csv.gz", ["city"], ["sum(amount)"]),
    "CSV in zstd": Question("sales.csv.zst", ["city"], ["sum(amount)"]),
    **{
        f"{writer}'s Parquet by {key}": Question(files, [key], ["sum(amount)"])
        for writer, files in [("DuckDB", "sales.parquet"), ("pyarrow", "pyarrow.parquet")]
        for key in ["customer", "city"]
    },
    "Chosen by city and channel": Question("sales.csv", ["city", "channel"], SUMMARY),
    "Chosen by customer": Question("sales.csv", ["customer"], SUMMARY),
}


def duckdb_runner(directory: Path, threads: int) -> Runner:
    connection = duckdb.connect(config={"threads": threads})
    connection.execute("SET enable_progress_bar = false")

    def run(name: str) -> Rows:
        question = QUESTIONS[name]
        path = directory / question.files
        if question.files.startswith("events"):
            commit = "STRUCT(operation VARCHAR, collection VARCHAR)"
            columns = f"did: 'VARCHAR', time_us: 'BIGINT', kind: 'VARCHAR', commit: '{commit}'"
            source = f"(SELECT *, commit.* FROM read_ndjson('{path}', columns = {{{columns}}}))"
        elif ".csv" in question.files:
            columns = "city: 'VARCHAR', channel: 'VARCHAR', customer: 'VARCHAR', quantity: 'DOUBLE', amount: 'DOUBLE'"
            source = f"read_csv('{path}', columns = {{{columns}}}, header = true, auto_detect = false)"
        else:
            source = f"read_parquet('{path}')"
        cells = ", ".join(question.aggregates + question.keys)
        query = f"SELECT {cells} FROM {source} WHERE {question.where} GROUP BY ALL ORDER BY ALL DESC LIMIT 3"
        return connection.execute(query).fetchall()

    return run


def polars_runner(directory: Path, engine: str) -> Runner:
    def run(name: str) -> Rows:
        question = QUESTIONS[name]
        path = directory / question.files
        if question.files.startswith("events"):
            commit = pl.Struct({"operation": pl.String, "collection": pl.String})
            schema = {"did": pl.String, "time_us": pl.Int64, "kind": pl.String, "commit": commit}
            frame = pl.scan_ndjson(path, schema=schema).unnest("commit")
        elif ".csv" in question.files:
            types = dict.fromkeys(["city", "channel", "customer"], pl.String)
            frame = pl.scan_csv(path, schema=types | dict.fromkeys(["quantity", "amount"], pl.Float64))
        else:
            frame = pl.scan_parquet(path)
        keys = {key: col("time_us") // 3600000000 % 24 if key == HOUR else col(key) for key in question.keys}
        cells = question.aggregates + question.keys
        grouped = frame.filter(pl.sql_expr(question.where)).group_by(**keys)
        answers = grouped.agg(**{each: AGGREGATES[each] for each in question.aggregates}).select(cells)
        return answers.sort(cells, descending=True, nulls_last=True).head(3).collect(engine=engine).rows()

    return run
