"""The questions for DuckDB and Polars. Each answer is one row of sums."""

from pathlib import Path

import duckdb
import polars as pl
from polars import col
from support.answers import Rows, Runner
from support.isolated import THREADS

FRACTIONS = [0.25, 0.5, 0.75, 0.99]
BY_TIME = "PARTITION BY key ORDER BY time"

SQL = {
    "Rolling": f"""
        SELECT sum(before), sum(mean), sum(recent)::DOUBLE FROM (
          SELECT lag(amount) OVER w AS before, avg(amount) OVER (w ROWS 4 PRECEDING) AS mean,
                 count(*) OVER (w RANGE {{span}} PRECEDING) AS recent FROM events WINDOW w AS ({BY_TIME}))""",
    "Rank": """
        SELECT sum(place)::DOUBLE FROM (SELECT rank() OVER (PARTITION BY key ORDER BY amount DESC) AS place FROM events)""",
    "Sessions": f"""
        SELECT sum(n * n)::DOUBLE, sum(most) FROM (
          SELECT count(*) AS n, max(amount) AS most FROM (
            SELECT key, amount, sum(coalesce(pause > {{span}} // 4, true)::INTEGER)
                                  OVER ({BY_TIME} ROWS UNBOUNDED PRECEDING) AS session
            FROM (SELECT *, time - lag(time) OVER ({BY_TIME}) AS pause FROM events))
          GROUP BY key, session)""",
    "As-of join": """
        SELECT sum(events.amount * marks.amount)
        FROM events ASOF LEFT JOIN marks ON events.key = marks.key AND events.time >= marks.time""",
    "One quantile": "SELECT sum(q) FROM (SELECT quantile_cont(amount, 0.5) AS q FROM events GROUP BY key)",
    "Four quantiles": f"""
        SELECT sum(q[1]), sum(q[2]), sum(q[3]), sum(q[4])
        FROM (SELECT quantile_cont(amount, {FRACTIONS}) AS q FROM events GROUP BY key)""",
}


def duckdb_runner(path: Path, span: int) -> Runner:
    connection = duckdb.connect(config={"threads": THREADS})
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"CREATE TABLE events AS FROM read_csv('{path}')")
    connection.execute("CREATE TABLE marks AS FROM events LIMIT (SELECT count(*) // 5 FROM events)")
    return lambda name: connection.execute(SQL[name].format(span=span)).fetchall()


def polars_runner(path: Path, span: int, engine: str) -> Runner:
    table = pl.read_csv(path).rechunk()
    events, amount, time = table.lazy(), col("amount"), col("time")
    marks = table.head(table.height // 5).lazy().sort("time")
    starts = (time.diff() > span // 4).fill_null(True)
    # Each way is two or three times as fast as the other in its own case.
    if table["key"].n_unique() < 1000:
        ordered = events.sort("time")
        sessions = ordered.group_by("key", session=starts.cum_sum().over("key"))
    else:
        ordered = events.sort("key", "time")
        sessions = ordered.group_by(session=(starts | (col("key").diff() != 0)).cum_sum())
    frames = {
        "Rolling": ordered.with_columns(one=1).select(
            before=amount.shift().over("key"),
            mean=amount.rolling_mean(5, min_samples=1).over("key"),
            recent=col("one").rolling_sum_by("time", f"{span}i", closed="both").over("key"),
        ),
        "Rank": events.select(amount.rank("min", descending=True).over("key")),
        "Sessions": sessions.agg(n=pl.len().cast(pl.Float64) ** 2, most=amount.max()).select("n", "most"),
        "As-of join": events.sort("time")
        .join_asof(marks, on="time", by="key", check_sortedness=False)
        .select(amount * col("amount_right")),
        "One quantile": events.group_by("key").agg(amount.median()).drop("key"),
        "Four quantiles": events.group_by("key")
        .agg(amount.quantile(fraction, "linear").alias(str(fraction)) for fraction in FRACTIONS)
        .drop("key"),
    }

    def run(name: str) -> Rows:
        return frames[name].select(pl.all().cast(pl.Float64).sum()).collect(engine=engine).rows()

    return run
