"""The queries for DuckDB and Polars. Where the specification leaves ties open, a key breaks them."""

from datetime import date
from pathlib import Path

import polars as pl
from polars import col
from support.answers import Runner

from .generate import KEY, MONEY, SCHEMAS, TEXT

SQL = {
    1: """SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
            sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
            avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
          FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY ALL ORDER BY 1, 2""",
    3: """SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate, o_shippriority
          FROM customer, orders, lineitem
          WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
            AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
          GROUP BY ALL ORDER BY revenue DESC, o_orderdate, l_orderkey LIMIT 10""",
    4: """SELECT o_orderpriority, count(*) FROM orders
          WHERE o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-10-01'
            AND EXISTS (FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
          GROUP BY ALL ORDER BY 1""",
    6: """SELECT sum(l_extendedprice * l_discount) FROM lineitem
          WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
    12: """SELECT l_shipmode, count(*) FILTER (o_orderpriority IN ('1-URGENT', '2-HIGH')),
             count(*) FILTER (o_orderpriority NOT IN ('1-URGENT', '2-HIGH'))
           FROM orders, lineitem
           WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP')
             AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
             AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1995-01-01'
           GROUP BY ALL ORDER BY 1""",
    13: """SELECT c_count, count(*) AS custdist FROM (
             SELECT c_custkey, count(o_orderkey) AS c_count
             FROM customer LEFT JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%'
             GROUP BY c_custkey)
           GROUP BY c_count ORDER BY custdist DESC, c_count DESC""",
    18: """SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
           FROM customer, orders, lineitem
           WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 300)
             AND c_custkey = o_custkey AND o_orderkey = l_orderkey
           GROUP BY ALL ORDER BY o_totalprice DESC, o_orderdate, o_orderkey LIMIT 100""",
    21: """SELECT s_name, count(*) AS numwait FROM supplier, lineitem l1, orders, nation
           WHERE s_suppkey = l1.l_suppkey AND o_orderkey = l1.l_orderkey AND o_orderstatus = 'F'
             AND l1.l_receiptdate > l1.l_commitdate
             AND EXISTS (FROM lineitem l2 WHERE l2.l_orderkey = l1.l_orderkey AND l2.l_suppkey <> l1.l_suppkey)
             AND NOT EXISTS (FROM lineitem l3 WHERE l3.l_orderkey = l1.l_orderkey
                             AND l3.l_suppkey <> l1.l_suppkey AND l3.l_receiptdate > l3.l_commitdate)
             AND s_nationkey = n_nationkey AND n_name = 'SAUDI ARABIA'
           GROUP BY s_name ORDER BY numwait DESC, s_name LIMIT 100""",
}


def duckdb_runner(directory: Path, loaded: bool, threads: int) -> Runner:
    import duckdb

    database = duckdb.connect(config={"threads": threads, "preserve_insertion_order": loaded})
    names = {KEY: "INTEGER", MONEY: "DECIMAL(15, 2)", TEXT: "VARCHAR", pl.Date: "DATE"}
    for table, schema in SCHEMAS.items():
        database.execute(
            f"""CREATE {"TABLE" if loaded else "VIEW"} {table} AS
                FROM read_csv('{directory / table}.csv', header = true, auto_detect = false, quote = '"',
                              escape = '"', columns = { {name: names[kind] for name, kind in schema.items()} })"""
        )
    return lambda query: database.execute(SQL[int(query)]).fetchall()


def polars_plan(query: int, tables: dict[str, pl.LazyFrame]) -> pl.LazyFrame:
    nation, supplier, customer, orders, lineitem = tables.values()
    revenue = col("l_extendedprice") * (1 - col("l_discount"))
    late = col("l_commitdate") < col("l_receiptdate")
    year = date(1994, 1, 1), date(1994, 12, 31)
    match query:
        case 1:
            sums = [col("l_quantity"), col("l_extendedprice"), revenue, revenue * (1 + col("l_tax"))]
            return (
                lineitem.filter(col("l_shipdate") <= date(1998, 9, 2))
                .group_by("l_returnflag", "l_linestatus")
                .agg(
                    *(value.sum().alias(f"sum{i}") for i, value in enumerate(sums)),
                    col("l_quantity", "l_extendedprice", "l_discount").mean(),
                    pl.len(),
                )
                .sort("l_returnflag", "l_linestatus")
            )
        case 3:
            day = date(1995, 3, 15)
            return (
                customer.filter(c_mktsegment="BUILDING")
                .join(orders.filter(col("o_orderdate") < day), left_on="c_custkey", right_on="o_custkey")
                .join(lineitem.filter(col("l_shipdate") > day), left_on="o_orderkey", right_on="l_orderkey")
                .group_by("o_orderkey", "o_orderdate", "o_shippriority")
                .agg(revenue=revenue.sum())
                .select("o_orderkey", "revenue", "o_orderdate", "o_shippriority")
                .sort("revenue", "o_orderdate", "o_orderkey", descending=[True, False, False])
                .head(10)
            )
        case 4:
            return (
                orders.filter(col("o_orderdate").is_between(date(1993, 7, 1), date(1993, 9, 30)))
                .join(lineitem.filter(late), left_on="o_orderkey", right_on="l_orderkey")
                .unique(["o_orderkey", "o_orderpriority"])
                .group_by("o_orderpriority")
                .len()
                .sort("o_orderpriority")
            )
        case 6:
            return lineitem.filter(
                col("l_shipdate").is_between(*year), col("l_discount").is_between(0.05, 0.07), col("l_quantity") < 24
            ).select((col("l_extendedprice") * col("l_discount")).sum())
        case 12:
            urgent = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
            lines = lineitem.filter(
                col("l_shipmode").is_in(["MAIL", "SHIP"]),
                late,
                col("l_shipdate") < col("l_commitdate"),
                col("l_receiptdate").is_between(*year),
            )
            return (
                orders.join(lines, left_on="o_orderkey", right_on="l_orderkey")
                .group_by("l_shipmode")
                .agg(high=urgent.sum(), low=(~urgent).sum())
                .sort("l_shipmode")
            )
        case 13:
            counts = orders.filter(~col("o_comment").str.contains("special.*requests")).group_by("o_custkey").len()
            return (
                customer.join(counts, left_on="c_custkey", right_on="o_custkey", how="left")
                .group_by(c_count=col("len").fill_null(0))
                .len()
                .sort("len", "c_count", descending=True)
            )
        case 18:
            large = lineitem.group_by("l_orderkey").agg(col("l_quantity").sum()).filter(col("l_quantity") > 300)
            return (
                orders.join(large, left_on="o_orderkey", right_on="l_orderkey")
                .join(customer, left_on="o_custkey", right_on="c_custkey")
                .select("c_name", "o_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "l_quantity")
                .sort("o_totalprice", "o_orderdate", "o_orderkey", descending=[True, False, False])
                .head(100)
            )
        case 21:
            key, late_key = col("l_suppkey"), col("late_key")
            saudi = supplier.join(nation.filter(n_name="SAUDI ARABIA"), left_on="s_nationkey", right_on="n_nationkey")
            return (
                lineitem.with_columns(late_key=pl.when(late).then(key))
                .group_by("l_orderkey")
                .agg(a=key.min(), b=key.max(), culprit=late_key.min(), other=late_key.max(), lines=late_key.count())
                .filter(col("a") != col("b"), col("culprit") == col("other"))
                .join(saudi, left_on="culprit", right_on="s_suppkey")
                .join(orders.filter(o_orderstatus="F"), left_on="l_orderkey", right_on="o_orderkey")
                .group_by("s_name")
                .agg(col("lines").sum())
                .sort("lines", "s_name", descending=[True, False])
                .head(100)
            )
    raise ValueError(f"there is no query {query}")


def polars_runner(directory: Path, loaded: bool, engine: str) -> Runner:
    """Money is Float64, since Polars rounds a product of decimals to the larger scale."""
    tables = {}
    for table, schema in SCHEMAS.items():
        floats = {name: pl.Float64 if kind == MONEY else kind for name, kind in schema.items()}
        scan = pl.scan_csv(directory / f"{table}.csv", schema=floats)
        tables[table] = scan.collect().rechunk().lazy() if loaded else scan
    return lambda query: polars_plan(int(query), tables).collect(engine=engine).rows()
