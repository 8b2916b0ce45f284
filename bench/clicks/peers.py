"""The questions for DuckDB and Polars."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
from polars import col
from support.answers import Runner
from support.isolated import THREADS

SCHEMA = {
    "person": ("BIGINT", pl.Int64),
    **dict.fromkeys(["site", "region", "width"], ("INTEGER", pl.Int32)),
    **dict.fromkeys(["advert", "engine"], ("SMALLINT", pl.Int16)),
    **dict.fromkeys(["url", "phrase", "model"], ("VARCHAR", pl.String)),
}

ANSWERS = {
    "count(*)": pl.len(),
    "count(DISTINCT person)": col("person").n_unique(),
    "count(DISTINCT phrase)": col("phrase").n_unique(),
    "count(DISTINCT url)": col("url").n_unique(),
    "min(url)": col("url").min(),
    "mode(url)": col("url").mode().first(),
    "sum(advert)": col("advert").sum(),
    "avg(width)": col("width").mean(),
}


@dataclass
class Question:
    """With keys, the answer is the ten rows with the greatest first answer and then keys."""

    keys: list[str]
    answers: list[str]
    where: str = "true"


HITS, USERS, SEARCHED = "count(*)", "count(DISTINCT person)", "phrase <> ''"
QUESTIONS = {
    "hits by advert": Question(["advert"], [HITS], "advert <> 0"),
    "hits by user": Question(["person"], [HITS]),
    "hits by phrase": Question(["phrase"], [HITS], SEARCHED),
    "hits by engine and phrase": Question(["engine", "phrase"], [HITS], SEARCHED),
    "hits by user and phrase": Question(["person", "phrase"], [HITS]),
    "hits by URL": Question(["url"], [HITS]),
    "hits and least URL by phrase": Question(["phrase"], [HITS, "min(url)"], SEARCHED),
    "distinct users": Question([], [USERS]),
    "distinct phrases": Question([], ["count(DISTINCT phrase)"]),
    "distinct users by region": Question(["region"], [USERS]),
    "four answers by region": Question(["region"], [HITS, "sum(advert)", "avg(width)", USERS]),
    "distinct users by model": Question(["model"], [USERS], "model <> ''"),
    "distinct users by phrase": Question(["phrase"], [USERS], SEARCHED),
    "distinct URLs by site": Question(["site"], ["count(DISTINCT url)"]),
    "commonest URL by site": Question(["site"], ["mode(url)"], "site < 10"),
}


def sql_of(question: Question) -> str:
    query = f"SELECT {', '.join(question.keys + question.answers)} FROM hits WHERE {question.where}"
    order = ", ".join(f"{name} DESC" for name in question.answers[:1] + question.keys)
    return f"{query} GROUP BY ALL ORDER BY {order} LIMIT 10" if question.keys else query


def duckdb_runner(path: Path) -> Runner:
    database = duckdb.connect(config={"threads": THREADS})
    columns = {name: kinds[0] for name, kinds in SCHEMA.items()}
    database.execute(
        f"""CREATE TABLE hits AS FROM read_csv('{path}', header = true, columns = {columns},
                                               force_not_null = ['phrase', 'model'])"""
    )
    return lambda name: database.execute(sql_of(QUESTIONS[name])).fetchall()


def polars_plan(question: Question, hits: pl.LazyFrame) -> pl.LazyFrame:
    rows = hits if question.where == "true" else hits.filter(pl.sql_expr(question.where))
    answers = [ANSWERS[answer].alias(answer) for answer in question.answers]
    if not question.keys:
        return rows.select(answers)
    order = question.answers[:1] + question.keys
    return rows.group_by(question.keys).agg(answers).sort(order, descending=True).head(10)


def polars_runner(path: Path, engine: str) -> Runner:
    schema = {name: kinds[1] for name, kinds in SCHEMA.items()}
    hits = pl.read_csv(path, schema=schema, missing_utf8_is_empty_string=True).rechunk().lazy()
    return lambda name: polars_plan(QUESTIONS[name], hits).collect(engine=engine).rows()
