"""peers.py COPY MEANS SCRATCH: what pyarrow, Polars and DuckDB write, mapside copies, and they read back."""

import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

copy, means, scratch = sys.argv[1], sys.argv[2], Path(sys.argv[3])
rng = random.Random(1)


def maybe(value):
    return value if rng.random() < 0.9 else None


def invent(latest_year):
    return {
        "buyer": maybe({"age": 3, "name": maybe(f"név {rng.random()}")}),
        "at": datetime(rng.randint(1900, latest_year), 3, 4, tzinfo=UTC) + timedelta(milliseconds=rng.getrandbits(32)),
        "unused": [1, 2],
        "year": rng.randint(-5000, 5000),
        "city": maybe(f"city {rng.randrange(40)}"),
        "amount": maybe(rng.random()),
        "paid": maybe(rng.random() < 0.5),
        "price": Decimal(rng.randint(-(10**9), 10**9)) / 100,
        "day": date(1950, 1, 1) + timedelta(days=rng.randrange(40000)),
    }


def check(label, rows, write):
    directory = scratch / label
    directory.mkdir()
    (directory / "_SUCCESS").touch()
    write(pa.Table.from_pylist(rows), directory / "part.parquet")
    subprocess.run([copy, directory, scratch / "out"], check=True)

    names = ["year", "city", "amount", "paid", "price", "day", "at"]
    expected = [{**{name: row[name] for name in names}, "name": row["buyer"] and row["buyer"]["name"]} for row in rows]
    out = scratch / "out.parquet"
    tables = [pq.read_table(out), pl.read_parquet(out).to_arrow(), pa.table(duckdb.read_parquet(str(out)))]
    options = pyarrow.csv.ConvertOptions(column_types=tables[0].schema, strings_can_be_null=True)
    tables += [pyarrow.csv.read_csv(scratch / f"out.csv.{end}", convert_options=options) for end in ("gz", "zst")]
    for number, table in enumerate(tables):
        assert table.to_pylist() == expected, f"{label}: reader {number} has other rows"

    printed = subprocess.run([means, directory, "city", "amount"], check=True, capture_output=True).stdout
    ours = pl.read_csv(printed).rows()
    theirs = duckdb.sql(f"SELECT city, count(*), avg(amount) FROM '{out}' GROUP BY 1 ORDER BY 1 NULLS FIRST").fetchall()
    for mine, other in zip(ours, theirs, strict=True):
        assert mine[:2] == other[:2] and abs(mine[2] - other[2]) < 1e-12, f"{label}: {mine} is not {other}"


def as_spark(table, path):
    pq.write_table(table, path, flavor="spark", store_schema=False)


def in_milliseconds(table, path):
    pq.write_table(table, path, coerce_timestamps="ms", compression="gzip", store_decimal_as_integer=True)


rows = [invent(2200) for _ in range(5000)]
check("pyarrow", rows, lambda table, path: pq.write_table(table, path, row_group_size=700))
check("plain", rows, lambda table, path: pq.write_table(table, path, use_dictionary=False, data_page_version="2.0"))
check("fallback", rows, lambda table, path: pq.write_table(table, path, dictionary_pagesize_limit=64, write_batch_size=8))
check("milliseconds", rows, in_milliseconds)
check("int96", rows, lambda table, path: pq.write_table(table, path, use_deprecated_int96_timestamps=True))
check("spark", [invent(9999) for _ in range(500)], as_spark)
check("polars", rows, lambda table, path: pl.from_arrow(table).cast({"city": pl.Categorical}).write_parquet(path))
check("duckdb", rows, lambda table, path: duckdb.from_arrow(table).write_parquet(str(path), row_group_size=2048))

# An INT96 keeps its nanoseconds, so one that has some does not fit microseconds.
table = pa.Table.from_pylist(rows[:1]).drop_columns("at").append_column("at", pa.array([1001], pa.timestamp("ns")))
as_spark(table, scratch / "fine.parquet")
refused = subprocess.run([copy, scratch / "fine.parquet", scratch / "out"], capture_output=True, text=True, check=False)
assert "row 1, column 'at': it has 1001 ns" in refused.stderr, refused.stderr
